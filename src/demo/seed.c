#include "seed.h"

#include <sys/stat.h>

#include "folder.h"
#include "payops/balances.h"
#include "payops/embedded.h"
#include "payops/i18n.h"

static gboolean load_script(Db *db, GError **error)
{
    g_auto(GStrv) paths = embedded_list("sql/demo");
    for (GStrv path = paths; *path; path++)
        if (!db_script(db, *path, embedded_text(*path), error))
            return FALSE;
    return TRUE;
}

static gboolean load_history(Db *db, const Progress *progress, GError **error)
{
    g_autoptr(Rows) days = db_query(db, sql_new("select date from demo.history_day order by date"), error);
    guint count = rows_count(days);
    if (count == 0)
        return days != NULL;
    for (guint day = 0; day < count; day++)
        if (!progress_step(progress, _("Loading history"), (double)day / count, error) ||
            !db_call(db, SQL("call demo.load_history($1)", rows_get(days, day, "date")), error))
            return FALSE;
    /* Done now, so that no benchmark measures the first visit to each page, or autovacuum beside it. */
    return progress_step(progress, _("Indexing history"), 1, error) &&
           db_call(db, sql_new("call demo.close_history()"), error) && db_script(db, "vacuum", "vacuum analyze", error);
}

/* Returns the file's path. */
static char *write_file(const char *folder, const ReconRequest *day, const char *suffix, const char *text,
                        GError **error)
{
    char first[DAY_TEXT_SIZE];
    char last[DAY_TEXT_SIZE];
    if (g_mkdir_with_parents(folder, S_IRWXU) != 0) {
        folder_fail(error, folder);
        return NULL;
    }
    g_autofree char *days = g_strjoin("..", day_format(day->first, first),
                                      day->last > day->first ? day_format(day->last, last) : NULL, NULL);
    g_autofree char *name = g_strdup_printf("%s-%s%s.csv", day->channel, days, suffix);
    return folder_write(folder, name, text, error) ? folder_path(folder, name) : NULL;
}

/* Compares the channel's report, and then checks the ledger against itself. */
static gboolean check_balances(Db *db, const char *folder, ReconRequest day, const char *report, GError **error)
{
    g_autofree char *path = write_file(folder, &day, "-balances", report, error);
    day.files = (const char *const[]){path, NULL};
    g_autoptr(Rows) compared = path ? balances_check(db, &day, NULL, error) : NULL;
    g_autoptr(Rows) checked = compared ? balances_check(db, &(ReconRequest){.first = day.first}, NULL, error) : NULL;
    return checked != NULL;
}

static gboolean work(Db *db, const char *login, const char *folder, const ReconRequest *day, const char *report,
                     GError **error)
{
    if (!db_call(db, SQL("select set_config('session_authorization', $1, false)", login), error))
        return FALSE;
    g_autoptr(ReconOutcome) outcome = recon_run(db, day, NULL, error);
    return outcome && (!report || check_balances(db, folder, *day, report, error)) &&
           db_script(db, "login", "reset session authorization", error);
}

static gboolean play_to_statement(Db *db, const char *folder, ReconSeries *series, const Rows *statements, guint row,
                                  GError **error)
{
    const char *date = rows_get(statements, row, "date");
    const char *first = rows_get(statements, row, "first_date");
    ReconRequest day = {.channel = rows_get(statements, row, "channel"),
                        .first = day_parse(first),
                        .last = day_parse(date),
                        .series = series};
    const char *login = rows_get(statements, row, "login");
    if (!db_call(db, SQL("call demo.play_until($1)", rows_get(statements, row, "at")), error))
        return FALSE;
    g_autoptr(Rows) texts =
        db_query(db,
                 SQL("select demo.statement_text($1, $2, $3) as statement, demo.report_text($1, $3) as report",
                     day.channel, first, date),
                 error);
    g_autofree char *place = folder_path(folder, login ? FOLDER_FETCHED : FOLDER_STATEMENTS);
    g_autofree char *path = texts ? write_file(place, &day, "", rows_get(texts, 0, "statement"), error) : NULL;
    day.files = (const char *const[]){path, NULL};
    return path && (!login || work(db, login, place, &day, rows_get(texts, 0, "report"), error));
}

static gboolean play_week(Db *db, const char *folder, const Progress *progress, GError **error)
{
    g_autoptr(Rows) statements = db_query(db, sql_new("select * from demo.statement order by at, channel"), error);
    guint count = rows_count(statements);
    g_auto(ReconSeries) series = {0};
    for (guint row = 0; row < count; row++)
        if (!progress_step(progress, _("Playing a week of payments"), (double)row / count, error) ||
            !play_to_statement(db, folder, &series, statements, row, error))
            return FALSE;
    return statements != NULL;
}

gboolean seed_play(Db *db, const char *folder, const DemoRecipe *recipe, const Progress *progress, GError **error)
{
    return load_script(db, error) &&
           db_call(db, SQL("call demo.open($1, $2, $3)", recipe->seed, recipe->orders, recipe->until), error) &&
           load_history(db, progress, error) && play_week(db, folder, progress, error) &&
           db_call(db, sql_new("call demo.close()"), error) &&
           db_script(db, "clean-up", "drop schema demo cascade", error);
}
