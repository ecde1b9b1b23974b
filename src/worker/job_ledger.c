/* Seals each day that has ended, and keeps the daily summaries that the reports read. */
#include "payops/i18n.h"
#include "payops/job.h"

static gboolean summarise(JobRun *run, void *data G_GNUC_UNUSED, GError **error)
{
    g_autoptr(Rows) pass = db_query(job_db(run), sql_new("select * from payops.worker_summarise()"), error);
    if (pass && rows_is_true(pass, 0, "behind"))
        job_next_in(run, 0);
    if (pass && rows_number(pass, 0, "mended") > 0)
        job_report(run, _("Days whose flows had changed, summarised again: %s"), rows_get(pass, 0, "mended"));
    g_autoptr(Rows) business =
        pass ? db_query(job_db(run), sql_new("select payops.worker_summarise_business() as behind"), error) : NULL;
    if (business && rows_is_true(business, 0, "behind"))
        job_next_in(run, 0);
    return business != NULL;
}

static void plan_ledger(JobPlan *plan, Config *config G_GNUC_UNUSED)
{
    job_add(plan, &(JobTask){.every = 60 * SECOND, .run = summarise});
}

const JobKind job_ledger = {"ledger", plan_ledger};
