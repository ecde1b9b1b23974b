/* Renews the worker's lease, and claims the jobs that are due for its idle tasks. */
#include "payops/error.h"
#include "payops/i18n.h"
#include "payops/install.h"
#include "task.h"

/* With the lock held. */
static gboolean is_idle(const Task *task)
{
    return !task->job.is_service && !task->running && !task->finished && !task->worker->stops;
}

static Sql *beat_statement(const Worker *worker, const GPtrArray *idle)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    for (guint i = 0; i < idle->len; i++)
        g_ptr_array_add(ids, ((Task *)idle->pdata[i])->id);
    g_auto(GStrv) all = worker_jobs(worker);
    Sql *sql = SQL("select * from payops.worker_beat($1, $2, $3, $4, $5 * interval '1 ms', $6, $7)", worker->id,
                   g_get_host_name(), worker->options.once ? "true" : "false");
    sql_bind_number(sql, getpid());
    sql_bind_number(sql, worker->lease);
    sql_bind_array(sql, (const char *const *)all, g_strv_length(all));
    sql_bind_array(sql, (const char *const *)ids->pdata, ids->len);
    return sql;
}

/* With the lock held. Returns how long it is until the next job is due. */
static gint64 hand_out(Worker *worker, const GPtrArray *idle, const Rows *claims)
{
    gint64 wait = G_MAXINT64;
    for (guint i = 0; i < idle->len && !worker->stops; i++) {
        Task *task = idle->pdata[i];
        int row = rows_find(claims, "job", task->id);
        if (row >= 0 && rows_get(claims, row, "turn")) {
            task->turn = rows_number(claims, row, "turn");
            task->running = g_cancellable_new();
        } else if (worker->options.once) {
            task->finished = TRUE;
        } else if (row >= 0) {
            wait = MIN(wait, rows_number(claims, row, "due_in"));
        }
    }
    return wait;
}

/* Called with the lock held, which it gives up meanwhile. */
static gboolean beat(Worker *worker, gint64 *wait, GError **error)
{
    g_autoptr(GPtrArray) idle = g_ptr_array_new();
    for (guint i = 0; i < worker->tasks->len; i++)
        if (is_idle(worker->tasks->pdata[i]))
            g_ptr_array_add(idle, worker->tasks->pdata[i]);
    worker->poked = FALSE;
    /* Counted from before the call, and a tenth short, so that we give up before the database hands our jobs on. */
    gint64 leased_till = monotonic_in(worker->lease - worker->lease / 10);
    g_mutex_unlock(&worker->lock);
    g_autoptr(Rows) version = db_query(worker->db, sql_new("select payops.worker_version() as version"), error);
    gboolean fits = version && install_check_version((int)rows_number(version, 0, "version"), error);
    g_autoptr(Rows) claims = fits ? db_query(worker->db, beat_statement(worker, idle), error) : NULL;
    g_mutex_lock(&worker->lock);
    if (version && !fits && !worker->fatal)
        worker->fatal = g_error_copy(*error);
    if (!claims)
        return FALSE;
    worker->leased_till = leased_till;
    gint64 due_in = hand_out(worker, idle, claims);
    *wait = MIN(*wait, due_in);
    return TRUE;
}

static void note_host(const Worker *worker, char **known)
{
    char *host = db_host(worker->db);
    if (g_strcmp0(host, *known) != 0)
        worker_log(worker, "worker", _("the primary is now %s"), host);
    g_free(*known);
    *known = host;
}

void *heartbeat_thread(void *data)
{
    Worker *worker = data;
    gboolean lost = FALSE;
    g_autofree char *host = db_host(worker->db);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    while (!g_cancellable_is_cancelled(worker->closing)) {
        g_autoptr(GError) error = NULL;
        gint64 wait = MIN(worker->poll, worker->lease / 4);
        gboolean beaten = beat(worker, &wait, &error);
        if (error_is(error, PAYOPS_ERROR_CANCELLED))
            break;
        if (!beaten && worker->options.once && !worker->fatal)
            worker->fatal = g_error_copy(error);
        if (!beaten && !lost && !worker->fatal)
            worker_log(worker, "worker", _("no heartbeat, and trying on: %s"), error->message);
        if (beaten && lost)
            worker_log(worker, "worker", _("the heartbeat is back"));
        if (beaten)
            note_host(worker, &host);
        lost = !beaten;
        g_cond_broadcast(&worker->changed);
        gint64 deadline = monotonic_in(wait);
        while ((lost || !worker->poked) && !g_cancellable_is_cancelled(worker->closing) &&
               worker_wait(worker, deadline))
            continue;
    }
    return NULL;
}

static void poke(void *data)
{
    Worker *worker = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    worker->poked = TRUE;
    g_cond_broadcast(&worker->changed);
}

void *listener_thread(void *data)
{
    Worker *worker = data;
    g_autoptr(Db) db = db_new(db_target(worker->db));
    db_set_cancellable(db, worker->closing);
    while (!g_cancellable_is_cancelled(worker->closing)) {
        /* Behind a pooler, polling is all there is; but the next host may have none. */
        gboolean is_pooled = db_listen(db, "payops_jobs", poke, worker, NULL);
        gint64 deadline = monotonic_in(is_pooled ? MINUTE : SECOND);
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
        while (!g_cancellable_is_cancelled(worker->closing) && worker_wait(worker, deadline))
            continue;
    }
    return NULL;
}
