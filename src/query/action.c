#include "payops/action.h"

#include "payops/error.h"
#include "payops/message.h"
#include "payops/money.h"

#define ATTEMPTS 6
#define FIRST_PAUSE (100 * G_TIME_SPAN_MILLISECOND)
#define PROMOTION_TAKES (30 * G_TIME_SPAN_SECOND)
#define REFUSALS_SHOWN 20

const Column columns_outcomes[] = {
    {"id", N_("Record"), COLUMN_WORD, 1},
    {"outcome", N_("Outcome"), COLUMN_STATE, 1},
    {"message", "", COLUMN_MESSAGE, 1},
    {0},
};

static const Column columns_totals[] = {
    {"count", N_("Records"), COLUMN_NUMBER, 1},
    {"amount", N_("Total"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), COLUMN_WORD, 0},
    {0},
};

static const Column columns_refused[] = {
    {"id", N_("Record"), COLUMN_WORD, 1},
    {"refusal", N_("Why"), COLUMN_MESSAGE, 1},
    {0},
};

Request *request_new(const char *screen, const char *verb, const char *const *ids)
{
    Request *request = g_new(Request, 1);
    *request = (Request){screen, g_strdup(verb), ids ? g_strdupv((GStrv)ids) : g_new0(char *, 1), json_object()};
    return request;
}

Request *request_copy(const Request *request)
{
    Request *copy = request_new(request->screen, request->verb, (const char *const *)request->ids);
    json_object_update(copy->args, request->args);
    return copy;
}

void request_free(Request *request)
{
    if (!request)
        return;
    g_free(request->verb);
    g_strfreev(request->ids);
    json_decref(request->args);
    g_free(request);
}

void request_set(Request *request, const char *name, const char *value)
{
    if (value && *value)
        json_object_set_new(request->args, name, json_string(value));
    else
        json_object_del(request->args, name);
}

gboolean request_needs(const Request *request, const Field *field)
{
    const char *other = field->needed ? json_string_value(json_object_get(request->args, field->needed[0])) : NULL;
    return !field->needed || (other && g_strv_contains(field->needed + 1, other));
}

static void bind_args(Sql *sql, const Request *request)
{
    g_autofree char *args = json_dumps(request->args, JSON_COMPACT);
    sql_bind(sql, args);
}

Rows *action_offers(Db *db, const char *screen, const char *id, GError **error)
{
    return db_query(db,
                    SQL("select *, false as rowless from payops.offers($1, $2) where $2 is not null"
                        " union all select *, true from payops.offers($1, '')",
                        screen, id),
                    error);
}

static void describe_effects(Document *document, json_t *found)
{
    static const Section parts[] = {
        {"sides", NULL, .columns = columns_sides},
        {"evidence", N_("Evidence"), .columns = columns_evidence},
        {"carried", N_("Open items"), .columns = columns_obstacles},
        {"totals", NULL, .columns = columns_totals},
        {"changes", N_("Changes"), .columns = columns_changes},
        {"postings", N_("Postings"), .columns = columns_postings},
    };
    json_t *notes = json_object_get(found, "notes");
    for (gsize i = 0; i < json_array_size(notes); i++)
        document_add_message(document, json_array_get(notes, i));
    gboolean is_bulk = json_array_size(json_object_get(found, "records")) > 1;
    for (const Section *part = parts; part < parts + G_N_ELEMENTS(parts); part++) {
        g_autoptr(Rows) rows = rows_from_json(json_object_get(found, part->name));
        if (rows_count(rows) && (is_bulk || part->columns != columns_totals))
            document_add(document, BLOCK_TABLE, part->name, part->title, part->columns, rows);
    }
}

static void describe_refusals(Preview *preview)
{
    guint count = rows_count(preview->records);
    g_autoptr(Rows) refused = rows_new(WORDS("id", "refusal"));
    for (guint row = 0; row < count; row++) {
        const char *refusal = rows_get(preview->records, row, "refusal");
        preview->allowed += !refusal;
        if (refusal && rows_count(refused) < REFUSALS_SHOWN)
            rows_add(refused, (const char *const[]){rows_get(preview->records, row, "id"), refusal});
    }
    if (!preview->allowed)
        preview->refusal = count ? message_text(rows_get(refused, 0, "refusal")) : g_strdup(_("No record is chosen."));
    if (count > 1 && preview->allowed < count) {
        g_autoptr(json_t) note =
            json_pack("{ss s[oo]}", "template", N_("%s of %s records will be left as they are."), "args",
                      json_sprintf("%u", count - preview->allowed), json_sprintf("%u", count));
        document_add_message(preview->document, note);
        document_add(preview->document, BLOCK_TABLE, "refused", N_("Refused"), columns_refused, refused);
    }
}

Preview *action_preview(Db *db, const Request *request, GError **error)
{
    Sql *sql = SQL("select payops.preview($1, $2, $3, $4)", request->screen, request->verb);
    sql_bind_array(sql, (const char *const *)request->ids, g_strv_length(request->ids));
    bind_args(sql, request);
    g_autoptr(Rows) answer = db_query(db, sql, error);
    if (!answer)
        return NULL;

    g_autoptr(json_t) found = json_loads(rows_get(answer, 0, "preview"), 0, NULL);
    Preview *preview = g_new0(Preview, 1);
    preview->document = document_new();
    preview->records = rows_from_json(json_object_get(found, "records"));
    preview->confirm_amount = g_strdup(json_string_value(json_object_get(found, "confirm_amount")));
    describe_effects(preview->document, found);
    describe_refusals(preview);
    return preview;
}

void preview_free(Preview *preview)
{
    if (!preview)
        return;
    document_free(preview->document);
    rows_unref(preview->records);
    g_free(preview->refusal);
    g_free(preview->confirm_amount);
    g_free(preview);
}

static char *bare_amount(const char *text)
{
    static const Currency without_decimals = {"", 0};
    g_autoptr(GString) digits = g_string_new(text);
    g_string_replace(digits, ",", "", 0);
    return money_restyle(g_strstrip(digits->str), &without_decimals, FALSE);
}

gboolean preview_is_confirmed_by(const Preview *preview, const char *typed)
{
    g_autofree char *wanted = bare_amount(preview->confirm_amount);
    g_autofree char *given = bare_amount(typed);
    return g_str_equal(wanted, given);
}

gboolean action_record_refusal(Db *db, const Request *request, GError **error)
{
    Sql *sql = SQL("select payops.record_refusal($1, $2, $3, $4)", request->screen, request->verb,
                   *request->ids ? *request->ids : "");
    bind_args(sql, request);
    return db_call(db, sql, error);
}

static void bind_column(Sql *sql, const Rows *rows, guint count, const char *name)
{
    g_autofree const char **values = g_new0(const char *, count + 1);
    for (guint row = 0; row < count; row++)
        values[row] = rows_get(rows, row, name);
    sql_bind_array(sql, values, count);
}

/* A request on its way through the gate. */
typedef struct {
    Db *db;
    const char *id;
    const Progress *progress;
    const Sql *act;       /* stores it and does its first chunk; again, it only tells what remains */
    gboolean is_stored;   /* the last transaction found it on the server */
    gboolean may_be_done; /* a commit has been sent */
    gint64 remaining;
    double fraction;
    Rows *outcomes;

    /* Since the last commit that got any further. */
    int failures;
    gint64 first_lost; /* monotonic, or 0 */
} Passage;

/* The outcomes are read before the last commit: a later transaction might be on a server that never received it. */
static gboolean do_chunk(Passage *passage, GError **error)
{
    Db *db = passage->db;
    g_autoptr(Sql) resume = SQL("select payops.resume($1) as remaining", passage->id);
    g_autoptr(Rows) answer =
        db_begin(db, "", error) ? db_run(db, passage->is_stored ? resume : passage->act, error) : NULL;
    gint64 remaining = rows_number(answer, 0, "remaining");
    g_autoptr(Rows) outcomes =
        answer && !remaining ? db_query(db, SQL("select * from payops.outcomes($1)", passage->id), error) : NULL;
    gboolean is_ready = answer && (remaining || outcomes);
    passage->may_be_done |= is_ready;
    if (!is_ready || !db_commit(db, error)) {
        db_rollback(db);
        return FALSE;
    }
    if (remaining != passage->remaining) {
        passage->failures = 0;
        passage->first_lost = 0;
    }
    passage->remaining = remaining;
    passage->is_stored = TRUE;
    passage->outcomes = g_steal_pointer(&outcomes);
    return TRUE;
}

static gboolean is_worth_repeating(Passage *passage, const GError *failure)
{
    gboolean is_lost = error_is(failure, PAYOPS_ERROR_CONNECTION);
    gboolean is_standby = error_is(failure, PAYOPS_ERROR_READ_ONLY);
    if (!passage->first_lost && (is_lost || (is_standby && passage->may_be_done)))
        passage->first_lost = g_get_monotonic_time();
    passage->failures++;
    if ((is_lost || is_standby) && passage->first_lost && db_has_several_hosts(passage->db))
        return g_get_monotonic_time() - passage->first_lost < PROMOTION_TAKES;
    /* After a standby's refusal the primary is sought; and a new primary refuses to resume what it never received. */
    if (is_standby || (passage->is_stored && error_is(failure, PAYOPS_ERROR_REFUSED)))
        return passage->failures == 1;
    return (is_lost || error_is(failure, PAYOPS_ERROR_RETRY)) && passage->failures < ATTEMPTS;
}

static gboolean pause_before_repeating(const Passage *passage, GError **error)
{
    const char *stage = passage->first_lost ? _("Waiting for the database") : _("Working");
    for (int slice = 0; slice < 1 << (MIN(passage->failures, ATTEMPTS - 1) - 1); slice++) {
        if (!progress_step(passage->progress, stage, passage->fraction, error))
            return FALSE;
        g_usleep(FIRST_PAUSE);
    }
    return TRUE;
}

/* Each transaction is safe to repeat. After any failure it begins again with `act`, as the server may be another. */
static gboolean pass_through(Passage *passage, guint count, GError **error)
{
    while (!passage->outcomes) {
        g_autoptr(GError) failure = NULL;
        if (do_chunk(passage, &failure)) {
            passage->fraction = 1 - (double)passage->remaining / MAX(count, 1);
            if (passage->remaining && !progress_step(passage->progress, _("Working"), passage->fraction, error))
                return FALSE;
        } else if (!is_worth_repeating(passage, failure)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        } else {
            passage->is_stored = FALSE;
            if (!pause_before_repeating(passage, error))
                return FALSE;
        }
    }
    return TRUE;
}

Rows *action_perform(Db *db, const Request *request, const Rows *records, const char *request_id,
                     const Progress *progress, GError **error)
{
    guint count = rows_count(records);
    g_autoptr(Sql) act =
        SQL("select payops.act($1, $2, $3, $4, $5, $6) as remaining", request_id, request->screen, request->verb);
    bind_column(act, records, *request->ids ? count : 0, "id");
    bind_column(act, records, count, "expected");
    bind_args(act, request);

    Passage passage = {db, request_id, progress, act};
    g_autoptr(GError) failure = NULL;
    if (pass_through(&passage, count, &failure))
        return passage.outcomes;
    if (passage.may_be_done)
        error_set(error, failure->code, _("%s It is not known how much was done: see audit request:%s"),
                  failure->message, request_id);
    else if (passage.first_lost || error_is(failure, PAYOPS_ERROR_CANCELLED))
        error_set(error, failure->code, _("%s This attempt changed nothing."), failure->message);
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

gboolean outcome_is_good(const Rows *outcomes, guint row)
{
    return g_strv_contains(WORDS("done", "already", "queued"), rows_get(outcomes, row, "outcome"));
}
