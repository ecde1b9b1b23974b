/* Waiting for NOTIFY. */
#include "connection.h"

gboolean db_listen(Db *db, const char *channel, void (*heard)(void *data), void *data, GError **error)
{
    /* A pooler makes up a process id. Our LISTEN would stay on a session that it then lends to others. */
    g_autoptr(Rows) session = db_query(db, sql_new("select pg_backend_pid() as pid"), error);
    if (!session || rows_number(session, 0, "pid") != PQbackendPID(db->connection))
        return session != NULL;
    Sql *sql = sql_new("listen ");
    sql_add_name(sql, channel);
    if (!db_call(db, sql, error))
        return FALSE;
    do {
        for (PGnotify *notice; (notice = PQnotifies(db->connection)); PQfreemem(notice))
            heard(data);
    } while (connection_read_idle(db, error));
    return FALSE;
}
