/* Reads the rows of a query from the server by binary COPY, which costs it least. */
#pragma once

#include "payops/db.h"
#include "payops/statement.h"

enum { EXPORT_MAX_COLUMNS = 7 };

/* Gets one row's values in PostgreSQL's binary form, valid during the call. A null's `text` is NULL. */
typedef gboolean (*ExportFunc)(const Span *values, void *data, GError **error);

/* The query may have fewer than `columns`; the rest are then null. */
gboolean export_rows(Db *db, const char *query, guint columns, ExportFunc func, void *data, GError **error);

/* Reads a numeric in ten-thousandths. FALSE if it is null or does not fit exactly; `value` is then the nearest. */
gboolean export_numeric(Span numeric, gint64 *value);
