/* Inside db/: the connection, and waiting on it. */
#pragma once

#include "hosts.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

struct Db {
    DbTarget target;
    Hosts hosts;
    PGconn *connection;
    guint host;              /* of the connection, or of the last one */
    gboolean is_pinned;      /* to that host */
    gboolean seeks_primary;  /* the next transaction begins with a search of the hosts */
    gboolean is_unconfirmed; /* the server gave up waiting for its synchronous standby */
    GCancellable *cancellable;
    int timeout;
    gboolean in_transaction;
    gboolean is_in_doubt; /* the last transaction's commit got no answer */
};

void connection_take(Db *db, PGconn *connection, guint host);

/* Drops the connection, and says why. Each returns FALSE. */
gboolean connection_lost(Db *db, GError **error);
gboolean connection_cancelled(Db *db, GError **error);

/* As the server last said; behind a pooler, that may have been before a promotion. */
gboolean connection_is_to_standby(const Db *db);

/* Another host has been found to be the primary since. */
gboolean connection_is_superseded(const Db *db);

/* Sends what is queued, and waits until more has arrived or the host proves silent. Failure drops the connection. */
gboolean connection_read(Db *db, GError **error);

/* The same for an answer that takes no work, and for a wait in which none is due. */
gboolean connection_read_within(Db *db, int seconds, GError **error);
gboolean connection_read_idle(Db *db, GError **error);

/* Waits for the next result, which is NULL between statements. */
gboolean connection_result(Db *db, PGresult **result, GError **error);

/* The error that a failed result stands for. */
GError *connection_error(Db *db, const PGresult *result);
