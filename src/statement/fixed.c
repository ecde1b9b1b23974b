/* Files read line by line: rows of a fixed width in bytes, and the printed summaries that come with them. */
#include "payops/error.h"
#include "payops/i18n.h"
#include "reader.h"

typedef gboolean (*LineTaker)(Reader *reader, Span text, GError **error);

static gboolean take_line(Reader *reader, Span text, LineTaker take, GError **error)
{
    if (text.length > 0 && text.text[text.length - 1] == '\r')
        text.length--;
    if (!take(reader, text, error))
        return FALSE;
    decoder_release(reader->decoder);
    reader->line++;
    return TRUE;
}

static gboolean each_line(Reader *reader, Span chunk, LineTaker take, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    reader->line = 1;
    while (chunk.length > 0) {
        const char *end = memchr(chunk.text, '\n', chunk.length);
        gsize length = end ? (gsize)(end - chunk.text) : chunk.length;

        if (text->len + length > MAX_ROW + 1)
            return reader_refuse_row(error);
        g_string_append_len(text, chunk.text, (gssize)length);
        if (end && !take_line(reader, (Span){text->str, text->len}, take, error))
            return FALSE;
        if (end)
            g_string_truncate(text, 0);
        chunk = span_after(chunk, length + (end != NULL));
        if (chunk.length == 0 && !decoder_next(reader->decoder, &chunk, error))
            return FALSE;
    }
    return take_line(reader, (Span){text->str, text->len}, take, error);
}

static gboolean take_text(Reader *reader, Span text, GError **error)
{
    return decoder_convert(reader->decoder, &text, error) && totals_scan(reader, text, error);
}

static gboolean take_row(Reader *reader, Span text, GError **error)
{
    const Profile *profile = reader->profile;
    StatementLine line;

    if (strspn(text.text, " \t\x1A") >= text.length)
        return TRUE;
    if (reader_skips(reader, text))
        return take_text(reader, text, error);
    if (text.length != profile->row_width)
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("The row has %u bytes, and the profile %s expects %u. The file is cut off, was saved again "
                           "by an editor, or has another format: download it again, and check --profile."),
                         (guint)text.length, profile->name, profile->row_width);
    for (int i = 0; i < profile->columns.count; i++) {
        reader->cells[i] = (Span){text.text + profile->columns.at[i].offset, profile->columns.at[i].width};
        if (!decoder_convert(reader->decoder, &reader->cells[i], error))
            return field_blame(reader, i, error);
        reader->cells[i] = span_trim(reader->cells[i]);
    }
    return line_read(reader, &line, error) && reader_emit(reader, &line, error);
}

gboolean fixed_read(Reader *reader, Span head, GError **error)
{
    return line_bind(reader, TRUE, error) && each_line(reader, head, take_row, error);
}

gboolean fixed_read_totals(Reader *reader, Span head, GError **error)
{
    return each_line(reader, head, take_text, error);
}
