#include "job.h"

#include "payops/error.h"
#include "payops/i18n.h"

#define MOST_IDLE 3
#define TICK_MS 100

/* Cancelling costs the connection, so a job that nobody waits for any more gets this long to end by itself. */
#define GRACE_MS 700
#define STOP_WAIT_MS 400

struct Session {
    Catalog *catalog;
    Db *pattern; /* never connected; holds the target */
    GQueue idle;
};

struct Job {
    Job **slot; /* NULL once dropped */
    Session *session;
    const JobKind *kind;
    void *owner;
    void *input;
    Db *db;
    Progress progress;
    gint64 started;
    const char *stage; /* this and the next are set atomically by the worker */
    int permille;
};

static struct {
    GList *all;
    guint ticker;
    void (*changed)(void *data);
    void *data;
} jobs;

Session *session_new(Db *db, Catalog *catalog)
{
    Session *session = g_rc_box_new0(Session);
    session->catalog = catalog_ref(catalog);
    session->pattern = db_new(db_target(db));
    g_queue_push_head(&session->idle, db);
    return session;
}

static void session_clear(void *data)
{
    Session *session = data;
    catalog_unref(session->catalog);
    db_free(session->pattern);
    g_queue_clear_full(&session->idle, (GDestroyNotify)db_free);
}

void session_unref(Session *session)
{
    g_rc_box_release_full(session, session_clear);
}

Catalog *session_catalog(const Session *session)
{
    return session->catalog;
}

const DbTarget *session_target(const Session *session)
{
    return db_target(session->pattern);
}

static void notify(void)
{
    if (jobs.changed)
        jobs.changed(jobs.data);
}

static void report(const char *stage, double fraction, void *data)
{
    Job *job = data;
    g_atomic_pointer_set(&job->stage, stage);
    g_atomic_int_set(&job->permille, (int)(fraction * 1000));
}

static void run(GTask *task, void *source G_GNUC_UNUSED, void *data, GCancellable *cancellable G_GNUC_UNUSED)
{
    Job *job = data;
    GError *error = NULL;
    void *result = job->kind->work(&(Worksite){job->db, job->session->catalog, &job->progress}, job->input, &error);
    if (result)
        g_task_return_pointer(task, result, NULL);
    else
        g_task_return_error(task, error);
}

static void on_finished(GObject *source G_GNUC_UNUSED, GAsyncResult *task, void *data)
{
    Job *job = data;
    g_autoptr(GError) error = NULL;
    void *result = g_task_propagate_pointer(G_TASK(task), &error);
    jobs.all = g_list_remove(jobs.all, job);
    if (result && job->session->idle.length < MOST_IDLE)
        g_queue_push_head(&job->session->idle, job->db);
    else
        db_free(job->db);

    if (job->slot) {
        *job->slot = NULL;
        job->kind->finish(job->owner, job->input, result, error);
    } else if (result) {
        job->kind->free_result(result);
    }
    if (job->input)
        job->kind->free_input(job->input);
    session_unref(job->session);
    g_object_unref(job->progress.cancellable);
    g_free(job);
    notify();
}

static gboolean on_tick(void *data G_GNUC_UNUSED)
{
    for (GList *link = jobs.all; link; link = link->next)
        if (!((Job *)link->data)->slot && job_age(link->data) > GRACE_MS)
            job_cancel(link->data);
    notify();
    if (!jobs.all)
        jobs.ticker = 0;
    return jobs.all != NULL;
}

void job_start(Job **slot, Session *session, const JobKind *kind, void *owner, void *input)
{
    job_drop(slot);
    Job *job = *slot = g_new(Job, 1);
    Db *db = session->idle.length ? g_queue_pop_head(&session->idle) : db_new(session_target(session));
    *job = (Job){slot,
                 g_rc_box_acquire(session),
                 kind,
                 owner,
                 input,
                 db,
                 {report, job, g_cancellable_new()},
                 g_get_monotonic_time()};
    db_set_cancellable(db, job->progress.cancellable);
    db_set_timeout(db, kind->is_long ? 0 : QUERY_TIMEOUT_SECONDS);
    jobs.all = g_list_prepend(jobs.all, job);
    if (!jobs.ticker)
        jobs.ticker = g_timeout_add(TICK_MS, on_tick, NULL);

    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_finished, job);
    g_task_set_task_data(task, job, NULL);
    g_task_run_in_thread(task, run);
}

void job_drop(Job **slot)
{
    if (*slot)
        (*slot)->slot = NULL;
    *slot = NULL;
}

void job_cancel(Job *job)
{
    if (job)
        g_cancellable_cancel(job->progress.cancellable);
}

int job_age(const Job *job)
{
    return job ? (int)((g_get_monotonic_time() - job->started) / G_TIME_SPAN_MILLISECOND) : 0;
}

const char *job_progress(Job *job, double *fraction)
{
    *fraction = job ? g_atomic_int_get(&job->permille) / 1000.0 : 0;
    return job ? g_atomic_pointer_get(&job->stage) : NULL;
}

void jobs_watch(void (*changed)(void *data), void *data)
{
    jobs.changed = changed;
    jobs.data = data;
}

void jobs_stop(void)
{
    jobs.changed = NULL;
    g_list_foreach(jobs.all, (GFunc)(GCallback)job_cancel, NULL);
    gint64 deadline = g_get_monotonic_time() + STOP_WAIT_MS * G_TIME_SPAN_MILLISECOND;
    while (jobs.all && g_get_monotonic_time() < deadline)
        g_main_context_iteration(NULL, TRUE);
    g_clear_handle_id(&jobs.ticker, g_source_remove);
}
