/* The course of a run. sql/ops/20_reconciliation/45_run_steps.sql has the steps that it calls. */
#include "export.h"
#include "intake.h"
#include "outcome.h"
#include "pack.h"
#include "payops/i18n.h"
#include "platform.h"
#include "sift.h"
#include "unquoted.h"

/* Holds a day of a million lines, and leaves room under 512 MB for the largest partition and its instalments. */
enum { SPILL_MEMORY = 224 << 20 };

typedef struct {
    Db *db;
    const ReconRequest *request;
    const Progress *progress;
    const char *id;
    const Currency *currency;
    SpillAllowance allowance;
    Profile *profile;
    Intake *intake;
    Rows *queries;      /* for all of its days */
    Platform *platform; /* of the day that comes next */
    Platform *before;   /* of the day before, for its connections */
} Run;

static void run_clear(Run *run)
{
    g_clear_pointer(&run->platform, platform_free);
    if (run->request->series)
        run->request->series->before = g_steal_pointer(&run->before);
    g_clear_pointer(&run->before, platform_free);
    g_clear_pointer(&run->queries, rows_unref);
    g_clear_pointer(&run->intake, intake_free);
    g_clear_pointer(&run->profile, profile_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

/* A step whose first two parameters are the run and a day. */
static Sql *day_step(const Run *run, Day day, const char *text)
{
    char date[DAY_TEXT_SIZE];
    return SQL(text, run->id, day_format(day, date));
}

static void bind_json(Sql *sql, json_t *json)
{
    g_autofree char *text = json_dumps(json, JSON_COMPACT);
    sql_bind(sql, text);
}

static void start_platform(Run *run, Day day)
{
    char date[DAY_TEXT_SIZE];
    day_format(day, date);
    g_autoptr(Rows) queries = rows_new(rows_names(run->queries));
    for (guint row = 0; row < rows_count(run->queries); row++)
        if (g_str_equal(rows_get(run->queries, row, "day"), date))
            rows_add(queries, rows_cells(run->queries, row));
    run->platform = platform_start(run->db, run->before, queries, &run->allowance,
                                   run->progress ? run->progress->cancellable : NULL);
    g_clear_pointer(&run->before, platform_free);
}

static gboolean take_stored_line(const StatementLine *line, Span key, void *lines, GError **error)
{
    return day_lines_add(lines, &(LineSource){.line = line, .key = &key}, error);
}

static gboolean take_pack(const Span *values, void *lines, GError **error)
{
    return pack_read(values[0], take_stored_line, lines, error);
}

static gboolean read_stored(Run *run, const char *deliveries, DayLines *lines, GError **error)
{
    g_autofree char *query = g_strdup_printf("select lines from payops.pack where delivery_id in (%s)", deliveries);
    return export_rows(run->db, query, 1, take_pack, lines, error);
}

static gboolean take_watched(const Span *values, void *watched, GError **error)
{
    About about = about_named(values[1]);
    return !values[0].text || about == ABOUT_NOTHING ||
           entry_add_fact(watched, FACT_WATCH, about, values[0], (Span){"", 0}, error);
}

static gboolean read_watched(Run *run, Day day, Spill *watched, GError **error)
{
    char date[DAY_TEXT_SIZE];
    g_autofree char *query =
        g_strdup_printf("select * from payops.run_watched(%s, '%s')", run->id, day_format(day, date));
    return export_rows(run->db, query, 2, take_watched, watched, error);
}

static gboolean resolve_unquoted(Run *run, DayLines *lines, gboolean may_repeat, GError **error)
{
    g_autoptr(Spill) unquoted = g_steal_pointer(&lines->unquoted);
    if (spill_count(unquoted) == 0)
        return TRUE;
    g_autoptr(Spill) refs = spill_new(PARTITIONS, &run->allowance);
    return platform_read_channel_refs(run->platform, run->db, lines->unquoted_kinds, refs, error) &&
           unquoted_resolve(unquoted, refs, lines->quoted, may_repeat, error);
}

static Rows *open_day(Run *run, Day day, guint64 lines, GError **error)
{
    Sql *sql =
        day_step(run, day,
                 "select delivery_id, array_to_string(stored, ',') as stored, array_to_string(kinds, ',') as kinds"
                 " from payops.run_day($1, $2, $3, $4, $5, $6, $7)");
    sql_bind(sql, run->profile ? profile_name(run->profile) : NULL);
    bind_json(sql, intake_files(run->intake));
    sql_bind_number(sql, (gint64)lines);
    sql_bind_number(sql, PACK_FORMAT);
    sql_bind_number(sql, pack_partition_bits(lines));
    return db_query(run->db, sql, error);
}

static Kinds kinds_listed(const char *list)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    Kinds kinds = 0;
    for (About about = 0; about < ABOUT_LINE; about++)
        kinds |= (Kinds)g_strv_contains((const char *const *)names, about_name(about)) << about;
    return kinds;
}

static gboolean compare_day(Run *run, Day day, const Sift *sift, GError **error)
{
    g_autoptr(Upload) upload = upload_new(run->db, run->id, day);
    g_autoptr(Totals) totals = totals_new();
    guint64 kept = 0;
    if (!sift_day(sift, upload, totals, &kept, run->progress, error) || !upload_finish(upload, error))
        return FALSE;
    g_autoptr(json_t) sums = totals_to_json(totals);
    Sql *sql = day_step(run, day, "select payops.run_totals($1, $2, $3, $4)");
    sql_bind_number(sql, (gint64)kept);
    bind_json(sql, sums);
    return db_call(run->db, sql, error);
}

static gboolean run_day(Run *run, Day day, GError **error)
{
    g_auto(DayLines) lines = {0};
    if (!run->platform)
        start_platform(run, day);
    if (!intake_take_day(run->intake, day, &lines, error))
        return FALSE;
    platform_hurry(run->platform);
    guint64 count = spill_count(lines.quoted) + spill_count(lines.unquoted);
    g_autoptr(Rows) opened = open_day(run, day, count, error);
    if (!opened)
        return FALSE;

    gboolean is_recheck = rows_get(opened, 0, "delivery_id") == NULL;
    const char *stored = rows_get(opened, 0, "stored");
    if (is_recheck) {
        day_lines_clear(&lines);
        day_lines_init(&lines, &run->allowance);
    }
    g_autoptr(Spill) watched = spill_new(PARTITIONS, &run->allowance);
    Sift sift = {.lines = lines.quoted,
                 .platform = run->platform,
                 .watched = watched,
                 .covers = kinds_listed(rows_get(opened, 0, "kinds")),
                 .may_repeat = !is_recheck && (*stored || json_array_size(intake_files(run->intake)) > 1),
                 /* Another day of a range may send the rules to look for a line that this one dismissed. */
                 .keeps_packs = !run->request->dry_run || run->request->first != run->request->last,
                 .partition_bits = pack_partition_bits(count)};
    if (run->currency)
        memcpy(&sift.currency, run->currency->code, sizeof sift.currency);

    gboolean ok = progress_step(run->progress, _("Reading the platform's records"), 0, error) &&
                  (!*stored || read_stored(run, stored, &lines, error)) && read_watched(run, day, watched, error) &&
                  resolve_unquoted(run, &lines, sift.may_repeat, error) && compare_day(run, day, &sift, error);
    if (ok) {
        platform_end_day(run->platform);
        run->before = g_steal_pointer(&run->platform);
    }
    return ok;
}

static gboolean read_files(Run *run, const Rows *channel, GError **error)
{
    const ReconRequest *request = run->request;
    if (request->files && request->files[0]) {
        const char *name = request->profile ? request->profile : rows_get(channel, 0, "profile");
        run->profile = recon_find_profile(run->db, name, request->profile != NULL, error);
        if (!run->profile)
            return FALSE;
    }
    g_autoptr(GTimeZone) zone = zone_find(rows_get(channel, 0, "zone"), error);
    if (!zone)
        return FALSE;
    StatementOptions options = {.encoding = request->encoding,
                                .currency = request->currency ? request->currency : run->currency,
                                .zone = zone,
                                .date = request->first + (request->last - request->first) / 2,
                                .progress = run->progress};
    int buffer_days = (int)rows_number(channel, 0, "buffer_days");
    run->intake = intake_read(request, run->profile, &options, buffer_days, &run->allowance, error);
    return run->intake != NULL;
}

static Rows *begin(Db *db, const ReconRequest *request, GError **error)
{
    static const char *const MODES[] = {[RECON_LOAD] = "load", [RECON_ADD] = "add", [RECON_REPLACE] = "replace"};
    char first[DAY_TEXT_SIZE], last[DAY_TEXT_SIZE];
    return db_query(db,
                    SQL("select * from payops.run_begin($1, $2, $3, $4, $5, $6)", request->channel,
                        day_format(request->first, first), day_format(request->last, last), MODES[request->mode],
                        request->dry_run ? "true" : "false", request->reason),
                    error);
}

static ReconOutcome *run_in_transaction(Db *db, const ReconRequest *request, const Progress *progress, GError **error)
{
    if (!progress_step(progress, _("Waiting for the channel"), 0, error))
        return NULL;
    g_autoptr(Rows) channel = begin(db, request, error);
    if (!channel) {
        recon_explain_denial("payops_operator", error);
        return NULL;
    }
    const char *currency = rows_get(channel, 0, "currency");
    g_auto(Run) run = {.db = db,
                       .request = request,
                       .progress = progress,
                       .id = rows_get(channel, 0, "run_id"),
                       .currency = currency ? currency_find(currency, -1) : NULL,
                       .allowance = SPILL_MEMORY,
                       .before = request->series ? g_steal_pointer(&request->series->before) : NULL};
    run.queries = db_query(db, SQL("select * from payops.run_queries($1)", run.id), error);
    if (!run.queries)
        return NULL;
    start_platform(&run, request->first);
    /* A dry run has no storing that the postings could be read beside. */
    if (request->dry_run)
        platform_hurry(run.platform);
    if (!read_files(&run, channel, error))
        return NULL;
    for (Day day = request->first; day <= request->last; day++)
        if (!run_day(&run, day, error))
            return NULL;
    if (!progress_step(progress, _("Checking what differs"), 0, error))
        return NULL;
    g_autoptr(Rows) finished = db_query(db, SQL("select payops.run_finish($1) as outcome", run.id), error);
    return finished ? outcome_parse(rows_get(finished, 0, "outcome"), error) : NULL;
}

ReconOutcome *recon_run(Db *db, const ReconRequest *request, const Progress *progress, GError **error)
{
    if (!db_begin(db, "", error))
        return NULL;
    g_autoptr(ReconOutcome) outcome = run_in_transaction(db, request, progress, error);
    if (!outcome || request->dry_run)
        db_rollback(db);
    else if (!db_commit(db, error))
        g_clear_pointer(&outcome, recon_outcome_free);
    db_explain_loss(db, _("See the screen batches, or run it again: no file is loaded twice."), error);
    return g_steal_pointer(&outcome);
}

void recon_series_clear(ReconSeries *series)
{
    g_clear_pointer(&series->before, platform_free);
}
