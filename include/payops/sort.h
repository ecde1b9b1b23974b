/* The order of a list, which the filter term `sort:FIELD` or `sort:-FIELD` chooses. Only indexed orders are offered. */
#pragma once

#include "payops/catalog.h"

#define SORT_FIELD "sort"

typedef struct {
    const char *keys[8]; /* ends with NULL */
    gboolean descending;
} Sort;

/* Every value that `sort:` takes on this screen, beginning with its own order. The caller frees them. */
GStrv sort_choices(const Listing *listing);

/* For one of those, or for NULL the screen's own order. */
Sort sort_named(const Listing *listing, const char *choice);

/* `filter` with the next of the choices in place of the one that it has. The caller frees it. */
char *sort_next(const Listing *listing, const char *filter);
