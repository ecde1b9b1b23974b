/* Inside format/: the panels of home. Each is an array of Line that begins with its title. */
#pragma once

#include "payops/layout.h"

/* Fills the line up to `column`, with spaces or with a rule that leaves a space at either end. */
void panel_pad(Line *line, int column);
void panel_rule(Line *line, int column);

/* Ends a title's line with a rule that reaches `width`. */
void panel_rule_out(Line *line, int width);

/* Adds safe text so that it ends at `column`. */
Piece *panel_right(Line *line, int column, const char *text, Style style);

/* Makes a piece open the list of `screen` under `filter`. */
void panel_link(Piece *piece, const char *screen, const char *filter);

/* Starts a panel. The title opens a list, and the caller ends the line. */
Line *panel_title(GPtrArray *lines, const char *title, const char *screen, const char *filter);

/* Moves the lines of `right` to the side of those of `left`, from `column` on, and frees it. */
void panel_beside(GPtrArray *left, int column, GPtrArray *right);

/* A count with separators, and "+" after it if there may be more. The caller frees it. */
char *panel_count(gint64 count, gboolean capped);

/* A name that is safe to show, and at most `width` columns. The caller frees it. */
char *panel_name(const char *name, int width);

/* What waits on one screen, out of the rows of payops.home: a line for each group, and a column for each currency. */
typedef struct {
    const char *screen;
    const char *filter;
    const char *title; /* this and the next in N_() */
    const char *empty;
    Style style;
} Tally;

GPtrArray *panel_tally(const Tally *tally, const Rows *waiting, int width);

/* Each sparkline is `tall` lines high. */
GPtrArray *panel_volume(const Rows *period, const Rows *channels, const Look *look, int tall);

GPtrArray *panel_batches(const Rows *batches, const Rows *statements, int width);
