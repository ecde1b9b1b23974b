/* Delimited files, through libcsv, which knows no limits, line numbers or row widths of its own. */
#include "payops/error.h"
#include "payops/i18n.h"
#include "sheet.h"

#include <csv.h>

/* libcsv stores a closing quote, and wants room for one more byte, before it knows that the field has ended. */
#define FIELD_BUFFER (MAX_FIELD + 2)

/* The parser's buffer is moved along `row` after each cell, so that a row is gathered without being copied. */
typedef struct {
    struct csv_parser parser;
    Sheet sheet;
    GError *error; /* libcsv cannot be stopped from a callback, so the rest of the chunk is ignored */
    int last_end;
    int count;
    Span cells[MAX_COLUMNS];
    char row[MAX_ROW + FIELD_BUFFER];
} Delimited;

static void *never_grow(G_GNUC_UNUSED void *buffer, G_GNUC_UNUSED size_t size)
{
    return NULL;
}

G_GNUC_NO_INLINE static void refuse_cell(Delimited *file, gsize length)
{
    if (file->error)
        return;
    if (length > MAX_FIELD)
        reader_refuse_field(&file->error);
    else if (file->count == MAX_COLUMNS)
        reader_refuse_columns(&file->error);
    else
        reader_refuse_row(&file->error);
}

static void take_cell(void *text, size_t length, void *data)
{
    Delimited *file = data;
    char *end = (char *)text + length;

    if (G_UNLIKELY(file->count == MAX_COLUMNS || length > MAX_FIELD || end > file->row + MAX_ROW)) {
        refuse_cell(file, length);
        return;
    }
    file->cells[file->count++] = (Span){text, length};
    file->parser.entry_buf = (unsigned char *)end;
}

static guint32 count_line_breaks(Span text)
{
    guint32 count = 0;

    for (const char *at; (at = memchr(text.text, '\n', text.length)); count++)
        text = span_after(text, (gsize)(at - text.text) + 1);
    return count;
}

static void take_row(int end, void *data)
{
    Delimited *file = data;
    Span text = {file->row, (gsize)((char *)file->parser.entry_buf - file->row)};
    gboolean ends_crlf = end == CSV_LF && file->last_end == CSV_CR && file->count == 0;

    if (!file->error && !ends_crlf &&
        (file->count == 0 || sheet_row(&file->sheet, file->cells, file->count, &file->error)))
        file->sheet.reader->line += 1 + count_line_breaks(text);
    file->last_end = end;
    file->count = 0;
    file->parser.entry_buf = (unsigned char *)file->row;
}

static void refuse_quote(Delimited *file)
{
    error_set(&file->error, PAYOPS_ERROR_INPUT,
              _("Cell %d opens a double quote and does not close it at its end. The file is cut off, or a quote inside "
                "the value needs doubling."),
              file->count + 1);
}

static void parse_chunk(Delimited *file, Span chunk)
{
    struct csv_parser *parser = &file->parser;

    while (chunk.length > 0 && !file->error) {
        chunk = span_after(chunk, csv_parse(parser, chunk.text, chunk.length, take_cell, take_row, file));
        if (file->error || chunk.length == 0)
            return;
        if (csv_error(parser) != CSV_EPARSE) {
            reader_refuse_field(&file->error);
        } else if (parser->quoted) {
            refuse_quote(file);
        } else {
            /* A quote inside an unquoted value, as in 12" pizza, is text. Only a quoted value needs strictness. */
            int options = csv_get_opts(parser);

            parser->status = CSV_SUCCESS;
            csv_set_opts(parser, (unsigned char)(options & ~CSV_STRICT));
            chunk = span_after(chunk, csv_parse(parser, chunk.text, 1, take_cell, take_row, file));
            csv_set_opts(parser, (unsigned char)options);
        }
    }
}

static gboolean parse_rows(Delimited *file, Span chunk, GError **error)
{
    header_start_parser(&file->sheet.header, &file->parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_realloc_func(&file->parser, never_grow);
    file->parser.entry_buf = (unsigned char *)file->row;
    file->parser.entry_size = FIELD_BUFFER;
    do
        parse_chunk(file, chunk);
    while (!file->error && decoder_next(file->sheet.reader->decoder, &chunk, &file->error) && chunk.length > 0);
    if (!file->error && csv_fini(&file->parser, take_cell, take_row, file) != 0)
        refuse_quote(file);
    if (file->error)
        g_propagate_error(error, file->error);
    return !file->error;
}

static gboolean read_without_header(Reader *reader, Span head, GError **error)
{
    const Profile *profile = reader->profile;
    g_autofree char *text = g_utf8_make_valid(head.text, (gssize)MIN(head.length, 4096));
    g_autofree char *start = span_show(span_trim((Span){head.text, header_line_length(head)}));

    /* The header may have been cut short by bytes that are not text. */
    reader->line = 1 + count_line_breaks(head);
    if (!decoder_check_rest(reader->decoder, error))
        return FALSE;
    reader->line = 0;
    if (profile->empty_day && g_regex_match(profile->empty_day, text, 0, NULL))
        return TRUE;
    return error_set(error, PAYOPS_ERROR_INPUT,
                     _("It starts with \"%s\", and has no header with the column \"%s\" of the profile %s. Check "
                       "--profile and --encoding."),
                     start, profile->columns.at[profile->common[FIELD_AMOUNT].terms[0].column].name, profile->name);
}

gboolean delimited_read(Reader *reader, Span head, GError **error)
{
    g_autofree Delimited *file = g_new0(Delimited, 1);
    Header *header = &file->sheet.header;

    file->sheet.reader = reader;
    if (!header_find(reader->profile, head, header, error))
        return FALSE;
    if (header->matches == 0)
        return read_without_header(reader, head, error);
    /* Without its line end the header may be incomplete, and whatever cut it short is the better message. */
    if (header->end == head.length && !decoder_check_rest(reader->decoder, error)) {
        reader->line = header->line;
        return FALSE;
    }
    return sheet_start(&file->sheet, head, error) && parse_rows(file, span_after(head, header->end), error);
}
