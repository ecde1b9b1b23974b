/* Rechecks each batch, whoever loaded it, once its buffer window has ended. */
#include "payops/i18n.h"
#include "payops/job.h"
#include "payops/recon.h"

#define EVERY (10 * MINUTE)

static gboolean recheck(JobRun *run, const char *channel, const char *date, GError **error)
{
    ReconRequest request = {.channel = channel, .first = day_parse(date), .last = day_parse(date)};
    Progress progress = {.cancellable = job_cancellable(run)};
    g_autoptr(ReconOutcome) outcome = recon_run(job_db(run), &request, &progress, error);
    if (outcome)
        job_report(run, _("%s %s: errors opened %lld, closed %lld."), channel, date, (long long)outcome->opened,
                   (long long)outcome->closed);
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
    gboolean succeeded = TRUE;
    for (guint i = 0; i < rows_count(due) && !job_stopping(run); i++)
        succeeded &= recheck(run, rows_get(due, i, "channel"), rows_get(due, i, "date"), succeeded ? error : NULL);
    job_next_in(run, EVERY);
    return succeeded;
}

static void plan(JobPlan *plan, Config *config G_GNUC_UNUSED)
{
    job_add(plan, &(JobTask){.every = EVERY, .run = recheck_all});
}

const JobKind job_rechecks = {"rechecks", plan};
