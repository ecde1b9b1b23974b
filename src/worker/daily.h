/* Jobs that have something to do for each day: their schedule, and their files at the channel and in the archive. */
#pragma once

#include "payops/http.h"
#include "payops/job.h"
#include "payops/time.h"

typedef struct Daily Daily;

typedef struct {
    const char *text; /* YYYY-MM-DD */
    gboolean by_hand; /* a person has loaded its statement */

    /* For a step that fails to set. */
    gboolean is_awaited;     /* the file is not there or not whole, which is no failure until the day is overdue */
    gboolean is_unreachable; /* so further days need not be tried now */
} DueDay;

typedef gboolean (*DailyStep)(JobRun *run, const Daily *daily, DueDay *day, GError **error);

struct Daily {
    const char *kind;
    const char *channel; /* NULL for the ledger's own check, which has no files */
    DailyStep step;
    char *lag; /* an SQL interval */
    const char *since;
    gint64 catch_up;
    gint64 retry;
    gint64 patience;

    Endpoint *files;
    Endpoint *marker; /* may be NULL */
    char *folder;     /* in the archive */
    char *extension;
    GStrv parts;
    gint64 settle;
    const char *profile;
    const char *encoding;
};

/* Adds the job for a group, and reads its schedule. `at` is the default time. The job owns the result. */
Daily *daily_add(JobPlan *plan, ConfigGroup *group, const char *kind, const char *at, DailyStep step);

/* Each reads the keys for the channel's files: where they are, and for those that we fetch also how to read them. */
void daily_read_store(Daily *daily, Config *config, ConfigGroup *group);
void daily_read_fetching(Daily *daily, Config *config, ConfigGroup *group);

/* Fetches the day's files into the archive, once they are whole, and returns their paths. */
GStrv daily_fetch(JobRun *run, const Daily *daily, DueDay *day, GError **error);

/* Uploads a file of the archive, and then the marker with its SHA-256. */
gboolean daily_send(JobRun *run, const Daily *daily, DueDay *day, const char *path, GError **error);
