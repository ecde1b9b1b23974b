#include "sheet.h"

#include "payops/error.h"
#include "payops/i18n.h"

static inline Span clean(Span cell, char prefix)
{
    if (prefix && cell.length > 0 && cell.text[0] == prefix)
        cell = span_after(cell, 1);
    return span_trim(cell);
}

static gboolean read_line(Sheet *sheet, const Span *cells, int count, StatementLine *line, GError **error)
{
    Reader *reader = sheet->reader;
    char prefix = reader->profile->prefix;

    if (count != sheet->header.width)
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("The header has %d cells, and this row has %d. The file is cut off, or a value holds the "
                           "separator without quotes: download it again, or correct the row."),
                         sheet->header.width, count);
    for (int i = 0; i < sheet->used; i++)
        reader->cells[sheet->columns[i]] = clean(cells[sheet->places[i]], prefix);
    return line_read(reader, line, error);
}

/* Sorting a sheet can move its header down, and what is above the header is otherwise dropped as a title. */
static gboolean check_above(Sheet *sheet, Span text, GError **error)
{
    gsize taken;
    g_autoptr(GPtrArray) texts = header_split(&sheet->header, text, &taken);
    Span cells[MAX_COLUMNS + 1];
    StatementLine line;
    int filled = 0;

    for (guint i = 0; i < texts->len; i++) {
        cells[i] = span_of(texts->pdata[i]);
        filled += cells[i].length > 0;
    }
    if (filled < 3 || reader_skips(sheet->reader, text) || !read_line(sheet, cells, (int)texts->len, &line, NULL))
        return TRUE;
    return error_set(error, PAYOPS_ERROR_INPUT, _("This row stands above the header. Move the header to the top."));
}

gboolean sheet_start(Sheet *sheet, Span head, GError **error)
{
    Reader *reader = sheet->reader;

    for (int column = 0; column < reader->profile->columns.count; column++) {
        reader->present[column] = sheet->header.places[column] >= 0;
        if (reader->present[column]) {
            sheet->columns[sheet->used] = (guint8)column;
            sheet->places[sheet->used++] = sheet->header.places[column];
        }
    }
    reader->line = sheet->header.line;
    if (!line_bind(reader, FALSE, error))
        return FALSE;
    reader->line = 1;
    for (gsize at = 0; at < sheet->header.end; reader->line++) {
        Span text = {head.text + at, header_line_length(span_after(head, at))};

        if (at < sheet->header.start &&
            !(totals_scan(reader, span_trim(text), error) && check_above(sheet, text, error)))
            return FALSE;
        at += text.length;
    }
    sheet->first_line = reader->line;
    return TRUE;
}

static gboolean scan_row(Sheet *sheet, const Span *cells, int count, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = 0; i < count; i++) {
        if (i > 0)
            g_string_append_c(text, sheet->header.separator);
        g_string_append_len(text, cells[i].text, (gssize)cells[i].length);
    }
    return totals_scan(sheet->reader, (Span){text->str, text->len}, error);
}

static gboolean read_summary(Sheet *sheet, const Span *cells, int count, GError **error)
{
    sheet->part = PART_END;
    for (int i = 0; i < sheet->summary_width; i++)
        if (sheet->summary[i] >= 0 &&
            !totals_state(sheet->reader, sheet->summary[i], i < count ? cells[i] : SPAN_NONE, error))
            return FALSE;
    return TRUE;
}

/* Whether the row has nothing but dashes, outside cell `except`, in any column of these fields. */
static gboolean has_none_of(const Sheet *sheet, guint fields, const Span *cells, int count, int except)
{
    for (LineField field = 0; field < FIELD_COUNT; field++) {
        const Formula *formula = &sheet->reader->formulas[LINE_PAYMENT][field];

        for (int term = 0; fields & BIT(field) && term < formula->count; term++) {
            int place = sheet->header.places[formula->terms[term].column];

            if (place != except && place < count && cells[place].length > 0 && !span_equal(cells[place], span_of("-")))
                return FALSE;
        }
    }
    return TRUE;
}

/* A real line from a merchant called Total has a kind, a status or a time; a row of sums has none. */
static gboolean is_total_row(const Sheet *sheet, const Span *cells, int count, int first)
{
    guint telling = BIT(FIELD_KIND) | BIT(FIELD_STATUS) | BIT(FIELD_OCCURRED_AT) | BIT(FIELD_OCCURRED_AT_UTC);

    return span_is_total(cells[first]) && has_none_of(sheet, telling, cells, count, first);
}

/* Right under the header, with no digit, kind or id, it can only be more of the header, such as units. */
static gboolean is_second_header(const Sheet *sheet, const Span *cells, int count)
{
    for (int i = 0; i < count; i++)
        if (span_has_digit(cells[i]))
            return FALSE;
    return sheet->reader->line == sheet->first_line &&
           has_none_of(sheet, BIT(FIELD_KIND) | BIT(FIELD_ORDER_NO) | BIT(FIELD_CHANNEL_REF), cells, count, -1);
}

/* Takes a row that is not a line. If it is nothing else either, `refusal` becomes the error. */
static gboolean take_other_row(Sheet *sheet, Span *cells, int count, GError *refusal, GError **error)
{
    g_autoptr(GError) owned = refusal;
    int first = -1;
    int filled = 0;

    for (int i = count - 1; i >= 0; i--) {
        cells[i] = clean(cells[i], sheet->reader->profile->prefix);
        first = cells[i].length > 0 ? i : first;
        filled += cells[i].length > 0;
    }
    if (filled == 0 || (filled == 1 && sheet->part == PART_END))
        return TRUE;
    if (sheet->part == PART_SUMMARY)
        return read_summary(sheet, cells, count, error);
    if (is_total_row(sheet, cells, count, first)) {
        sheet->part = PART_END;
        return scan_row(sheet, cells, count, error);
    }
    if (sheet->part == PART_END)
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("This row follows the totals. Remove the total row above it, or load joined files apart."));
    if (totals_find_labels(sheet->reader, cells, count, sheet->summary)) {
        sheet->part = PART_SUMMARY;
        sheet->summary_width = count;
        return TRUE;
    }
    if (header_repeats(&sheet->header, sheet->reader->profile, cells, count) || is_second_header(sheet, cells, count))
        return TRUE;
    if (owned)
        g_propagate_error(error, g_steal_pointer(&owned));
    else
        error_set(error, PAYOPS_ERROR_INPUT,
                  _("This row has \"Total\" for its id. If it is a row of sums, remove it."));
    return FALSE;
}

gboolean sheet_row(Sheet *sheet, Span *cells, int count, GError **error)
{
    Reader *reader = sheet->reader;
    GError *refusal = NULL;
    StatementLine line;

    line.order_no = line.channel_ref = SPAN_NONE;
    if (reader->profile->skip && reader_skips(reader, span_trim(cells[0])))
        return scan_row(sheet, cells, count, error);
    if (sheet->part == PART_LINES && read_line(sheet, cells, count, &line, &refusal) && !span_is_total(line.order_no) &&
        !span_is_total(line.channel_ref))
        return reader_emit(reader, &line, error);
    if (!reader->is_final)
        return take_other_row(sheet, cells, count, refusal, error);
    g_propagate_error(error, refusal);
    return FALSE;
}
