/* Inside query/: what a column's type in the database means here. `column` is as payops.describe_columns() gives it. */
#pragma once

#include "payops/catalog.h"

Native *native_new(json_t *column);
void native_free(void *data);

/* For a column that no descriptor has. */
ColumnType native_shown_as(json_t *column);
