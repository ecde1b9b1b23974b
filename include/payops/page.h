/* Reading a screen's rows by keyset: each page starts from a row of the one before, never from an offset. */
#pragma once

#include "payops/catalog.h"

typedef struct {
    const Listing *listing;
    const char *filter;        /* may be NULL */
    const char *const *cursor; /* from page_cursor(); NULL starts at an end */
    gboolean inclusive;        /* begin with the cursor's own row, if it is still there */
    gboolean backward;         /* against the filter's order, in which case the rows arrive last first */
    guint limit;
    const char *const *among; /* only rows with these ids; may be NULL */
    gboolean hasty;           /* leave out the columns that are slow */
} Page;

/* The rows have every column of the listing, and every other of the relation. Fails on a bad filter. */
Sql *page_sql(const Catalog *catalog, const Page *page, GError **error);

/* Whether the list takes this filter. `error` may be NULL. */
gboolean page_check(const Catalog *catalog, const Listing *listing, const char *filter, GError **error);

/* At most two rows whose `column` is exactly `value`. */
Sql *page_lookup_sql(const Catalog *catalog, const Listing *listing, const char *column, const char *value);

/* A row's place in the order, in the server's own words. The caller frees it. */
GStrv page_cursor(const Rows *rows, guint row);

/* FALSE, with `error` set, stops the reading. */
typedef gboolean (*PageFunc)(Rows *rows, void *data, GError **error);

/* Hands over the first `all->limit` rows, or all for 0, page by page. It calls `receive` at least once. */
gboolean page_each(Db *db, const Catalog *catalog, const Page *all, PageFunc receive, void *data, GError **error);

/* The same for any statement, which it frees, through a cursor in the caller's transaction. */
gboolean page_each_of(Db *db, Sql *sql, PageFunc receive, void *data, GError **error);

/* The ids of those rows. The caller frees them. */
GStrv page_ids(Db *db, const Catalog *catalog, const Page *all, GError **error);
