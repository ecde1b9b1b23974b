/* The terminal as a grid to draw on. Only the main thread uses it, and only canvas.c calls ncurses. */
#pragma once

#include "payops/layout.h"

typedef struct {
    int top, left, height, width;
} Area;

/* Added to a Style. */
enum { PEN_INVERSE = 1 << 8, PEN_UNDERLINE = 1 << 9, PEN_BOLD = 1 << 10 };

gboolean canvas_open(GError **error);
void canvas_close(void);

/* After the window's size has changed, or to paint everything again. */
void canvas_reset(void);

/* Starts a frame, and returns the whole terminal. */
Area canvas_begin(void);

/* Sends what differs from the last frame. */
void canvas_show(void);

/* Draws safe text on row `y` of `area` from column `x`, cut at its edge, and returns the column after it. */
int canvas_text(Area area, int y, int x, const char *text, int pen);
void canvas_text_right(Area area, int y, const char *text, int pen);

/* Repeats a narrow character from column `x` to the edge. */
void canvas_fill(Area area, int y, int x, const char *character, int pen);

/* Draws a line's pieces in their styles, with links marked and piece `chosen`, unless it is -1, inverted. */
void canvas_line(Area area, int y, const Line *line, int chosen);

/* Draws an array of Line from row `y` on, and returns the row after it. */
int canvas_lines(Area area, int y, const GPtrArray *text);

/* Clears and frames a box of this inner size in the middle of `within`, and returns its inside. */
Area canvas_box(Area within, int height, int width, const char *title);

/* Shows the text cursor there, for this frame. */
void canvas_cursor(Area area, int y, int x);

/* Puts text on the clipboard of the person's terminal, by OSC 52. */
void canvas_copy(const char *text);
