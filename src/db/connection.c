#include "connection.h"

#include <string.h>

#include "payops/error.h"
#include "payops/i18n.h"
#include "payops/message.h"

Db *db_new(const DbTarget *target)
{
    Db *db = g_new0(Db, 1);
    db->target = (DbTarget){g_strdup(target->conninfo), g_strdup(target->user), g_strdup(target->password)};
    return db;
}

const DbTarget *db_target(const Db *db)
{
    return &db->target;
}

void connection_drop(Db *db)
{
    g_clear_pointer(&db->connection, PQfinish);
}

void db_free(Db *db)
{
    if (!db)
        return;
    connection_drop(db);
    g_clear_object(&db->cancellable);
    g_free((char *)db->target.conninfo);
    g_free((char *)db->target.user);
    g_free((char *)db->target.password);
    g_free(db);
}

void db_set_cancellable(Db *db, GCancellable *cancellable)
{
    g_set_object(&db->cancellable, cancellable);
}

void db_set_timeout(Db *db, int seconds)
{
    db->timeout = seconds;
}

static char *first_line(const char *text)
{
    return g_strndup(text, strcspn(text, "\n"));
}

/* libpq would print notices on stderr, over the console. */
static void ignore_notice(void *data G_GNUC_UNUSED, const char *notice G_GNUC_UNUSED)
{
}

static gboolean connect_failed(Db *db, GError **error)
{
    g_autofree char *cause = first_line(PQerrorMessage(db->connection));
    const char *answer = strstr(cause, "FATAL:  ");
    if (PQconnectionNeedsPassword(db->connection))
        error_set(error, PAYOPS_ERROR_PASSWORD,
                  _("The server wants a password for %s. Put it in ~/.pgpass, or run payops in a terminal."),
                  PQuser(db->connection));
    else if (answer)
        error_set(error, PAYOPS_ERROR_CONNECTION,
                  _("The server refused the connection: %s. Check the login, its password and the database's name."),
                  answer + strlen("FATAL:  "));
    else
        error_set(error, PAYOPS_ERROR_CONNECTION,
                  _("Cannot reach the database: %s. Point PGHOST or --db at a server, or try `payops demo`."), cause);
    connection_drop(db);
    return FALSE;
}

/* A server that went away while we were idle has left its goodbye, then the end of the stream, to be read. */
static gboolean is_alive(PGconn *connection)
{
    GPollFD socket = {.fd = PQsocket(connection), .events = G_IO_IN};
    while (PQstatus(connection) == CONNECTION_OK && g_poll(&socket, 1, 0) > 0)
        if (!PQconsumeInput(connection))
            return FALSE;
    return PQstatus(connection) == CONNECTION_OK;
}

gboolean db_connect(Db *db, GError **error)
{
    if (g_cancellable_is_cancelled(db->cancellable))
        return error_set(error, PAYOPS_ERROR_CANCELLED, _("Cancelled."));
    if (db->connection && is_alive(db->connection))
        return TRUE;
    if (db->in_transaction)
        return connection_lost(db, error);
    connection_drop(db);

    /* What stands before `dbname` is a default for the user to override; what follows it is ours. */
    const char *keys[] = {"fallback_application_name",
                          "connect_timeout",
                          "keepalives_idle",
                          "keepalives_interval",
                          "dbname",
                          "user",
                          "password",
                          "client_encoding",
                          NULL};
    const char *values[] = {"payops",
                            g_getenv("PGCONNECT_TIMEOUT") ? NULL : "10",
                            "20",
                            "5",
                            db->target.conninfo,
                            db->target.user,
                            db->target.password,
                            "UTF8",
                            NULL};
    /* Only the blocking connect honours connect_timeout, and so gets past a silent first host. */
    db->connection = PQconnectdbParams(keys, values, TRUE);
    if (PQstatus(db->connection) != CONNECTION_OK)
        return connect_failed(db, error);
    PQsetNoticeProcessor(db->connection, ignore_notice, NULL);
    PQsetnonblocking(db->connection, TRUE);
    return TRUE;
}

Db *db_open(const DbTarget *target, GError **error)
{
    g_autoptr(Db) db = db_new(target);
    return db_connect(db, error) ? g_steal_pointer(&db) : NULL;
}

Db *db_open_another(const Db *db, GError **error)
{
    Db *another = db_open(&db->target, error);
    if (another)
        db_set_cancellable(another, db->cancellable);
    return another;
}

Db *db_move(Db *db)
{
    Db *heir = db_new(&db->target);
    heir->connection = g_steal_pointer(&db->connection);
    return heir;
}

gboolean connection_lost(Db *db, GError **error)
{
    connection_drop(db);
    return error_set(error, PAYOPS_ERROR_CONNECTION, _("The connection to the database was lost."));
}

gboolean connection_read(Db *db, GError **error)
{
    int unsent = PQflush(db->connection);
    if (unsent < 0)
        return connection_lost(db, error);
    GPollFD waits[2] = {{.fd = PQsocket(db->connection), .events = G_IO_IN | (unsent ? G_IO_OUT : 0)}};
    gboolean cancellable = g_cancellable_make_pollfd(db->cancellable, &waits[1]);
    g_poll(waits, cancellable ? 2 : 1, -1);
    if (cancellable)
        g_cancellable_release_fd(db->cancellable);
    if (g_cancellable_is_cancelled(db->cancellable)) {
        connection_drop(db);
        return error_set(error, PAYOPS_ERROR_CANCELLED, _("Cancelled."));
    }
    return PQconsumeInput(db->connection) || connection_lost(db, error);
}

gboolean connection_result(Db *db, PGresult **result, GError **error)
{
    while (PQisBusy(db->connection))
        if (!connection_read(db, error))
            return FALSE;
    if (PQstatus(db->connection) != CONNECTION_OK)
        return connection_lost(db, error);
    *result = PQgetResult(db->connection);
    return TRUE;
}

static PayopsError error_code(const char *state)
{
    static const struct {
        const char *prefix;
        PayopsError code;
    } codes[] = {
        {"PY", PAYOPS_ERROR_REFUSED},    {"42501", PAYOPS_ERROR_DENIED},   {"3F000", PAYOPS_ERROR_MISSING},
        {"42P01", PAYOPS_ERROR_MISSING}, {"42883", PAYOPS_ERROR_MISSING},  {"40", PAYOPS_ERROR_RETRY},
        {"08", PAYOPS_ERROR_CONNECTION}, {"57P", PAYOPS_ERROR_CONNECTION}, {"22", PAYOPS_ERROR_INPUT},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(codes); i++)
        if (g_str_has_prefix(state, codes[i].prefix))
            return codes[i].code;
    return PAYOPS_ERROR_FAILED;
}

GError *connection_error(const PGresult *result)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    GError *error = NULL;
    PayopsError code = state ? error_code(state) : PAYOPS_ERROR_CONNECTION;
    g_autofree char *refusal = code == PAYOPS_ERROR_REFUSED ? message_text(detail) : NULL;
    if (refusal)
        error_set(&error, code, "%s", refusal);
    else if (code == PAYOPS_ERROR_CONNECTION)
        error_set(&error, code, _("The connection to the database was lost."));
    else if (g_str_equal(state, "57014"))
        error_set(&error, code,
                  _("The database gave up: %s. Narrow the filter, or run `payops db check` to find a missing index."),
                  primary);
    else if (detail && g_str_has_prefix(state, "2B"))
        error_set(&error, code, _("The database answered: %s (%s)."), primary, detail);
    else
        error_set(&error, code, _("The database answered: %s."), primary);
    return error;
}
