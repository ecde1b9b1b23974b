/* Running the built-in SQL in its order, each file as the role that is to own what it makes. */
#include <string.h>

#include "payops/embedded.h"
#include "payops/error.h"
#include "payops/money.h"
#include "steps.h"

gboolean install_apply(Db *db, const char *owner, const char *path, GError **error)
{
    return db_call(db, SQL("select set_config('role', $1, true)", owner), error) &&
           db_script(db, path, embedded_text(path), error);
}

static gboolean apply_folder(Db *db, const char *owner, const char *folder, GError **error)
{
    g_auto(GStrv) paths = embedded_list(folder);
    for (GStrv path = paths; *path; path++)
        if (!install_apply(db, owner, *path, error))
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
    return db_script(db, path, "set local role " CORE_OWNER, error) && cluster_tell_workers(db, cluster, error) &&
           apply_singly(db, path, error) && (!cluster || cluster_distribute_tables(db, error)) &&
           cluster_tell_workers(db, FALSE, error);
}

static gboolean migrate(Db *db, const Rows *applied, gboolean core, gboolean cluster, GError **error)
{
    g_auto(GStrv) paths = embedded_list(MIGRATIONS);
    for (GStrv path = paths; *path; path++) {
        gboolean of_core = strstr(migration_name(*path), "_core_") != NULL;
        if (rows_find(applied, "name", migration_name(*path)) >= 0 || (of_core && !core))
            continue;
        if (!(of_core ? apply_core_migration(db, *path, cluster, error) : install_apply(db, OPS_OWNER, *path, error)) ||
            !db_script(db, *path, "set local role " OPS_OWNER, error) ||
            !db_call(db, SQL("insert into payops.migration (name) values ($1)", migration_name(*path)), error))
            return FALSE;
    }
    g_autoptr(Sql) stamp = sql_new("update payops.installation set version = $1");
    sql_bind_number(stamp, install_version());
    return db_call(db, g_steal_pointer(&stamp), error);
}

gboolean install_all(Db *db, gboolean core, const char *mover, GError **error)
{
    if (!install_apply(db, THE_LOGIN, "sql/install/roles.sql", error) ||
        !install_apply(db, OPS_OWNER, "sql/install/versions.sql", error))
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
           (!core || install_apply(db, THE_LOGIN, "sql/install/core_roles.sql", error)) &&
           migrate(db, applied, core, cluster, error) &&
           (!core ||
            (apply_folder(db, CORE_OWNER, "sql/core", error) && apply_folder(db, CORE_OWNER, "sql/source", error))) &&
           (!cluster || install_apply(db, CORE_OWNER, CLUSTER "core.sql", error)) &&
           install_apply(db, THE_LOGIN, "sql/install/source_grants.sql", error) &&
           apply_folder(db, OPS_OWNER, "sql/ops", error) &&
           (!cluster || (install_apply(db, OPS_OWNER, CLUSTER "ops.sql", error) &&
                         install_apply(db, THE_LOGIN, CLUSTER "planning.sql", error) &&
                         install_apply(db, mover, CLUSTER "workers.sql", error)));
}

gboolean install_database(Db *db, gboolean core, GError **error)
{
    return db_finish(db, db_begin(db, "", error) && install_all(db, core, CORE_OWNER, error), error);
}
