/* A daily job's schedule, and its pass over the days that are due. sql/ops/70_worker/30_schedules.sql says which those
 * are. */
#include "daily.h"

#include "payops/error.h"
#include "payops/i18n.h"

static Rows *due_days(JobRun *run, const Daily *daily, GError **error)
{
    Sql *sql = SQL("select * from payops.due_days($1, $2, $3, $4, $5, $6 * interval '1 ms')", daily->kind,
                   daily->channel, daily->since, daily->lag);
    sql_bind_number(sql, daily->catch_up);
    sql_bind_number(sql, daily->patience);
    return db_query(job_db(run), sql, error);
}

/* FALSE only if the attempt could not be recorded; how it went is in `failure`. */
static gboolean attempt(JobRun *run, const Daily *daily, DueDay *day, GError **failure, GError **error)
{
    if (!daily->step(run, daily, day, failure) &&
        (error_is(*failure, PAYOPS_ERROR_CANCELLED) || error_is(*failure, PAYOPS_ERROR_CONNECTION))) {
        g_propagate_error(error, g_steal_pointer(failure));
        return FALSE;
    }
    g_autofree char *text = *failure ? job_redact(run, (*failure)->message) : NULL;
    return db_call(job_db(run),
                   SQL("select payops.finish_day($1, $2, $3, $4)", daily->kind, daily->channel, day->text, text),
                   error);
}

static gboolean run_days(JobRun *run, void *data, GError **error)
{
    const Daily *daily = data;
    g_autoptr(Rows) days = due_days(run, daily, error);
    if (!days)
        return FALSE;
    gint64 began = g_get_monotonic_time();
    guint count = rows_count(days) - 1, done = 0, failed = 0;
    g_autofree char *first_failure = NULL;
    for (guint i = 0; i < count && !job_stopping(run); i++) {
        const char *state = rows_get(days, i, "state");
        DueDay day = {rows_get(days, i, "day"), g_str_equal(state, "by_hand")};
        g_autoptr(GError) failure = NULL;
        if (!attempt(run, daily, &day, &failure, error))
            return FALSE;
        done += !failure;
        if (failure && day.is_awaited && g_str_equal(state, "pending"))
            job_report(run, "%s: %s", day.text, failure->message);
        else if (failure && !day.by_hand && !failed++)
            first_failure = g_strdup_printf("%s: %s", day.text, failure->message);
        if (day.is_unreachable)
            break;
    }
    job_next_in(run, MAX(1, rows_number(days, count, "due_in") - (g_get_monotonic_time() - began) / 1000));
    if (done < count)
        job_next_in(run, job_stopping(run) ? 1 : daily->retry);
    if (failed > 1)
        return error_set(error, PAYOPS_ERROR_FAILED, _("%s Other days that failed: %u."), first_failure, failed - 1);
    return !failed || error_set(error, PAYOPS_ERROR_FAILED, "%s", first_failure);
}

static void daily_free(void *data)
{
    Daily *daily = data;
    endpoint_free(daily->files);
    endpoint_free(daily->marker);
    g_strfreev(daily->parts);
    g_free(daily->extension);
    g_free(daily->folder);
    g_free(daily->lag);
    g_free(daily);
}

static char *read_lag(ConfigGroup *group, const char *fallback)
{
    g_auto(GStrv) parts = g_regex_split_simple("^T\\+([1-9]|[12][0-9]|3[01]) +((?:[01]?[0-9]|2[0-3]):[0-5][0-9])$",
                                               config_text(group, "at", fallback), 0, 0);
    if (parts[1])
        return g_strdup_printf("%s days %s", parts[1], parts[2]);
    config_refuse(group, "at", _("Write it as T+1 12:00, from 1 to 31 days after the day."));
    return NULL;
}

Daily *daily_add(JobPlan *plan, ConfigGroup *group, const char *kind, const char *at, DailyStep step)
{
    Daily *daily = g_new0(Daily, 1);
    *daily = (Daily){.kind = kind, .channel = config_name(group), .step = step, .lag = read_lag(group, at)};
    daily->since = config_text(group, "since", NULL);
    daily->catch_up = config_number(group, "catch_up", 30, 1, 366);
    daily->retry = config_duration(group, "retry", 10 * MINUTE, 100, 24 * HOUR);
    daily->patience = config_duration(group, "overdue_after", HOUR, 0, 24 * HOUR * 31);
    if (daily->since && day_parse(daily->since) == DAY_NONE)
        config_refuse(group, "since", _("Write a day, as in 2026-12-30."));
    job_add(plan, &(JobTask){daily->channel, daily->retry, run_days, daily, daily_free});
    return daily;
}
