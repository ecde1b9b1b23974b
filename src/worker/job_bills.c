/* Uploads our bill to each channel that reconciles on its side. sql/ops/70_worker/40_channel_bills.sql says what a bill
 * holds. */
#include "archive.h"
#include "daily.h"
#include "payops/i18n.h"

typedef struct {
    FILE *stream;
    gint64 lines;
} Bill;

static gboolean write_line(const char *data, gsize size, void *user_data, GError **error)
{
    Bill *bill = user_data;
    bill->lines++;
    return fwrite(data, 1, size, bill->stream) == size || archive_failed(error);
}

static gboolean write_bill(JobRun *run, const Daily *daily, const char *day, const char *path, GError **error)
{
    g_autoptr(Draft) draft = draft_new(daily->folder, error);
    if (!draft)
        return FALSE;
    g_autoptr(Rows) copy = db_query(job_db(run),
                                    SQL("select format('copy (select * from payops.bill(%L, %L)) to stdout"
                                        " (format csv, header)', $1::text, $2::text) as statement",
                                        daily->channel, day),
                                    error);
    Bill bill = {draft->stream};
    if (!copy || !db_copy_out(job_db(run), rows_get(copy, 0, "statement"), write_line, &bill, error))
        return FALSE;
    Sql *audit = SQL("select payops.record_export('bills', format('channel:%s date:%s', $1::text, $2::text), $3)",
                     daily->channel, day);
    sql_bind_number(audit, bill.lines - 1);
    return db_call(job_db(run), audit, error) && draft_keep(draft, path, error);
}

/* A bill is written once, so an upload that is repeated sends the same bytes. */
static gboolean send_day(JobRun *run, const Daily *daily, DueDay *day, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%s.csv", daily->folder, day->text);
    if (!archive_prepare(daily->folder, error) ||
        (!g_file_test(path, G_FILE_TEST_EXISTS) && !write_bill(run, daily, day->text, path, error)) ||
        !daily_send(run, daily, day, path, error))
        return FALSE;
    job_report(run, _("%s uploaded."), day->text);
    return TRUE;
}

static void plan(JobPlan *plan, Config *config)
{
    for (ConfigGroup *const *group = config_groups(config, "bills"); *group; group++)
        daily_read_store(daily_add(plan, *group, "bills", "T+1 06:00", send_day), config, *group);
}

const JobKind job_bills = {"bills", plan};
