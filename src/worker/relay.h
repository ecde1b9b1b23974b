/*
 * Carries rows to an endpoint: claims some, keeps many calls under way, and stores what came of each. Calls start and
 * end one by one, so a slow one holds up no other. What is cut off is never stored, and comes again after its lease.
 */
#pragma once

#include "payops/http.h"
#include "payops/job.h"

typedef struct {
    HttpCall call; /* first, so that a call leads to its parcel */
    Rows *rows;
    guint row;
    GStrv values; /* for call.values and call.headers, and freed with the parcel */
    GStrv headers;
} Parcel;

typedef struct Relay Relay;

typedef struct {
    /* Leases at most `room` rows. It sets `more` where others are due, but must wait their turn. */
    Rows *(*claim)(Relay *relay, guint room, gboolean *more, GError **error);
    void (*address)(Relay *relay, Parcel *parcel);
    /* Gets Parcels whose calls have ended, and calls relay_count() for each. */
    gboolean (*store)(Relay *relay, const GPtrArray *parcels, GError **error);
    /* Is told of each call that was still under way when the run failed. May be NULL. */
    void (*abandon)(Relay *relay, const Parcel *parcel);

    const char *const *url_names; /* may be NULL */
    int default_parallel;
    int most_parallel;
    gint64 longest_call;
} RelayKind;

/* The first member of a job's data. */
struct Relay {
    const RelayKind *kind;
    Endpoint *endpoint;
    guint parallel;

    /* Of the run under way, or the last. */
    JobRun *run;
    guint good;
    guint bad;
    char *fault; /* the latest */
};

/* Reads the group's `url`, the endpoint's other keys, and `parallel`. */
Relay relay_read(const RelayKind *kind, ConfigGroup *group);

/* Ends when nothing is due, or after a while, to be run again at once. FALSE only where the database failed. */
gboolean relay_run(Relay *relay, JobRun *run, GError **error);

/* `fault` is NULL for a success. */
void relay_count(Relay *relay, const char *fault);

const char *parcel_get(const Parcel *parcel, const char *column);
void relay_clear(Relay *relay);

/* For a job's data that owns nothing but its Relay. */
void relay_free(void *relay);

/* How long to lease a row for one call, in milliseconds. */
gint64 relay_lease(const Relay *relay);

/* Ends a run whose calls were questions: it fails if one went unanswered, but the next comes in `every` all the same.
 */
gboolean relay_report_answers(const Relay *relay, gint64 every, GError **error);
