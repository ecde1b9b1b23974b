/* Making the connection: to the primary among the target's hosts, or failing that to a standby. */
#include <poll.h>
#include <string.h>

#include "connection.h"
#include "payops/error.h"
#include "payops/i18n.h"

/*
 * libpq would print notices on stderr, over the console. One of them matters: a commit that was cut short while it
 * waited for a synchronous standby succeeds with only a warning.
 */
static void take_notice(void *data, const PGresult *notice)
{
    Db *db = data;
    db->is_unconfirmed |= g_strcmp0(PQresultErrorField(notice, PG_DIAG_SOURCE_FUNCTION), "SyncRepWaitForLSN") == 0;
}

void connection_take(Db *db, PGconn *connection, guint host)
{
    db->connection = connection;
    db->host = host;
    db->is_unconfirmed = FALSE;
    PQsetNoticeReceiver(connection, take_notice, db);
    PQsetnonblocking(connection, TRUE);
}

/* Returns whether the server answered at all. */
static gboolean explain_failure(const PGconn *connection, GError **error)
{
    const char *message = PQerrorMessage(connection);
    g_autofree char *cause = g_strndup(message, strcspn(message, "\n"));
    const char *answer = strstr(cause, "FATAL:  ");
    if (PQconnectionNeedsPassword(connection))
        error_set(error, PAYOPS_ERROR_PASSWORD,
                  _("The server wants a password for %s. Put it in ~/.pgpass, or run payops in a terminal."),
                  PQuser(connection));
    else if (answer)
        error_set(error, PAYOPS_ERROR_CONNECTION,
                  _("The server refused the connection: %s. Check the login, its password and the database's name."),
                  answer + strlen("FATAL:  "));
    else
        error_set(error, PAYOPS_ERROR_CONNECTION,
                  _("Cannot reach the database: %s. Point PGHOST or --db at a server, or try `payops demo`."), cause);
    return answer || PQconnectionNeedsPassword(connection);
}

/* A server that went away while we were idle has left its goodbye, then the end of the stream, to be read. */
static gboolean is_alive(PGconn *connection)
{
    struct pollfd socket = {.fd = PQsocket(connection), .events = POLLIN};
    while (PQstatus(connection) == CONNECTION_OK && poll(&socket, 1, 0) > 0)
        if (!PQconsumeInput(connection))
            return FALSE;
    return PQstatus(connection) == CONNECTION_OK;
}

/* By a query, as a pooler repeats what its server said at start-up long after that was promoted, or has died. */
static gboolean ask_if_standby(Db *db, gboolean *is_standby, GError **error)
{
    if (!PQsendQuery(db->connection, "select pg_catalog.pg_is_in_recovery()"))
        return connection_lost(db, error);
    while (PQisBusy(db->connection))
        if (!connection_read_within(db, db->hosts.patience, error))
            return FALSE;
    g_autoptr(PGresult) answer = PQgetResult(db->connection);
    if (PQresultStatus(answer) != PGRES_TUPLES_OK)
        return connection_lost(db, error);
    *is_standby = *PQgetvalue(answer, 0, 0) == 't';
    g_autoptr(PGresult) end = NULL;
    return connection_result(db, &end, error);
}

typedef struct {
    PGconn *spare; /* the first host of the kind that is not wanted */
    guint spare_host;
    GError *failure; /* a server's own words, if any said some; else the first silence */
    gboolean was_answered;
} Search;

static void search_clear(Search *search)
{
    PQfinish(search->spare);
    g_clear_error(&search->failure);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static gboolean is_choosy(const Db *db)
{
    return db->target.needs_primary || (db_has_several_hosts(db) && !db->is_pinned);
}

/* TRUE with a connection, of either kind. */
static gboolean try_host(Db *db, guint host, gboolean *is_standby, Search *search)
{
    g_autoptr(GError) failure = NULL;
    connection_take(db, hosts_connect(&db->hosts, host, &db->target, TRUE), host);
    gboolean was_answered = PQstatus(db->connection) != CONNECTION_OK && explain_failure(db->connection, &failure);
    if (!failure && (!is_choosy(db) || ask_if_standby(db, is_standby, &failure)))
        return TRUE;
    db_disconnect(db);
    if (!search->failure || (was_answered && !search->was_answered) || error_is(failure, PAYOPS_ERROR_PASSWORD)) {
        g_clear_error(&search->failure);
        search->failure = g_steal_pointer(&failure);
        search->was_answered = was_answered;
    }
    return FALSE;
}

static gboolean settle_for_less(Db *db, Search *search, GError **error)
{
    /* The primary may be the one that wants it. */
    if (!search->spare || error_is(search->failure, PAYOPS_ERROR_PASSWORD)) {
        g_propagate_error(error, g_steal_pointer(&search->failure));
        return FALSE;
    }
    if (db->target.needs_primary)
        return error_set(error, PAYOPS_ERROR_CONNECTION,
                         _("Only a standby answers, and this needs the primary. Name it in PGHOST or --db, or wait "
                           "for the promotion."));
    connection_take(db, g_steal_pointer(&search->spare), search->spare_host);
    hosts_note(&db->hosts, db->host, FALSE);
    return TRUE;
}

/* Begins with the host that was found last, so an old primary that comes back as it was is not returned to. */
static gboolean search_hosts(Db *db, GError **error)
{
    g_auto(Search) search = {0};
    Found found = db->is_pinned ? (Found){(int)db->host} : hosts_found(&db->hosts);
    guint count = db->hosts.all->len;
    gboolean wants_standby = db->hosts.prefers_standby && !db->target.needs_primary;
    /* The last search ended on this standby, and nothing has called for another. */
    gboolean takes_first = found.index >= 0 && !found.is_primary && !db->seeks_primary && !db->target.needs_primary;
    db->seeks_primary = FALSE;
    for (guint step = 0; step < (db->is_pinned ? 1 : count); step++) {
        guint host = ((guint)MAX(found.index, 0) + step) % count;
        gboolean is_standby = FALSE;
        gboolean connected = try_host(db, host, &is_standby, &search);
        if (g_cancellable_is_cancelled(db->cancellable))
            return connection_cancelled(db, error);
        if (!connected)
            continue;
        if (!is_choosy(db))
            return TRUE;
        gboolean is_left_to_libpq = !db->hosts.any_kind && !db->hosts.prefers_standby && !db->target.needs_primary;
        if (is_standby == wants_standby || is_left_to_libpq || (takes_first && step == 0)) {
            hosts_note(&db->hosts, host, !is_standby);
            return TRUE;
        }
        if (!search.spare) {
            search.spare = g_steal_pointer(&db->connection);
            search.spare_host = host;
        }
        db_disconnect(db);
    }
    return settle_for_less(db, &search, error);
}

gboolean connection_is_superseded(const Db *db)
{
    Found found = hosts_found(&db->hosts);
    return found.is_primary && found.index != (int)db->host;
}

gboolean db_connect(Db *db, GError **error)
{
    if (g_cancellable_is_cancelled(db->cancellable))
        return error_set(error, PAYOPS_ERROR_CANCELLED, _("Cancelled."));
    gboolean alive = db->connection && is_alive(db->connection);
    if (db->in_transaction)
        return alive || connection_lost(db, error);
    /* All of a process's connections are on one host, so that what it says of that host holds for all that it shows. */
    int found = hosts_found(&db->hosts).index;
    if (alive && !db->seeks_primary && (found < 0 || found == (int)db->host))
        return TRUE;
    db_disconnect(db);
    return search_hosts(db, error);
}

void db_seek_primary(Db *db)
{
    db->seeks_primary = db->target.needs_primary || (is_choosy(db) && db->hosts.any_kind);
}

gboolean db_has_several_hosts(const Db *db)
{
    return db->hosts.all->len > 1;
}

char *db_host(const Db *db)
{
    const Host *host = hosts_at(&db->hosts, db->host);
    if (!host->key)
        return NULL;
    const char *name = *host->name ? host->name : host->address;
    return g_str_equal(host->port, "5432") ? g_strdup(name) : g_strconcat(name, ":", host->port, NULL);
}
