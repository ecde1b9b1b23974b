#include "live.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "folder.h"
#include "gateway.h"
#include "payops/embedded.h"
#include "server.h"

#define SCRIPT "sql/live/live.sql"
#define CONFIG "worker.conf"
#define LOG "worker.log"

enum { SECONDS_PER_SALE = 8, KEY_SIZE = 32, TURN_POLL_MILLISECONDS = 500 };

struct Live {
    char *folder;
    GCancellable *ending;
    GThread *thread;
};

static gboolean write_config(const Live *live, const Gateway *gateway, GError **error)
{
    static const char *const CHANNELS[] = {"wechat", "alipay", "stripe"};
    g_autofree char *random = g_uuid_string_random();
    g_autofree char *key = g_base64_encode((const guchar *)random, KEY_SIZE);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_append_printf(text, "[webhook]\nurl = %s" GATEWAY_WEBHOOK_PATH "\nsecret = whsec_%s\n",
                           gateway_url(gateway), key);
    for (gsize i = 0; i < G_N_ELEMENTS(CHANNELS); i++)
        g_string_append_printf(text, "\n[gateway %s]\nurl = %s" GATEWAY_CHANNEL_PATH "\n", CHANNELS[i],
                               gateway_url(gateway));
    g_autofree char *path = folder_path(live->folder, CONFIG);
    return g_file_set_contents_full(path, text->str, -1, G_FILE_SET_CONTENTS_CONSISTENT, S_IRUSR | S_IWUSR, error);
}

/* Runs in the child. */
static void die_with_console(gpointer console)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != *(pid_t *)console)
        _exit(EXIT_FAILURE);
}

static gboolean start_worker(const Live *live, Descriptor log, GPid *worker, GError **error)
{
    g_autofree char *config = folder_path(live->folder, CONFIG);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "PGUSER", "worker", TRUE);
    const char *const argv[] = {"/proc/self/exe", "payops", "worker", "--config", config, NULL};
    pid_t console = getpid();
    return g_spawn_async_with_fds("/", (GStrv)argv, environment, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_FILE_AND_ARGV_ZERO,
                                  die_with_console, &console, worker, -1, log, log, error);
}

static void trade(const Live *live, Db *db, Gateway *gateway, Descriptor log)
{
    gboolean is_well = TRUE;
    for (guint tick = 0; !g_cancellable_is_cancelled(live->ending); tick++) {
        g_autoptr(GError) error = NULL;
        gboolean sells = tick == 0 || g_random_int_range(0, SECONDS_PER_SALE) == 0;
        if (!db_call(db, SQL("call live.tick($1)", sells ? "true" : "false"), &error) && is_well)
            dprintf(log, "%s\n", error->message);
        is_well = !error;
        gateway_serve(gateway, db, g_get_monotonic_time() + G_USEC_PER_SEC, live->ending);
    }
}

static gboolean play(const Live *live, Descriptor log, GError **error)
{
    g_autoptr(Db) db = db_new(&(DbTarget){.user = SERVER_SUPERUSER});
    db_set_cancellable(db, live->ending);
    g_autoptr(Gateway) gateway = gateway_open(error);
    GPid worker = 0;
    if (!gateway || !db_script(db, SCRIPT, embedded_text(SCRIPT), error) || !write_config(live, gateway, error) ||
        !start_worker(live, log, &worker, error))
        return FALSE;
    trade(live, db, gateway, log);

    /* Whatever the worker has in hand is answered while it stops. */
    db_set_cancellable(db, NULL);
    kill(worker, SIGTERM);
    for (gint64 patience = g_get_monotonic_time() + 2 * G_TIME_SPAN_SECOND; waitpid(worker, NULL, WNOHANG) == 0;) {
        if (g_get_monotonic_time() > patience)
            kill(worker, SIGKILL);
        gateway_serve(gateway, db, g_get_monotonic_time() + 10 * G_TIME_SPAN_MILLISECOND, NULL);
    }
    return TRUE;
}

/* Waits while another console has it; -1 if this one ends first. */
static Descriptor take_turn(const Live *live)
{
    GPollFD ending;
    Descriptor turn = -1;
    if (!g_cancellable_make_pollfd(live->ending, &ending))
        return turn;
    do
        turn = folder_lock(live->folder, FOLDER_LIVE, LOCK_EX | LOCK_NB, NULL);
    while (turn < 0 && g_poll(&ending, 1, TURN_POLL_MILLISECONDS) <= 0);
    g_cancellable_release_fd(live->ending);
    return turn;
}

static void *run(void *data)
{
    const Live *live = data;
    g_auto(Descriptor) turn = take_turn(live);
    g_autofree char *path = folder_path(live->folder, LOG);
    g_auto(Descriptor) log =
        turn < 0 ? -1 : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    g_autoptr(GError) error = NULL;
    if (log >= 0 && !play(live, log, &error))
        dprintf(log, "%s\n", error->message);
    return NULL;
}

Live *live_start(const char *folder)
{
    Live *live = g_new(Live, 1);
    *live = (Live){g_strdup(folder), g_cancellable_new()};
    live->thread = g_thread_new("live", run, live);
    return live;
}

void live_stop(Live *live)
{
    g_cancellable_cancel(live->ending);
    g_thread_join(live->thread);
    g_object_unref(live->ending);
    g_free(live->folder);
    g_free(live);
}
