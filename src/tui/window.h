/* The bounded run of a list's rows that is in memory, and the cursor in it. It knows no terminal and no database. */
#pragma once

#include "payops/rows.h"

#define WINDOW_PAGE 200

typedef struct {
    Rows *rows;
    guint row;
} Entry;

typedef struct {
    GArray *entries;
    int cursor;
    int top;           /* the first entry on screen */
    gboolean at_start; /* nothing comes before the first entry */
    gboolean at_end;
} Window;

typedef enum {
    FETCH_FIRST,
    FETCH_LAST,
    FETCH_NEXT,
    FETCH_PREVIOUS,
    FETCH_AGAIN, /* what is on screen, anew; the cursor keeps its record */
} Fetch;

void window_init(Window *window);
void window_clear(Window *window);
int window_count(const Window *window);

/* NULL outside the window. */
const Entry *window_entry(const Window *window, int index);
const char *window_id(const Window *window, int index);

/* The entry from which a fetch starts, or NULL where it starts at an end. */
const Entry *window_anchor(const Window *window, Fetch fetch);

/* Takes in a fetched page. Those of FETCH_LAST and FETCH_PREVIOUS are last first. */
void window_receive(Window *window, Fetch fetch, gboolean anchored, Rows *page);

/* Moves the cursor by `rows`, which may be 0, and scrolls so that it shows among `height` rows. */
void window_move(Window *window, int rows, int height);

/* Whether the cursor is so near an edge that more should be fetched, and which way. */
gboolean window_wants(const Window *window, Fetch *fetch);
