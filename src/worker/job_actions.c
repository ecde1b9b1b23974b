/* Carries the actions that the source queued to its repair API. sql/ops/40_compensation/50_request_calls.sql weighs the
 * replies. */
#include "payops/error.h"
#include "payops/i18n.h"
#include "payops/message.h"
#include "relay.h"

#define EVERY SECOND

enum { DEFAULT_PARALLEL = 4, MOST_PARALLEL = 100, STORE_ATTEMPTS = 20 };

static const char *const URL_NAMES[] = {"action", "entity", "id", "call", "xid", NULL};

/* One at a time, as a claim may settle a request, and that takes its channel's books. */
static Rows *claim(Relay *relay, guint room G_GNUC_UNUSED, gboolean *more, GError **error)
{
    Sql *sql = sql_new("select * from payops.claim_source_request($1 * interval '1 ms')");
    sql_bind_number(sql, relay_lease(relay));
    g_autoptr(Rows) claimed = db_query(job_db(relay->run), sql, error);
    g_autoptr(Rows) due =
        claimed ? db_query(job_db(relay->run), sql_new("select payops.has_due_request() as more"), error) : NULL;
    *more = due && rows_is_true(due, 0, "more");
    return due ? g_steal_pointer(&claimed) : NULL;
}

static void address(Relay *relay G_GNUC_UNUSED, Parcel *parcel)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    for (const char *const *name = URL_NAMES; *name; name++)
        g_strv_builder_add_many(values, *name, parcel_get(parcel, *name), NULL);
    parcel->values = g_strv_builder_end(values);
    parcel->headers = g_new0(char *, 2);
    parcel->headers[0] = g_strconcat("Idempotency-Key: ", parcel_get(parcel, "request_id"), NULL);
    parcel->call.method = parcel_get(parcel, "method");
    parcel->call.body = parcel_get(parcel, "body");
}

/* NULL unless it is a JSON object. A repeated key is refused, as it could be read two ways. */
static char *read_reply(const JobRun *run, const GString *answer)
{
    static const char *const KEYS[] = {"request_id", "outcome", "reference", "message"};
    g_autoptr(json_t) reply = json_loadb(answer->str, answer->len, JSON_REJECT_DUPLICATES, NULL);
    if (!json_is_object(reply))
        return NULL;
    g_autoptr(json_t) known = json_object();
    for (gsize i = 0; i < G_N_ELEMENTS(KEYS); i++) {
        const char *text = member_text(reply, KEYS[i]);
        gboolean is_free_text = i >= 2;
        g_autofree char *kept = text && is_free_text ? job_redact(run, text) : g_strdup(text);
        if (kept)
            json_object_set_new(known, KEYS[i], json_string(kept));
    }
    return json_dumps(known, JSON_COMPACT);
}

/* A new primary may lack the request, and then this is the only trace of a call that may have moved money. */
static void abandon(Relay *relay, const Parcel *parcel)
{
    job_report(relay->run, _("sent, but its reply is not stored: %s"), parcel_get(parcel, "request_id"));
}

/* For the same reason a reply waits for a promotion. Storing it twice does no harm. */
static Rows *store_surely(Relay *relay, const Sql *sql, GError **error)
{
    for (int attempt = 1;; attempt++) {
        g_autoptr(GError) failure = NULL;
        Rows *stored = db_run(job_db(relay->run), sql, &failure);
        if (stored)
            return stored;
        if (!error_is(failure, PAYOPS_ERROR_CONNECTION) || attempt == STORE_ATTEMPTS ||
            !job_sleep(relay->run, SECOND)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
    }
}

static gboolean store_one(Relay *relay, const Parcel *parcel, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autofree char *reply =
        http_succeeded(&parcel->call, &failure) ? read_reply(relay->run, parcel->call.answer) : NULL;
    g_autoptr(Sql) sql =
        SQL("select payops.record_source_reply($1, $2, $3, $4) as fault", parcel_get(parcel, "request_id"),
            parcel_get(parcel, "attempt"), reply, failure ? failure->message : NULL);
    g_autoptr(Rows) stored = store_surely(relay, sql, error);
    if (!stored)
        return FALSE;
    const char *fault = rows_get(stored, 0, "fault");
    g_autofree char *sentence = fault ? message_text(fault) : NULL;
    relay_count(relay, sentence);
    return TRUE;
}

static gboolean store(Relay *relay, const GPtrArray *parcels, GError **error)
{
    gboolean stored = TRUE;
    for (guint i = 0; i < parcels->len; i++) {
        stored = stored && store_one(relay, parcels->pdata[i], error);
        if (!stored)
            abandon(relay, parcels->pdata[i]);
    }
    return stored;
}

static gboolean carry(JobRun *run, void *relay, GError **error)
{
    return relay_run(relay, run, error) && relay_report_answers(relay, EVERY, error);
}

static void plan_actions(JobPlan *plan, Config *config)
{
    static const RelayKind KIND = {claim,     address,          store,         abandon,
                                   URL_NAMES, DEFAULT_PARALLEL, MOST_PARALLEL, 5 * MINUTE};
    ConfigGroup *group = config_group(config, "actions");
    if (!config_has(group, "url"))
        return;
    Relay *relay = g_new(Relay, 1);
    *relay = relay_read(&KIND, group);
    job_add(plan, &(JobTask){NULL, EVERY, carry, relay, relay_free});
}

const JobKind job_actions = {"actions", plan_actions};
