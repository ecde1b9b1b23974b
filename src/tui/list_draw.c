#include "list.h"
#include "payops/message.h"
#include "payops/text.h"

#define GUTTER 3
#define LEAST_PANE 7

static const Table *fitted_table(List *list, int width)
{
    if (list->table && list->table_width == width)
        return list->table;
    Look look = console_look(list->view.console, width);
    look.shift = list->shift;
    table_free(list->table);
    list->table = table_new(list->listing->columns, &look);
    list->table_width = width;
    for (int i = 0; i < window_count(&list->window); i++)
        table_measure(list->table, window_entry(&list->window, i)->rows, window_entry(&list->window, i)->row);
    table_fit(list->table);
    return list->table;
}

static void draw_row(const List *list, const Table *table, int index, Area area, int y)
{
    const Entry *entry = window_entry(&list->window, index);
    g_autoptr(GPtrArray) lines = lines_new();
    table_add_row(table, entry->rows, entry->row, FALSE, lines);
    const Line *line = lines->pdata[0];
    gboolean is_cursor = index == list->window.cursor;
    const char *id = window_id(&list->window, index);
    if (id && g_hash_table_contains(list->marks, id))
        canvas_text(area, y, 0, "●", STYLE_WARNING);
    if (is_cursor)
        canvas_text(area, y, 1, "▸", STYLE_ACCENT | PEN_BOLD);
    /* Only the first cell is inverted: a bar across the row would double what a step of the cursor sends. */
    int x = GUTTER;
    for (guint i = 0; i < line->len; i++) {
        const Piece *piece = &g_array_index(line, Piece, i);
        x = canvas_text(area, y, x, piece->text, is_cursor && i < 3 ? PEN_INVERSE : (int)piece->style);
    }
}

static void draw_empty(const List *list, Area area)
{
    const Screen *screen = list->listing->screen;
    const char *text = *list->filter   ? _("Nothing matches this filter. Press / to change it.")
                       : screen->empty ? _(screen->empty)
                                       : _("There is nothing here.");
    g_autoptr(GPtrArray) lines = lines_new();
    lines_add_paragraph(lines, text, STYLE_FAINT, area.width - 2 * GUTTER);
    canvas_lines((Area){area.top, GUTTER, area.height, area.width - GUTTER}, 1, lines);
}

/* The row is in the list already, so its sections say more than its fields, where it has any. */
static GPtrArray *pane_lines(const List *list, int width)
{
    g_autoptr(GPtrArray) sections = g_ptr_array_new();
    for (guint i = 1; i < list->pane->len; i++)
        if (rows_count(((Block *)list->pane->pdata[i])->rows))
            g_ptr_array_add(sections, list->pane->pdata[i]);
    Look look = console_look(list->view.console, width);
    look.dense = look.terse = TRUE;
    if (!sections->len)
        return layout_document(list->pane, &look);
    /* A sentence that the list has no column for, as a ticket's effect, comes first. */
    GPtrArray *lines = lines_new();
    const Block *record = list->pane->pdata[0];
    for (const Column *column = record->columns; column->name; column++) {
        gboolean is_unlisted = column->type == COLUMN_MESSAGE && column->rank == 0;
        g_autofree char *sentence = is_unlisted ? message_text(rows_get(record->rows, 0, column->name)) : NULL;
        if (sentence)
            lines_add_paragraph(lines, sentence, STYLE_PLAIN, width);
    }
    g_ptr_array_extend_and_steal(lines, layout_document(sections, &look));
    return lines;
}

static void draw_pane(const List *list, Area area)
{
    const char *id = window_id(&list->window, list->window.cursor);
    g_autofree char *name = screen_record_name(list->listing->screen, id ? id : "");
    g_autofree char *visible = text_visible(name);
    g_autofree char *title = g_strconcat(" ", visible, " ", NULL);
    canvas_fill(area, 0, 0, "─", STYLE_ACCENT);
    canvas_text(area, 0, 2, title, STYLE_STRONG);
    if (!list->pane || g_strcmp0(list->pane_id, id) != 0)
        return;
    Area inside = {area.top + 1, 1, area.height - 1, area.width - 2};
    g_autoptr(GPtrArray) lines = pane_lines(list, inside.width);
    for (int y = 0; y < MIN((int)lines->len, inside.height); y++) {
        g_autoptr(Line) unlinked = line_new();
        const Line *line = lines->pdata[y];
        for (guint i = 0; i < line->len; i++)
            line_add(unlinked, g_array_index(line, Piece, i).text, g_array_index(line, Piece, i).style);
        canvas_line(inside, y, unlinked, -1);
    }
    if ((int)lines->len > inside.height)
        canvas_text_right((Area){area.top, 0, 1, area.width - 2}, 0, _(" Enter shows all "), STYLE_FAINT);
}

void list_draw(View *view, Area area)
{
    List *list = (List *)view;
    int count = window_count(&list->window);
    if (view_draw_absence(view, area))
        return;
    if (!count) {
        draw_empty(list, area);
        return;
    }
    /* A short list leaves the pane the rest of the room. */
    int pane_height = list->has_pane ? MAX(MAX(area.height * 2 / 5, LEAST_PANE), area.height - count - 2) : 0;
    Area rows = {area.top, area.left, area.height - pane_height, area.width};
    list->height = rows.height - 1;
    window_move(&list->window, 0, list->height);

    const Table *table = fitted_table(list, area.width - GUTTER - 1);
    g_autoptr(Line) header = table_header(table);
    if (header)
        canvas_line((Area){rows.top, GUTTER, 1, rows.width - GUTTER}, 0, header, -1);
    if (list->shift)
        canvas_text(rows, 0, 1, "‹", STYLE_FAINT);
    g_autofree char *left_out = table_left_out(table, FALSE);
    if (left_out)
        canvas_text_right(rows, 0, "›", STYLE_FAINT);
    for (int y = 0; y < list->height && list->window.top + y < count; y++)
        draw_row(list, table, list->window.top + y, rows, y + 1);
    if (pane_height)
        draw_pane(list, (Area){area.top + rows.height, area.left, pane_height, area.width});
}

char *list_summary(const View *view)
{
    const List *list = (const List *)view;
    const Window *window = &list->window;
    GString *text = g_string_new(NULL);
    if (g_hash_table_size(list->marks))
        g_string_append_printf(text, _("%u marked · "), g_hash_table_size(list->marks));
    /* Counting a big table would take as long as reading it. */
    if (window->at_start && window->at_end)
        g_string_append_printf(text, window_count(window) == 1 ? _("%d row") : _("%d rows"), window_count(window));
    else
        g_string_append_printf(text, _("%d+ rows"), WINDOW_PAGE);
    return g_string_free(text, FALSE);
}
