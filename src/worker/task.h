/* Inside worker/: the worker, and the thread of each of its tasks. */
#pragma once

#include "payops/job.h"
#include "payops/worker.h"

typedef struct {
    Worker *worker;
    JobTask job;
    char *id;
    GThread *thread;
    Db *db;
    int failures; /* in a row */

    /* Under the worker's lock. */
    GCancellable *running; /* from the claim to the end of the run */
    gint64 turn;           /* names the claim */
    gboolean finished;     /* under --once: it has had its turn */
} Task;

struct Worker {
    Config *config;
    WorkerOptions options;
    char *id;
    gint64 lease;
    gint64 poll;
    gint64 grace;
    gboolean listens;
    GPtrArray *tasks;
    GPtrArray *unused; /* tasks that the options leave out, whose data the others may share */
    Db *db;
    GCancellable *closing; /* ends the heartbeat and the listener */

    GMutex lock; /* guards what follows */
    GCond changed;
    int stops;
    gboolean poked;     /* something may be due */
    gint64 leased_till; /* monotonic */
    guint failed;
    GError *fatal;
};

struct JobPlan {
    Worker *worker;
    const char *kind;
};

void worker_log(const Worker *worker, const char *job, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Waits for a change, with the lock held. FALSE once `deadline`, a monotonic time, has passed. */
gboolean worker_wait(Worker *worker, gint64 deadline);

static inline gint64 monotonic_in(gint64 milliseconds)
{
    return g_get_monotonic_time() + milliseconds * 1000;
}

void task_start(Task *task, const DbTarget *target);
void task_free(void *data);

/* The thread that renews the lease and claims due jobs, and the one that hears of them early. */
void *heartbeat_thread(void *data);
void *listener_thread(void *data);
