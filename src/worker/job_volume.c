/* Keeps the count of orders fresh, for home and the metrics. SQL limits how much of the source a count reads. */
#include "payops/job.h"

static gboolean count(JobRun *run, void *data G_GNUC_UNUSED, GError **error)
{
    g_autoptr(Rows) counted = db_query(job_db(run), sql_new("select behind from payops.count_volume()"), error);
    if (counted && rows_is_true(counted, 0, "behind"))
        job_next_in(run, 0);
    return counted != NULL;
}

static void plan_volume(JobPlan *plan, Config *config G_GNUC_UNUSED)
{
    job_add(plan, &(JobTask){.every = 10 * SECOND, .run = count});
}

const JobKind job_volume = {"volume", plan_volume};
