#include "table.h"

#include "payops/error.h"
#include "payops/i18n.h"

static inline Span clean(Span cell, char prefix)
{
    if (prefix && cell.length > 0 && cell.text[0] == prefix)
        cell = span_after(cell, 1);
    return cell_trim(cell);
}

static gboolean read_line(Table *table, const Span *cells, int count, StatementLine *line, GError **error)
{
    Reader *reader = table->reader;
    char prefix = reader->profile->prefix;

    if (count != table->header.width)
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("The row has %d cells, and the header has %d. The file is cut off, or a value holds the "
                           "separator without quotes: download it again, or correct the row."),
                         count, table->header.width);
    for (int i = 0; i < table->used; i++)
        reader->cells[table->columns[i]] = clean(cells[table->places[i]], prefix);
    return line_read(reader, line, error);
}

/* Sorting a sheet can move its header down, and what is above the header is otherwise dropped as a title. */
static gboolean check_above(Table *table, Span text, GError **error)
{
    gsize taken;
    g_autoptr(GPtrArray) texts = header_split(&table->header, text, &taken);
    Span cells[MAX_COLUMNS + 1];
    StatementLine line;
    int filled = 0;

    for (guint i = 0; i < texts->len; i++) {
        cells[i] = span_of(texts->pdata[i]);
        filled += cells[i].length > 0;
    }
    if (filled < 3 || reader_skips(table->reader, text) || !read_line(table, cells, (int)texts->len, &line, NULL))
        return TRUE;
    return error_set(error, PAYOPS_ERROR_INPUT, _("This row stands above the header. Move the header to the top."));
}

gboolean table_start(Table *table, Span head, GError **error)
{
    Reader *reader = table->reader;

    for (int column = 0; column < reader->profile->columns.count; column++) {
        reader->present[column] = table->header.places[column] >= 0;
        if (reader->present[column]) {
            table->columns[table->used] = (guint8)column;
            table->places[table->used++] = table->header.places[column];
        }
    }
    reader->line = table->header.line;
    if (!line_bind(reader, FALSE, error))
        return FALSE;
    reader->line = 1;
    for (gsize at = 0; at < table->header.end; reader->line++) {
        Span text = {head.text + at, header_line_length(span_after(head, at))};

        if (at < table->header.start &&
            !(totals_scan(reader, cell_trim(text), error) && check_above(table, text, error)))
            return FALSE;
        at += text.length;
    }
    return TRUE;
}

static gboolean scan_row(Table *table, const Span *cells, int count, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = 0; i < count; i++) {
        if (i > 0)
            g_string_append_c(text, table->header.separator);
        g_string_append_len(text, cells[i].text, (gssize)cells[i].length);
    }
    return totals_scan(table->reader, (Span){text->str, text->len}, error);
}

static gboolean read_summary(Table *table, const Span *cells, int count, GError **error)
{
    table->part = PART_END;
    for (int i = 0; i < table->summary_width; i++)
        if (table->summary[i] >= 0 &&
            !totals_state(table->reader, table->summary[i], i < count ? cells[i] : SPAN_NONE, error))
            return FALSE;
    return TRUE;
}

/* A real line from a merchant called Total has a kind, a status or a time; a row of sums has none. */
static gboolean is_total_row(const Table *table, const Span *cells, int count, int first)
{
    static const LineField telling[] = {FIELD_KIND, FIELD_STATUS, FIELD_OCCURRED_AT, FIELD_OCCURRED_AT_UTC};

    for (gsize i = 0; i < G_N_ELEMENTS(telling); i++) {
        const Formula *formula = &table->reader->formulas[LINE_PAYMENT][telling[i]];

        for (int term = 0; term < formula->count; term++) {
            int place = table->header.places[formula->terms[term].column];

            if (place != first && place < count && cells[place].length > 0)
                return FALSE;
        }
    }
    return cell_is_total(cells[first]);
}

/* Takes a row that is not a line. If it is nothing else either, `refusal` becomes the error. */
static gboolean take_other_row(Table *table, Span *cells, int count, GError *refusal, GError **error)
{
    g_autoptr(GError) owned = refusal;
    int first = -1;
    int filled = 0;

    for (int i = count - 1; i >= 0; i--) {
        cells[i] = clean(cells[i], table->reader->profile->prefix);
        first = cells[i].length > 0 ? i : first;
        filled += cells[i].length > 0;
    }
    if (filled == 0 || (filled == 1 && table->part == PART_END))
        return TRUE;
    if (table->part == PART_SUMMARY)
        return read_summary(table, cells, count, error);
    if (is_total_row(table, cells, count, first)) {
        table->part = PART_END;
        return scan_row(table, cells, count, error);
    }
    if (table->part == PART_END)
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("This row follows the totals. Remove the total row above it, or load joined files apart."));
    if (totals_find_labels(table->reader, cells, count, table->summary)) {
        table->part = PART_SUMMARY;
        table->summary_width = count;
        return TRUE;
    }
    if (header_repeats(&table->header, table->reader->profile, cells, count))
        return TRUE;
    if (owned)
        g_propagate_error(error, g_steal_pointer(&owned));
    else
        error_set(error, PAYOPS_ERROR_INPUT,
                  _("This row has \"Total\" for its id. If it is a row of sums, remove it."));
    return FALSE;
}

gboolean table_row(Table *table, Span *cells, int count, GError **error)
{
    Reader *reader = table->reader;
    GError *refusal = NULL;
    StatementLine line;

    if (reader->profile->skip && reader_skips(reader, cell_trim(cells[0])))
        return scan_row(table, cells, count, error);
    if (table->part == PART_LINES && read_line(table, cells, count, &line, &refusal) && !cell_is_total(line.order_no) &&
        !cell_is_total(line.channel_ref))
        return reader_emit(reader, &line, error);
    if (!reader->is_final)
        return take_other_row(table, cells, count, refusal, error);
    g_propagate_error(error, refusal);
    return FALSE;
}
