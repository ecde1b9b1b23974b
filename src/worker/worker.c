/* The worker's life: planning its tasks, watching its lease, and stopping. */
#include <curl/curl.h>
#include <signal.h>

#include "payops/error.h"
#include "payops/i18n.h"
#include "task.h"

#define X(name) extern const JobKind job_##name;
#include "jobs.inc"
#undef X

#define X(name) &job_##name,
static const JobKind *const KINDS[] = {
#include "jobs.inc"
    NULL,
};
#undef X

static gboolean check_only(const Worker *worker, GError **error)
{
    g_auto(GStrv) names = g_strsplit(worker->options.only ? worker->options.only : "", ",", -1);
    for (GStrv name = names; *name; name++) {
        g_autofree char *prefix = g_strconcat(*name, ":", NULL);
        gboolean found = FALSE;
        for (guint i = 0; i < worker->tasks->len; i++) {
            const Task *task = worker->tasks->pdata[i];
            found |= g_str_equal(task->id, *name) || g_str_has_prefix(task->id, prefix);
        }
        if (!found)
            return error_set(error, PAYOPS_ERROR_USAGE, _("The config has no job \"%s\". --check lists its jobs."),
                             *name);
    }
    return TRUE;
}

Worker *worker_new(Config *config, const WorkerOptions *options, GError **error)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    ConfigGroup *group = config_group(config, "worker");
    g_autoptr(Worker) worker = g_new0(Worker, 1);
    worker->config = config;
    worker->options = *options;
    worker->id = g_uuid_string_random();
    worker->lease = config_duration(group, "lease", 30 * SECOND, SECOND, HOUR);
    worker->poll = config_duration(group, "poll", SECOND, 10, MINUTE);
    worker->grace = config_duration(group, "grace", 15 * SECOND, 1, HOUR);
    worker->listens = config_flag(group, "listen", TRUE) && !options->once;
    worker->tasks = g_ptr_array_new_with_free_func(task_free);
    worker->unused = g_ptr_array_new_with_free_func(task_free);
    worker->closing = g_cancellable_new();
    g_mutex_init(&worker->lock);
    g_cond_init(&worker->changed);
    for (const JobKind *const *kind = KINDS; *kind; kind++)
        (*kind)->plan(&(JobPlan){worker, (*kind)->name}, config);
    return config_check(config, error) && check_only(worker, error) ? g_steal_pointer(&worker) : NULL;
}

void worker_free(Worker *worker)
{
    if (!worker)
        return;
    g_ptr_array_unref(worker->tasks);
    g_ptr_array_unref(worker->unused);
    db_free(worker->db);
    g_object_unref(worker->closing);
    g_clear_error(&worker->fatal);
    g_mutex_clear(&worker->lock);
    g_cond_clear(&worker->changed);
    g_free(worker->id);
    g_free(worker);
    curl_global_cleanup();
}

GStrv worker_jobs(const Worker *worker)
{
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    for (guint i = 0; i < worker->tasks->len; i++) {
        const Task *task = worker->tasks->pdata[i];
        if (!task->job.is_service)
            g_strv_builder_add(ids, task->id);
    }
    return g_strv_builder_end(ids);
}

void worker_log(const Worker *worker, const char *job, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *line = g_strdup_vprintf(format, args);
    va_end(args);
    if (worker->options.log)
        worker->options.log(job, line);
}

gboolean worker_wait(Worker *worker, gint64 deadline)
{
    return g_get_monotonic_time() < deadline && g_cond_wait_until(&worker->changed, &worker->lock, deadline);
}

void worker_stop(Worker *worker)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    worker->stops++;
    g_cond_broadcast(&worker->changed);
}

static void cancel_runs(Worker *worker, gboolean services)
{
    for (guint i = 0; i < worker->tasks->len; i++) {
        Task *task = worker->tasks->pdata[i];
        if (task->running && task->job.is_service == services && !g_cancellable_is_cancelled(task->running)) {
            g_cancellable_cancel(task->running);
            g_cond_broadcast(&worker->changed);
        }
    }
}

/* Returns when nothing runs and nothing will. It never waits for the database, so a hung heartbeat ends runs too. */
static void supervise(Worker *worker)
{
    gint64 grace_ends = G_MAXINT64;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    for (;;) {
        gboolean running = FALSE, finished = worker->options.once && worker->leased_till;
        for (guint i = 0; i < worker->tasks->len; i++) {
            const Task *task = worker->tasks->pdata[i];
            running |= task->running && !task->job.is_service;
            finished &= task->finished;
        }
        if ((finished || worker->fatal || worker->stops) && grace_ends == G_MAXINT64) {
            worker->stops = MAX(worker->stops, 1);
            grace_ends = monotonic_in(worker->grace);
            cancel_runs(worker, TRUE);
            g_cond_broadcast(&worker->changed);
        }
        if (worker->stops && !running)
            break;
        gint64 deadline = worker->stops > 1 ? 0 : MIN(grace_ends, worker->leased_till);
        if (g_get_monotonic_time() >= deadline) {
            cancel_runs(worker, FALSE);
            deadline = monotonic_in(worker->poll);
        }
        worker_wait(worker, deadline);
    }
    g_cancellable_cancel(worker->closing);
    g_cond_broadcast(&worker->changed);
}

gboolean worker_run(Worker *worker, const DbTarget *target, GError **error)
{
    /* What a job reads decides what it sends, so none may read from a standby. */
    worker->db = db_new(&(DbTarget){target->conninfo, target->user, target->password, .needs_primary = TRUE});
    db_set_timeout(worker->db, (int)(worker->lease / SECOND));
    if (!db_call(worker->db, sql_new("select payops.worker_version()"), error)) {
        if (error && error_is(*error, PAYOPS_ERROR_DENIED)) {
            g_clear_error(error);
            error_set(error, PAYOPS_ERROR_DENIED, _("The worker needs a login with the role payops_worker."));
        }
        return FALSE;
    }
    signal(SIGPIPE, SIG_IGN);
    if (!worker->options.once)
        worker_log(worker, "worker", _("started"));
    db_set_cancellable(worker->db, worker->closing);
    for (guint i = 0; i < worker->tasks->len; i++)
        task_start(worker->tasks->pdata[i], db_target(worker->db));
    GThread *heartbeat = g_thread_new("heartbeat", heartbeat_thread, worker);
    GThread *listener = worker->listens ? g_thread_new("listener", listener_thread, worker) : NULL;
    supervise(worker);
    for (guint i = 0; i < worker->tasks->len; i++)
        g_thread_join(((Task *)worker->tasks->pdata[i])->thread);
    g_thread_join(heartbeat);
    if (listener)
        g_thread_join(listener);

    /* If this fails, the lease runs out instead. */
    db_set_cancellable(worker->db, NULL);
    db_call(worker->db, SQL("select payops.worker_stop($1)", worker->id), NULL);
    if (!worker->options.once)
        worker_log(worker, "worker", _("stopped"));
    if (worker->fatal) {
        g_propagate_error(error, g_steal_pointer(&worker->fatal));
        return FALSE;
    }
    return !worker->failed || error_set(error, PAYOPS_ERROR_FAILED, _("Jobs that failed: %u."), worker->failed);
}
