#include "parts.h"

#include "payops/record.h"
#include "payops/time.h"

typedef struct {
    Export *export;
    FILE *stream;
    const Progress *progress;
    double fraction;
    Writer *writer;
} Output;

static gboolean count_page(Output *output, const Rows *rows, GError **error)
{
    output->export->count += rows_count(rows);
    return progress_step(output->progress, _("Writing"), output->fraction, error);
}

static gboolean write_page(Rows *rows, void *output, GError **error)
{
    return count_page(output, rows, error) && writer_add(((Output *)output)->writer, rows, error);
}

static gboolean copy_lines(Rows *rows, void *output, GError **error)
{
    g_autoptr(GPtrArray) lines = lines_new();
    for (guint row = 0; row < rows_count(rows); row++)
        line_add(lines_add(lines), rows_get(rows, row, "line"), STYLE_PLAIN);
    return count_page(output, rows, error) && write_lines(((Output *)output)->stream, lines, error);
}

static gboolean write_sections(Db *db, const Catalog *catalog, const char *id, Output *output, GError **error)
{
    const Section *sections = output->export->rows.listing->screen->sections;
    int count = 0;
    while (sections && sections[count].name)
        count++;
    for (int i = 0; i < count; i++) {
        const Column *columns = sections[i].unexported ? NULL : record_section_columns(catalog, &sections[i]);
        output->fraction = (double)i / count;
        if (columns && !(writer_begin_part(output->writer, sections[i].name, sections[i].title, columns, error) &&
                         record_section_each(db, catalog, &sections[i], id, write_page, output, error)))
            return FALSE;
    }
    return TRUE;
}

static gboolean write_record(Db *db, const Catalog *catalog, Output *output, const char *folder, GError **error)
{
    Export *export = output->export;
    const Listing *listing = export->rows.listing;
    g_autoptr(Rows) record = record_row(db, catalog, listing, export->record, error);
    if (!record)
        return FALSE;
    const char *id = rows_get(record, 0, "id");
    if (export->format == FORMAT_JSON && listing->screen->frozen) {
        gboolean read = page_each_of(db, SQL(listing->screen->frozen, id), copy_lines, output, error);
        if (!read || export->count)
            return read;
    }

    const Screen *screen = listing->screen;
    const char *zone_name = screen->zone_from ? rows_get(record, 0, screen->zone_from) : NULL;
    const char *dated_at = screen->dated_by ? rows_get(record, 0, screen->dated_by) : NULL;
    g_autoptr(GTimeZone) zone = zone_name ? g_time_zone_new_identifier(zone_name) : NULL;
    Look look = export->look;
    look.zone = zone ? zone : look.zone;
    g_autoptr(GDateTime) dated = dated_at ? time_parse(dated_at, look.zone) : NULL;
    look.now = dated ? g_date_time_to_unix(dated) : look.now;

    g_autoptr(Writer) writer = writer_new_in_parts(output->stream, export->format, &look);
    writer_spool_in(writer, folder);
    output->writer = writer;
    return writer_begin_part(writer, NULL, N_("Summary"), listing->columns, error) &&
           write_page(record, output, error) && write_sections(db, catalog, id, output, error) &&
           writer_finish(writer, error);
}

gboolean parts_write(Db *db, const Catalog *catalog, Export *export, FILE *stream, const char *folder,
                     const Progress *progress, GError **error)
{
    export->count = 0;
    gboolean written = db_begin(db, "isolation level repeatable read, read only", error) &&
                       write_record(db, catalog, &(Output){export, stream, progress}, folder, error);
    db_rollback(db);
    return written;
}
