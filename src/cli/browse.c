/* `payops SCREEN list` and `payops SCREEN show`. */
#include <unistd.h>

#include "invocation.h"
#include "payops/error.h"
#include "payops/export.h"
#include "payops/home.h"
#include "payops/page.h"
#include "payops/record.h"
#include "payops/saved.h"

#define DEFAULT_LIMIT 50
#define COUNT_BUDGET_MS 1000

/* To ask for more rows than this is to export, in any format. */
#define MOST_UNAUDITED 1000

typedef struct {
    Writer *writer;
    guint64 count;
} Output;

static gboolean print_page(Rows *rows, void *data, GError **error)
{
    Output *output = data;
    output->count += rows_count(rows);
    return writer_add(output->writer, rows, error);
}

static gboolean print_list(Cli *cli, Export *list, GError **error)
{
    g_autoptr(Writer) writer = writer_new(stdout, list->format, list->rows.listing->columns, &list->look);
    Output output = {writer};
    db_set_timeout(cli->db, QUERY_TIMEOUT_SECONDS);
    gboolean printed =
        page_each(cli->db, cli->catalog, &list->rows, print_page, &output, error) && writer_finish(writer, error);
    list->count = output.count;
    return printed;
}

static gboolean run_export(Cli *cli, Export *list, const char *path, GError **error)
{
    list->unaudited = cli_flag(cli, "read-only") || cli->catalog->is_read_only;
    /* A bar would run through rows that reach the terminal, as those in a pipe may. */
    gboolean is_to_file = !isatty(STDOUT_FILENO) && lseek(STDOUT_FILENO, 0, SEEK_CUR) >= 0;
    const Progress *progress = path || is_to_file ? cli_progress(cli) : NULL;
    if (!(path ? export_to_file(cli->db, cli->catalog, list, path, progress, error)
               : export_to_stream(cli->db, cli->catalog, list, stdout, progress, error)))
        return FALSE;
    if (list->unaudited)
        cli_say("%s", _("This session is read-only, so the audit trail does not record the export."));
    return TRUE;
}

static gboolean choose_format(const Cli *cli, Format *format, GError **error)
{
    const char *path = cli_option(cli, "output");
    *format = cli->format;
    return !path || cli_option(cli, "format") || export_format_of(path, format) ||
           error_set(error, PAYOPS_ERROR_USAGE, _("End the file's name in .xlsx, .csv or .json, or add --format."));
}

gboolean browse_list(Cli *cli, const Screen *screen, const char *const *words, GError **error)
{
    const char *path = cli_option(cli, "output");
    Format format = FORMAT_TABLE;
    if (!choose_format(cli, &format, error))
        return FALSE;
    /* A file is read later, when nobody sees that it was cut short. */
    gint64 limit = path || format == FORMAT_XLSX ? 0 : DEFAULT_LIMIT;
    const Listing *listing =
        cli_number(cli, "limit", 0, G_MAXINT32, &limit, error) ? cli_open_screen(cli, screen->name, error) : NULL;
    if (!listing)
        return FALSE;
    g_autofree char *filter = saved_expand_words(cli->catalog, listing, words, error);
    if (!filter)
        return FALSE;
    Export list = {{listing, filter, .limit = limit}, format, cli_look(cli, stdout)};
    list.look.width = path ? 0 : list.look.width;
    gboolean is_export = path || format == FORMAT_CSV || format == FORMAT_XLSX || !limit || limit > MOST_UNAUDITED;
    if (!(is_export ? run_export(cli, &list, path, error) : print_list(cli, &list, error)))
        return FALSE;
    if (limit && list.count == DEFAULT_LIMIT && !cli_option(cli, "limit"))
        cli_say(_("These are the first %d rows; --limit 0 lists all."), DEFAULT_LIMIT);
    return TRUE;
}

/* Home is worth printing even if its orders cannot be counted, as it shows their age. */
static void count_for_home(Cli *cli)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(Rows) outcome = cli_flag(cli, "read-only") ? NULL : home_count(cli->db, COUNT_BUDGET_MS, &failure);
    if (failure)
        cli_say(_("The latest orders could not be counted. %s"), failure->message);
}

static gboolean print_home(Cli *cli, const Document *document, GError **error)
{
    Look look = cli_look(cli, stdout);
    g_autoptr(GPtrArray) lines = home_layout(document, &look, 0, LOAD_BY_COMMAND);
    return write_lines(stdout, lines, error);
}

gboolean browse_show(Cli *cli, const Screen *screen, const char *const *words, GError **error)
{
    if (g_strv_length((GStrv)words) != !screen->is_overview)
        return error_set(error, PAYOPS_ERROR_USAGE, _("Name one record: payops %s show ID"), screen->name);
    const char *path = cli_option(cli, "output");
    if (path && screen->is_overview)
        return options_check(cli, NULL, NULL, error);
    Format format = FORMAT_TABLE;
    const Listing *listing = choose_format(cli, &format, error) ? cli_open_screen(cli, screen->name, error) : NULL;
    if (listing && *words && (path || format == FORMAT_XLSX || (format != FORMAT_TABLE && screen->is_report)))
        return run_export(cli, &(Export){{listing}, format, cli_look(cli, stdout), .record = *words}, path, error);
    if (listing)
        db_set_timeout(cli->db, QUERY_TIMEOUT_SECONDS);
    if (listing && screen->is_overview)
        count_for_home(cli);
    g_autoptr(Document) document = listing ? record_load(cli->db, cli->catalog, listing, *words, error) : NULL;
    if (document && screen->is_overview && cli->format == FORMAT_TABLE)
        return print_home(cli, document, error);
    return document && cli_print_document(cli, document, error);
}
