#include "invocation.h"
#include "payops/error.h"
#include "payops/install.h"

/* The column `shard` has 100 values, so more of Citus's shards than that would only be empty. */
#define MOST_SHARDS 100
#define DEFAULT_SHARDS 32

static const Column columns[] = {
    {"name", N_("Table"), COLUMN_WORD, 1},
    {"becomes", N_("Will be"), COLUMN_CODE, 1, .values = WORDS("sharded", "copied")},
    {"size", N_("Size"), COLUMN_WORD, 1},
    {0},
};

static gboolean preview(Cli *cli, const Rows *nodes, const Rows *tables, int shards, GError **error)
{
    if (!cli_print_rows(cli, columns, tables, error))
        return FALSE;
    cli_say(_("Growing tables are cut into %d shards, on: %s."), shards, rows_get(nodes, 0, "workers"));
    cli_say("%s", _("Payments wait until all rows are copied. No command undoes this, so take a backup first."));
    cli_say("%s", _("pay_owner and payops_owner get LOGIN, without a password, to connect between the nodes."));
    cli_say("%s", _("Readers get SELECT on those columns of the core's tables that payops_source is made of."));
    if (rows_get(nodes, 0, "trusting"))
        cli_say(_("Warning: whoever these lines of pg_hba.conf trust can then log in as an owner: %s."),
                rows_get(nodes, 0, "trusting"));
    return TRUE;
}

static gboolean run(Cli *cli, const char *const *words, GError **error)
{
    gint64 shards = DEFAULT_SHARDS;
    if (!cli_no_words(words, error) || !cli_number(cli, "shards", 1, MOST_SHARDS, &shards, error))
        return FALSE;
    Db *db = cli_connect(cli, error);
    g_autoptr(Rows) nodes = db ? install_cluster_nodes(db, error) : NULL;
    g_autoptr(Rows) tables = nodes ? install_undistributed(db, error) : NULL;
    if (!tables)
        return FALSE;
    if (!rows_count(tables))
        cli_say("%s", _("Every table is distributed already."));
    else if (!preview(cli, nodes, tables, (int)shards, error))
        return FALSE;
    if (cli_flag(cli, "dry-run"))
        return TRUE;
    if ((rows_count(tables) && !cli_flag(cli, "yes") && !act_confirm(N_("distribute"), error)) ||
        !install_distribute(db, (int)shards, error))
        return FALSE;
    cli_say("%s", _("The database is distributed, and every node has the roles and grants that it needs."));
    return TRUE;
}

const Command command_db_distribute = {
    .name = "db distribute",
    .usage = "[--shards N] [--yes|--dry-run]",
    .help = N_("Spread the core's tables over a Citus cluster; safe to repeat"),
    .options =
        (const Option[]){
            {"shards", "N", N_("Into how many parts each growing table is cut; 32 unless given")},
            {"yes", NULL, N_("Do not ask")},
            {"dry-run", NULL, N_("Show what would be done")},
            {0},
        },
    .run = run,
    .writes = TRUE,
};
