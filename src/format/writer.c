#include "payops/writer.h"

#include <csv.h>
#include <errno.h>
#include <string.h>

#include "cell.h"
#include "payops/error.h"

struct Writer {
    FILE *stream;
    Format format;
    const Column *columns;
    Look look;
    Table *table;
    gboolean begun;
    guint64 count;
};

gboolean format_parse(const char *name, Format *format, GError **error)
{
    static const char *const names[] = {[FORMAT_TABLE] = "table", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json"};
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_str_equal(name, names[i])) {
            *format = (Format)i;
            return TRUE;
        }
    }
    return error_set(error, PAYOPS_ERROR_USAGE, _("\"%s\" is no format. Use table, csv or json."), name);
}

Writer *writer_new(FILE *stream, Format format, const Column *columns, const Look *look)
{
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){stream, format, columns, *look, table_new(columns, look)};
    return writer;
}

void writer_free(Writer *writer)
{
    if (writer)
        table_free(writer->table);
    g_free(writer);
}

static void write_lines(FILE *stream, const GPtrArray *lines)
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
    write_lines(writer->stream, lines);
}

static void write_csv_cell(FILE *stream, const char *text, gboolean is_number, gboolean is_last)
{
    /* A spreadsheet would run such text as a formula. */
    gboolean guarded = !is_number && *text && strchr("=+-@\t\r", *text);
    g_autofree char *cell = g_strconcat(guarded ? "'" : "", text, NULL);
    if (strpbrk(cell, ",;\"\r\n\t "))
        csv_fwrite(stream, cell, strlen(cell));
    else
        fputs(cell, stream);
    fputc(is_last ? '\n' : ',', stream);
}

static void write_csv(Writer *writer, const Rows *rows)
{
    for (const Column *column = writer->columns; column->name && !writer->begun; column++)
        write_csv_cell(writer->stream, column->name, FALSE, !column[1].name);
    for (guint row = 0; row < rows_count(rows); row++) {
        for (const Column *column = writer->columns; column->name; column++) {
            g_autofree char *text = cell_exported(column, rows, row, &writer->look);
            gboolean is_number = text && cell_is_numeric(column) && !text[strspn(text, "-.0123456789")];
            write_csv_cell(writer->stream, text ? text : "", is_number, !column[1].name);
        }
    }
}

static json_t *row_object(const Column *columns, const Rows *rows, guint row, const Look *look)
{
    json_t *object = json_object();
    for (const Column *column = columns; column->name; column++) {
        g_autofree char *text = cell_exported(column, rows, row, look);
        gboolean is_literal =
            column->type == COLUMN_NUMBER || column->type == COLUMN_FLAG || column->type == COLUMN_JSON;
        json_t *value = text && is_literal ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
        value = value ? value : json_string(text);
        json_object_set_new(object, column->name, value ? value : json_null());
    }
    return object;
}

static void write_json(Writer *writer, const Rows *rows)
{
    for (guint row = 0; row < rows_count(rows); row++) {
        g_autoptr(json_t) object = row_object(writer->columns, rows, row, &writer->look);
        fputs(writer->count++ ? ",\n" : "[\n", writer->stream);
        json_dumpf(object, writer->stream, JSON_REAL_PRECISION(15));
    }
}

static gboolean check_stream(FILE *stream, GError **error)
{
    return (fflush(stream) == 0 && !ferror(stream)) ||
           error_set(error, PAYOPS_ERROR_FAILED, _("Cannot write the output: %s."), g_strerror(errno));
}

gboolean writer_add(Writer *writer, const Rows *rows, GError **error)
{
    if (writer->format == FORMAT_TABLE)
        write_table(writer, rows);
    else if (writer->format == FORMAT_CSV)
        write_csv(writer, rows);
    else
        write_json(writer, rows);
    writer->begun = TRUE;
    return check_stream(writer->stream, error);
}

gboolean writer_finish(Writer *writer, GError **error)
{
    if (!writer_add(writer, NULL, error))
        return FALSE;
    if (writer->format == FORMAT_JSON)
        fputs(writer->count ? "\n]\n" : "[]\n", writer->stream);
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
    json_dumpf(whole, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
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
        write_lines(stream, lines);
    }
    for (guint i = 0; format == FORMAT_CSV && i < document->len; i++) {
        const Block *block = document->pdata[i];
        if (block->kind != BLOCK_NOTES)
            return write_rows(stream, format, block->columns, block->rows, look, error);
    }
    return check_stream(stream, error);
}
