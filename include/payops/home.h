/* The home screen: keeping its summary up, and drawing the document that record_load() gives for it. */
#pragma once

#include "payops/db.h"
#include "payops/layout.h"

/* Counts the orders that are new or have changed, for about `budget_ms` at most. One row: `changed` and `behind`. */
Rows *home_count(Db *db, int budget_ms, GError **error);

/* How home tells people to load a statement, if their login may. */
typedef enum { LOAD_NOT, LOAD_BY_KEY, LOAD_BY_COMMAND } LoadWay;

/* An array of Line. It fills up to `height` lines where it has something worth showing, and may need more. */
GPtrArray *home_layout(const Document *document, const Look *look, int height, LoadWay way);
