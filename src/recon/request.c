/* What a caller needs to make a request: its days, and profiles by name. */
#include "payops/error.h"
#include "payops/i18n.h"
#include "payops/recon.h"

gboolean recon_request_set_days(ReconRequest *request, const char *text, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text, "..", 2);
    request->first = ends[0] ? day_parse(ends[0]) : DAY_NONE;
    request->last = ends[0] && ends[1] ? day_parse(ends[1]) : request->first;
    if (request->first == DAY_NONE || request->last < request->first)
        return error_set(error, PAYOPS_ERROR_USAGE,
                         _("\"%s\" is not a day or a range of days. Write 2026-12-30, or 2026-12-01..2026-12-31."),
                         text);
    return TRUE;
}

gboolean recon_read_currency(const char *code, const Currency **currency, GError **error)
{
    *currency = code ? currency_find(code, -1) : NULL;
    return !code || *currency ||
           error_set(error, PAYOPS_ERROR_USAGE, _("%s is no ISO 4217 currency. Give a code such as CNY."), code);
}

static gboolean is_built_in(const char *name)
{
    g_auto(GStrv) names = profile_builtin_names();
    return g_strv_contains((const char *const *)names, name);
}

Profile *recon_find_profile(Db *db, const char *name, gboolean or_path, GError **error)
{
    if (is_built_in(name))
        return profile_load(name, error);
    g_autofree char *stored_name = g_utf8_make_valid(name, -1);
    g_autoptr(Rows) stored =
        db_query(db, SQL("select definition from payops.profiles where id = $1", stored_name), error);
    if (!stored)
        return NULL;
    if (rows_count(stored) > 0)
        return profile_parse(name, rows_get(stored, 0, "definition"), error);
    if (or_path)
        return profile_load(name, error);
    error_set(error, PAYOPS_ERROR_MISSING,
              _("There is no profile %s. Store it with payops profiles add, or give --profile."), name);
    return NULL;
}

gboolean recon_store_profile(Db *db, const Profile *profile, const char *reason, char **ticket, GError **error)
{
    if (is_built_in(profile_name(profile)))
        return error_set(error, PAYOPS_ERROR_REFUSED,
                         _("%s is the name of a built-in profile. Give the file another name."), profile_name(profile));
    g_autoptr(Rows) added = db_query(db,
                                     SQL("select payops.add_profile($1, $2, $3, $4) as ticket", profile_name(profile),
                                         profile_about(profile), profile_text(profile), reason),
                                     error);
    *ticket = added ? g_strdup(rows_get(added, 0, "ticket")) : NULL;
    return added || recon_explain_denial("payops_admin", error);
}

gboolean recon_explain_denial(const char *role, GError **error)
{
    if (!error || !error_is(*error, PAYOPS_ERROR_DENIED))
        return FALSE;
    g_clear_error(error);
    return error_set(error, PAYOPS_ERROR_DENIED, _("This needs the role %s. Log in as someone who has it."), role);
}
