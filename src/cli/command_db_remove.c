#include "invocation.h"
#include "payops/attach.h"
#include "payops/error.h"

static gboolean run(Cli *cli, const char *const *words, GError **error)
{
    Db *db = cli_no_words(words, error) ? cli_connect(cli, error) : NULL;
    g_auto(GStrv) losses = db ? attach_losses(db, error) : NULL;
    g_autoptr(Rows) here = losses ? db_query(db, sql_new("select current_database() as name"), error) : NULL;
    if (!here)
        return FALSE;
    const char *database = rows_get(here, 0, "name");
    cli_say(_("Removing payops from %s destroys, for good:"), database);
    for (GStrv loss = losses; *loss; loss++)
        cli_say("  %s", *loss);
    cli_say("%s", _("To keep a copy, first run: pg_dump -n 'payops*' -n pay_base -f payops.sql"));

    g_autofree char *answer = cli_option(cli, "confirm") ? g_strdup(cli_option(cli, "confirm"))
                                                         : prompt_line(_("Type the database's name to go on: "));
    if (g_strcmp0(answer, database) != 0)
        return error_set(error, PAYOPS_ERROR_REFUSED,
                         _("Nothing was removed. To go on, type the database's name, or give it as --confirm."));
    if (!attach_remove(db, (const char *const *)losses, error))
        return FALSE;
    cli_say("%s", _("payops is removed. Its roles remain, as other databases of the server may use them."));
    return TRUE;
}

const Command command_db_remove = {
    .name = "db remove",
    .usage = "[--confirm DATABASE]",
    .help = N_("Remove payops and its audit trail from a database, leaving your own tables"),
    .options = (const Option[]){{"confirm", "DATABASE", N_("The database's name, instead of being asked for it")}, {0}},
    .run = run,
    .writes = TRUE,
};
