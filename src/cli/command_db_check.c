#include "payops/attach.h"
#include "payops/cli.h"
#include "payops/error.h"
#include "payops/install.h"
#include "payops/text.h"

static const Column columns[] = {
    {"level", N_("Level"), COLUMN_WORD, 1},   {"view", N_("View"), COLUMN_WORD, 1},
    {"column", N_("Column"), COLUMN_WORD, 1}, {"finding", N_("What is wrong"), COLUMN_TEXT, 1},
    {"fix", N_("Fix"), COLUMN_TEXT, 1},       {0},
};

/* The findings are comments and the fixes whole lines, so that psql can run the output as it is. */
static gboolean print_script(const Rows *findings, GError **error)
{
    g_autoptr(GString) script = g_string_new(NULL);
    for (guint row = 0; row < rows_count(findings); row++) {
        const char *view = rows_get(findings, row, "view"), *column = rows_get(findings, row, "column");
        g_autofree char *place = g_strjoin(".", view ? view : "payops_source", column, NULL);
        g_autofree char *finding = text_visible(rows_get(findings, row, "finding"));
        g_string_append_printf(script, "-- %-6s %s: %s\n", rows_get(findings, row, "level"), place, finding);
        if (rows_get(findings, row, "fix"))
            g_string_append_printf(script, "%s\n", rows_get(findings, row, "fix"));
    }
    return cli_print_text(script->str, error);
}

static gboolean run(Cli *cli, const char *const *words, GError **error)
{
    Db *db = cli_no_words(words, error) ? cli_connect(cli, error) : NULL;
    g_autoptr(Rows) found = db ? install_state(db, error) : NULL;
    if (found && rows_is_true(found, 0, "is_cluster")) {
        cli_say("%s", _("A cluster's source is the bundled core, whose views and indexes `payops db init` keeps."));
        return TRUE;
    }
    g_autoptr(Rows) findings = found ? attach_check(db, error) : NULL;
    if (!findings)
        return FALSE;
    if (!(cli_format(cli) == FORMAT_TABLE ? print_script(findings, error)
                                          : cli_print_rows(cli, columns, findings, error)))
        return FALSE;
    if (rows_find(findings, "level", "broken") >= 0)
        return error_set(error, PAYOPS_ERROR_FAILED, _("The source breaks the contract. Mend it, and check again."));
    cli_say("%s", rows_find(findings, "level", "slow") >= 0
                      ? _("The source keeps the contract, but will be slow on large tables.")
                      : _("The source keeps the contract, and no query lacks an index."));
    return TRUE;
}

const Command command_db_check = {
    .name = "db check",
    .usage = "",
    .help = N_("Check the source's columns and statuses, and print the indexes that it lacks"),
    .run = run,
};
