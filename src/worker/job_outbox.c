/* Delivers the source's outbox as signed webhooks. The source keeps the attempts, and says when each is due. */
#include "payops/error.h"
#include "payops/i18n.h"
#include "payops/webhook.h"
#include "relay.h"

#define EVERY SECOND

/* Half of the lease that the contract asks of a source. */
#define LONGEST_CALL (30 * SECOND)

enum { DEFAULT_PARALLEL = 128, MOST_PARALLEL = 500 };

typedef struct {
    Relay relay;
    GPtrArray *keys;
    gint64 died;
    gboolean has_said_why_idle;
} Outbox;

static Rows *claim(Relay *relay, guint room, gboolean *more G_GNUC_UNUSED, GError **error)
{
    Sql *sql = sql_new("select * from payops.claim_webhooks($1)");
    sql_bind_number(sql, room);
    return db_query(job_db(relay->run), sql, error);
}

static void address(Relay *relay, Parcel *parcel)
{
    parcel->call.body = parcel_get(parcel, "body");
    g_autofree char *id = webhook_id(parcel_get(parcel, "id"));
    parcel->headers = webhook_headers(((Outbox *)relay)->keys, id, parcel->call.body);
}

static gboolean store(Relay *relay, const GPtrArray *parcels, GError **error)
{
    g_autoptr(json_t) results = json_object();
    for (guint i = 0; i < parcels->len; i++) {
        const Parcel *parcel = parcels->pdata[i];
        g_autoptr(GError) fault = NULL;
        http_succeeded(&parcel->call, &fault);
        json_object_set_new(results, parcel_get(parcel, "id"), fault ? json_string(fault->message) : json_null());
        relay_count(relay, fault ? fault->message : NULL);
    }
    g_autofree char *text = json_dumps(results, JSON_COMPACT);
    g_autoptr(Rows) stored =
        db_query(job_db(relay->run), SQL("select payops.report_webhooks($1) as died", text), error);
    ((Outbox *)relay)->died += stored ? rows_number(stored, 0, "died") : 0;
    return stored != NULL;
}

static gboolean deliver(JobRun *run, void *data, GError **error)
{
    Outbox *outbox = data;
    Relay *relay = data;
    g_autoptr(Rows) source = db_query(job_db(run), sql_new("select payops.has_outbox()"), error);
    if (!source)
        return FALSE;
    if (!rows_is_true(source, 0, "has_outbox")) {
        if (!outbox->has_said_why_idle)
            job_report(run, _("nothing to work on: the source lacks claim_messages or report_messages"));
        outbox->has_said_why_idle = TRUE;
        return TRUE;
    }
    outbox->died = 0;
    if (!relay_run(relay, run, error))
        return FALSE;
    job_next_in(run, EVERY);
    if (relay->good)
        job_report(run, _("delivered: %u"), relay->good);
    if (outbox->died)
        job_report(run, _("given up: %u"), (guint)outbox->died);
    return !relay->bad || error_set(error, PAYOPS_ERROR_FAILED, _("Not delivered: %u. %s"), relay->bad, relay->fault);
}

static void outbox_free(void *outbox)
{
    g_ptr_array_unref(((Outbox *)outbox)->keys);
    relay_clear(outbox);
    g_free(outbox);
}

static void plan_outbox(JobPlan *plan, Config *config)
{
    static const RelayKind KIND = {claim, address, store, NULL, NULL, DEFAULT_PARALLEL, MOST_PARALLEL, LONGEST_CALL};
    ConfigGroup *group = config_group(config, "webhook");
    if (!config_has(group, "url") && !config_has(group, "secret") && !config_has(group, "secret_file"))
        return;
    Outbox *outbox = g_new(Outbox, 1);
    *outbox = (Outbox){relay_read(&KIND, group)};
    outbox->keys = webhook_keys(group);
    job_add(plan, &(JobTask){NULL, EVERY, deliver, outbox, outbox_free});
}

const JobKind job_outbox = {"outbox", plan_outbox};
