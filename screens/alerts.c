#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Alert"), COLUMN_WORD, 1},
    {"state", N_("State"), COLUMN_STATE, 1, .values = WORDS("firing", "acknowledged", "resolved")},
    {"opened_at", N_("Age"), COLUMN_AGE, 1},
    {"severity", N_("Severity"), COLUMN_STATE, 2, .values = WORDS("critical", "warning")},
    {"kind", N_("Kind"), COLUMN_CODE, 0,
     .values = WORDS("failure_rate", "breaker_open", "conflict", "worker_silent", "open_errors", "balance_swing",
                     "backlog", "stuck_money", "missing_statement", "unbooked_fees", "job_failing", "audit_finding")},
    {"summary", N_("What is wrong"), COLUMN_MESSAGE, 1},
    {"screen", N_("Behind it"), COLUMN_CODE, .link = "@screen"},
    {"acknowledged_by", N_("Taken by"), COLUMN_WORD},
    {"clear_since", N_("Clear since"), COLUMN_TIME},
    {"resolved_at", N_("Resolved"), COLUMN_TIME},
    {"note", N_("Note"), COLUMN_TEXT},
    {"subject", NC_("record", "About"), COLUMN_TEXT, RANK_MORE},
    {"filter", N_("Filter"), COLUMN_TEXT, RANK_MORE},
    {"active", N_("Active"), COLUMN_FLAG, RANK_MORE},
    {0},
};

static const Column history[] = {
    {"at", N_("When"), COLUMN_TIME, 1},
    {"state", N_("State"), COLUMN_STATE, 1},
    {"actor", N_("Who"), COLUMN_WORD, 1},
    {"says", N_("Says"), COLUMN_MESSAGE, 1},
    {0},
};

const Screen screen_alerts = {
    .name = "alerts",
    .title = N_("Alerts"),
    .help = N_("What needs a person now, and then what did"),
    .group = GROUP_WORK,
    .place = 2,
    .relation = "payops.alerts",
    .columns = columns,
    .keys = WORDS("active", "id"),
    .empty = N_("No alerts."),
    .has_pane = TRUE,
    .sections =
        (const Section[]){
            {"history", N_("History"), "select * from payops.alert_history where alert_id = $1 order by id", history},
            {0},
        },
    .actions =
        (const Action[]){
            {"acknowledge", N_("Acknowledge"), 'k', N_("Say that you are on it; it resolves by itself")},
            {0},
        },
};
