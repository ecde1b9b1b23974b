#include "seed.h"

#include <sys/stat.h>

#include "folder.h"
#include "payops/embedded.h"
#include "payops/i18n.h"
#include "payops/recon.h"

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
static char *write_statement(Db *db, const char *folder, const char *channel, const char *date, GError **error)
{
    g_autoptr(Rows) file = db_query(db, SQL("select demo.statement_text($1, $2) as text", channel, date), error);
    if (!file)
        return NULL;
    if (g_mkdir_with_parents(folder, S_IRWXU) != 0) {
        folder_fail(error, folder);
        return NULL;
    }
    g_autofree char *name = g_strdup_printf("%s-%s.csv", channel, date);
    return folder_write(folder, name, rows_get(file, 0, "text"), error) ? folder_path(folder, name) : NULL;
}

static gboolean reconcile(Db *db, const char *channel, const char *date, const char *path, GError **error)
{
    const char *const files[] = {path, NULL};
    ReconRequest request = {.channel = channel, .first = day_parse(date), .last = day_parse(date), .files = files};
    if (!db_script(db, "login", "set session authorization worker", error))
        return FALSE;
    g_autoptr(ReconOutcome) outcome = recon_run(db, &request, NULL, error);
    return outcome && db_script(db, "login", "reset session authorization", error);
}

static gboolean play_to_statement(Db *db, const char *folder, const Rows *statements, guint row, GError **error)
{
    const char *channel = rows_get(statements, row, "channel");
    const char *date = rows_get(statements, row, "date");
    gboolean fetched = rows_is_true(statements, row, "fetched");
    if (!db_call(db, SQL("call demo.play_until($1)", rows_get(statements, row, "at")), error))
        return FALSE;
    g_autofree char *place = folder_path(folder, fetched ? FOLDER_FETCHED : FOLDER_STATEMENTS);
    g_autofree char *path = write_statement(db, place, channel, date, error);
    return path && (!fetched || reconcile(db, channel, date, path, error));
}

static gboolean play_week(Db *db, const char *folder, const Progress *progress, GError **error)
{
    g_autoptr(Rows) statements = db_query(db, sql_new("select * from demo.statement order by at, channel"), error);
    guint count = rows_count(statements);
    for (guint row = 0; row < count; row++)
        if (!progress_step(progress, _("Playing a week of payments"), (double)row / count, error) ||
            !play_to_statement(db, folder, statements, row, error))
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
