#include <string.h>

#include "cell.h"
#include "payops/text.h"

#define GAP 2
#define NAUGHT_RANKS 3

/* Free text gives way to further columns down to the first width, and to the essential ones down to the second. */
#define TEXT_COMFORTABLE 30
#define TEXT_NARROWEST 8

/* Kept free for a slow column that has yet to come, so that its neighbours hardly move when it does. */
#define AWAITED_WIDTH 15

typedef struct {
    const Column *column;
    gboolean hidden;
    gboolean has_money; /* other than zero */
    int needed;         /* by its widest cell */
    int width;          /* 0 where it is not shown */
} Slot;

struct Table {
    Look look;
    guint count;
    Slot *slots;
    gboolean has_rows;
};

Table *table_new(const Column *columns, const Look *look)
{
    GArray *slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    for (; columns->name; columns++)
        if (columns->rank > 0 || look->shift)
            g_array_append_vals(slots, &(Slot){.column = columns}, 1);
    Table *table = g_new0(Table, 1);
    table->look = *look;
    table->count = slots->len;
    table->slots = (Slot *)(void *)g_array_free(slots, FALSE);
    return table;
}

void table_free(Table *table)
{
    if (table)
        g_free(table->slots);
    g_free(table);
}

#define FOR_SLOTS(slot, table) for (Slot * (slot) = (table)->slots; (slot) < (table)->slots + (table)->count; (slot)++)

void table_hide(Table *table, const char *column)
{
    FOR_SLOTS (slot, table)
        slot->hidden |= g_str_equal(slot->column->name, column);
}

void table_measure(Table *table, const Rows *rows, guint row)
{
    table->has_rows = TRUE;
    FOR_SLOTS (slot, table) {
        g_autofree char *text = cell_shown(slot->column, rows, row, &table->look, TRUE);
        gboolean is_awaited = slot->column->is_slow && rows_column(rows, slot->column->name) < 0;
        slot->needed = MAX(slot->needed, is_awaited ? AWAITED_WIDTH : text_width(text));
        slot->has_money |= column_holds_money(slot->column) && strpbrk(text, "123456789");
    }
}

static gboolean is_free_text(const Slot *slot)
{
    ColumnType type = slot->column->type;
    return type == COLUMN_TEXT || type == COLUMN_MESSAGE || type == COLUMN_JSON;
}

static int full_width(const Slot *slot)
{
    g_autofree char *title = cell_title(slot->column);
    return MAX(slot->needed, text_width(title));
}

/* Gives up to `room` columns to free text, the narrowest first; or for a negative room takes from the widest. */
static int spread(Table *table, int room, gboolean only_free_text)
{
    while (room) {
        Slot *chosen = NULL;
        FOR_SLOTS (slot, table) {
            gboolean can = room > 0 ? slot->width && slot->width < full_width(slot) : slot->width > TEXT_NARROWEST;
            /* A number that is cut would be another number. */
            if (!can || (only_free_text ? !is_free_text(slot) : cell_is_numeric(slot->column)))
                continue;
            if (!chosen || (room > 0 ? slot->width < chosen->width : slot->width > chosen->width))
                chosen = slot;
        }
        if (!chosen)
            break;
        chosen->width += room > 0 ? 1 : -1;
        room -= room > 0 ? 1 : -1;
    }
    return room;
}

/* Scrolled sideways, the first column stays, and the others follow in their own order from where the scroll is. */
static int rank_of(const Table *table, const Slot *slot)
{
    int place = (int)(slot - table->slots);
    /* A figure that is zero in every row gives way to those that explain the total. */
    gboolean is_naught = slot->column->type == COLUMN_FIGURE && slot->column->rank > 1 && !slot->has_money;
    if (!table->look.shift)
        return slot->column->rank + (is_naught ? NAUGHT_RANKS : 0);
    return place == 0 ? 1 : place > table->look.shift ? place - table->look.shift : 0;
}

void table_fit(Table *table)
{
    int room = table->look.width + GAP;
    int last_rank = 0;
    FOR_SLOTS (slot, table) {
        slot->width = 0;
        last_rank = MAX(last_rank, rank_of(table, slot));
    }
    for (int rank = 1; rank <= last_rank; rank++) {
        FOR_SLOTS (slot, table) {
            if (rank_of(table, slot) != rank || slot->hidden || (table->has_rows && !slot->needed))
                continue;
            int width =
                table->look.width && is_free_text(slot) ? MIN(full_width(slot), TEXT_COMFORTABLE) : full_width(slot);
            if (rank == 1 || !table->look.width || width + GAP <= room) {
                slot->width = width;
                room -= width + GAP;
            } else if (table->look.shift) {
                last_rank = rank; /* no later column jumps the queue */
            }
        }
    }
    if (!table->look.width)
        return;
    room = spread(table, room, TRUE);
    /* A time gives way before the id in front of it is cut. */
    FOR_SLOTS (slot, table) {
        if (room < 0 && table->slots->width && slot > table->slots && slot->width &&
            slot->column->type == COLUMN_TIME) {
            room += slot->width + GAP;
            slot->width = 0;
        }
    }
    spread(table, room, room > 0);
}

char *table_left_out(const Table *table, gboolean only_money)
{
    g_autoptr(GString) titles = g_string_new(NULL);
    FOR_SLOTS (slot, table) {
        if (slot->width || slot->hidden || !rank_of(table, slot) || !(only_money ? slot->has_money : slot->needed))
            continue;
        g_autofree char *title = cell_title(slot->column);
        g_string_append_printf(titles, "%s%s", titles->len ? ", " : "", title);
    }
    return titles->len ? g_strdup(titles->str) : NULL;
}

/* Padding is a piece of its own, so that a link covers just its text. Returns the piece with the text. */
static guint add_cell(Line *line, const Slot *slot, const char *text, Style style, gboolean may_cut)
{
    g_autofree char *cut =
        may_cut && text_width(text) > slot->width ? text_fit(text, slot->width, FALSE) : g_strdup(text);
    int padding = MAX(slot->width - text_width(cut), 0);
    gboolean right = cell_is_numeric(slot->column);
    g_autofree char *before = g_strnfill((line->len ? GAP : 0) + (right ? padding : 0), ' ');
    g_autofree char *after = g_strnfill(right ? 0 : padding, ' ');
    line_add(line, before, STYLE_PLAIN);
    line_add(line, cut, style);
    line_add(line, after, STYLE_PLAIN);
    return line->len - 2;
}

Line *table_header(const Table *table)
{
    g_autoptr(Line) line = line_new();
    gboolean titled = FALSE;
    int shown = 0;
    FOR_SLOTS (slot, table) {
        g_autofree char *title = cell_title(slot->column);
        g_autofree char *upper = g_utf8_strup(title, -1);
        if (slot->width)
            add_cell(line, slot, upper, STYLE_FAINT, TRUE);
        titled |= slot->width && *title && (!table->look.terse || cell_is_numeric(slot->column));
        shown += slot->width > 0;
    }
    return titled && shown > 1 ? g_steal_pointer(&line) : NULL;
}

void table_add_row(const Table *table, const Rows *rows, guint row, gboolean wrap, GPtrArray *lines)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    guint height = 1;
    FOR_SLOTS (slot, table) {
        g_autofree char *text = slot->width ? cell_shown(slot->column, rows, row, &table->look, TRUE) : g_strdup("");
        GStrv parts = wrap && table->look.width ? text_wrap(text, slot->width) : g_strdupv((GStrv)WORDS(text));
        g_ptr_array_add(cells, parts);
        height = MAX(height, g_strv_length(parts));
    }
    for (guint part = 0; part < height; part++) {
        Line *line = lines_add(lines);
        FOR_SLOTS (slot, table) {
            GStrv parts = cells->pdata[slot - table->slots];
            const char *text = part < g_strv_length(parts) ? parts[part] : "";
            if (!slot->width)
                continue;
            /* Rows that come after the measuring may be wider, and only free text can spare its end. */
            gboolean may_cut = table->look.width && (is_free_text(slot) || slot->width < slot->needed);
            guint piece = add_cell(line, slot, text, cell_style(slot->column, rows, row), may_cut);
            if (*text)
                cell_link(&g_array_index(line, Piece, piece), slot->column, rows, row, part == 0);
        }
    }
}
