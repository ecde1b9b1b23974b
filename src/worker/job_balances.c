/* Checks each day's balances: the ledger against itself, and against the reports of channels that keep accounts. */
#include "daily.h"
#include "payops/balances.h"
#include "payops/i18n.h"

static gboolean check_day(JobRun *run, const Daily *daily, DueDay *day, GError **error)
{
    g_auto(GStrv) files = daily->channel ? daily_fetch(run, daily, day, error) : NULL;
    if (daily->channel && !files)
        return FALSE;
    ReconRequest request = {.channel = daily->channel,
                            .first = day_parse(day->text),
                            .profile = daily->profile,
                            .encoding = daily->encoding,
                            .files = (const char *const *)files,
                            .mode = day->by_hand ? RECON_REPLACE : RECON_LOAD};
    g_autoptr(Rows) outcome =
        balances_check(job_db(run), &request, &(Progress){.cancellable = job_cancellable(run)}, error);
    if (outcome)
        job_report(run, _("%s checked: accounts %s, errors %s."), day->text, rows_get(outcome, 0, "accounts"),
                   rows_get(outcome, 0, "errors"));
    return outcome != NULL;
}

static void plan(JobPlan *plan, Config *config)
{
    daily_add(plan, config_group(config, "balances"), "balances", "T+1 01:00", check_day);
    for (ConfigGroup *const *group = config_groups(config, "balances"); *group; group++)
        daily_read_fetching(daily_add(plan, *group, "balances", "T+1 12:00", check_day), config, *group);
}

const JobKind job_balances = {"balances", plan};
