/* Checks for alerts. The checks and their thresholds are in the database. */
#include "payops/error.h"
#include "payops/i18n.h"
#include "payops/job.h"

#define TIMEOUT_SECONDS 60

static gboolean check(JobRun *run, void *data, GError **error)
{
    db_set_timeout(job_db(run), TIMEOUT_SECONDS);
    g_autoptr(Rows) pass = db_query(job_db(run), sql_new("select * from payops.check_alerts()"), error);
    if (!pass)
        return FALSE;
    if (rows_number(pass, 0, "opened") || rows_number(pass, 0, "resolved"))
        job_report(run, _("Alerts raised: %s, resolved: %s."), rows_get(pass, 0, "opened"),
                   rows_get(pass, 0, "resolved"));
    const char *faults = rows_get(pass, 0, "faults");
    if (!faults)
        return TRUE;
    /* The other checks still work, so they keep their pace. */
    job_next_in(run, *(const gint64 *)data);
    return error_set(error, PAYOPS_ERROR_FAILED, _("Checks that could not be made: %s"), faults);
}

static void plan_alerts(JobPlan *plan, Config *config)
{
    gint64 every = config_duration(config_group(config, "alerts"), "every", 10 * SECOND, 50, HOUR);
    job_add(plan, &(JobTask){.every = every, .run = check, .data = g_memdup2(&every, sizeof every), .free = g_free});
}

const JobKind job_alerts = {"alerts", plan_alerts};
