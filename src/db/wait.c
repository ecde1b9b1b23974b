/*
 * Waiting for the server. A long query and a frozen host are equally quiet, and TCP notices neither while something
 * still acknowledges its packets. So after a quiet spell we knock: begin a second connection, to see if anyone answers.
 */
#include "connection.h"
#include "payops/error.h"
#include "payops/i18n.h"

/* One unanswered knock may be a busy moment, and giving up costs the transaction. */
enum { KNOCKS = 2, WAKE_MS = 500 };

typedef struct {
    PGconn *connection;
    PostgresPollingStatusType wants;
} Knock;

static void knock_clear(Knock *knock)
{
    g_clear_pointer(&knock->connection, PQfinish);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Knock, knock_clear)

typedef enum { HEARD_NOTHING, HEARD_SERVER, HEARD_KNOCK } Heard;

static gint64 seconds_from_now(int seconds)
{
    return g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
}

/* Any end of a knock is an answer, a refusal too: a host that can refuse would have closed a dead session. */
static gboolean knock_is_answered(Knock *knock)
{
    knock->wants = PQconnectPoll(knock->connection);
    return knock->wants == PGRES_POLLING_OK || knock->wants == PGRES_POLLING_FAILED;
}

/* Also ends, as if the server had spoken, when the work is cancelled. */
static Heard listen_until(Db *db, gint64 deadline, gboolean has_unsent, Knock *knock)
{
    GPollFD waits[3] = {{PQsocket(db->connection), G_IO_IN | (has_unsent ? G_IO_OUT : 0)}, {-1}, {-1}};
    gboolean cancellable = g_cancellable_make_pollfd(db->cancellable, &waits[1]);
    Heard heard = HEARD_NOTHING;
    do {
        if (knock)
            waits[2] =
                (GPollFD){PQsocket(knock->connection), knock->wants == PGRES_POLLING_READING ? G_IO_IN : G_IO_OUT};
        g_poll(waits, G_N_ELEMENTS(waits), WAKE_MS);
        if (waits[0].revents || waits[1].revents)
            heard = HEARD_SERVER;
        else if (knock && (waits[2].fd < 0 || (waits[2].revents && knock_is_answered(knock))))
            heard = HEARD_KNOCK;
    } while (heard == HEARD_NOTHING && g_get_monotonic_time() < deadline);
    if (cancellable)
        g_cancellable_release_fd(db->cancellable);
    return heard;
}

static gboolean consume(Db *db, GError **error)
{
    if (g_cancellable_is_cancelled(db->cancellable))
        return connection_cancelled(db, error);
    return PQconsumeInput(db->connection) || connection_lost(db, error);
}

static gboolean fell_silent(Db *db, GError **error)
{
    db_disconnect(db);
    return error_set(error, PAYOPS_ERROR_CONNECTION, _("The database stopped answering."));
}

gboolean connection_read_within(Db *db, int seconds, GError **error)
{
    int unsent = PQflush(db->connection);
    if (unsent < 0)
        return connection_lost(db, error);
    return listen_until(db, seconds_from_now(seconds), unsent, NULL) == HEARD_SERVER ? consume(db, error)
                                                                                     : fell_silent(db, error);
}

gboolean connection_read(Db *db, GError **error)
{
    int unsent = PQflush(db->connection);
    if (unsent < 0)
        return connection_lost(db, error);
    int patience = db->hosts.patience;
    /* A pooler answers knocks for a server that is gone. That server would have kept the time-out, though. */
    gint64 overdue = db->timeout ? seconds_from_now(db->timeout + KNOCKS * patience) : G_MAXINT64;
    Heard heard = HEARD_KNOCK;
    for (int unanswered = 0; unanswered < KNOCKS; unanswered = heard == HEARD_KNOCK ? 0 : unanswered + 1) {
        if (heard == HEARD_KNOCK && listen_until(db, seconds_from_now(patience), unsent, NULL) == HEARD_SERVER)
            return consume(db, error);
        if (g_get_monotonic_time() >= overdue || connection_is_superseded(db))
            break;
        g_auto(Knock) knock = {hosts_connect(&db->hosts, db->host, &db->target, FALSE), PGRES_POLLING_WRITING};
        heard = listen_until(db, seconds_from_now(patience), unsent, &knock);
        if (heard == HEARD_SERVER)
            return consume(db, error);
    }
    return fell_silent(db, error);
}

gboolean connection_read_idle(Db *db, GError **error)
{
    while (listen_until(db, 0, FALSE, NULL) != HEARD_SERVER)
        if (connection_is_superseded(db))
            return connection_lost(db, error);
    return consume(db, error);
}

gboolean connection_result(Db *db, PGresult **result, GError **error)
{
    while (PQisBusy(db->connection))
        if (!connection_read(db, error))
            return FALSE;
    if (db->is_unconfirmed) {
        db_disconnect(db);
        return error_set(error, PAYOPS_ERROR_CONNECTION, _("The synchronous standby did not confirm the commit."));
    }
    if (PQstatus(db->connection) != CONNECTION_OK)
        return connection_lost(db, error);
    *result = PQgetResult(db->connection);
    return TRUE;
}
