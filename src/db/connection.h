/* Inside db/: the connection, and waiting on it. */
#pragma once

#include <libpq-fe.h>

#include "payops/db.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

struct Db {
    DbTarget target;
    PGconn *connection;
    GCancellable *cancellable;
    int timeout;
    gboolean in_transaction;
};

void connection_drop(Db *db);

/* Drops the connection, and says that it was lost. Returns FALSE. */
gboolean connection_lost(Db *db, GError **error);

/* Sends what is queued, and waits until more has arrived. On failure the connection is dropped. */
gboolean connection_read(Db *db, GError **error);

/* Waits for the next result, which is NULL between statements. */
gboolean connection_result(Db *db, PGresult **result, GError **error);

/* The error that a failed result stands for. */
GError *connection_error(const PGresult *result);
