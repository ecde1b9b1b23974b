#include "payops/standing.h"

#include "payops/time.h"

static char *describe_lag(const Rows *found)
{
    gboolean is_streaming = rows_is_true(found, 0, "is_streaming");
    if (rows_is_true(found, 0, "is_current"))
        return g_strdup(_("up to date"));
    if (!rows_get(found, 0, "behind"))
        return g_strdup(is_streaming ? _("catching up") : _("cut off"));
    g_autofree char *age = time_age(MAX(rows_number(found, 0, "behind"), 1));
    return g_strdup_printf(is_streaming ? _("up to %s behind") : _("cut off, data %s old"), age);
}

Standing *standing_read(Db *db, GError **error)
{
    g_autoptr(Rows) found = db_query(db, sql_new("select * from payops.standing()"), error);
    if (!found)
        return NULL;
    Standing *standing = g_new(Standing, 1);
    *standing = (Standing){g_strdup(rows_get(found, 0, "started_at")), rows_is_true(found, 0, "is_standby"),
                           rows_is_true(found, 0, "is_read_only"), rows_is_true(found, 0, "is_current")};
    standing->lag = standing->is_standby ? describe_lag(found) : NULL;
    return standing;
}

void standing_free(Standing *standing)
{
    if (!standing)
        return;
    g_free(standing->server);
    g_free(standing->lag);
    g_free(standing);
}
