/* A check of the source while it runs. */
#pragma once

#include "contract.h"
#include "payops/catalog.h"

typedef struct {
    Db *db;
    Rows *findings;
    Catalog *catalog;   /* NULL until `db init` has granted on every view */
    Rows *queries;      /* payops.source_queries(), or NULL likewise */
    GPtrArray *advised; /* the indexes so far, each as its statement without the closing bracket */
} Check;

/* `view`, `column` and `fix` may be NULL. */
void check_report(Check *check, const char *level, const char *view, const char *column, const char *fix,
                  const char *format, ...) G_GNUC_PRINTF(6, 7);

/* A query as the program sends it, and the index on the view's columns that would serve it. */
typedef struct {
    const char *view;
    const char *purpose; /* for a person */
    const Sql *sql;
    const char *const *columns;
    guint needed;       /* an index that has only this many of them will do */
    gboolean is_sorted; /* the index must give the order too */
    gboolean is_prefix; /* it searches for the beginning of a text */
} Probe;

/* Reports the probe if it is slow, and then clears `is_fast`, which may be NULL. */
gboolean check_probe(Check *check, const Probe *probe, gboolean *is_fast, GError **error);

/* Probes all that payops asks of a view. `by_status` is set if an index finds its rows by status. */
gboolean check_queries(Check *check, const ContractView *view, gboolean *by_status, GError **error);
