/*
 * The worker's jobs. src/worker/job_NAME.c defines `const JobKind job_NAME`, whose plan() reads the config and adds any
 * number of tasks. A task has its own thread, connection and row on the jobs screen, and one worker at a time runs it.
 * A run can be cut off anywhere and is then made again, so each of its steps must be safe to repeat.
 */
#pragma once

#include "payops/config.h"
#include "payops/db.h"

typedef struct JobPlan JobPlan;
typedef struct JobRun JobRun;

typedef struct {
    const char *name;
    void (*plan)(JobPlan *plan, Config *config); /* no database yet; faults go to config_refuse() */
} JobKind;

typedef struct {
    const char *instance; /* a channel or endpoint, which makes the id "NAME:instance"; or NULL */
    gint64 every;         /* milliseconds from the end of one run to the next */
    gboolean (*run)(JobRun *run, void *data, GError **error); /* failures back off from a second to a minute */
    void *data;
    GDestroyNotify free; /* of `data`; may be NULL */
    /* Runs in every worker until job_cancellable() is cancelled, as a listener does. No row, and not under --once. */
    gboolean is_service;
} JobTask;

/* Copies the task. */
void job_add(JobPlan *plan, const JobTask *job);

/* The task's own connection, which job_cancellable() cancels. */
Db *job_db(const JobRun *run);

/* Cancelled when the lease is lost, or when the worker stops and the run has outlasted its grace. */
GCancellable *job_cancellable(const JobRun *run);

/* The worker is stopping: finish the step in hand, and begin no other. */
gboolean job_stopping(const JobRun *run);

/* Waits, unless the worker stops first: then FALSE. */
gboolean job_sleep(const JobRun *run, gint64 milliseconds);

/* Says what the run did, for the log and the jobs screen. Several are joined. A run that did nothing says nothing. */
void job_report(JobRun *run, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets the wait before the next run, failed or not; the shortest counts. 0 is "more to do", which --once obeys too. */
void job_next_in(JobRun *run, gint64 milliseconds);

/* For an endpoint's words on their way to the database. Reports and errors get this anyway. The caller frees it. */
char *job_redact(const JobRun *run, const char *text);
