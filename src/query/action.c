/* A request, and all that can be learned of it beforehand. */
#include "payops/action.h"

#include "payops/message.h"
#include "payops/money.h"

#define REFUSALS_SHOWN 20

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
    const char *other = field->needed ? member_text(request->args, field->needed[0]) : NULL;
    return !field->needed || (other && g_strv_contains(field->needed + 1, other));
}

void request_bind_args(const Request *request, Sql *sql)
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
    request_bind_args(request, sql);
    g_autoptr(Rows) answer = db_query(db, sql, error);
    if (!answer)
        return NULL;

    g_autoptr(json_t) found = json_loads(rows_get(answer, 0, "preview"), 0, NULL);
    Preview *preview = g_new0(Preview, 1);
    preview->document = document_new();
    preview->records = rows_from_json(json_object_get(found, "records"));
    preview->confirm_amount = g_strdup(member_text(found, "confirm_amount"));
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
    request_bind_args(request, sql);
    return db_call(db, sql, error);
}
