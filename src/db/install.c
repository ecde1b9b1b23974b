#include "payops/install.h"

#include <stdlib.h>
#include <string.h>

#include "payops/embedded.h"
#include "payops/error.h"
#include "payops/i18n.h"
#include "payops/money.h"

#define MIGRATIONS "sql/migrations"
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

static gboolean migrate(Db *db, const Rows *applied, gboolean core, GError **error)
{
    g_auto(GStrv) paths = embedded_list(MIGRATIONS);
    for (GStrv path = paths; *path; path++) {
        gboolean of_core = strstr(file_name(*path), "_core_") != NULL;
        if (rows_find(applied, "name", file_name(*path)) >= 0 || (of_core && !core))
            continue;
        if (!apply(db, of_core ? CORE_OWNER : OPS_OWNER, *path, error) ||
            !db_script(db, *path, "set local role " OPS_OWNER, error) ||
            !db_call(db, SQL("insert into payops.migration (name) values ($1)", file_name(*path)), error))
            return FALSE;
    }
    g_autoptr(Sql) stamp = sql_new("update payops.installation set version = $1");
    sql_bind_number(stamp, install_version());
    return db_call(db, g_steal_pointer(&stamp), error);
}

static gboolean install(Db *db, gboolean core, GError **error)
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
    return apply_folder(db, OPS_OWNER, "sql/base", error) && store_currencies(db, error) &&
           (!core || apply(db, "none", "sql/install/core_roles.sql", error)) && migrate(db, applied, core, error) &&
           (!core ||
            (apply_folder(db, CORE_OWNER, "sql/core", error) && apply_folder(db, CORE_OWNER, "sql/source", error))) &&
           apply(db, "none", "sql/install/source_grants.sql", error) && apply_folder(db, OPS_OWNER, "sql/ops", error);
}

gboolean install_database(Db *db, gboolean core, GError **error)
{
    if (db_begin(db, "", error) && install(db, core, error))
        return db_commit(db, error);
    db_rollback(db);
    return FALSE;
}
