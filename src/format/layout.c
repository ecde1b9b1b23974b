#include <string.h>

#include "cell.h"
#include "payops/message.h"
#include "payops/text.h"

#define LABEL_GAP 2
#define PAIR_GAP 3
#define MOST_PAIRS_ACROSS 3
#define NARROWEST_PAIR 38

static void add_spaces(Line *line, int count)
{
    g_autofree char *spaces = g_strnfill(MAX(count, 0), ' ');
    line_add(line, spaces, STYLE_PLAIN);
}

/* A currency that an amount already shows needs no line of its own. */
static gboolean is_said_by_amount(const Block *block, const Column *column)
{
    for (const Column *other = block->columns; other->name; other++)
        if (column_holds_money(other) && rows_get(block->rows, 0, other->name) &&
            g_str_equal(other->currency ? other->currency : "currency", column->name))
            return TRUE;
    return FALSE;
}

typedef struct {
    const Column *column;
    char *label;
    char *value;
} Pair;

static void pair_clear(void *data)
{
    g_free(((Pair *)data)->label);
    g_free(((Pair *)data)->value);
}

static GArray *field_pairs(const Block *block, const Look *look, gboolean more)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(Pair));
    g_array_set_clear_func(pairs, pair_clear);
    for (const Column *column = block->columns; column->name; column++) {
        Pair pair = {column, cell_title(column), cell_shown(column, block->rows, 0, look, FALSE)};
        if (*pair.value && (column->rank == RANK_MORE) == more && !is_said_by_amount(block, column))
            g_array_append_val(pairs, pair);
        else
            pair_clear(&pair);
    }
    return pairs;
}

static void add_pair(Line *line, const Block *block, const Pair *pair, int label_width, const char *text,
                     gboolean first)
{
    line_add(line, first ? pair->label : "", STYLE_FAINT);
    add_spaces(line, label_width - (first ? text_width(pair->label) : 0));
    Piece *piece = line_add(line, text, cell_style(pair->column, block->rows, 0));
    /* The record's own id would lead to where we are. */
    if (!g_str_equal(pair->column->name, "id"))
        cell_link(piece, pair->column, block->rows, 0, first);
}

/* Short values stand side by side, in reading order; a long one takes a line, or several, below them. */
static void layout_fields(const Block *block, const GArray *pairs, const Look *look, GPtrArray *lines)
{
    int label_width = 0;
    for (guint i = 0; i < pairs->len; i++)
        label_width = MAX(label_width, text_width(g_array_index(pairs, Pair, i).label) + LABEL_GAP);
    int across =
        CLAMP((look->width + PAIR_GAP) / (MAX(NARROWEST_PAIR, label_width + 23) + PAIR_GAP - 1), 1, MOST_PAIRS_ACROSS);
    int room = across > 1 ? MIN((look->width + PAIR_GAP) / across - PAIR_GAP, 60) - label_width : 0;

    Line *line = NULL;
    int left = 0;
    for (guint i = 0, placed = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        if (text_width(pair->value) > room)
            continue;
        if (placed++ % across)
            add_spaces(line, left + PAIR_GAP);
        else
            line = lines_add(lines);
        add_pair(line, block, pair, label_width, pair->value, TRUE);
        left = room - text_width(pair->value);
    }
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        if (text_width(pair->value) <= room)
            continue;
        g_auto(GStrv) parts = text_wrap(pair->value, look->width ? look->width - label_width : G_MAXINT);
        for (GStrv part = parts; *part; part++)
            add_pair(lines_add(lines), block, pair, label_width, *part, part == parts);
    }
}

/* In the first rows of another screen, the first cell opens its row. */
static void link_to_record(Line *line, const Block *block, guint row)
{
    Piece *first = &g_array_index(line, Piece, 1);
    g_free(first->screen);
    g_free(first->id);
    g_clear_pointer(&first->filter, g_free);
    first->screen = g_strdup(block->more_screen);
    first->id = g_strdup(rows_get(block->rows, row, "id"));
}

static Table *fitted_table(const Block *block, const Look *look)
{
    Table *table = table_new(block->columns, look);
    if (block->more_filter) {
        g_autofree char *field = g_strndup(block->more_filter, strcspn(block->more_filter, ":"));
        table_hide(table, field);
    }
    for (guint row = 0; row < rows_count(block->rows); row++)
        table_measure(table, block->rows, row);
    table_fit(table);
    return table;
}

static void layout_table(const Block *block, const Table *table, GPtrArray *lines)
{
    Line *header = table_header(table);
    if (header)
        g_ptr_array_add(lines, header);
    for (guint row = 0; row < rows_count(block->rows); row++) {
        table_add_row(table, block->rows, row, !block->more_screen, lines);
        Line *last = lines->pdata[lines->len - 1];
        if (block->more_screen && last->len)
            link_to_record(last, block, row);
    }
    if (block->cut_short)
        line_add(lines_add(lines), "…", STYLE_FAINT);
}

static void layout_notes(const Block *block, const Look *look, GPtrArray *lines)
{
    for (guint row = 0; row < rows_count(block->rows); row++) {
        g_autofree char *note = message_text(rows_get(block->rows, row, block->columns->name));
        if (note)
            lines_add_paragraph(lines, note, STYLE_PLAIN, look->width);
    }
}

/* Figures that seem not to add up must say why. The rows of another screen lead to all their columns. */
static void layout_title(const Block *block, const Table *table, const Look *look, GPtrArray *lines)
{
    Line *line = lines_add(lines);
    Piece *title = line_add(line, _(block->title), STYLE_STRONG);
    title->screen = g_strdup(block->more_screen);
    title->filter = g_strdup(block->more_filter);
    g_autoptr(GString) rule = g_string_new(" ");
    g_autofree char *left_out = table && !block->more_screen ? table_left_out(table, TRUE) : NULL;
    g_autofree char *remark = left_out ? g_strdup_printf(_("no room for %s"), left_out) : NULL;
    int room = look->width - text_width(_(block->title)) - 1;
    gboolean has_remark = remark && text_width(remark) < room;
    for (int i = has_remark ? text_width(remark) + 1 : 0; i < room; i++)
        g_string_append(rule, "─");
    if (has_remark)
        g_string_append_printf(rule, " %s", remark);
    line_add(line, rule->str, STYLE_FAINT);
}

static void layout_block(const Block *block, const Look *look, gboolean more, GPtrArray *lines)
{
    g_autoptr(GArray) pairs = block->kind == BLOCK_FIELDS ? field_pairs(block, look, more) : NULL;
    if (!rows_count(block->rows) || (pairs && !pairs->len))
        return;
    if (lines->len && !look->dense)
        lines_add(lines);
    g_autoptr(Table) table = block->kind == BLOCK_TABLE ? fitted_table(block, look) : NULL;
    if (block->title && !look->terse)
        layout_title(block, table, look, lines);
    if (pairs)
        layout_fields(block, pairs, look, lines);
    else if (table)
        layout_table(block, table, lines);
    else
        layout_notes(block, look, lines);
}

GPtrArray *layout_document(const Document *document, const Look *look)
{
    GPtrArray *lines = lines_new();
    for (guint i = 0; i < document->len; i++)
        layout_block(document->pdata[i], look, FALSE, lines);
    if (document->len && ((Block *)document->pdata[0])->kind == BLOCK_FIELDS) {
        Block more = *(Block *)document->pdata[0];
        more.title = N_("More");
        layout_block(&more, look, TRUE, lines);
    }
    return lines;
}
