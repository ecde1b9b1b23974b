#include "connection.h"

#include "payops/error.h"
#include "payops/i18n.h"
#include "payops/message.h"

Db *db_new(const DbTarget *target)
{
    Db *db = g_new0(Db, 1);
    db->target = (DbTarget){g_strdup(target->conninfo), g_strdup(target->user), g_strdup(target->password),
                            target->needs_primary};
    hosts_read(&db->hosts, target);
    return db;
}

const DbTarget *db_target(const Db *db)
{
    return &db->target;
}

void db_disconnect(Db *db)
{
    g_clear_pointer(&db->connection, PQfinish);
}

void db_free(Db *db)
{
    if (!db)
        return;
    db_disconnect(db);
    g_clear_object(&db->cancellable);
    hosts_clear(&db->hosts);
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

Db *db_open(const DbTarget *target, GError **error)
{
    g_autoptr(Db) db = db_new(target);
    return db_connect(db, error) ? g_steal_pointer(&db) : NULL;
}

Db *db_new_beside(const Db *db)
{
    Db *another = db_new(&db->target);
    another->host = MIN(db->host, another->hosts.all->len - 1);
    another->is_pinned = TRUE;
    return another;
}

Db *db_move(Db *db)
{
    Db *heir = db_new(&db->target);
    if (db->connection)
        connection_take(heir, g_steal_pointer(&db->connection), MIN(db->host, heir->hosts.all->len - 1));
    return heir;
}

gboolean connection_lost(Db *db, GError **error)
{
    db_disconnect(db);
    return error_set(error, PAYOPS_ERROR_CONNECTION, _("The connection to the database was lost."));
}

gboolean connection_cancelled(Db *db, GError **error)
{
    db_disconnect(db);
    return error_set(error, PAYOPS_ERROR_CANCELLED, _("Cancelled."));
}

gboolean connection_is_to_standby(const Db *db)
{
    return g_strcmp0(PQparameterStatus(db->connection, "in_hot_standby"), "on") == 0;
}

static PayopsError error_code(const char *state)
{
    static const struct {
        const char *prefix;
        PayopsError code;
    } codes[] = {
        {"PY", PAYOPS_ERROR_REFUSED},      {"42501", PAYOPS_ERROR_DENIED},   {"3F000", PAYOPS_ERROR_MISSING},
        {"42P01", PAYOPS_ERROR_MISSING},   {"42883", PAYOPS_ERROR_MISSING},  {"40", PAYOPS_ERROR_RETRY},
        {"08", PAYOPS_ERROR_CONNECTION},   {"57P", PAYOPS_ERROR_CONNECTION}, {"22", PAYOPS_ERROR_INPUT},
        {"25006", PAYOPS_ERROR_READ_ONLY},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(codes); i++)
        if (g_str_has_prefix(state, codes[i].prefix))
            return codes[i].code;
    return PAYOPS_ERROR_FAILED;
}

GError *connection_error(Db *db, const PGresult *result)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    GError *error = NULL;
    PayopsError code = state ? error_code(state) : PAYOPS_ERROR_CONNECTION;
    g_autofree char *refusal = code == PAYOPS_ERROR_REFUSED ? message_text(detail) : NULL;
    if (code == PAYOPS_ERROR_READ_ONLY)
        db_seek_primary(db);
    if (refusal)
        error_set(&error, code, "%s", refusal);
    else if (g_strcmp0(state, "08006") == 0 &&
             g_strcmp0(PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED), "ERROR") == 0)
        error_set(&error, code, _("The database cannot reach one of its nodes: %s"), primary);
    else if (code == PAYOPS_ERROR_CONNECTION)
        error_set(&error, code, _("The connection to the database was lost."));
    else if (code == PAYOPS_ERROR_READ_ONLY)
        error_set(&error, code, "%s", _(DB_READ_ONLY));
    else if (code == PAYOPS_ERROR_RETRY && connection_is_to_standby(db))
        error_set(&error, code,
                  _("The standby stopped this query to keep up with the primary. Try again, use the primary, or have "
                    "hot_standby_feedback turned on."));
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
