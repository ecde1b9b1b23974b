#include "payops/time.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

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

GDateTime *time_at(gint64 seconds, GTimeZone *zone)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(seconds);
    return utc ? g_date_time_to_timezone(utc, zone) : NULL;
}

GDateTime *time_parse(const char *text, GTimeZone *zone)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    return time ? g_date_time_to_timezone(time, zone) : NULL;
}

static char *put_digits(char *at, char before, int number)
{
    *at++ = before;
    *at++ = (char)('0' + number / 10);
    *at++ = (char)('0' + number % 10);
    return at;
}

char *time_restyle(const char *text, GTimeZone *zone)
{
    struct tm parts = {0};
    const char *clock = strptime(text, "%Y-%m-%d", &parts);
    const char *fraction = clock && *clock ? strptime(clock + 1, "%H:%M:%S", &parts) : NULL;
    gsize places = fraction && *fraction == '.' ? strspn(fraction + 1, "0123456789") : 0;
    const char *end = fraction ? strptime(fraction + places + (places > 0), "%z", &parts) : NULL;
    if (!end || *end)
        return NULL;
    time_t seconds = -parts.tm_gmtoff;
    seconds += timegm(&parts);
    /* An offset is written in whole minutes, so the clock must be too. */
    int ahead = g_time_zone_get_offset(zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, seconds)) / 60;
    seconds += ahead * 60L;
    int year = gmtime_r(&seconds, &parts) ? parts.tm_year + 1900 : 0;
    if (year < 1 || year > 9999)
        return NULL;

    char *whole = g_malloc0(sizeof "2026-12-31T23:59:59.000000+08:00");
    whole[0] = (char)('0' + year / 1000);
    char *at = put_digits(whole + 1, (char)('0' + year / 100 % 10), year % 100);
    at = put_digits(put_digits(at, '-', parts.tm_mon + 1), '-', parts.tm_mday);
    at = put_digits(put_digits(put_digits(at, 'T', parts.tm_hour), ':', parts.tm_min), ':', parts.tm_sec);
    for (gsize i = 0; places && strspn(fraction + 1, "0") < places && i <= 6; i++)
        *at++ = (char)(i <= places ? fraction[i] : '0');
    put_digits(put_digits(at, ahead < 0 ? '-' : '+', ABS(ahead) / 60), ':', ABS(ahead) % 60);
    return whole;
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
