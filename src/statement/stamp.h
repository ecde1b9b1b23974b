/* Times as people and channels write them, and the way from a wall clock to Unix time. */
#pragma once

#include "number.h"

typedef enum { ORDER_UNKNOWN, ORDER_DAY_FIRST, ORDER_MONTH_FIRST } DateOrder;

typedef struct {
    const char *layout; /* such as MMDDhhmmss; NULL reads the usual spellings */
    DateOrder order;
    Day near;      /* gives the year to a layout without one; may be DAY_NONE */
    int known;     /* the last date that was read, as YYYYMMDD, */
    Day known_day; /* and its day */
} StampStyle;

typedef struct {
    gint64 seconds; /* since 1970 on the writer's clock, or in UTC if `absolute` */
    gboolean absolute;
    char zone[8]; /* an abbreviation that followed the time, or empty */
} Stamp;

Reading stamp_read(Span cell, StampStyle *style, Stamp *stamp, GError **error);

/* Reads +08, +0800 or +08:00 as seconds east of UTC. */
gboolean stamp_read_offset(const char *text, int *offset);

/* Whether stamp_read can follow this layout. */
gboolean stamp_layout_is_valid(const char *layout);

/* A zone, with the offsets that it has given already. Zero it, then set `zone`, which it borrows; NULL is UTC. */
typedef struct {
    GTimeZone *zone;
    struct {
        gint64 quarter_hour; /* plus one, so that zero is unused */
        int offset;
    } known[256];
} Clock;

/* A wall time that happens twice is the earlier; one that is skipped is read as if the clock had not yet changed. */
gint64 clock_to_unix(Clock *clock, gint64 wall);

/* The offset that the clock's zone calls `abbreviation` around this wall time. */
gboolean clock_find_offset(const Clock *clock, Span abbreviation, gint64 wall, int *offset);
