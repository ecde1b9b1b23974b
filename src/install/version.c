/* Which schema the program needs, and whether a database has it. */
#include <stdlib.h>
#include <string.h>

#include "payops/embedded.h"
#include "payops/error.h"
#include "steps.h"

const char *migration_name(const char *path)
{
    return strrchr(path, '/') + 1;
}

static int migration_number(const char *path)
{
    return (int)strtol(migration_name(path), NULL, 10);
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
