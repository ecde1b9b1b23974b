/* Runs the jobs that a config file describes. */
#pragma once

#include "payops/config.h"
#include "payops/db.h"

typedef struct Worker Worker;

typedef struct {
    gboolean once;    /* each job that is neither paused nor running elsewhere, due or not; then return */
    const char *only; /* kinds or ids between commas; NULL for all */
    void (*log)(const char *job, const char *line); /* from any thread; `job` is "worker" for its own; may be NULL */
} WorkerOptions;

/* Has every job read `config`, which must outlive the worker, and checks it. */
Worker *worker_new(Config *config, const WorkerOptions *options, GError **error);
void worker_free(Worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worker, worker_free)

/* The ids of its jobs, for the caller to free. */
GStrv worker_jobs(const Worker *worker);

/* Blocks until it has stopped. It outlasts a lost server, but for `once`, which also fails if a job did. */
gboolean worker_run(Worker *worker, const DbTarget *target, GError **error);

/* From any thread. Runs get their grace; a second call ends that. */
void worker_stop(Worker *worker);
