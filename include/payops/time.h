/* Calendar days, time zones, and the server's way of writing times. Returned strings belong to the caller. */
#pragma once

#include <glib.h>

/* A calendar day, counted from 1970-01-01. */
typedef gint32 Day;

#define DAY_NONE G_MININT32
#define DAY_TEXT_SIZE 11
#define SECONDS_PER_DAY 86400

/* DAY_NONE if there is no such date. */
Day day_from_civil(int year, int month, int day);

/* Reads exactly YYYY-MM-DD, or gives DAY_NONE. */
Day day_parse(const char *text);

/* Writes YYYY-MM-DD, and returns `text`. */
char *day_format(Day day, char text[DAY_TEXT_SIZE]);

/* The day on which a Unix time falls in `zone`. */
Day day_of(gint64 seconds, GTimeZone *zone);

/* The zone with this IANA name; a usage error if there is none. */
GTimeZone *zone_find(const char *name, GError **error);

/* A Unix time on the clock of `zone`. NULL outside the years 1 to 9999. */
GDateTime *time_at(gint64 seconds, GTimeZone *zone);

/* Reads an ISO 8601 or PostgreSQL time with an offset, and moves it to `zone`. NULL for anything else. */
GDateTime *time_parse(const char *text, GTimeZone *zone);

/* Rewrites such a time as ISO 8601 in `zone`, many times faster than through a GDateTime. NULL for anything else. */
char *time_restyle(const char *text, GTimeZone *zone);

/* A span in its largest unit: "45s", "47m", "5h", "12d". */
char *time_age(gint64 seconds);
