/*
 * Runs a reconciliation: reads the files, compares them with the platform and the ledger, and stores the lines and
 * what the database's rules make of them, all in one transaction. Memory is bounded for a statement of any size.
 */
#pragma once

#include "payops/db.h"
#include "payops/money.h"
#include "payops/profile.h"
#include "payops/progress.h"
#include "payops/time.h"

typedef enum {
    RECON_LOAD,    /* a first statement; files that the day has already, or none, recheck it */
    RECON_ADD,     /* further files for a loaded day */
    RECON_REPLACE, /* a corrected statement; the old revision is kept */
} ReconMode;

/* Lets runs that follow each other on one connection share their further connections too. It starts zeroed. */
typedef struct {
    struct Platform *before;
} ReconSeries;

void recon_series_clear(ReconSeries *series);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReconSeries, recon_series_clear)

/* Everything is borrowed for the call. */
typedef struct {
    const char *channel;
    Day first;
    Day last;                 /* equal to `first` for one day; otherwise lines are split by their own day */
    const char *profile;      /* a built-in or stored name, or a path; NULL for the channel's */
    const char *encoding;     /* NULL for the profile's */
    const Currency *currency; /* for lines that name none; NULL for the channel's */
    const char *const *files; /* ends in NULL; NULL or empty to recheck */
    ReconMode mode;
    gboolean dry_run;
    const char *reason;  /* for the audit log and a replacement's ticket; may be NULL */
    ReconSeries *series; /* may be NULL; the runs' progress must outlive it */
} ReconRequest;

typedef struct {
    gint64 id; /* 0 in a dry run */
    Day date;
    char *action; /* "loaded", "added", "replaced" or "rechecked" */
    gint64 lines;
    gint64 errors; /* open, and dated this day */
    gint64 pooled;
    gboolean three_way;
} ReconBatch;

/* The open errors of one type and currency on the days that were run. Amounts are decimal text. */
typedef struct {
    char *type;
    char *currency;
    gint64 count;
    char *surplus;
    char *shortage;
} ReconFinding;

typedef struct {
    GArray *batches;  /* of ReconBatch, by date */
    GArray *findings; /* of ReconFinding */
    gint64 opened;    /* errors on any day of the channel */
    gint64 closed;
    gint64 held;  /* errors that a person's replacement would close, and that wait for an approver */
    char *ticket; /* the ticket for those; NULL if there is none, and in a dry run */
} ReconOutcome;

/*
 * Blocks until the run has committed, waiting first for any other run of the channel. `db` must be outside a
 * transaction; up to two further connections are opened like it. `progress` may be NULL. After any error but
 * PAYOPS_ERROR_CONNECTION nothing was stored; after that one, the same request again is safe.
 */
ReconOutcome *recon_run(Db *db, const ReconRequest *request, const Progress *progress, GError **error);

/* The outcome as a few translated lines for a person, each ending in a newline. The caller frees it. */
char *recon_outcome_describe(const ReconOutcome *outcome, const ReconRequest *request);

void recon_outcome_free(ReconOutcome *outcome);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReconOutcome, recon_outcome_free)

/* Reads "D" or "D1..D2" into the request; a usage error otherwise. */
gboolean recon_request_set_days(ReconRequest *request, const char *text, GError **error);

/* The built-in or stored profile of this name; failing that, if `or_path`, the one in this file. */
Profile *recon_find_profile(Db *db, const char *name, gboolean or_path, GError **error);

/*
 * Stores a team's profile under its name, for everyone; a built-in's name is refused. If a channel with batches uses
 * that name, `ticket` gets the ticket that an approver must approve first, for the caller to free; otherwise NULL.
 */
gboolean recon_store_profile(Db *db, const Profile *profile, const char *reason, char **ticket, GError **error);

/* Rewrites the server's bare "permission denied", if `error` holds that, to name the role. Returns FALSE. */
gboolean recon_explain_denial(const char *role, GError **error);

/* Reads a currency's code, which may be NULL for none; a usage error if ISO 4217 lacks it. */
gboolean recon_read_currency(const char *code, const Currency **currency, GError **error);
