/* Seals each day that has ended, and keeps the daily summaries that the reports read. */
#include "payops/job.h"

static gboolean summarise(JobRun *run, void *data G_GNUC_UNUSED, GError **error)
{
    g_autoptr(Rows) pass = db_query(job_db(run), sql_new("select * from payops.worker_summarise()"), error);
    if (pass && rows_is_true(pass, 0, "behind"))
        job_next_in(run, 0);
    return pass != NULL;
}

static void plan_ledger(JobPlan *plan, Config *config G_GNUC_UNUSED)
{
    job_add(plan, &(JobTask){.every = 60 * SECOND, .run = summarise});
}

const JobKind job_ledger = {"ledger", plan_ledger};
