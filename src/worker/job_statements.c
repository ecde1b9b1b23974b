/* Fetches each channel's statement and reconciles it. Loaded by the worker's login, its lines are evidence. */
#include "daily.h"
#include "payops/i18n.h"
#include "payops/recon.h"

static gboolean load_day(JobRun *run, const Daily *daily, DueDay *day, GError **error)
{
    g_auto(GStrv) files = daily_fetch(run, daily, day, error);
    ReconRequest request = {.channel = daily->channel,
                            .first = day_parse(day->text),
                            .last = day_parse(day->text),
                            .profile = daily->profile,
                            .encoding = daily->encoding,
                            .files = (const char *const *)files,
                            .mode = day->by_hand ? RECON_REPLACE : RECON_LOAD};
    Progress progress = {.cancellable = job_cancellable(run)};
    g_autoptr(ReconOutcome) outcome = files ? recon_run(job_db(run), &request, &progress, error) : NULL;
    if (!outcome)
        return FALSE;
    const ReconBatch *batch = &g_array_index(outcome->batches, ReconBatch, 0);
    job_report(run, _("%s %s: lines %lld, errors %lld."), day->text, i18n_word(batch->action), (long long)batch->lines,
               (long long)batch->errors);
    return TRUE;
}

static void plan(JobPlan *plan, Config *config)
{
    config_path(config_group(config, "worker"), "archive", 0);
    for (ConfigGroup *const *group = config_groups(config, "statements"); *group; group++)
        daily_read_fetching(daily_add(plan, *group, "statements", "T+1 12:00", load_day), config, *group);
}

const JobKind job_statements = {"statements", plan};
