/* A task's thread: it waits for a claim, runs the job, and stores how that went. */
#include "task.h"

#include "payops/error.h"
#include "payops/i18n.h"

/* A task that waits longer than this gives its connection back meanwhile. */
#define LONG_WAIT (2 * MINUTE)
#define UNSET G_MAXINT64

struct JobRun {
    Task *task;
    GCancellable *cancellable;
    GString *report;
    gint64 next_in;
};

static gboolean is_chosen(const char *only, const char *kind, const char *id)
{
    g_auto(GStrv) names = only ? g_strsplit(only, ",", -1) : NULL;
    return !names || g_strv_contains((const char *const *)names, kind) ||
           g_strv_contains((const char *const *)names, id);
}

void job_add(JobPlan *plan, const JobTask *job)
{
    const WorkerOptions *options = &plan->worker->options;
    Task *task = g_new0(Task, 1);
    *task = (Task){.worker = plan->worker, .job = *job, .id = g_strjoin(":", plan->kind, job->instance, NULL)};
    if (is_chosen(options->only, plan->kind, task->id) && !(job->is_service && options->once))
        g_ptr_array_add(plan->worker->tasks, task);
    else
        g_ptr_array_add(plan->worker->unused, task);
}

void task_free(void *data)
{
    Task *task = data;
    if (task->job.free)
        task->job.free(task->job.data);
    g_clear_object(&task->running);
    db_free(task->db);
    g_free(task->id);
    g_free(task);
}

Db *job_db(const JobRun *run)
{
    return run->task->db;
}

GCancellable *job_cancellable(const JobRun *run)
{
    return run->cancellable;
}

gboolean job_sleep(const JobRun *run, gint64 milliseconds)
{
    Worker *worker = run->task->worker;
    gint64 deadline = monotonic_in(milliseconds);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    while (!worker->stops && !g_cancellable_is_cancelled(run->cancellable))
        if (!worker_wait(worker, deadline))
            return TRUE;
    return FALSE;
}

gboolean job_stopping(const JobRun *run)
{
    return !job_sleep(run, 0);
}

void job_report(JobRun *run, const char *format, ...)
{
    if (run->report->len)
        g_string_append(run->report, g_str_has_suffix(run->report->str, ".") ? " " : "; ");
    va_list args;
    va_start(args, format);
    g_string_append_vprintf(run->report, format, args);
    va_end(args);
}

void job_next_in(JobRun *run, gint64 milliseconds)
{
    run->next_in = CLAMP(milliseconds, 0, run->next_in);
}

char *job_redact(const JobRun *run, const char *text)
{
    return config_redact(run->task->worker->config, text);
}

/* If this fails the job stays claimed, and the next heartbeat has it run again. */
static gboolean store(const JobRun *run, const char *result, const char *failure)
{
    const Task *task = run->task;
    Sql *sql = SQL("select payops.finish_job($1, $2, $3, $4, $5 * interval '1 ms')", task->id, result, failure);
    sql_bind_number(sql, task->turn);
    sql_bind_number(sql, run->next_in);
    return db_call(task->db, sql, NULL);
}

/* Returns the wait until the next run. */
static gint64 run_once(Task *task, GCancellable *cancellable)
{
    g_autoptr(GString) report = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    JobRun run = {task, cancellable, report, UNSET};
    db_set_cancellable(task->db, cancellable);
    db_set_timeout(task->db, 0);
    gboolean done = task->job.run(&run, task->job.data, &error);
    db_rollback(task->db);
    gboolean cut_off = g_cancellable_is_cancelled(cancellable);
    task->failures = done || cut_off ? 0 : task->failures + 1;
    if (run.next_in == UNSET)
        run.next_in = task->failures ? MIN(SECOND << MIN(task->failures - 1, 6), MINUTE) : task->job.every;

    g_autofree char *result = report->len ? job_redact(&run, report->str) : NULL;
    g_autofree char *failure = task->failures ? job_redact(&run, error ? error->message : _("It failed.")) : NULL;
    gboolean unstored = !cut_off && !task->job.is_service && !store(&run, result, failure);
    if (result)
        worker_log(task->worker, task->id, "%s", result);
    if (failure)
        worker_log(task->worker, task->id, _("failed: %s"), failure);
    if (cut_off && !task->job.is_service)
        worker_log(task->worker, task->id, _("cut off; it will run again"));
    /* The heartbeat may get through where we cannot, as when the server has no connection to spare. */
    if (unstored && !task->worker->options.once)
        job_sleep(&run, CLAMP(run.next_in, SECOND, 5 * SECOND));
    if (run.next_in > LONG_WAIT)
        db_disconnect(task->db);
    return run.next_in;
}

static void *serve(void *data)
{
    Task *task = data;
    JobRun pause = {.task = task, .cancellable = task->running};
    while (job_sleep(&pause, MAX(run_once(task, task->running), SECOND)))
        continue;
    return NULL;
}

static void *work(void *data)
{
    Task *task = data;
    Worker *worker = task->worker;
    g_mutex_lock(&worker->lock);
    while (task->running || !worker->stops) {
        if (!task->running) {
            g_cond_wait(&worker->changed, &worker->lock);
            continue;
        }
        g_mutex_unlock(&worker->lock);
        gint64 wait = run_once(task, task->running);
        g_mutex_lock(&worker->lock);
        gboolean failed = task->failures || g_cancellable_is_cancelled(task->running);
        task->finished = worker->options.once && (wait > 0 || failed);
        worker->failed += task->finished && failed;
        g_clear_object(&task->running);
        worker->poked = TRUE;
        g_cond_broadcast(&worker->changed);
    }
    g_mutex_unlock(&worker->lock);
    return NULL;
}

void task_start(Task *task, const DbTarget *target)
{
    task->db = db_new(target);
    if (task->job.is_service)
        task->running = g_cancellable_new();
    task->thread = g_thread_new("job", task->job.is_service ? serve : work, task);
}
