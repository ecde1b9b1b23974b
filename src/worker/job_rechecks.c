/* Rechecks each batch, whoever loaded it, once its buffer window has ended. */
#include "payops/i18n.h"
#include "payops/job.h"
#include "payops/recon.h"

#define EVERY (10 * MINUTE)

typedef struct {
    guint batches;
    long long opened;
    long long closed;
} Count;

static gboolean recheck(JobRun *run, const char *channel, const char *date, Count *count, GError **error)
{
    ReconRequest request = {.channel = channel, .first = day_parse(date), .last = day_parse(date)};
    Progress progress = {.cancellable = job_cancellable(run)};
    g_autoptr(ReconOutcome) outcome = recon_run(job_db(run), &request, &progress, error);
    if (outcome)
        *count = (Count){count->batches + 1, count->opened + outcome->opened, count->closed + outcome->closed};
    else
        g_prefix_error(error, "%s %s: ", channel, date);
    return outcome != NULL;
}

static gboolean recheck_all(JobRun *run, void *data G_GNUC_UNUSED, GError **error)
{
    g_autoptr(Rows) due =
        db_query(job_db(run), sql_new("select * from payops.due_rechecks order by date, channel"), error);
    if (!due)
        return FALSE;
    Count count = {0};
    gboolean succeeded = TRUE;
    for (guint i = 0; i < rows_count(due) && !job_stopping(run); i++)
        succeeded &=
            recheck(run, rows_get(due, i, "channel"), rows_get(due, i, "date"), &count, succeeded ? error : NULL);
    if (count.batches)
        job_report(run, _("Batches rechecked: %u. Errors opened %lld, closed %lld."), count.batches, count.opened,
                   count.closed);
    job_next_in(run, EVERY);
    return succeeded;
}

static void plan(JobPlan *plan, Config *config G_GNUC_UNUSED)
{
    job_add(plan, &(JobTask){.every = EVERY, .run = recheck_all});
}

const JobKind job_rechecks = {"rechecks", plan};
