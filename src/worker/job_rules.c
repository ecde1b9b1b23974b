/* Runs the format and audit rules. SQL keeps the place, so any worker can make the next pass. */
#include "payops/job.h"

#define PERIOD (5 * SECOND)

static gboolean run_pass(JobRun *run, void *data G_GNUC_UNUSED, GError **error)
{
    gint64 began = g_get_monotonic_time();
    g_autoptr(Rows) pass = db_query(job_db(run), sql_new("select payops.run_rules() as more"), error);
    if (!pass)
        return FALSE;
    /* A fixed rate, so the time that a pass took is part of the period. */
    gint64 spent = (g_get_monotonic_time() - began) / G_TIME_SPAN_MILLISECOND;
    job_next_in(run, rows_is_true(pass, 0, "more") ? 0 : MAX(PERIOD - spent, 1));
    return TRUE;
}

static void plan_rules(JobPlan *plan, Config *config G_GNUC_UNUSED)
{
    job_add(plan, &(JobTask){.every = PERIOD, .run = run_pass});
}

const JobKind job_rules = {"rules", plan_rules};
