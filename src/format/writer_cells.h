/* Inside format/: rows as programs read them. Columns are looked up once for a page of rows, and not once per cell. */
#pragma once

#include "payops/layout.h"

typedef struct Cells Cells;

/* It borrows its arguments. `rows` may be NULL. */
Cells *cells_new(const Column *columns, const Rows *rows, const Look *look);
void cells_free(Cells *cells);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cells, cells_free)

/* cell_exported() of each column. The texts last until the next call. */
const char *const *cells_read(Cells *cells, guint row);

/* Whether `text` is digits, with at most a sign and a decimal point. */
gboolean cells_is_decimal(const char *text);

/* Whether the cell is a JSON value as it stands, and no string. */
gboolean cells_is_literal(const Column *column, const char *text);

/* Each appends one record. */
void cells_append_csv(GString *out, const Column *columns, const char *const *texts);
void cells_append_json(GString *out, const Column *columns, const char *const *texts);
