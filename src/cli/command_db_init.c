#include "payops/cli.h"
#include "payops/install.h"

static gboolean run(Cli *cli, const char *const *words, GError **error)
{
    Db *db = cli_no_words(words, error) ? cli_connect(cli, error) : NULL;
    if (!db)
        return FALSE;
    if (!install_database(db, !cli_flag(cli, "no-core"), error)) {
        /* Those are the files that are fitted to the source. */
        if (cli_flag(cli, "no-core") && g_str_has_prefix((*error)->message, "sql/ops/"))
            cli_say("%s", _("If a view in payops_source is at fault, `payops db check` names the column."));
        return FALSE;
    }
    cli_say(_("The database is at schema version %d."), install_version());
    return TRUE;
}

const Command command_db_init = {
    .name = "db init",
    .usage = "[--no-core]",
    .help = N_("Install payops in a database, or upgrade it; safe to repeat"),
    .options = (const Option[]){{"no-core", NULL, N_("Leave out the payment core, to use tables of your own")}, {0}},
    .run = run,
    .writes = TRUE,
};
