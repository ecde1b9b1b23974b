/* The dialog that loads a statement and reconciles it, or does the same with a report on accounts. */
#include <string.h>

#include "dialog.h"
#include "files.h"
#include "payops/balances.h"
#include "payops/error.h"
#include "payops/recon.h"

typedef struct {
    const char *name;
    const char *about;
    ReconMode mode;
} Way;

typedef struct {
    Dialog dialog;
    const Way *ways;
    Rows *channels; /* `id`, and `missing`: the last day that has no statement */
    char *batch;    /* to open, once loaded */
    char *checks;   /* the filter that finds a report's balances, once loaded */
} Load;

/* A ReconRequest with the strings that it borrows. */
typedef struct {
    ReconRequest request;
    char *channel;
    char *reason;
    char *files[2];
} Run;

static const Way statement_ways[] = {
    {"load", N_("the day's statement; the same file again rechecks it"), RECON_LOAD},
    {"add", N_("a further file for a day that is loaded"), RECON_ADD},
    {"replace", N_("a corrected statement; the old one is kept"), RECON_REPLACE},
    {"recheck", N_("no file: compare the stored lines with today's records"), RECON_LOAD},
    {0},
};

static const Way report_ways[] = {
    {"load", N_("a channel's report on its virtual accounts"), RECON_LOAD},
    {"replace", N_("a corrected report; the old one is kept"), RECON_REPLACE},
    {"recheck", N_("no file: compare the stored report with today's records"), RECON_LOAD},
    {"ledger", N_("no file: check the balances against their own flows"), RECON_LOAD},
    {0},
};

static gboolean is_report(const Dialog *dialog)
{
    return ((const Load *)dialog)->ways == report_ways;
}

/* Channels name their files after the day, and people after the channel. Both stay on screen to be corrected. */
static void guess_from_name(Dialog *dialog)
{
    g_autofree char *name = g_path_get_basename(dialog_value(dialog, "file"));
    const Rows *channels = ((Load *)dialog)->channels;
    gsize longest = 0;
    for (guint row = 0; row < rows_count(channels); row++) {
        const char *channel = rows_get(channels, row, "id");
        if (strstr(name, channel) && strlen(channel) > longest) {
            input_set(dialog_input(dialog, "channel"), channel);
            longest = strlen(channel);
        }
    }
    g_autoptr(GRegex) dated = g_regex_new("^.*?(?<!\\d)(20\\d\\d)-?(\\d\\d)-?(\\d\\d)(?!\\d).*$", 0, 0, NULL);
    g_autofree char *date = g_regex_replace(dated, name, -1, 0, "\\1-\\2-\\3", 0, NULL);
    if (date && day_parse(date) != DAY_NONE)
        input_set(dialog_input(dialog, "date"), date);
}

static void changed(Dialog *dialog, const Input *input)
{
    const char *mode = dialog_value(dialog, "mode");
    dialog_input(dialog, "file")->hidden = g_strv_contains(WORDS("recheck", "ledger"), mode);
    dialog_input(dialog, "channel")->hidden = g_str_equal(mode, "ledger");
    dialog_input(dialog, "reason")->hidden = !g_str_equal(mode, "replace");
    if (g_str_equal(input->name, "file"))
        guess_from_name(dialog);
}

/* Of the folder's files, the one for a day that is missing is the likeliest. */
static void choose_file(Dialog *dialog, const Rows *channels)
{
    Input *file = dialog_input(dialog, "file");
    if (rows_count(file->choices) == 1)
        file->chosen = 0;
    for (guint i = 0; i < rows_count(file->choices) && file->chosen < 0; i++) {
        const char *name = rows_get(file->choices, i, "value");
        for (guint row = 0; row < rows_count(channels); row++) {
            const char *missing = rows_get(channels, row, "missing");
            if (missing && strstr(name, missing) && strstr(name, rows_get(channels, row, "id")))
                input_set(file, name);
        }
    }
    guess_from_name(dialog);
}

static void *fetch_channels(const Worksite *site, void *input G_GNUC_UNUSED, GError **error)
{
    return db_query(site->db,
                    sql_new("select id, (select max(date) from payops.missing_batches where channel = c.id) as missing"
                            " from payops.channels c order by id"),
                    error);
}

static void got_channels(void *owner, void *input G_GNUC_UNUSED, void *result, const GError *error)
{
    Dialog *dialog = owner;
    const Rows *channels = ((Load *)dialog)->channels = result;
    if (!rows_count(channels) && (error || !is_report(dialog))) {
        dialog_say(dialog, STYLE_BAD,
                   error ? error->message
                         : _("There is no channel yet. An admin adds one with `payops channels add`."));
        return;
    }
    Input *channel = dialog_input(dialog, "channel");
    for (guint row = 0; row < rows_count(channels); row++) {
        const char *missing = is_report(dialog) ? NULL : rows_get(channels, row, "missing");
        g_autofree char *about = missing ? g_strdup_printf(_("has no statement for %s"), missing) : NULL;
        input_add_choice(channel, rows_get(channels, row, "id"), about);
    }
    channel->chosen = rows_count(channels) == 1 ? 0 : -1;
    if (!is_report(dialog))
        choose_file(dialog, channels);
}

static void run_free(void *data)
{
    Run *run = data;
    g_free(run->channel);
    g_free(run->reason);
    g_free(run->files[0]);
    g_free(run);
}

static void *reconcile(const Worksite *site, void *run, GError **error)
{
    return recon_run(site->db, &((Run *)run)->request, site->progress, error);
}

static void reconciled(void *owner, void *run, void *result, const GError *error)
{
    Load *load = owner;
    g_autoptr(ReconOutcome) outcome = result;
    if (!dialog_end_work(&load->dialog, error))
        return;
    g_autofree char *described = recon_outcome_describe(outcome, &((Run *)run)->request);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(described), "\n", -1);
    Document *document = document_new();
    for (GStrv line = lines; *line; line++)
        document_add_note(document, "%s", *line);
    dialog_show(&load->dialog, document);
    if (outcome->batches->len == 1)
        load->batch = g_strdup_printf("%" G_GINT64_FORMAT, g_array_index(outcome->batches, ReconBatch, 0).id);
    dialog_finish(&load->dialog, load->batch ? _("Open the batch") : _("Open the batches"));
    console_reload(load->dialog.view.console);
}

static void *check_balances(const Worksite *site, void *run, GError **error)
{
    return balances_check(site->db, &((Run *)run)->request, site->progress, error);
}

static void checked(void *owner, void *run G_GNUC_UNUSED, void *result, const GError *error)
{
    Load *load = owner;
    g_autoptr(Rows) outcome = result;
    if (!dialog_end_work(&load->dialog, error))
        return;
    dialog_show(&load->dialog, document_new());
    document_add(load->dialog.content, BLOCK_FIELDS, NULL, NULL, columns_balances_checked, outcome);
    const char *state = rows_number(outcome, 0, "errors") ? " state:errors" : "";
    load->checks = g_strconcat("date:", rows_get(outcome, 0, "date"), state, NULL);
    dialog_finish(&load->dialog, _("Open the balances"));
    console_reload(load->dialog.view.console);
}

static gboolean fill_run(Dialog *dialog, Run *run, GError **error)
{
    run->channel = *dialog_value(dialog, "channel") ? g_strdup(dialog_value(dialog, "channel")) : NULL;
    run->reason = *dialog_value(dialog, "reason") ? g_strdup(dialog_value(dialog, "reason")) : NULL;
    run->request = (ReconRequest){.channel = run->channel,
                                  .files = (const char *const *)run->files,
                                  .mode = ((Load *)dialog)->ways[dialog_input(dialog, "mode")->chosen].mode,
                                  .reason = run->reason};
    const char *file = dialog_value(dialog, "file");
    const char *date = dialog_value(dialog, "date");
    if (is_report(dialog) && day_parse(date) == DAY_NONE)
        return error_set(error, PAYOPS_ERROR_USAGE, _("\"%s\" is not a day. Write it as 2026-12-30."), date);
    return recon_request_set_days(&run->request, date, error) &&
           (!*file || (run->files[0] = files_resolve(dialog->view.console, file, error)));
}

static void submit(Dialog *dialog)
{
    static const JobKind kind = {reconcile, reconciled, run_free, (GDestroyNotify)recon_outcome_free, TRUE};
    static const JobKind checking = {check_balances, checked, run_free, (GDestroyNotify)rows_unref, TRUE};
    const Load *load = (Load *)dialog;
    if (dialog->finished) {
        view_close(&dialog->view);
        console_go(dialog->view.console, is_report(dialog) ? "balances" : "batches", load->batch, load->checks);
        return;
    }
    for (const char *const *name = WORDS("file", "channel", "date", "reason"); *name; name++)
        if (!dialog_require(dialog, *name))
            return;
    g_autoptr(GError) error = NULL;
    Run *run = g_new0(Run, 1);
    if (fill_run(dialog, run, &error)) {
        dialog_start_work(dialog, is_report(dialog) ? &checking : &kind, run);
    } else {
        dialog_say(dialog, STYLE_BAD, error->message);
        run_free(run);
    }
}

static void clear(Dialog *dialog)
{
    rows_unref(((Load *)dialog)->channels);
    g_free(((Load *)dialog)->batch);
    g_free(((Load *)dialog)->checks);
}

static void open_dialog(View *screen, const Way *ways, const char *title, const char *button)
{
    static const DialogKind kind = {changed, submit, clear};
    static const JobKind asking = {fetch_channels, got_channels, NULL, (GDestroyNotify)rows_unref};
    Console *console = screen->console;
    if (console_is_read_only(console)) {
        console_notify(console, STYLE_BAD, _("Refused. %s"), console_why_read_only(console));
        return;
    }
    Dialog *dialog = dialog_open(console, &kind, sizeof(Load), title, button);
    ((Load *)dialog)->ways = ways;
    Input *file = dialog_add(dialog, "file", _("File"));
    g_auto(GStrv) names = console->options.files ? files_in_folder(console->options.files) : NULL;
    file->complete = names ? NULL : files_complete;
    for (GStrv name = names; name && *name; name++)
        input_add_choice(file, *name, NULL);
    dialog_add(dialog, "channel", _("Channel"));
    dialog_add(dialog, "date", _("Date"))->hint = N_("such as 2026-12-30");
    Input *mode = dialog_add(dialog, "mode", _("As"));
    for (const Way *way = ways; way->name; way++)
        input_add_choice(mode, way->name, _(way->about));
    mode->holds_codes = TRUE;
    mode->chosen = 0;
    dialog_add(dialog, "reason", _("Reason"))->hidden = TRUE;
    view_load(&dialog->view, &asking, NULL);
}

void load_open(View *screen)
{
    open_dialog(screen, statement_ways, _("Load a statement"), _("Reconcile"));
}

void load_open_report(View *screen)
{
    open_dialog(screen, report_ways, _("Check a day's balances"), _("Check"));
}
