/* Repairs what the evidence settles, and raises errors from the source's conflicts. sql/ops/70_worker/60_sweep.sql
 * decides. */
#include "payops/error.h"
#include "payops/i18n.h"
#include "payops/job.h"
#include "payops/message.h"

#define EVERY (5 * SECOND)

/* After this a run ends, so that it reports and can be paused. */
#define SHIFT_MICROSECONDS (10 * G_TIME_SPAN_SECOND)

typedef struct {
    guint repaired;
    guint refused;
    char *refusal; /* the latest, with its record */
} Tally;

static void count(Tally *tally, const Rows *swept)
{
    const char *outcome = rows_get(swept, 0, "outcome");
    tally->repaired += g_strcmp0(outcome, "done") == 0 || g_strcmp0(outcome, "queued") == 0;
    if (g_strcmp0(outcome, "refused") == 0) {
        g_autofree char *message = message_text(rows_get(swept, 0, "message"));
        g_free(tally->refusal);
        tally->refusal = g_strjoin(": ", rows_get(swept, 0, "id"), message, NULL);
        tally->refused++;
    }
}

static gboolean repair(JobRun *run, Tally *tally, GError **error)
{
    if (!db_call(job_db(run), sql_new("select payops.note_overdue()"), error))
        return FALSE;
    const gint64 shift_ends = g_get_monotonic_time() + SHIFT_MICROSECONDS;
    while (g_get_monotonic_time() < shift_ends && !job_stopping(run)) {
        g_autoptr(Rows) swept = db_query(job_db(run), sql_new("select * from payops.sweep_next()"), error);
        if (rows_count(swept) == 0)
            return swept != NULL;
        count(tally, swept);
    }
    job_next_in(run, 0);
    return TRUE;
}

static gboolean raise_conflicts(JobRun *run, GError **error)
{
    g_autoptr(Rows) taken = db_query(job_db(run), sql_new("select payops.sweep_conflicts() as count"), error);
    if (taken && rows_number(taken, 0, "count"))
        job_report(run, _("conflicts raised: %s"), rows_get(taken, 0, "count"));
    return taken && db_call(job_db(run), sql_new("select payops.sweep_doubts()"), error);
}

static gboolean sweep(JobRun *run, void *data G_GNUC_UNUSED, GError **error)
{
    Tally tally = {0};
    gboolean swept = repair(run, &tally, error);
    g_autofree char *refusal = tally.refusal;
    if (tally.repaired)
        job_report(run, _("repaired: %u"), tally.repaired);
    return swept && raise_conflicts(run, error) &&
           (!refusal || error_set(error, PAYOPS_ERROR_FAILED, _("Refused: %u. %s"), tally.refused, refusal));
}

static void plan_sweep(JobPlan *plan, Config *config G_GNUC_UNUSED)
{
    job_add(plan, &(JobTask){.every = EVERY, .run = sweep});
}

const JobKind job_sweep = {"sweep", plan_sweep};
