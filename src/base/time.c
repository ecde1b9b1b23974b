#include "payops/time.h"

#include <stdlib.h>
#include <string.h>

#include "payops/error.h"
#include "payops/i18n.h"

/* GDate's number for 1970-01-01. */
#define EPOCH_JULIAN 719163

Day day_from_civil(int year, int month, int day)
{
    if (year < 1 || year > 9999 || day < 1 || day > 31 || !g_date_valid_dmy(day, month, year))
        return DAY_NONE;
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, day, month, year);
    return (Day)g_date_get_julian(&date) - EPOCH_JULIAN;
}

Day day_parse(const char *text)
{
    static const char shape[] = "dddd-dd-dd";
    for (gsize i = 0; i < sizeof shape; i++)
        if (shape[i] == 'd' ? !g_ascii_isdigit(text[i]) : text[i] != shape[i])
            return DAY_NONE;
    return day_from_civil((int)strtol(text, NULL, 10), (int)strtol(text + 5, NULL, 10),
                          (int)strtol(text + 8, NULL, 10));
}

char *day_format(Day day, char text[DAY_TEXT_SIZE])
{
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_julian(&date, day + EPOCH_JULIAN);
    g_snprintf(text, DAY_TEXT_SIZE, "%04d-%02d-%02d", g_date_get_year(&date), g_date_get_month(&date),
               g_date_get_day(&date));
    return text;
}

Day day_of(gint64 seconds, GTimeZone *zone)
{
    gint64 local =
        seconds + g_time_zone_get_offset(zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, seconds));
    return (Day)(local / SECONDS_PER_DAY - (local % SECONDS_PER_DAY < 0));
}

GTimeZone *zone_find(const char *name, GError **error)
{
    /* GLib also takes paths and POSIX rules, in which "UTC+8" lies west of Greenwich. */
    gboolean named = g_regex_match_simple("^(UTC|GMT|[A-Za-z]+(/[A-Za-z0-9_+-]+)+)$", name, G_REGEX_DOLLAR_ENDONLY, 0);
    GTimeZone *zone = named ? g_time_zone_new_identifier(name) : NULL;
    if (!zone)
        error_set(error, PAYOPS_ERROR_USAGE, _("\"%s\" is not a time zone. Use a name such as Asia/Shanghai or UTC."),
                  name);
    return zone;
}

GDateTime *time_parse(const char *text, GTimeZone *zone)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    return time ? g_date_time_to_timezone(time, zone) : NULL;
}

char *time_offset(GDateTime *time)
{
    return g_date_time_format(time, "%:::z");
}

char *time_age(gint64 seconds)
{
    gint64 size = ABS(seconds);
    if (size < 60)
        return g_strdup_printf(_("%ds"), (int)seconds);
    if (size < 7200)
        return g_strdup_printf(_("%dm"), (int)(seconds / 60));
    if (size / SECONDS_PER_DAY < 2)
        return g_strdup_printf(_("%dh"), (int)(seconds / 3600));
    return g_strdup_printf(_("%dd"), (int)(seconds / SECONDS_PER_DAY));
}
