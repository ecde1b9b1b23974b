#include "payops/metrics.h"

/* Whatever the data, a family has no more series than this. */
#define MOST_SERIES 2000

typedef struct {
    const char *name;
    const char *help;
} Family;

/* A name that ends in _total is a counter, and any other a gauge. */
static const Family FAMILIES[] = {
    {"payments", "Orders created within the window, by their present result."},
    {"paid_amount", "The paid ones of those orders, in major units."},
    {"payments_age_seconds", "Time since the orders were last counted."},
    {"payment_latency_seconds", "Time from creation to payment, of the orders of the last 15 minutes."},
    {"channel_latency_seconds", "A channel's latency as routing sees it."},
    {"breaker_open", "1 while a channel's breaker is open or half open."},
    {"balance", "The total balance of a kind of account, in major units."},
    {"account_balance", "An account's balance, in major units."},
    {"open_errors", "Reconciliation errors that are open."},
    {"open_errors_amount", "Their surpluses and shortages added up, in major units."},
    {"missing_statements", "Days that have ended and have no statement."},
    {"messages", "Messages in the outbox that are not delivered."},
    {"oldest_message_age_seconds", "Age of the oldest pending message."},
    {"stuck", "Records that are overdue."},
    {"capped", "1 where there was more than a scrape reads."},
    {"alerts", "Alerts that are not resolved."},
    {"alerts_age_seconds", "Time since a worker last checked for alerts."},
    {"rules_behind_seconds", "How far the audit rules lag."},
    {"workers", "Worker processes."},
    {"job_runs_total", "Runs of a job that have begun."},
    {"job_failures", "How many of a job's latest runs failed in a row."},
    {"job_paused", "1 while a job is paused."},
    {"job_duration_seconds", "How long a job's last run took."},
    {"job_last_run_timestamp_seconds", "When a job's last run began."},
};

static void add_heading(GString *text, const char *name, const char *help)
{
    g_string_append_printf(text, "# HELP payops_%s %s\n# TYPE payops_%s %s\n", name, help, name,
                           g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

/* The format has no escape for other control characters, and they must not reach a terminal. */
static void add_escaped(GString *text, const char *value)
{
    for (; *value; value = g_utf8_next_char(value)) {
        gunichar letter = g_utf8_get_char(value);
        if (letter == '\n')
            g_string_append(text, "\\n");
        else if (letter == '\\' || letter == '"')
            g_string_append_printf(text, "\\%c", *value);
        else if (g_unichar_iscntrl(letter))
            g_string_append_printf(text, "\\\\x%02x", letter);
        else
            g_string_append_unichar(text, letter);
    }
}

static void add_sample(GString *text, const Rows *samples, guint row)
{
    g_autoptr(json_t) labels = json_loads(rows_get(samples, row, "labels"), 0, NULL);
    const char *label;
    json_t *value;
    char before = '{';
    g_string_append_printf(text, "payops_%s", rows_get(samples, row, "name"));
    json_object_foreach (labels, label, value) {
        g_string_append_printf(text, "%c%s=\"", before, label);
        add_escaped(text, json_string_value(value));
        g_string_append_c(text, '"');
        before = ',';
    }
    g_string_append_printf(text, "%s %s\n", before == ',' ? "}" : "", rows_get(samples, row, "value"));
}

gboolean metrics_scrape(Db *db, GString *text, GError **error)
{
    db_set_timeout(db, METRICS_TIMEOUT_SECONDS);
    g_autoptr(Rows) samples = db_query(db, sql_new("select * from payops.metrics()"), error);
    if (!samples)
        return FALSE;
    for (const Family *family = FAMILIES; family < FAMILIES + G_N_ELEMENTS(FAMILIES); family++) {
        int first = rows_find(samples, "name", family->name);
        if (first < 0)
            continue;
        add_heading(text, family->name, family->help);
        for (int row = first; row < first + MOST_SERIES && !g_strcmp0(rows_get(samples, row, "name"), family->name);
             row++)
            add_sample(text, samples, row);
    }
    return TRUE;
}

void metrics_add_gauge(GString *text, const char *name, const char *help, double value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    add_heading(text, name, help);
    g_string_append_printf(text, "payops_%s %s\n", name, g_ascii_formatd(number, sizeof number, "%.15g", value));
}
