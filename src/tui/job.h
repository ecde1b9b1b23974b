/* Work on the database, off the main thread, so that the screen never waits. */
#pragma once

#include "payops/catalog.h"
#include "payops/progress.h"

/* One login's catalogue and idle connections. Each job has a connection to itself while it runs. */
typedef struct Session Session;

/* Takes `db`, and a reference to `catalog`. */
Session *session_new(Db *db, Catalog *catalog);
void session_unref(Session *session);
Catalog *session_catalog(const Session *session);
const DbTarget *session_target(const Session *session);

typedef struct {
    Db *db;
    const Catalog *catalog;
    const Progress *progress;
} Worksite;

typedef struct {
    /* On another thread, so it touches only `input`. Returns the result, or NULL with an error. */
    void *(*work)(const Worksite *site, void *input, GError **error);
    /* On the main thread, unless the job was dropped. Either `result`, which it takes, or `error` is set. */
    void (*finish)(void *owner, void *input, void *result, const GError *error);
    GDestroyNotify free_input;
    GDestroyNotify free_result;
    gboolean is_long; /* has no time-out */
} JobKind;

typedef struct Job Job;

/* Drops the job in `slot`, and starts one that takes `input`. The slot is emptied before `finish` is called. */
void job_start(Job **slot, Session *session, const JobKind *kind, void *owner, void *input);

/* Empties the slot; its job will never be heard from. */
void job_drop(Job **slot);

/* Stops the job, which then finishes with PAYOPS_ERROR_CANCELLED. */
void job_cancel(Job *job);

/* Milliseconds since it started; 0 for NULL. */
int job_age(const Job *job);

/* The stage that it last reported, or NULL. */
const char *job_progress(Job *job, double *fraction);

/* `changed` is called whenever a job has finished, and a few times a second while any runs. */
void jobs_watch(void (*changed)(void *data), void *data);

/* Cancels all jobs, and waits a moment for them to end. */
void jobs_stop(void);
