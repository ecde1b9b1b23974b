/* A document on screen: it scrolls, and a cursor steps from link to link. */
#pragma once

#include "console.h"

/* Zeroed, it is empty. */
typedef struct {
    Document *document;
    gboolean is_home; /* it is drawn as panels, which also fit themselves to `height` */
    GPtrArray *lines; /* laid out for `width` */
    int width;
    int height;
    int top;
    int line;  /* of the chosen link */
    int piece; /* -1 if there is none */
} Sheet;

void sheet_clear(Sheet *sheet);

/* Takes `document`. The cursor stays on the link that it was on, if that is still there. */
void sheet_set(Sheet *sheet, const Console *console, Document *document, int width);

void sheet_draw(Sheet *sheet, const Console *console, Area area);

/* Returns whether the key was one for moving. */
gboolean sheet_press(Sheet *sheet, Key key);

/* The chosen link, if it is on screen. */
const Piece *sheet_link(const Sheet *sheet);

/* How many lines lie below the screen. */
int sheet_below(const Sheet *sheet);
