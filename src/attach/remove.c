/* Taking payops out of a database. It asks nothing of the schema's version, so that any installation can go. */
#include "payops/attach.h"
#include "payops/embedded.h"
#include "payops/error.h"
#include "payops/i18n.h"
#include "payops/install.h"

#define SCHEMAS "payops, payops_source, payops_custom, pay_base"

static Rows *read_installation(Db *db, GError **error)
{
    g_autoptr(Rows) found = install_state(db, error);
    g_autoptr(Rows) login =
        found ? db_query(db, sql_new("select pg_has_role('payops_owner', 'usage') as owns"), error) : NULL;
    if (!login)
        return NULL;
    if (!rows_is_true(login, 0, "owns"))
        error_set(error, PAYOPS_ERROR_DENIED, _("Only the login that installed payops can remove it."));
    else if (rows_is_true(found, 0, "has_core"))
        error_set(error, PAYOPS_ERROR_REFUSED,
                  _("This database keeps its payments in the bundled core, which cannot work without payops. Nothing "
                    "was removed."));
    else
        return db_query(db,
                        sql_new("select (select count(*) from payops.audit) as audit, (select count(*) from"
                                " payops.ticket) as tickets, (select count(*) from payops.batch) as batches"),
                        error);
    return NULL;
}

/* In a transaction. */
static GStrv list_losses(Db *db, GError **error)
{
    g_autoptr(Rows) kept =
        db_script(db, "remove", "set local search_path = pg_catalog", error) ? read_installation(db, error) : NULL;
    g_autoptr(Rows) others =
        kept ? db_query(db, SQL(embedded_text("sql/attach/others.sql"), "{" SCHEMAS "}"), error) : NULL;
    if (!others)
        return NULL;
    g_autoptr(GStrvBuilder) losses = g_strv_builder_new();
    g_autofree char *records =
        g_strdup_printf(_("the audit trail (rows: %s), tickets (%s), and batches (%s) with their statements"),
                        rows_get(kept, 0, "audit"), rows_get(kept, 0, "tickets"), rows_get(kept, 0, "batches"));
    g_strv_builder_add(losses, records);
    g_autoptr(GString) outside = g_string_new("");
    for (guint row = 0; row < rows_count(others); row++) {
        if (rows_is_true(others, row, "is_outside"))
            g_string_append_printf(outside, "%s%s", outside->len ? "; " : "", rows_get(others, row, "name"));
        else
            g_strv_builder_add(losses, rows_get(others, row, "name"));
    }
    if (!outside->len)
        return g_strv_builder_end(losses);
    error_set(error, PAYOPS_ERROR_REFUSED,
              _("Nothing was removed, as these depend on payops: %s. Have their owners drop or change them."),
              outside->str);
    return NULL;
}

GStrv attach_losses(Db *db, GError **error)
{
    GStrv losses = db_begin(db, "read only", error) ? list_losses(db, error) : NULL;
    db_rollback(db);
    return losses;
}

static gboolean drop(Db *db, const char *const *agreed, GError **error)
{
    if (!db_script(db, "remove",
                   "set local lock_timeout = '10s'; select pg_advisory_xact_lock(hashtext('payops db init'));"
                   " lock payops.audit",
                   error))
        return FALSE;
    g_auto(GStrv) losses = list_losses(db, error);
    if (losses && !g_strv_equal((const char *const *)losses, agreed))
        return error_set(error, PAYOPS_ERROR_REFUSED,
                         _("Nothing was removed, as payops is still in use. Stop the worker, and try again."));
    return losses && db_script(db, "remove",
                               "drop schema if exists " SCHEMAS " cascade;"
                               " alter default privileges for role payops_owner, pay_owner"
                               " grant execute on functions to public",
                               error);
}

gboolean attach_remove(Db *db, const char *const *agreed, GError **error)
{
    return db_finish(db, db_begin(db, "", error) && drop(db, agreed, error), error);
}
