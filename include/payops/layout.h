/*
 * Rows and documents as lines of styled text, which the console draws and the command line prints. All text in a line
 * is safe for a terminal.
 */
#pragma once

#include "payops/document.h"

/* What cells are shown against. */
typedef struct {
    GTimeZone *zone; /* borrowed */
    gint64 now;
    int width;      /* in columns; 0 is as wide as need be */
    gboolean dense; /* no empty lines between blocks */
    int shift;      /* by how many columns a table is scrolled sideways */
    gboolean terse; /* no titles, and headers only over figures */
} Look;

typedef enum { STYLE_PLAIN, STYLE_FAINT, STYLE_STRONG, STYLE_ACCENT, STYLE_GOOD, STYLE_WARNING, STYLE_BAD } Style;

/* A piece of a line. With a `screen` it is a link: to the record `id`, or else to the list under `filter`. */
typedef struct {
    char *text;
    Style style;
    char *screen;
    char *id;
    char *filter;
    gboolean continues_link; /* it is the wrapped rest of the link above: it looks like one, but is never chosen */
} Piece;

/* An array of Piece. */
typedef GArray Line;

Line *line_new(void);
void line_free(Line *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Line, line_free)

/* Copies `text`, which must be safe already. The result lasts until the next piece is added. */
Piece *line_add(Line *line, const char *text, Style style);

int line_width(const Line *line);

/* The line without styles or trailing spaces. The caller frees it. */
char *line_text(const Line *line);

/* An empty array of Line. */
GPtrArray *lines_new(void);

/* Appends an empty line, which `lines` owns. */
Line *lines_add(GPtrArray *lines);

/* Appends any text as a wrapped paragraph. */
void lines_add_paragraph(GPtrArray *lines, const char *text, Style style, int width);

/* An array of Line. */
GPtrArray *layout_document(const Document *document, const Look *look);

/* Which columns of a table are shown, and how wide. It borrows the columns and the look's zone. */
typedef struct Table Table;

Table *table_new(const Column *columns, const Look *look);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Leaves out a column, as one that a filter has made the same in every row. */
void table_hide(Table *table, const char *column);

/* Makes room for a row. Columns only grow. */
void table_measure(Table *table, const Rows *rows, guint row);

/* Settles the columns for the rows measured so far. Call it before the functions below. */
void table_fit(Table *table);

/* The titles of the columns that had no room, or only of those with money in them; NULL if none. The caller frees it.
 */
char *table_left_out(const Table *table, gboolean only_money);

/* NULL where a header would say nothing, as over a single column. */
Line *table_header(const Table *table);

/* Appends a row to `lines`: as one line, or if `wrap` as many as its longest text needs. */
void table_add_row(const Table *table, const Rows *rows, guint row, gboolean wrap, GPtrArray *lines);
