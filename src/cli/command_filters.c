/* `payops filters`: the login's saved filters. */
#include "payops/cli.h"
#include "payops/error.h"
#include "payops/saved.h"

static const Column columns[] = {
    {"name", N_("Name"), COLUMN_WORD, 1},
    {"screen", N_("Screen"), COLUMN_WORD, 1},
    {"filter", N_("Filter"), COLUMN_TEXT, 1},
    {0},
};

static char *save(Cli *cli, const char *const *words, GError **error)
{
    const Listing *listing = cli_open_screen(cli, words[1], error);
    const Catalog *catalog = cli_catalog(cli);
    g_autofree char *filter = listing ? saved_expand_words(catalog, listing, words + 2, error) : NULL;
    return filter ? saved_store(cli_connect(cli, error), catalog, words[0], listing, filter, error) : NULL;
}

static char *forget(Cli *cli, const char *name, GError **error)
{
    Db *db = cli_open(cli, error);
    return db ? saved_forget(db, name, error) : NULL;
}

static gboolean run(Cli *cli, const char *const *words, GError **error)
{
    guint count = g_strv_length((GStrv)words);
    gboolean lists = !count || (count == 1 && g_str_equal(*words, "list"));
    gboolean saves = count >= 4 && g_str_equal(*words, "save");
    if (!lists && !saves && !(count == 2 && g_str_equal(*words, "forget")))
        return error_set(error, PAYOPS_ERROR_USAGE,
                         _("Use: payops filters list, save NAME SCREEN FILTER…, or forget NAME"));
    if (!lists && cli_flag(cli, "read-only"))
        return error_set(error, PAYOPS_ERROR_REFUSED, _("Nothing can be changed under --read-only."));
    if (lists)
        return cli_open(cli, error) && cli_print_rows(cli, columns, cli_catalog(cli)->saved, error);
    g_autofree char *done = saves ? save(cli, words + 1, error) : forget(cli, words[1], error);
    if (done)
        cli_say("%s", done);
    return done != NULL;
}

const Command command_filters = {
    .name = "filters",
    .usage = "[list | save NAME SCREEN FILTER… | forget NAME]",
    .help = N_("Your saved filters; in any filter, @NAME stands for one"),
    .run = run,
};
