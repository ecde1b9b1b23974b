#include <glib-unix.h>
#include <signal.h>

#include "payops/cli.h"
#include "payops/text.h"
#include "payops/worker.h"

#define DEFAULT_CONFIG "/etc/payops/worker.conf"

typedef struct {
    GMainContext *context;
    int done;
} Signals;

static void log_line(const char *job, const char *line)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *stamp = g_date_time_format(now, "%FT%TZ");
    g_autofree char *visible = text_visible(line);
    fprintf(stderr, "%s %s: %s\n", stamp, job, visible);
}

static gboolean on_signal(void *worker)
{
    worker_stop(worker);
    return G_SOURCE_CONTINUE;
}

static void *await_signals(void *data)
{
    Signals *signals = data;
    while (!g_atomic_int_get(&signals->done))
        g_main_context_iteration(signals->context, TRUE);
    return NULL;
}

static gboolean run_until_signal(Worker *worker, const DbTarget *target, GError **error)
{
    static const int STOPS[] = {SIGTERM, SIGINT};
    g_autoptr(GMainContext) context = g_main_context_new();
    for (gsize i = 0; i < G_N_ELEMENTS(STOPS); i++) {
        g_autoptr(GSource) source = g_unix_signal_source_new(STOPS[i]);
        g_source_set_callback(source, on_signal, worker, NULL);
        g_source_attach(source, context);
    }
    Signals signals = {context};
    GThread *thread = g_thread_new("signals", await_signals, &signals);
    gboolean succeeded = worker_run(worker, target, error);
    g_atomic_int_set(&signals.done, TRUE);
    g_main_context_wakeup(context);
    g_thread_join(thread);
    return succeeded;
}

static Config *load_config(const char *path, GError **error)
{
    if (path || g_file_test(DEFAULT_CONFIG, G_FILE_TEST_EXISTS))
        return config_load(path ? path : DEFAULT_CONFIG, error);
    log_line("worker", _("there is no config file, so no endpoint is called"));
    return config_parse(DEFAULT_CONFIG, "", error);
}

static gboolean run(Cli *cli, const char *const *words, GError **error)
{
    WorkerOptions options = {cli_flag(cli, "once"), cli_option(cli, "job"), log_line};
    g_autoptr(Config) config = cli_no_words(words, error) ? load_config(cli_option(cli, "config"), error) : NULL;
    g_autoptr(Worker) worker = config ? worker_new(config, &options, error) : NULL;
    if (!worker)
        return FALSE;
    if (cli_flag(cli, "check")) {
        g_auto(GStrv) jobs = worker_jobs(worker);
        g_autoptr(GString) text = g_string_new(NULL);
        for (GStrv job = jobs; *job; job++)
            g_string_append_printf(text, "%s\n", *job);
        return cli_print_text(text->str, error);
    }
    Db *db = cli_open(cli, error);
    if (!db)
        return FALSE;
    db_disconnect(db);
    return run_until_signal(worker, db_target(db), error);
}

const Command command_worker = {
    .name = "worker",
    .usage = "[--once] [--config FILE] [--job NAME,…] [--check]",
    .help = N_("Run the scheduled jobs"),
    .options =
        (const Option[]){
            {"once", NULL, N_("Run each job once and exit, as for cron")},
            {"config", "FILE", N_("The config file, if not /etc/payops/worker.conf")},
            {"job", "NAME,…", N_("Only these jobs, or kinds of job")},
            {"check", NULL, N_("Check the config file and list its jobs")},
            {0},
        },
    .run = run,
    .writes = TRUE,
};
