/* `payops custom`: the screens that --help cannot list, as they are the database's. */
#include "payops/cli.h"

static const Column columns[] = {
    {"screen", N_("Screen"), COLUMN_WORD, 1},
    {"about", N_("About"), COLUMN_TEXT, 1},
    {0},
};

static gboolean run(Cli *cli, const char *const *words, GError **error)
{
    words += g_strcmp0(*words, "list") == 0;
    if (!cli_no_words(words, error) || !cli_open(cli, error))
        return FALSE;
    const GPtrArray *customs = cli_catalog(cli)->customs;
    g_autoptr(Rows) rows = rows_new(WORDS("screen", "about"));
    for (guint i = 0; i < customs->len; i++) {
        const Screen *screen = customs->pdata[i];
        rows_add(rows, WORDS(screen->name, screen->help));
    }
    return cli_print_rows(cli, columns, rows, error);
}

const Command command_custom = {
    .name = "custom",
    .help = N_("List your team's own screens: the views in the schema payops_custom that you may read"),
    .run = run,
};
