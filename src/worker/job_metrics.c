/* The endpoint that Prometheus scrapes. One thread answers, so however many ask, the database gets one query at a time.
 */
#include <fcntl.h>
#include <microhttpd.h>

#include "payops/error.h"
#include "payops/i18n.h"
#include "payops/job.h"
#include "payops/metrics.h"

enum { MOST_CONNECTIONS = 64, IDLE_SECONDS = 30 };

typedef struct {
    GSocketAddress *address;
    double started;
    JobRun *run;
} Listener;

static enum MHD_Result respond(struct MHD_Connection *connection, guint status, const char *text)
{
    struct MHD_Response *response = MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8");
    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

/* NOLINTBEGIN(readability-non-const-parameter): the signature is libmicrohttpd's */
static enum MHD_Result answer(void *data, struct MHD_Connection *connection, const char *path, const char *method,
                              const char *version G_GNUC_UNUSED, const char *upload G_GNUC_UNUSED,
                              size_t *upload_size G_GNUC_UNUSED, void **state G_GNUC_UNUSED)
/* NOLINTEND(readability-non-const-parameter) */
{
    const Listener *listener = data;
    if (!g_str_equal(path, "/metrics"))
        return respond(connection, MHD_HTTP_NOT_FOUND, "The metrics are at /metrics.\n");
    if (!g_str_equal(method, MHD_HTTP_METHOD_GET) && !g_str_equal(method, MHD_HTTP_METHOD_HEAD))
        return respond(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Use GET.\n");

    gint64 began = g_get_monotonic_time();
    g_autoptr(GString) text = g_string_new(NULL);
    gboolean scraped = metrics_scrape(job_db(listener->run), text, NULL);
    metrics_add_gauge(text, "database_up", "1 if the database gave this worker its metrics.", scraped);
    metrics_add_gauge(text, "scrape_duration_seconds", "How long that took.",
                      (double)(g_get_monotonic_time() - began) / G_USEC_PER_SEC);
    metrics_add_gauge(text, "worker_start_timestamp_seconds", "When this worker started.", listener->started);
    return respond(connection, MHD_HTTP_OK, text->str);
}

static gboolean serve(JobRun *run, void *data, GError **error)
{
    Listener *listener = data;
    g_autoptr(GSocket) socket = g_socket_new(g_socket_address_get_family(listener->address), G_SOCKET_TYPE_STREAM,
                                             G_SOCKET_PROTOCOL_TCP, error);
    if (!socket || !g_socket_bind(socket, listener->address, TRUE, error) || !g_socket_listen(socket, error))
        return FALSE;
    listener->run = run;
    /* The daemon closes the descriptor that it is given. */
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, listener, MHD_OPTION_LISTEN_SOCKET,
        fcntl(g_socket_get_fd(socket), F_DUPFD_CLOEXEC, 0), MHD_OPTION_CONNECTION_LIMIT, (guint)MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (guint)IDLE_SECONDS, MHD_OPTION_END);
    if (!daemon)
        return error_set(error, PAYOPS_ERROR_FAILED, _("The HTTP server did not start."));
    while (job_sleep(run, HOUR))
        continue;
    MHD_stop_daemon(daemon);
    return TRUE;
}

static void listener_free(void *listener)
{
    g_clear_object(&((Listener *)listener)->address);
    g_free(listener);
}

static void plan_metrics(JobPlan *plan, Config *config)
{
    ConfigGroup *group = config_group(config, "metrics");
    if (!config_has(group, "port") && !config_has(group, "address"))
        return;
    config_need(group, "port");
    guint port = (guint)config_number(group, "port", 1, 1, G_MAXUINT16);
    Listener *listener = g_new0(Listener, 1);
    listener->address = g_inet_socket_address_new_from_string(config_text(group, "address", "127.0.0.1"), port);
    listener->started = (double)g_get_real_time() / G_USEC_PER_SEC;
    if (!listener->address)
        config_refuse(group, "address", _("Give an IP address, such as 127.0.0.1 or ::1."));
    job_add(plan, &(JobTask){.run = serve, .data = listener, .free = listener_free, .is_service = TRUE});
}

const JobKind job_metrics = {"metrics", plan_metrics};
