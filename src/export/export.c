#include "payops/export.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "parts.h"
#include "payops/error.h"
#include "payops/record.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* A page is written on a thread of its own while the server reads the next. */
typedef struct {
    Export *export;
    const Progress *progress;
    guint64 expected;
    Writer *writer;
    Rows *page;
    GThread *thread;
} Transfer;

static void *write_page(void *data)
{
    Transfer *transfer = data;
    GError *error = NULL;
    writer_add(transfer->writer, transfer->page, &error);
    g_clear_pointer(&transfer->page, rows_unref);
    return error;
}

static gboolean await_page(Transfer *transfer, GError **error)
{
    GError *failure = transfer->thread ? g_thread_join(g_steal_pointer(&transfer->thread)) : NULL;
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

static gboolean receive_page(Rows *rows, void *data, GError **error)
{
    Transfer *transfer = data;
    guint64 done = transfer->export->count;
    double fraction = (double)done / (double)MAX(transfer->expected, done + 1);
    if (!await_page(transfer, error) || !progress_step(transfer->progress, _("Writing"), fraction, error))
        return FALSE;
    transfer->export->count += rows_count(rows);
    transfer->page = rows_ref(rows);
    transfer->thread = g_thread_new("export", write_page, transfer);
    return TRUE;
}

/* For a workbook, counting stops at the first row too many. */
static gboolean count_rows(Db *db, const Catalog *catalog, Transfer *transfer, GError **error)
{
    Page all = transfer->export->rows;
    gboolean is_workbook = transfer->export->format == FORMAT_XLSX;
    all.limit = MIN(all.limit ? all.limit : G_MAXUINT, is_workbook ? XLSX_MOST_ROWS + 1 : G_MAXUINT);
    g_autoptr(Sql) sql = page_sql(catalog, &all, error);
    if (!sql || !progress_step(transfer->progress, _("Counting"), 0, error))
        return FALSE;
    g_string_append(g_string_prepend(sql->text, "select count(*) from ("), ") found");
    g_autoptr(Rows) counted = db_run(db, sql, error);
    transfer->expected = rows_number(counted, 0, "count");
    return counted && (!is_workbook || xlsx_check_rows(transfer->expected, error));
}

/* Refuses what can be told before anything is written or audited. */
static gboolean check(Db *db, const Catalog *catalog, Transfer *transfer, GError **error)
{
    const Export *export = transfer->export;
    if (!export->record)
        return count_rows(db, catalog, transfer, error);
    if (export->format == FORMAT_TABLE)
        return error_set(error, PAYOPS_ERROR_USAGE, _("A record has several parts. Export it as xlsx, csv or json."));
    g_autoptr(Rows) record = record_row(db, catalog, export->rows.listing, export->record, error);
    return record != NULL;
}

static gboolean audit(Db *db, const Export *export, guint64 count, GError **error)
{
    if (export->unaudited)
        return TRUE;
    const char *screen = export->rows.listing->screen->name;
    g_autofree char *rows = g_strdup_printf("%" G_GUINT64_FORMAT, count);
    g_autoptr(Sql) sql =
        export->record
            ? SQL("select payops.record_export_of($1, $2, $3)", screen, export->record, format_name(export->format))
            : SQL("select payops.record_export($1, $2, $3)", screen, export->rows.filter, rows);
    /* In a transaction of our own, as under a stricter default two exports at once would conflict on the chain. */
    gboolean recorded = db_finish(db, db_begin(db, "", error) && db_call(db, g_steal_pointer(&sql), error), error);
    if (!recorded)
        g_prefix_error(error, "%s ", _("Nothing was exported, as the audit trail could not record it."));
    return recorded;
}

static gboolean write_all(Db *db, const Catalog *catalog, Transfer *transfer, FILE *stream, const char *folder,
                          GError **error)
{
    Export *export = transfer->export;
    if (export->record)
        return parts_write(db, catalog, export, stream, folder, transfer->progress, error);
    g_autoptr(Writer) writer = writer_new(stream, export->format, export->rows.listing->columns, &export->look);
    writer_spool_in(writer, folder);
    transfer->writer = writer;
    export->count = 0;
    gboolean read = page_each(db, catalog, &export->rows, receive_page, transfer, error);
    return await_page(transfer, read ? error : NULL) && read &&
           progress_step(transfer->progress, _("Finishing the file"), 0.99, error) && writer_finish(writer, error);
}

gboolean export_to_stream(Db *db, const Catalog *catalog, Export *export, FILE *stream, const Progress *progress,
                          GError **error)
{
    Transfer transfer = {export, progress};
    return check(db, catalog, &transfer, error) && audit(db, export, transfer.expected, error) &&
           write_all(db, catalog, &transfer, stream, NULL, error);
}

static gboolean refuse_file(const char *path, int cause, GError **error)
{
    g_autofree char *name = g_filename_display_name(path);
    if (cause == EEXIST)
        return error_set(error, PAYOPS_ERROR_FAILED, _("%s exists already, and is kept. Choose another name."), name);
    return error_set(error, PAYOPS_ERROR_FAILED, _("Cannot write %s: %s. Choose another name or folder."), name,
                     g_strerror(cause));
}

gboolean export_to_file(Db *db, const Catalog *catalog, Export *export, const char *path, const Progress *progress,
                        GError **error)
{
    /* Linking decides, but nobody should wait for a long export to learn this. */
    int cause = lstat(path, &(struct stat){0}) == 0 ? EEXIST : errno;
    if (cause != ENOENT)
        return refuse_file(path, cause, error);
    /* A file with no name is gone however the process ends. */
    g_autofree char *folder = g_path_get_dirname(path);
    int descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
    g_autoptr(FILE) stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!stream)
        return refuse_file(path, errno, error);

    Transfer transfer = {export, progress};
    if (!check(db, catalog, &transfer, error) || !write_all(db, catalog, &transfer, stream, folder, error))
        return FALSE;
    if (fsync(descriptor) != 0)
        return refuse_file(path, errno, error);
    g_autofree char *unnamed = g_strdup_printf("/proc/self/fd/%d", descriptor);
    return progress_step(progress, _("Finishing the file"), 1, error) && audit(db, export, export->count, error) &&
           (linkat(AT_FDCWD, unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 || refuse_file(path, errno, error));
}

gboolean export_format_of(const char *path, Format *format)
{
    g_autofree char *ending = strrchr(path, '.') ? g_ascii_strdown(strrchr(path, '.') + 1, -1) : NULL;
    return ending && !g_str_equal(ending, "table") && format_parse(ending, format, NULL);
}
