/* Spreading the core's tables over a Citus cluster. */
#include "payops/embedded.h"
#include "steps.h"

gboolean cluster_tell_workers(Db *db, gboolean tell, GError **error)
{
    return db_call(db, SQL("select set_config('citus.enable_ddl_propagation', $1, true)", tell ? "on" : "off"), error);
}

Rows *install_undistributed(Db *db, GError **error)
{
    return db_query(db, sql_new(embedded_text(CLUSTER "tables.sql")), error);
}

/* The first sharded table is pay.request, beside whose shards all others are put. */
gboolean cluster_distribute_tables(Db *db, GError **error)
{
    g_autoptr(Rows) tables = install_undistributed(db, error);
    for (guint row = 0; tables && row < rows_count(tables); row++) {
        const char *name = rows_get(tables, row, "name");
        Sql *move = rows_is_true(tables, row, "grows")
                        ? SQL("select create_distributed_table($1, 'shard', colocate_with => $2)", name,
                              g_str_equal(name, "pay.request") ? "none" : "pay.request")
                        : SQL("select create_reference_table($1)", name);
        if (!db_call(db, move, error))
            return FALSE;
    }
    /* The rows that are left behind are never read again, yet a later constraint would be checked against them. */
    for (guint row = tables ? rows_count(tables) : 0; row-- > 0;)
        if (!db_call(db, SQL("select truncate_local_data_after_distributing_table($1)", rows_get(tables, row, "name")),
                     error))
            return FALSE;
    return tables != NULL;
}

static gboolean apply_alone(Db *db, const char *path, GError **error)
{
    return db_finish(db, db_begin(db, "", error) && install_apply(db, THE_LOGIN, path, error), error);
}

Rows *install_cluster_nodes(Db *db, GError **error)
{
    if (!install_check(db, error) || !apply_alone(db, CLUSTER "refusals.sql", error))
        return NULL;
    return db_query(db, sql_new(embedded_text(CLUSTER "nodes.sql")), error);
}

static gboolean distribute(Db *db, int shards, GError **error)
{
    g_autoptr(Rows) found =
        install_apply(db, THE_LOGIN, "sql/install/roles.sql", error) ? install_state(db, error) : NULL;
    g_autofree char *count = g_strdup_printf("%d", shards);
    return found &&
           (rows_is_true(found, 0, "is_cluster") || install_apply(db, THE_LOGIN, CLUSTER "first.sql", error)) &&
           db_call(db, SQL("select set_config('citus.shard_count', $1, true)", count), error) &&
           install_all(db, TRUE, THE_LOGIN, error) && cluster_tell_workers(db, TRUE, error) &&
           cluster_distribute_tables(db, error);
}

gboolean install_distribute(Db *db, int shards, GError **error)
{
    return apply_alone(db, CLUSTER "logins.sql", error) && apply_alone(db, CLUSTER "connections.sql", error) &&
           db_finish(db, db_begin(db, "", error) && distribute(db, shards, error), error);
}
