/* Tells Alertmanager or a webhook about alerts. The database moves a receiver's place on only after its answer. */
#include "payops/http.h"
#include "payops/i18n.h"
#include "payops/job.h"
#include "payops/webhook.h"

/* News wakes the job at once. This is how soon an Alertmanager that has restarted knows everything again. */
#define EVERY MINUTE
#define MOST_EVENTS "200"

typedef struct {
    const char *name;
    Endpoint *endpoint;
    GPtrArray *keys; /* a webhook's; NULL for Alertmanager */
} Receiver;

static gboolean post(JobRun *run, const Receiver *receiver, const Rows *posts, guint row, GError **error)
{
    const char *body = rows_get(posts, row, "body");
    const char *upto = rows_get(posts, row, "upto");
    g_auto(GStrv) headers = receiver->keys ? webhook_headers(receiver->keys, rows_get(posts, row, "id"), body) : NULL;
    g_auto(HttpCall) call = {.body = body, .headers = (const char *const *)headers};
    http_call(receiver->endpoint, &call, job_cancellable(run));
    if (http_succeeded(&call, error))
        return !upto || db_call(job_db(run), SQL("select payops.alerts_told($1, $2)", receiver->name, upto), error);
    if (call.retry_after)
        job_next_in(run, MIN(call.retry_after, 10 * MINUTE));
    return FALSE;
}

static gboolean notify(JobRun *run, void *data, GError **error)
{
    const Receiver *receiver = data;
    const char *query = receiver->keys ? "select *, 1 as events from payops.alert_webhooks($1, $2)"
                                       : "select * from payops.alertmanager_post($1, $2)";
    g_autoptr(Rows) posts = db_query(job_db(run), SQL(query, receiver->name, MOST_EVENTS), error);
    gboolean done = posts != NULL;
    guint told = 0;
    for (guint row = 0; done && row < rows_count(posts) && !job_stopping(run); row++) {
        done = post(run, receiver, posts, row, error);
        told += done ? (guint)rows_number(posts, row, "events") : 0;
    }
    if (told)
        job_report(run, _("delivered: %u"), told);
    if (told && done)
        job_next_in(run, 0);
    return done;
}

static void receiver_free(void *data)
{
    Receiver *receiver = data;
    endpoint_free(receiver->endpoint);
    g_clear_pointer(&receiver->keys, g_ptr_array_unref);
    g_free(receiver);
}

static void plan_notify(JobPlan *plan, Config *config)
{
    static const char *const TYPES[] = {"alertmanager", "webhook", NULL};
    for (ConfigGroup *const *group = config_groups(config, "notify"); *group; group++) {
        config_need(*group, "type");
        gboolean is_webhook = config_choice(*group, "type", TYPES) == 1;
        Receiver *receiver = g_new(Receiver, 1);
        *receiver = (Receiver){config_name(*group), endpoint_read(*group, "url", NULL),
                               is_webhook ? webhook_keys(*group) : NULL};
        job_add(plan, &(JobTask){receiver->name, EVERY, notify, receiver, receiver_free});
    }
}

const JobKind job_notify = {"notify", plan_notify};
