/* Inside format/: one cell, as people and as programs read it. Returned strings belong to the caller. */
#pragma once

#include "payops/layout.h"

/* Safe for a terminal; "" for null. `brief` is for tables: ages for times, and no year or zone that goes unsaid. */
char *cell_shown(const Column *column, const Rows *rows, guint row, const Look *look, gboolean brief);

/* For CSV and JSON: plain decimals, ISO 8601 times, English for messages. NULL for null. */
char *cell_exported(const Column *column, const Rows *rows, guint row, const Look *look);

/* The same without a look-up or a needless copy. A result that had to be made is also left in `made`, to be freed. */
const char *cell_export(const Column *column, const char *value, const char *currency, const Look *look, char **made);

/* A code, a message or an account's name in the reader's language. NULL for null, and for any other column. */
char *cell_worded(const Column *column, const Rows *rows, guint row, const Look *look);

Style cell_style(const Column *column, const Rows *rows, guint row);

/* Makes `piece` a link, if the cell is one; or on the cell's further lines, the rest of that link. */
void cell_link(Piece *piece, const Column *column, const Rows *rows, guint row, gboolean is_first_line);

gboolean cell_is_numeric(const Column *column);

/* Translated and safe for a terminal. */
char *cell_title(const Column *column);
