#include "act.h"

#include "dialog.h"
#include "payops/message.h"

#define OUTCOMES_SHOWN 1000

typedef struct {
    Dialog dialog;
    View *screen;
    ActedFunc acted;
    const Field *fields;
    Request *request;
    Preview *preview; /* of the fields as they stand, or NULL */
    char *request_id; /* kept while the outcome is unknown, so that pressing again cannot act twice */
    gboolean keeps_status;
} Act;

typedef struct {
    Request *request;
    Rows *records;
    char *request_id;
} Order;

char *act_title(const char *verb, const Screen *screen, const char *const *ids)
{
    guint count = g_strv_length((GStrv)ids);
    g_autofree char *name = count ? screen_record_name(screen, *ids) : NULL;
    if (count > 1)
        return g_strdup_printf(_("%s: %u records"), verb, count);
    return g_strdup_printf(_("%s: %s"), name ? verb : _(screen->title), name ? name : verb);
}

static void *run_preview(const Worksite *site, void *request, GError **error)
{
    return action_preview(site->db, request, error);
}

static void previewed(void *owner, void *input G_GNUC_UNUSED, void *result, const GError *error)
{
    Act *act = owner;
    Dialog *dialog = &act->dialog;
    act->preview = result;
    if (error) {
        dialog_say(dialog, STYLE_BAD, error->message);
        return;
    }
    dialog_show(dialog, g_steal_pointer(&act->preview->document));
    if (act->preview->refusal || !act->keeps_status)
        dialog_say(dialog, STYLE_WARNING, act->preview->refusal);
    act->keeps_status = FALSE;
    Input *confirm = dialog_input(dialog, "confirm");
    confirm->hidden = !act->preview->confirm_amount;
    if (!confirm->hidden)
        document_add_note(dialog->content, _("To go on, type the amount: %s"), act->preview->confirm_amount);
    else if (dialog->focus == dialog->inputs->len - 1)
        dialog->focus++;
}

static void start_preview(Act *act)
{
    static const JobKind kind = {run_preview, previewed, (GDestroyNotify)request_free, (GDestroyNotify)preview_free,
                                 TRUE};
    for (const Field *field = act->fields; field && field->name; field++) {
        Input *input = dialog_input(&act->dialog, field->name);
        input->hidden = !request_needs(act->request, field);
        request_set(act->request, field->name, input_value(input));
    }
    g_clear_pointer(&act->preview, preview_free);
    g_clear_pointer(&act->request_id, g_free);
    dialog_show(&act->dialog, document_new());
    document_add_note(act->dialog.content, _("Working out the effect…"));
    view_load(&act->dialog.view, &kind, request_copy(act->request));
}

static void changed(Dialog *dialog, const Input *input)
{
    if (!g_str_equal(input->name, "reason") && !g_str_equal(input->name, "confirm"))
        start_preview((Act *)dialog);
}

static void *run_order(const Worksite *site, void *input, GError **error)
{
    const Order *order = input;
    return action_perform(site->db, order->request, order->records, order->request_id, site->progress, error);
}

static void order_free(void *data)
{
    Order *order = data;
    request_free(order->request);
    rows_unref(order->records);
    g_free(order->request_id);
    g_free(order);
}

/* What was not done comes first, as that is what needs a look. */
static void report_outcomes(Console *console, const char *title, const Rows *outcomes)
{
    g_autoptr(Rows) shown = rows_new(rows_names(outcomes));
    guint good = 0;
    for (int pass = FALSE; pass <= TRUE; pass++) {
        for (guint row = 0; row < rows_count(outcomes); row++) {
            good += pass && outcome_is_good(outcomes, row);
            if (outcome_is_good(outcomes, row) == pass && rows_count(shown) < OUTCOMES_SHOWN)
                rows_add(shown, rows_cells(outcomes, row));
        }
    }
    Document *document = document_new();
    document_add_note(document, _("%u went through, and %u did not."), good, rows_count(outcomes) - good);
    if (rows_count(shown) < rows_count(outcomes))
        document_add_note(document, _("These are the first %d; the screen audit has all."), OUTCOMES_SHOWN);
    document_add(document, BLOCK_TABLE, "outcomes", NULL, columns_outcomes, shown);
    report_open(console, title, document);
}

static void performed(void *owner, void *input G_GNUC_UNUSED, void *result, const GError *error)
{
    Act *act = owner;
    View *view = &act->dialog.view;
    g_autoptr(Rows) outcomes = result;
    server_inquire(view->console);
    if (!dialog_end_work(&act->dialog, error))
        return;
    g_autofree char *message = message_text(rows_get(outcomes, 0, "message"));
    if (rows_count(outcomes) == 1 && !outcome_is_good(outcomes, 0)) {
        dialog_say(&act->dialog, STYLE_BAD, message);
        act->keeps_status = TRUE;
        editor_set(&dialog_input(&act->dialog, "confirm")->editor, "");
        start_preview(act);
        return;
    }
    server_note_deed(view->console->server, act->request_id, view->title, rows_count(outcomes));
    view_close(view);
    if (act->acted)
        act->acted(act->screen);
    console_reload(view->console);
    const char *outcome = rows_get(outcomes, 0, "outcome");
    if (g_str_equal(outcome, "queued"))
        console_reload_soon(view->console);
    if (rows_count(outcomes) == 1)
        console_notify(view->console, g_str_equal(outcome, "queued") ? STYLE_WARNING : STYLE_GOOD, _("%s, %s. %s"),
                       view->title, i18n_word(outcome), message ? message : "");
    else
        report_outcomes(view->console, view->title, outcomes);
}

static gboolean is_ready(Act *act)
{
    Dialog *dialog = &act->dialog;
    for (const Field *field = act->fields; field && field->name; field++)
        if (!field->optional && !dialog_require(dialog, field->name))
            return FALSE;
    /* Nothing is done whose effect was not on the screen. */
    if (!act->preview) {
        if (!dialog->view.job)
            start_preview(act);
        dialog->focus = dialog->inputs->len;
        return FALSE;
    }
    if (act->preview->refusal) {
        dialog_say(dialog, STYLE_BAD, act->preview->refusal);
        return FALSE;
    }
    if (!dialog_require(dialog, "reason") || !dialog_require(dialog, "confirm"))
        return FALSE;
    if (!act->preview->confirm_amount || preview_is_confirmed_by(act->preview, dialog_value(dialog, "confirm")))
        return TRUE;
    dialog_say(dialog, STYLE_BAD, _("That is not the amount."));
    dialog_focus(dialog, dialog_input(dialog, "confirm"));
    return FALSE;
}

static void submit(Dialog *dialog)
{
    static const JobKind kind = {run_order, performed, order_free, (GDestroyNotify)rows_unref, TRUE};
    Act *act = (Act *)dialog;
    if (!is_ready(act))
        return;
    request_set(act->request, "reason", dialog_value(dialog, "reason"));
    if (!act->request_id)
        act->request_id = g_uuid_string_random();
    Order order = {request_copy(act->request), rows_ref(act->preview->records), g_strdup(act->request_id)};
    dialog_start_work(dialog, &kind, g_memdup2(&order, sizeof order));
}

static void clear(Dialog *dialog)
{
    request_free(((Act *)dialog)->request);
    preview_free(((Act *)dialog)->preview);
    g_free(((Act *)dialog)->request_id);
}

static void add_field(Dialog *dialog, const Field *field, json_t *offered)
{
    Input *input = dialog_add(dialog, field->name, _(field->title));
    input->holds_codes = field_holds_codes(field);
    input->vocabulary = field->vocabulary;
    const char *present = member_text(offered, field->name);
    if (present)
        input_set(input, present);
    input->hint = field->hint;
    input->kept = field->optional && present && *present ? g_strdup(present) : NULL;
    g_autoptr(Rows) choices = rows_from_json(json_object_get(offered, field->name));
    gboolean is_preset = FALSE;
    for (guint row = 0; row < rows_count(choices); row++)
        is_preset |= rows_is_true(choices, row, "recommended");
    /* No choice would quietly mean the preset one. */
    if (field->optional && !is_preset && (rows_count(choices) || field->values))
        input_add_choice(input, "", NULL);
    for (guint row = 0; row < rows_count(choices); row++) {
        g_autofree char *about = message_text(rows_get(choices, row, "about"));
        input_add_choice(input, rows_get(choices, row, "value"), about);
        if (rows_is_true(choices, row, "recommended") || rows_count(choices) == 1)
            input_set(input, rows_get(choices, row, "value"));
    }
    for (const char *const *value = field->values; value && *value && !rows_count(choices); value++)
        input_add_choice(input, *value, NULL);
}

void act_open(View *screen, Request *request, const Action *action, const char *choices, ActedFunc acted)
{
    static const DialogKind kind = {changed, submit, clear};
    const char *verb = action ? _(action->title) : i18n_word(request->verb);
    g_autofree char *title = act_title(verb, screen_find(request->screen), (const char *const *)request->ids);
    Act *act = dialog_open(screen->console, &kind, sizeof *act, title, verb);
    act->screen = screen;
    act->acted = acted;
    act->request = request;
    act->fields = action ? action->fields : NULL;

    g_autoptr(json_t) offered = choices ? json_loads(choices, 0, NULL) : NULL;
    for (const Field *field = act->fields; field && field->name; field++)
        add_field(&act->dialog, field, offered);
    dialog_add(&act->dialog, "reason", _("Reason"));
    dialog_add(&act->dialog, "confirm", _("Amount"))->hidden = TRUE;
    start_preview(act);
}
