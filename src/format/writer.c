#include "payops/writer.h"

#include <errno.h>

#include "cell.h"
#include "payops/error.h"
#include "writer_cells.h"
#include "writer_xlsx.h"

#define BUFFER_SIZE (1 << 16)

struct Writer {
    FILE *stream;
    Format format;
    const Column *columns;
    Look look;
    Table *table;
    Workbook *workbook;
    const char *spool;
    gboolean begun;
    guint64 count;
    guint parts; /* begun so far */
};

static const char *const names[] = {
    [FORMAT_TABLE] = "table", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json", [FORMAT_XLSX] = "xlsx"};

const char *format_name(Format format)
{
    return names[format];
}

gboolean format_parse(const char *name, Format *format, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_str_equal(name, names[i])) {
            *format = (Format)i;
            return TRUE;
        }
    }
    return error_set(error, PAYOPS_ERROR_USAGE, _("\"%s\" is no format. Use table, csv, json or xlsx."), name);
}

Writer *writer_new(FILE *stream, Format format, const Column *columns, const Look *look)
{
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){stream, format, columns, *look, table_new(columns, look)};
    return writer;
}

Writer *writer_new_in_parts(FILE *stream, Format format, const Look *look)
{
    return g_memdup2(&(Writer){stream, format, NULL, *look}, sizeof(Writer));
}

void writer_free(Writer *writer)
{
    if (!writer)
        return;
    table_free(writer->table);
    xlsx_free(writer->workbook);
    g_free(writer);
}

void writer_spool_in(Writer *writer, const char *folder)
{
    writer->spool = folder;
}

static void put_lines(FILE *stream, const GPtrArray *lines)
{
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *text = line_text(lines->pdata[i]);
        fprintf(stream, "%s\n", text);
    }
}

static void write_table(Writer *writer, const Rows *rows)
{
    g_autoptr(GPtrArray) lines = lines_new();
    if (!writer->begun) {
        for (guint row = 0; row < rows_count(rows); row++)
            table_measure(writer->table, rows, row);
        table_fit(writer->table);
        Line *header = table_header(writer->table);
        if (header)
            g_ptr_array_add(lines, header);
    }
    for (guint row = 0; row < rows_count(rows); row++)
        table_add_row(writer->table, rows, row, FALSE, lines);
    put_lines(writer->stream, lines);
}

static void append_csv_header(GString *out, const Column *columns)
{
    g_autoptr(GPtrArray) headings = g_ptr_array_new();
    for (const Column *column = columns; column->name; column++)
        g_ptr_array_add(headings, (char *)column->name);
    cells_append_csv(out, columns, (const char *const *)headings->pdata);
}

static void write_records(Writer *writer, const Rows *rows)
{
    g_autoptr(Cells) cells = cells_new(writer->columns, rows, &writer->look);
    g_autoptr(GString) out = g_string_new(NULL);
    if (writer->format == FORMAT_CSV && !writer->begun)
        append_csv_header(out, writer->columns);
    for (guint row = 0; row < rows_count(rows); row++) {
        if (writer->format == FORMAT_CSV) {
            cells_append_csv(out, writer->columns, cells_read(cells, row));
        } else if (writer->parts == 1) {
            /* The other parts go into the same object. */
            cells_append_json(out, writer->columns, cells_read(cells, row));
            g_string_truncate(out, out->len - 1);
        } else {
            cells_append_json(g_string_append(out, writer->count++ ? ",\n" : "[\n"), writer->columns,
                              cells_read(cells, row));
        }
        if (out->len >= BUFFER_SIZE) {
            fwrite(out->str, 1, out->len, writer->stream);
            g_string_truncate(out, 0);
        }
    }
    fwrite(out->str, 1, out->len, writer->stream);
}

static gboolean begin_sheet(Writer *writer, SheetKind kind, const char *title, GError **error)
{
    if (!writer->workbook)
        writer->workbook = xlsx_new(&writer->look, writer->spool ? writer->spool : g_get_tmp_dir(), error);
    return writer->workbook && xlsx_begin_sheet(writer->workbook, kind, title, writer->columns, error);
}

static gboolean write_workbook(Writer *writer, const Rows *rows, GError **error)
{
    return (writer->workbook || begin_sheet(writer, SHEET_LIST, NULL, error)) &&
           xlsx_add(writer->workbook, rows, error);
}

static void end_json_array(Writer *writer)
{
    if (writer->parts != 1)
        fputs(writer->count ? "\n]" : "[]", writer->stream);
    writer->count = 0;
}

gboolean writer_begin_part(Writer *writer, const char *name, const char *title, const Column *columns, GError **error)
{
    if (writer->format == FORMAT_JSON && writer->parts) {
        end_json_array(writer);
        fprintf(writer->stream, ",\n\"%s\": ", name);
    } else if (writer->format == FORMAT_CSV && writer->parts) {
        write_records(writer, NULL); /* the headings of a part that had no rows */
        fputc('\n', writer->stream);
    }
    writer->begun = FALSE;
    writer->columns = columns;
    writer->parts++;
    return writer->format != FORMAT_XLSX ||
           begin_sheet(writer, writer->parts == 1 ? SHEET_FIELDS : SHEET_PART, _(title), error);
}

static json_t *row_object(const Column *columns, const Rows *rows, guint row, const Look *look)
{
    json_t *object = json_object();
    for (const Column *column = columns; column->name; column++) {
        g_autofree char *text = cell_exported(column, rows, row, look);
        json_t *value = text && cells_is_literal(column, text) ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
        value = value ? value : json_string(text);
        json_object_set_new(object, column->name, value ? value : json_null());
    }
    return object;
}

static gboolean check_stream(FILE *stream, GError **error)
{
    return (fflush(stream) == 0 && !ferror(stream)) ||
           error_set(error, PAYOPS_ERROR_FAILED, _("Cannot write the output: %s."), g_strerror(errno));
}

gboolean write_text(FILE *stream, const char *text, GError **error)
{
    fputs(text, stream);
    return check_stream(stream, error);
}

gboolean write_lines(FILE *stream, const GPtrArray *lines, GError **error)
{
    put_lines(stream, lines);
    return check_stream(stream, error);
}

gboolean writer_add(Writer *writer, const Rows *rows, GError **error)
{
    if (writer->format == FORMAT_XLSX)
        return write_workbook(writer, rows, error);
    if (writer->format == FORMAT_TABLE)
        write_table(writer, rows);
    else
        write_records(writer, rows);
    writer->begun = TRUE;
    return check_stream(writer->stream, error);
}

gboolean writer_finish(Writer *writer, GError **error)
{
    if (!writer_add(writer, NULL, error) || (writer->workbook && !xlsx_finish(writer->workbook, writer->stream, error)))
        return FALSE;
    if (writer->format == FORMAT_JSON) {
        end_json_array(writer);
        fputs(writer->parts ? "}\n" : "\n", writer->stream);
    }
    return check_stream(writer->stream, error);
}

static void write_document_json(FILE *stream, const Document *document, const Look *look)
{
    g_autoptr(json_t) whole = json_object();
    for (guint i = 0; i < document->len; i++) {
        const Block *block = document->pdata[i];
        g_autoptr(json_t) array = json_array();
        for (guint row = 0; row < rows_count(block->rows); row++) {
            g_autoptr(json_t) object = row_object(block->columns, block->rows, row, look);
            json_array_append(array,
                              block->kind == BLOCK_NOTES ? json_object_get(object, block->columns->name) : object);
        }
        if (block->name)
            json_object_set(whole, block->name, array);
        else
            json_object_update(whole, json_array_get(array, 0));
    }
    json_dumpf(whole, stream, JSON_INDENT(2) | JSON_AS_WRITTEN);
    fputc('\n', stream);
}

gboolean write_rows(FILE *stream, Format format, const Column *columns, const Rows *rows, const Look *look,
                    GError **error)
{
    g_autoptr(Writer) writer = writer_new(stream, format, columns, look);
    return writer_add(writer, rows, error) && writer_finish(writer, error);
}

gboolean write_document(FILE *stream, Format format, const Document *document, const Look *look, GError **error)
{
    if (format == FORMAT_JSON) {
        write_document_json(stream, document, look);
    } else if (format == FORMAT_TABLE) {
        g_autoptr(GPtrArray) lines = layout_document(document, look);
        put_lines(stream, lines);
    }
    for (guint i = 0; (format == FORMAT_CSV || format == FORMAT_XLSX) && i < document->len; i++) {
        const Block *block = document->pdata[i];
        if (block->kind != BLOCK_NOTES)
            return write_rows(stream, format, block->columns, block->rows, look, error);
    }
    return check_stream(stream, error);
}
