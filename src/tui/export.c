/* The dialog that writes all that a list's filter finds, or a whole record, to a file. */
#include "payops/export.h"

#include <string.h>

#include "dialog.h"
#include "files.h"
#include "list.h"
#include "payops/money.h"
#include "payops/time.h"

typedef struct {
    Dialog dialog;
    const Listing *listing;
    const char *filter; /* of the list that lies under the dialog, and so lasts */
    const char *record; /* interned, as the record under the dialog may be loaded again */
} Exporting;

/* An Export with the strings that it borrows. */
typedef struct {
    Export export;
    char *filter;
    char *path;
} Task;

static void changed(Dialog *dialog, const Input *input)
{
    Input *file = dialog_input(dialog, "file");
    const char *name = input_value(file);
    Format format = FORMAT_CSV;
    gboolean has_ending = export_format_of(name, &format);
    if (input == file) {
        if (has_ending)
            input_set(dialog_input(dialog, "format"), format_name(format));
        return;
    }
    int stem = (int)(has_ending ? (gsize)(strrchr(name, '.') - name) : strlen(name));
    g_autofree char *renamed = g_strdup_printf("%.*s.%s", stem, name, input_value(input));
    input_set(file, renamed);
}

static void task_free(void *data)
{
    Task *task = data;
    g_free(task->filter);
    g_free(task->path);
    g_free(task);
}

static void *write_file(const Worksite *site, void *input, GError **error)
{
    Task *task = input;
    gboolean written = export_to_file(site->db, site->catalog, &task->export, task->path, site->progress, error);
    return written ? g_strdup_printf("%" G_GUINT64_FORMAT, task->export.count) : NULL;
}

static void written(void *owner, void *input, void *result, const GError *error)
{
    Dialog *dialog = owner;
    const Task *task = input;
    g_autofree char *count = result;
    if (!dialog_end_work(dialog, error)) {
        dialog_focus(dialog, dialog_input(dialog, "file"));
        return;
    }
    g_autofree char *grouped = money_restyle(count, NULL, TRUE);
    g_autofree char *path = g_canonicalize_filename(task->path, NULL);
    if (task->export.record)
        console_notify(dialog->view.console, STYLE_GOOD, _("Exported %s to %s"), task->export.record, path);
    else
        console_notify(dialog->view.console, STYLE_GOOD,
                       task->export.count == 1 ? _("Exported %s row to %s") : _("Exported %s rows to %s"), grouped,
                       path);
    view_close(&dialog->view);
}

static void submit(Dialog *dialog)
{
    static const JobKind kind = {write_file, written, task_free, g_free, TRUE};
    if (!dialog_require(dialog, "file"))
        return;
    changed(dialog, dialog_input(dialog, "file"));
    changed(dialog, dialog_input(dialog, "format"));
    g_autoptr(GError) error = NULL;
    char *path = files_resolve(dialog->view.console, dialog_value(dialog, "file"), &error);
    if (!path) {
        dialog_say(dialog, STYLE_BAD, error->message);
        return;
    }
    const Exporting *exporting = (Exporting *)dialog;
    Task *task = g_memdup2(&(Task){.filter = g_strdup(exporting->filter), .path = path}, sizeof *task);
    task->export = (Export){.rows = {exporting->listing, task->filter},
                            .record = exporting->record,
                            .look = console_look(dialog->view.console, 0)};
    export_format_of(path, &task->export.format);
    dialog_start_work(dialog, &kind, task);
}

static char *suggested_name(const Exporting *exporting)
{
    const Catalog *catalog = console_catalog(exporting->dialog.view.console);
    g_autoptr(GDateTime) now = time_at(catalog_now(catalog), catalog->zone);
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%d-%H%M%S");
    const char *which = exporting->record ? exporting->record : stamp;
    return g_strdelimit(g_strdup_printf("%s-%s", exporting->listing->screen->name, which), "/.~", '_');
}

static Document *explanation(const Exporting *exporting)
{
    const char *folder = exporting->dialog.view.console->options.files;
    g_autofree char *place = g_canonicalize_filename(folder ? folder : ".", NULL);
    Document *document = document_new();
    if (exporting->record)
        document_add_note(document, _("Every part of %s, with all its rows."), exporting->record);
    else if (exporting->filter && *exporting->filter)
        document_add_note(document, _("Every column of all rows under %s."), exporting->filter);
    else
        document_add_note(document, "%s", _("Every column of all rows. To export fewer, filter the list first."));
    document_add_note(document, _("The file goes in %s, and the audit trail records the export."), place);
    return document;
}

static void open_dialog(Console *console, const Listing *listing, const char *filter, const char *record)
{
    static const DialogKind kind = {changed, submit, .is_harmless = TRUE};
    /* Someone who has only this console must not get data out unrecorded. */
    if (console_is_read_only(console)) {
        console_notify(console, STYLE_BAD, _("Refused. %s"),
                       _("An export is written to the audit trail, and this session is read-only."));
        return;
    }
    g_autofree char *title = g_strdup_printf(_("Export %s"), _(listing->screen->title));
    Exporting *exporting = dialog_open(console, &kind, sizeof *exporting, title, _("Export"));
    Dialog *dialog = &exporting->dialog;
    exporting->listing = listing;
    exporting->filter = filter;
    exporting->record = g_intern_string(record);
    dialog_show(dialog, explanation(exporting));
    Input *format = dialog_add(dialog, "format", _("Format"));
    if (record) {
        input_add_choice(format, "xlsx", _("for Excel: a sheet for each part"));
        input_add_choice(format, "csv", _("one part after the other; any number of rows"));
        input_add_choice(format, "json", _("for other programs: one object"));
    } else {
        input_add_choice(format, "xlsx", _("for Excel: long ids stay whole; up to 1,048,575 rows"));
        input_add_choice(format, "csv", _("for other programs; any number of rows"));
        input_add_choice(format, "json", _("an array of objects; any number of rows"));
    }
    format->chosen = 0;
    Input *file = dialog_add(dialog, "file", _("File"));
    g_autofree char *name = suggested_name(exporting);
    file->complete = console->options.files ? NULL : files_complete;
    input_set(file, name);
    changed(dialog, format);
}

void export_open(View *screen)
{
    open_dialog(screen->console, ((List *)screen)->listing, ((List *)screen)->filter, NULL);
}

void export_open_record(View *screen, const Listing *listing, const char *id)
{
    open_dialog(screen->console, listing, NULL, id);
}
