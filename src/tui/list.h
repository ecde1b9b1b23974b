/* A screen's list. list.c fetches and takes the keys, list_draw.c draws, and marks.c chooses rows for actions. */
#pragma once

#include "console.h"
#include "window.h"

typedef struct {
    View view;
    const Listing *listing;
    const Listing *picks_for; /* the screen that a row opens, in place of its own record; or NULL */
    char *filter;
    Window window;
    Fetch fetching;
    gboolean is_rough; /* its rows lack their slow columns */
    int height;        /* in rows, as last drawn */
    int shift;
    Table *table; /* NULL when the columns must be fitted anew */
    int table_width;
    GHashTable *marks; /* of ids */
    Job *marking;
    gboolean has_pane;
    char *pane_id;
    Document *pane;
    Job *pane_job;
    guint pane_timer;
} List;

void list_draw(View *view, Area area);
char *list_summary(const View *view);

void marks_toggle(List *list);

/* Marks every row that the filter finds, or if some are marked, none. */
void marks_toggle_all(View *view);

/* Opens the actions for the marked rows that the filter still finds, or else for the cursor's. */
void marks_act(View *view);
