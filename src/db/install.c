#include "payops/install.h"

#include <stdlib.h>
#include <string.h>

#include "payops/embedded.h"
#include "payops/error.h"
#include "payops/i18n.h"
#include "payops/money.h"

#define MIGRATIONS "sql/migrations"
#define CLUSTER "sql/cluster/"
#define CORE_OWNER "pay_owner"
#define OPS_OWNER "payops_owner"

static const char *file_name(const char *path)
{
    return strrchr(path, '/') + 1;
}

static int migration_number(const char *path)
{
    return (int)strtol(file_name(path), NULL, 10);
}

int install_version(void)
{
    g_auto(GStrv) paths = embedded_list(MIGRATIONS);
    return migration_number(paths[g_strv_length(paths) - 1]);
}

gboolean install_check_version(int version, GError **error)
{
    if (version > install_version())
        return error_set(error, PAYOPS_ERROR_FAILED,
                         _("The database has schema version %d, newer than this program's %d. Upgrade payops."),
                         version, install_version());
    if (version < install_version())
        return error_set(error, PAYOPS_ERROR_FAILED,
                         _("The database has schema version %d, older than this program's %d. Have its owner run "
                           "`payops db init`."),
                         version, install_version());
    return TRUE;
}

Rows *install_state(Db *db, GError **error)
{
    g_autoptr(GError) failure = NULL;
    Rows *found = db_query(db, sql_new("select * from payops.installation_state"), &failure);
    if (error_is(failure, PAYOPS_ERROR_MISSING))
        error_set(error, PAYOPS_ERROR_MISSING,
                  _("payops is not installed in this database. Have its owner run `payops db init`."));
    else if (error_is(failure, PAYOPS_ERROR_DENIED))
        error_set(error, PAYOPS_ERROR_DENIED,
                  _("This login has no payops role. Ask an administrator to grant it one, such as payops_viewer."));
    else if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return found;
}

gboolean install_check(Db *db, GError **error)
{
    g_autoptr(Rows) found = install_state(db, error);
    return found && install_check_version((int)rows_number(found, 0, "version"), error);
}

/* `owner` "none" is the login itself. */
static gboolean apply(Db *db, const char *owner, const char *path, GError **error)
{
    return db_call(db, SQL("select set_config('role', $1, true)", owner), error) &&
           db_script(db, path, embedded_text(path), error);
}

static gboolean apply_folder(Db *db, const char *owner, const char *folder, GError **error)
{
    g_auto(GStrv) paths = embedded_list(folder);
    for (GStrv path = paths; *path; path++)
        if (!apply(db, owner, *path, error))
            return FALSE;
    return TRUE;
}

static gboolean store_currencies(Db *db, GError **error)
{
    gsize count = 0;
    const Currency *currencies = currency_all(&count);
    g_autoptr(json_t) decimals = json_object();
    for (gsize i = 0; i < count; i++)
        json_object_set_new(decimals, currencies[i].code, json_integer(currencies[i].decimals));
    g_autofree char *text = json_dumps(decimals, JSON_COMPACT);
    return db_call(db,
                   SQL("insert into pay_base.currency select key, value::smallint from jsonb_each_text($1)"
                       " on conflict do nothing",
                       text),
                   error);
}

static gboolean tell_workers(Db *db, gboolean tell, GError **error)
{
    return db_call(db, SQL("select set_config('citus.enable_ddl_propagation', $1, true)", tell ? "on" : "off"), error);
}

Rows *install_undistributed(Db *db, GError **error)
{
    return db_query(db, sql_new(embedded_text(CLUSTER "tables.sql")), error);
}

/* The first sharded table is pay.request, beside whose shards all others are put. */
static gboolean distribute_tables(Db *db, GError **error)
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

/* Citus passes on the whole text in which a statement came, so each is sent alone. */
static gboolean apply_singly(Db *db, const char *path, GError **error)
{
    g_autoptr(GRegex) statement =
        g_regex_new("(?=\\S)(?:--[^\\n]*|'[^']*'|(\\$\\w*\\$).*?\\1|[^;])++;?", G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    gboolean found = g_regex_match_full(statement, embedded_text(path), -1, 0, 0, &match, error);
    for (; found; found = g_match_info_next(match, error)) {
        g_autofree char *text = g_match_info_fetch(match, 0);
        if (!db_script(db, path, text, error))
            return FALSE;
    }
    return !*error;
}

static gboolean apply_core_migration(Db *db, const char *path, gboolean cluster, GError **error)
{
    return db_script(db, path, "set local role " CORE_OWNER, error) && tell_workers(db, cluster, error) &&
           apply_singly(db, path, error) && (!cluster || distribute_tables(db, error)) &&
           tell_workers(db, FALSE, error);
}

static gboolean migrate(Db *db, const Rows *applied, gboolean core, gboolean cluster, GError **error)
{
    g_auto(GStrv) paths = embedded_list(MIGRATIONS);
    for (GStrv path = paths; *path; path++) {
        gboolean of_core = strstr(file_name(*path), "_core_") != NULL;
        if (rows_find(applied, "name", file_name(*path)) >= 0 || (of_core && !core))
            continue;
        if (!(of_core ? apply_core_migration(db, *path, cluster, error) : apply(db, OPS_OWNER, *path, error)) ||
            !db_script(db, *path, "set local role " OPS_OWNER, error) ||
            !db_call(db, SQL("insert into payops.migration (name) values ($1)", file_name(*path)), error))
            return FALSE;
    }
    g_autoptr(Sql) stamp = sql_new("update payops.installation set version = $1");
    sql_bind_number(stamp, install_version());
    return db_call(db, g_steal_pointer(&stamp), error);
}

/* In one transaction Citus lets only one role change a shard. That is `mover`. */
static gboolean install(Db *db, gboolean core, const char *mover, GError **error)
{
    if (!apply(db, "none", "sql/install/roles.sql", error) || !apply(db, OPS_OWNER, "sql/install/versions.sql", error))
        return FALSE;
    g_autoptr(Rows) found = install_state(db, error);
    g_autoptr(Rows) applied = found ? db_query(db, sql_new("select name from payops.migration"), error) : NULL;
    if (!applied)
        return FALSE;
    int version = (int)rows_number(found, 0, "version");
    if (version > install_version())
        return install_check_version(version, error);
    if (core && rows_is_true(found, 0, "has_other_source"))
        return error_set(error, PAYOPS_ERROR_FAILED,
                         _("payops_source holds views that the bundled core would replace. To keep them, run "
                           "`payops db init --no-core`."));

    core = core || rows_is_true(found, 0, "has_core");
    gboolean cluster = rows_is_true(found, 0, "is_cluster");
    return apply_folder(db, OPS_OWNER, "sql/base", error) && store_currencies(db, error) &&
           (!core || apply(db, "none", "sql/install/core_roles.sql", error)) &&
           migrate(db, applied, core, cluster, error) &&
           (!core ||
            (apply_folder(db, CORE_OWNER, "sql/core", error) && apply_folder(db, CORE_OWNER, "sql/source", error))) &&
           (!cluster || apply(db, CORE_OWNER, CLUSTER "core.sql", error)) &&
           apply(db, "none", "sql/install/source_grants.sql", error) && apply_folder(db, OPS_OWNER, "sql/ops", error) &&
           (!cluster ||
            (apply(db, OPS_OWNER, CLUSTER "ops.sql", error) && apply(db, "none", CLUSTER "planning.sql", error) &&
             apply(db, mover, CLUSTER "workers.sql", error)));
}

static gboolean finish(Db *db, gboolean succeeded, GError **error)
{
    if (succeeded)
        return db_commit(db, error);
    db_rollback(db);
    return FALSE;
}

gboolean install_database(Db *db, gboolean core, GError **error)
{
    return finish(db, db_begin(db, "", error) && install(db, core, CORE_OWNER, error), error);
}

static gboolean apply_alone(Db *db, const char *path, GError **error)
{
    return finish(db, db_begin(db, "", error) && apply(db, "none", path, error), error);
}

Rows *install_cluster_nodes(Db *db, GError **error)
{
    if (!install_check(db, error) || !apply_alone(db, CLUSTER "refusals.sql", error))
        return NULL;
    return db_query(db, sql_new(embedded_text(CLUSTER "nodes.sql")), error);
}

static gboolean distribute(Db *db, int shards, GError **error)
{
    g_autoptr(Rows) found = apply(db, "none", "sql/install/roles.sql", error) ? install_state(db, error) : NULL;
    g_autofree char *count = g_strdup_printf("%d", shards);
    return found && (rows_is_true(found, 0, "is_cluster") || apply(db, "none", CLUSTER "first.sql", error)) &&
           db_call(db, SQL("select set_config('citus.shard_count', $1, true)", count), error) &&
           install(db, TRUE, "none", error) && tell_workers(db, TRUE, error) && distribute_tables(db, error);
}

gboolean install_distribute(Db *db, int shards, GError **error)
{
    return apply_alone(db, CLUSTER "logins.sql", error) && apply_alone(db, CLUSTER "connections.sql", error) &&
           finish(db, db_begin(db, "", error) && distribute(db, shards, error), error);
}
