#include "window.h"

#define MOST_ENTRIES (4 * WINDOW_PAGE)
#define NEAR_EDGE (WINDOW_PAGE / 2)

static void entry_clear(void *data)
{
    rows_unref(((Entry *)data)->rows);
}

void window_init(Window *window)
{
    *window = (Window){g_array_new(FALSE, FALSE, sizeof(Entry)), .at_start = TRUE, .at_end = TRUE};
    g_array_set_clear_func(window->entries, entry_clear);
}

void window_clear(Window *window)
{
    g_array_unref(window->entries);
}

int window_count(const Window *window)
{
    return (int)window->entries->len;
}

const Entry *window_entry(const Window *window, int index)
{
    return index >= 0 && index < window_count(window) ? &g_array_index(window->entries, Entry, index) : NULL;
}

const char *window_id(const Window *window, int index)
{
    const Entry *entry = window_entry(window, index);
    return entry ? rows_get(entry->rows, entry->row, "id") : NULL;
}

const Entry *window_anchor(const Window *window, Fetch fetch)
{
    if (fetch == FETCH_NEXT)
        return window_entry(window, window_count(window) - 1);
    if (fetch == FETCH_PREVIOUS)
        return window_entry(window, 0);
    /* At the very top, new rows are what one wants to see. */
    gboolean at_top = window->at_start && window->top == 0;
    return fetch == FETCH_AGAIN && !at_top ? window_entry(window, window->top) : NULL;
}

static void add_page(Window *window, Rows *page, gboolean in_front)
{
    for (guint row = 0; row < rows_count(page); row++) {
        Entry entry = {rows_ref(page), row};
        g_array_insert_val(window->entries, in_front ? 0 : window->entries->len, entry);
    }
}

static void shift(Window *window, int by)
{
    window->cursor += by;
    window->top += by;
}

static void trim(Window *window)
{
    int excess = window_count(window) - MOST_ENTRIES;
    if (excess <= 0)
        return;
    gboolean from_front = window->cursor > MOST_ENTRIES / 2;
    g_array_remove_range(window->entries, from_front ? 0 : MOST_ENTRIES, excess);
    shift(window, from_front ? -excess : 0);
    *(from_front ? &window->at_start : &window->at_end) = FALSE;
}

static void receive_again(Window *window, gboolean anchored, Rows *page)
{
    g_autofree char *id = g_strdup(window_id(window, window->cursor));
    int place = id ? rows_find(page, "id", id) : -1;
    int on_screen = window->cursor - window->top;
    g_array_set_size(window->entries, 0);
    add_page(window, page, FALSE);
    window->at_start = !anchored;
    window->at_end = rows_count(page) < WINDOW_PAGE;
    window->cursor = place >= 0 ? place : on_screen;
    window->top = anchored ? MAX(window->cursor - on_screen, 0) : 0;
}

void window_receive(Window *window, Fetch fetch, gboolean anchored, Rows *page)
{
    gboolean is_last_page = rows_count(page) < WINDOW_PAGE;
    if (fetch == FETCH_AGAIN) {
        receive_again(window, anchored, page);
    } else if (fetch == FETCH_NEXT) {
        add_page(window, page, FALSE);
        window->at_end = is_last_page;
    } else if (fetch == FETCH_PREVIOUS) {
        add_page(window, page, TRUE);
        shift(window, (int)rows_count(page));
        window->at_start = is_last_page;
    } else {
        g_array_set_size(window->entries, 0);
        add_page(window, page, fetch == FETCH_LAST);
        window->at_start = fetch == FETCH_FIRST || is_last_page;
        window->at_end = fetch == FETCH_LAST || is_last_page;
        window->cursor = fetch == FETCH_LAST ? window_count(window) - 1 : 0;
        window->top = 0;
    }
    trim(window);
    window->cursor = CLAMP(window->cursor, 0, MAX(window_count(window) - 1, 0));
}

void window_move(Window *window, int rows, int height)
{
    int count = window_count(window);
    window->cursor = CLAMP(window->cursor + rows, 0, MAX(count - 1, 0));
    window->top = CLAMP(window->top, window->cursor - MAX(height, 1) + 1, window->cursor);
    window->top = CLAMP(window->top, 0, MAX(count - height, 0));
}

gboolean window_wants(const Window *window, Fetch *fetch)
{
    if (!window_count(window))
        *fetch = FETCH_LAST;
    else if (!window->at_end && window_count(window) - window->cursor < NEAR_EDGE)
        *fetch = FETCH_NEXT;
    else
        *fetch = FETCH_PREVIOUS;
    return *fetch == FETCH_NEXT || (!window->at_start && window->cursor < NEAR_EDGE);
}
