/* Waiting for NOTIFY. */
#include "connection.h"

gboolean db_listen(Db *db, const char *channel, void (*heard)(void *data), void *data, GError **error)
{
    Sql *sql = sql_new("listen ");
    sql_add_name(sql, channel);
    if (!db_call(db, sql, error))
        return FALSE;
    do {
        for (PGnotify *notice; (notice = PQnotifies(db->connection)); PQfreemem(notice))
            heard(data);
    } while (connection_read(db, error));
    return FALSE;
}
