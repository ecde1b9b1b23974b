/* The rules are in sql/ops/25_balances/20_account_rules.sql. A report travels as one argument of payops.check_balances.
 */
#include "payops/balances.h"

#include "payops/error.h"
#include "payops/i18n.h"
#include "payops/statement.h"

#define MAX_REPORT ((gsize)64 << 20)
#define DEFAULT_PROFILE "balances"

typedef struct {
    const StatementOptions *options;
    GString *lines;
    const char *name; /* of the file that is being read, as are the counts */
    guint64 dated;
    guint64 elsewhen;
} Report;

static gboolean refuse_line(const Report *report, const StatementLine *line, const char *reason, GError **error)
{
    g_set_error_literal(error, PAYOPS_ERROR, PAYOPS_ERROR_INPUT, reason);
    g_prefix_error(error, _("%s, line %u: "), report->name, line->number);
    return FALSE;
}

static gboolean take_line(const StatementLine *line, void *data, GError **error)
{
    Report *report = data;
    gboolean is_balance = line->kind == LINE_BALANCE;
    char amount[MONEY_TEXT_SIZE];

    if (line->status != LINE_SUCCESS)
        return TRUE;
    if (line->order_no.length == 0)
        return refuse_line(report, line, _("The row names no account. Fill it in."), error);
    if (!is_balance && line->channel_ref.length == 0)
        return refuse_line(report, line, _("A transaction needs the ref of its flow to be matched. Fill it in."),
                           error);
    /* A balance may be stamped with the midnight that ends its day. */
    if (line->occurred_at != LINE_NO_TIME) {
        report->dated++;
        report->elsewhen += day_of(line->occurred_at, report->options->zone) != report->options->date &&
                            day_of(line->occurred_at - is_balance, report->options->zone) != report->options->date;
    }
    g_string_append_printf(
        report->lines, "%.*s\t%.*s\t%s\t%s\n", (int)line->order_no.length, line->order_no.text,
        is_balance ? 0 : (int)line->channel_ref.length, line->channel_ref.text,
        money_format(line->kind == LINE_REFUND ? -line->amount : line->amount, line->currency, amount),
        line->currency->code);
    return report->lines->len <= MAX_REPORT ||
           refuse_line(report, line, _("A day's report on accounts is limited to 64 MiB of ids and amounts."), error);
}

static gboolean read_file(const Profile *profile, const char *path, Report report, json_t *files, GError **error)
{
    g_autofree char *name = g_filename_display_basename(path);
    StatementFacts facts;
    char sha256[STATEMENT_SHA256_TEXT_SIZE], date[DAY_TEXT_SIZE];

    report.name = name;
    if (!statement_read(profile, path, report.options, take_line, &report, &facts, error))
        return FALSE;
    if (report.elsewhen > report.dated / 2)
        return error_set(error, PAYOPS_ERROR_INPUT, _("Most lines of %s are not of %s. Check the file and the date."),
                         name, day_format(report.options->date, date));
    if (json_object_get(files, statement_sha256(&facts, sha256)))
        return error_set(error, PAYOPS_ERROR_INPUT, _("%s repeats an earlier file. Leave one out."), name);
    json_object_set_new(files, sha256, json_string(name));
    return TRUE;
}

/* Binds the files and their lines. */
static gboolean read_report(Db *db, const ReconRequest *request, const Progress *progress, Sql *call, GError **error)
{
    g_autoptr(Rows) channel =
        db_query(db, SQL("select zone, currency from payops.channels where id = $1", request->channel), error);
    if (!channel)
        return FALSE;
    if (rows_count(channel) == 0)
        return error_set(error, PAYOPS_ERROR_REFUSED,
                         _("There is no channel %s. An admin registers it with payops channels add."),
                         request->channel);
    g_autoptr(GTimeZone) zone = zone_find(rows_get(channel, 0, "zone"), error);
    g_autoptr(Profile) profile =
        zone ? recon_find_profile(db, request->profile ? request->profile : DEFAULT_PROFILE, TRUE, error) : NULL;
    StatementOptions options = {request->encoding, request->currency, zone, request->first, progress};
    if (!profile ||
        (!options.currency && !recon_read_currency(rows_get(channel, 0, "currency"), &options.currency, error)))
        return FALSE;

    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(json_t) files = json_object();
    for (const char *const *path = request->files; *path; path++)
        if (!read_file(profile, *path, (Report){.options = &options, .lines = lines}, files, error))
            return FALSE;
    if (lines->len == 0)
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("The report has no balance and no transaction. Check the file and --profile."));
    g_autofree char *named = json_dumps(files, JSON_COMPACT);
    g_autoptr(GBytes) text = g_string_free_to_bytes(g_steal_pointer(&lines));
    sql_bind(call, named);
    sql_bind_bytes(call, text);
    return TRUE;
}

Rows *balances_check(Db *db, const ReconRequest *request, const Progress *progress, GError **error)
{
    char date[DAY_TEXT_SIZE];
    gboolean has_files = request->files && request->files[0];
    g_autoptr(Sql) call = SQL("select $1::date as date, $2::text as channel, * from payops.check_balances($1, $2,"
                              " replace => $3, reason => $4",
                              day_format(request->first, date), request->channel,
                              request->mode == RECON_REPLACE ? "true" : "false", request->reason);
    sql_add(call, "%s)", has_files ? ", files => $5, lines => $6" : "");
    if ((has_files && !read_report(db, request, progress, call, error)) ||
        !progress_step(progress, _("Checking balances"), 0, error) || !db_begin(db, "", error))
        return NULL;

    g_autoptr(Rows) outcome = db_run(db, call, error);
    if (!outcome)
        recon_explain_denial("payops_operator", error);
    if (!outcome || request->dry_run)
        db_rollback(db);
    else if (!db_commit(db, error))
        g_clear_pointer(&outcome, rows_unref);
    db_explain_loss(db, _("See the screen balances."), error);
    return g_steal_pointer(&outcome);
}
