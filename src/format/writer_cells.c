#include "writer_cells.h"

#include <csv.h>
#include <string.h>

#include "cell.h"

#define DIGITS "0123456789"

/* Where a column's cells stand in a row; -1 is nowhere. */
typedef struct {
    int value;
    int own_currency;
    char *restyled;
} Place;

struct Cells {
    const Column *columns;
    const Rows *rows;
    const Look *look;
    guint count;
    int currency;
    Place *places;
    const char **texts;
};

Cells *cells_new(const Column *columns, const Rows *rows, const Look *look)
{
    guint count = columns_count(columns);
    Cells *cells = g_new(Cells, 1);
    *cells = (Cells){
        columns, rows, look, count, rows_column(rows, "currency"), g_new(Place, count), g_new(const char *, count)};
    for (guint i = 0; i < count; i++)
        cells->places[i] = (Place){rows_column(rows, columns[i].name),
                                   columns[i].currency ? rows_column(rows, columns[i].currency) : -1};
    return cells;
}

void cells_free(Cells *cells)
{
    for (guint i = 0; i < cells->count; i++)
        g_free(cells->places[i].restyled);
    g_free(cells->places);
    g_free(cells->texts);
    g_free(cells);
}

static const char *cell_at(const char *const *row, int place)
{
    return place < 0 ? NULL : row[place];
}

const char *const *cells_read(Cells *cells, guint row)
{
    const char *const *values = rows_cells(cells->rows, row);
    for (guint i = 0; i < cells->count; i++) {
        Place *place = &cells->places[i];
        const char *currency = cell_at(values, place->own_currency);
        g_clear_pointer(&place->restyled, g_free);
        cells->texts[i] =
            cell_export(&cells->columns[i], cell_at(values, place->value),
                        currency ? currency : cell_at(values, cells->currency), cells->look, &place->restyled);
    }
    return cells->texts;
}

gboolean cells_is_decimal(const char *text)
{
    text += *text == '-';
    const char *end = text + strspn(text, DIGITS);
    return end > text && !(*end == '.' ? end[1 + strspn(end + 1, DIGITS)] : *end);
}

gboolean cells_is_literal(const Column *column, const char *text)
{
    if (column->type == COLUMN_NUMBER) {
        text += *text == '-';
        return *text && !text[strspn(text, DIGITS)] && (*text != '0' || !text[1]);
    }
    g_autoptr(json_t) parsed =
        column->type == COLUMN_JSON ? json_loads(text, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL) : NULL;
    return parsed || column->type == COLUMN_FLAG;
}

static void append_csv_cell(GString *out, const char *text)
{
    if (!strpbrk(text, ",;\"\r\n\t ")) {
        g_string_append(out, text);
        return;
    }
    gsize start = out->len;
    gsize most = 2 * strlen(text) + 2;
    g_string_set_size(out, start + most);
    g_string_truncate(out, start + csv_write(out->str + start, most, text, strlen(text)));
}

void cells_append_csv(GString *out, const Column *columns, const char *const *texts)
{
    for (const Column *column = columns; column->name; column++) {
        const char *text = texts[column - columns] ? texts[column - columns] : "";
        /* A spreadsheet would run such text as a formula. */
        gboolean is_risky = *text && strchr("=+-@\t\r", *text) && !(cell_is_numeric(column) && cells_is_decimal(text));
        g_autofree char *guarded = is_risky ? g_strconcat("'", text, NULL) : NULL;
        append_csv_cell(out, guarded ? guarded : text);
        g_string_append_c(out, column[1].name ? ',' : '\n');
    }
}

/* Nearly every string needs no escape, and going through Jansson for each would be most of an export's time. */
static void append_json_string(GString *out, const char *text)
{
    const guchar *end = (const guchar *)text;
    guchar bits = 0;
    while (*end >= ' ' && *end != '"' && *end != '\\')
        bits |= *end++;
    if (!*end && (bits < 0x80 || g_utf8_validate(text, -1, NULL))) {
        g_string_append_c(out, '"');
        g_string_append_len(out, text, (const char *)end - text);
        g_string_append_c(out, '"');
        return;
    }
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(json_t) string = json_string(valid);
    g_autofree char *escaped = json_dumps(string, JSON_ENCODE_ANY);
    g_string_append(out, escaped);
}

void cells_append_json(GString *out, const Column *columns, const char *const *texts)
{
    g_string_append_c(out, '{');
    for (const Column *column = columns; column->name; column++) {
        const char *text = texts[column - columns];
        if (column > columns)
            g_string_append_len(out, ", ", 2);
        append_json_string(out, column->name);
        g_string_append_len(out, ": ", 2);
        if (!text || cells_is_literal(column, text))
            g_string_append(out, text ? text : "null");
        else
            append_json_string(out, text);
    }
    g_string_append_c(out, '}');
}
