/* `payops SCREEN list` and `payops SCREEN show`. */
#include "invocation.h"
#include "payops/error.h"
#include "payops/filter.h"
#include "payops/page.h"
#include "payops/record.h"

#define DEFAULT_LIMIT 50

typedef struct {
    Writer *writer;
    gint64 count;
} Output;

static gboolean print_page(Rows *rows, void *data, GError **error)
{
    Output *output = data;
    output->count += rows_count(rows);
    return writer_add(output->writer, rows, error);
}

static const Listing *open_listing(Cli *cli, const Screen *screen, GError **error)
{
    return cli_open(cli, error) ? catalog_find(cli->catalog, screen->name, error) : NULL;
}

gboolean browse_list(Cli *cli, const Screen *screen, const char *const *words, GError **error)
{
    gint64 limit = DEFAULT_LIMIT;
    const Listing *listing =
        cli_number(cli, "limit", 0, G_MAXINT32, &limit, error) ? open_listing(cli, screen, error) : NULL;
    if (!listing)
        return FALSE;
    Look look = cli_look(cli, stdout);
    g_autofree char *filter = filter_join(listing, words);
    g_autoptr(Writer) writer = writer_new(stdout, cli->format, listing->columns, &look);
    Output output = {writer};
    if (!page_each(cli->db, cli->catalog, &(Page){listing, filter, .limit = limit}, print_page, &output, error) ||
        !writer_finish(writer, error))
        return FALSE;
    if (output.count == DEFAULT_LIMIT && !cli_option(cli, "limit"))
        cli_say(_("These are the first %d rows; --limit 0 lists all."), DEFAULT_LIMIT);
    return TRUE;
}

gboolean browse_show(Cli *cli, const Screen *screen, const char *const *words, GError **error)
{
    if (g_strv_length((GStrv)words) != !screen->is_overview)
        return error_set(error, PAYOPS_ERROR_USAGE, _("Name one record: payops %s show ID"), screen->name);
    const Listing *listing = open_listing(cli, screen, error);
    g_autoptr(Document) document = listing ? record_load(cli->db, cli->catalog, listing, *words, error) : NULL;
    return document && cli_print_document(cli, document, error);
}
