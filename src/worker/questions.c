#include "questions.h"

#include "payops/error.h"
#include "payops/i18n.h"
#include "relay.h"

#define EVERY (5 * SECOND)

enum { DEFAULT_RATE = 10, MOST_RATE = 10000, DEFAULT_PARALLEL = 8, MOST_PARALLEL = 100 };

typedef struct {
    Relay relay;
    const char *channel;
    gboolean own;
    gint64 rate;
} Asker;

static Rows *claim(Relay *relay, guint room, gboolean *more, GError **error)
{
    const Asker *asker = (Asker *)relay;
    const char *own = asker->own ? "true" : "false";
    Db *db = job_db(relay->run);
    Sql *sql = SQL("select * from payops.claim_questions($1, $2, $3, $4, $5 * interval '1 ms')", asker->channel, own);
    sql_bind_number(sql, room);
    sql_bind_number(sql, asker->rate);
    sql_bind_number(sql, relay_lease(relay));
    g_autoptr(Rows) questions = db_query(db, sql, error);
    g_autoptr(Rows) left =
        questions ? db_query(db, SQL("select payops.has_questions($1, $2) as more", asker->channel, own), error) : NULL;
    if (!left)
        return NULL;
    *more = rows_is_true(left, 0, "more");
    return g_steal_pointer(&questions);
}

static const char *const URL_NAMES[] = {"channel", "action", "entity", "id", NULL};

static void address(Relay *relay, Parcel *parcel)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    g_strv_builder_add_many(values, "channel", ((Asker *)relay)->channel, NULL);
    for (const char *const *name = URL_NAMES + 1; *name; name++)
        g_strv_builder_add_many(values, *name, parcel_get(parcel, *name), NULL);
    parcel->values = g_strv_builder_end(values);
    parcel->call.body = parcel_get(parcel, "question");
}

/* The reply as JSON that the database will take. A repeated key is refused, as it could be read two ways. */
static char *read_reply(const JobRun *run, const HttpCall *call, GError **fault)
{
    static const char *const KEYS[] = {"request_id", "channel", "entity",      "id",      "status", "amount",
                                       "currency",   "fee",     "channel_ref", "paid_at", "detail"};
    if (!http_succeeded(call, fault))
        return NULL;
    g_autoptr(json_t) reply = json_loadb(call->answer->str, call->answer->len, JSON_REJECT_DUPLICATES, NULL);
    if (!json_is_object(reply)) {
        error_set(fault, PAYOPS_ERROR_FAILED, _("The reply is no JSON object."));
        return NULL;
    }
    g_autoptr(json_t) known = json_object();
    for (gsize i = 0; i < G_N_ELEMENTS(KEYS); i++)
        json_object_set(known, KEYS[i], json_object_get(reply, KEYS[i]));
    const char *detail = member_text(reply, "detail");
    g_autofree char *without_secrets = detail ? job_redact(run, detail) : NULL;
    if (detail)
        json_object_set_new(known, "detail", json_string(without_secrets));
    return json_dumps(known, JSON_COMPACT);
}

static gboolean store(Relay *relay, const GPtrArray *parcels, GError **error)
{
    for (guint i = 0; i < parcels->len; i++) {
        const Parcel *parcel = parcels->pdata[i];
        g_autoptr(GError) fault = NULL;
        g_autofree char *reply = read_reply(relay->run, &parcel->call, &fault);
        g_autoptr(Rows) stored =
            db_query(job_db(relay->run),
                     SQL("select payops.record_reply($1, $2, $3, $4) as fault", parcel_get(parcel, "question"),
                         parcel_get(parcel, "channel_request"), reply, fault ? fault->message : NULL),
                     error);
        if (!stored)
            return FALSE;
        relay_count(relay, rows_get(stored, 0, "fault"));
    }
    return TRUE;
}

static gboolean ask(JobRun *run, void *data, GError **error)
{
    Relay *relay = data;
    if ((((Asker *)data)->own && !db_call(job_db(run), sql_new("select payops.note_overdue()"), error)) ||
        !relay_run(relay, run, error))
        return FALSE;
    return relay_report_answers(relay, EVERY, error);
}

void questions_plan(JobPlan *plan, Config *config, gboolean own)
{
    static const RelayKind KIND = {claim, address, store, NULL, URL_NAMES, DEFAULT_PARALLEL, MOST_PARALLEL, 5 * MINUTE};
    for (ConfigGroup *const *group = config_groups(config, "gateway"); *group; group++) {
        Asker *asker = g_new(Asker, 1);
        *asker = (Asker){relay_read(&KIND, *group), config_name(*group), own};
        asker->rate = config_number(*group, "rate", DEFAULT_RATE, 1, MOST_RATE);
        job_add(plan, &(JobTask){asker->channel, EVERY, ask, asker, relay_free});
    }
}
