#include "stamp.h"

/* Zones change their offsets only on a quarter of an hour. */
#define QUARTER_HOUR 900

static int interval_at(GTimeZone *zone, gint64 seconds)
{
    return g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, seconds);
}

static int offset_at(GTimeZone *zone, gint64 seconds)
{
    return g_time_zone_get_offset(zone, interval_at(zone, seconds));
}

gint64 clock_to_unix(Clock *clock, gint64 wall)
{
    if (!clock->zone)
        return wall;
    gint64 quarter_hour = wall / QUARTER_HOUR + 1;
    gsize slot = (gsize)quarter_hour % G_N_ELEMENTS(clock->known);

    if (clock->known[slot].quarter_hour != quarter_hour) {
        int before = offset_at(clock->zone, wall - SECONDS_PER_DAY);
        int after = offset_at(clock->zone, wall + SECONDS_PER_DAY);
        gboolean changed =
            offset_at(clock->zone, wall - before) != before && offset_at(clock->zone, wall - after) == after;

        clock->known[slot].quarter_hour = quarter_hour;
        clock->known[slot].offset = changed ? after : before;
    }
    return wall - clock->known[slot].offset;
}

gboolean clock_find_offset(const Clock *clock, Span abbreviation, gint64 wall, int *offset)
{
    for (int side = -1; clock->zone && side <= 1; side += 2) {
        int interval = interval_at(clock->zone, wall + (gint64)side * SECONDS_PER_DAY);

        if (span_equal(abbreviation, span_of(g_time_zone_get_abbreviation(clock->zone, interval)))) {
            *offset = g_time_zone_get_offset(clock->zone, interval);
            return TRUE;
        }
    }
    return FALSE;
}
