#include "payops/cli.h"
#include "payops/install.h"

static gboolean run(Cli *cli, const char *const *words, GError **error)
{
    Db *db = cli_no_words(words, error) ? cli_connect(cli, error) : NULL;
    if (!db || !install_database(db, !cli_flag(cli, "no-core"), error))
        return FALSE;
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
