#include "dialog.h"

static void input_free(void *data)
{
    editor_clear(&((Input *)data)->editor);
    rows_unref(((Input *)data)->choices);
    g_free(((Input *)data)->kept);
    g_free(data);
}

const char *input_value(const Input *input)
{
    if (input->hidden || (input->choices && input->chosen < 0))
        return "";
    if (input->choices)
        return rows_get(input->choices, input->chosen, "value");
    return input->holds_codes ? i18n_code(input->vocabulary, editor_text(&input->editor)) : editor_text(&input->editor);
}

const char *input_choice_shown(const Input *input, int choice)
{
    const char *value = rows_get(input->choices, choice, "value");
    return input->holds_codes ? i18n_word_in(input->vocabulary, value) : value;
}

void input_add_choice(Input *input, const char *value, const char *about)
{
    if (!input->choices)
        input->choices = rows_new(WORDS("value", "about"));
    rows_add(input->choices, (const char *const[]){value, about ? about : ""});
}

void input_set(Input *input, const char *value)
{
    if (!input->choices)
        editor_set(&input->editor, value);
    else if (rows_find(input->choices, "value", value) >= 0)
        input->chosen = rows_find(input->choices, "value", value);
}

Input *dialog_add(Dialog *dialog, const char *name, const char *title)
{
    Input *input = g_memdup2(&(Input){name, title, .chosen = -1}, sizeof(Input));
    g_ptr_array_add(dialog->inputs, input);
    return input;
}

Input *dialog_input(const Dialog *dialog, const char *name)
{
    for (guint i = 0; i < dialog->inputs->len; i++)
        if (g_str_equal(((Input *)dialog->inputs->pdata[i])->name, name))
            return dialog->inputs->pdata[i];
    g_assert_not_reached();
}

const char *dialog_value(const Dialog *dialog, const char *name)
{
    return input_value(dialog_input(dialog, name));
}

void dialog_focus(Dialog *dialog, const Input *input)
{
    g_ptr_array_find(dialog->inputs, input, &dialog->focus);
}

gboolean dialog_require(Dialog *dialog, const char *name)
{
    const Input *input = dialog_input(dialog, name);
    g_autofree char *value = g_strstrip(g_strdup(input_value(input)));
    if (input->hidden || *value)
        return TRUE;
    g_autofree char *wanted = g_strdup_printf(_("Fill in: %s."), input->title);
    dialog_say(dialog, STYLE_WARNING, wanted);
    dialog_focus(dialog, input);
    return FALSE;
}

void dialog_show(Dialog *dialog, Document *content)
{
    document_free(dialog->content);
    dialog->content = content;
}

void dialog_say(Dialog *dialog, Style style, const char *text)
{
    g_free(dialog->status);
    dialog->status = g_strdup(text);
    dialog->status_style = style;
}

void dialog_start_work(Dialog *dialog, const JobKind *kind, void *input)
{
    dialog->working = TRUE;
    dialog_say(dialog, STYLE_PLAIN, NULL);
    view_load(&dialog->view, kind, input);
}

gboolean dialog_end_work(Dialog *dialog, const GError *error)
{
    dialog->working = FALSE;
    /* A held-down Enter must not submit again. */
    dialog->focus = dialog->inputs->len;
    if (error)
        dialog_say(dialog, STYLE_BAD, error->message);
    return !error;
}

void dialog_finish(Dialog *dialog, const char *button)
{
    for (guint i = 0; i < dialog->inputs->len; i++)
        ((Input *)dialog->inputs->pdata[i])->hidden = TRUE;
    g_free(dialog->button);
    dialog->button = g_strdup(button);
    dialog->finished = TRUE;
    dialog->focus = dialog->inputs->len + 1;
}

static Input *focused(const Dialog *dialog)
{
    return dialog->focus < dialog->inputs->len ? dialog->inputs->pdata[dialog->focus] : NULL;
}

static void tell_change(Dialog *dialog, const Input *input)
{
    dialog->edited = FALSE;
    if (dialog->kind->changed)
        dialog->kind->changed(dialog, input);
}

static void move_focus(Dialog *dialog, int direction)
{
    guint stops = dialog->inputs->len + 2;
    if (dialog->edited && focused(dialog))
        tell_change(dialog, focused(dialog));
    do
        dialog->focus = (dialog->focus + stops + direction) % stops;
    while (focused(dialog) && focused(dialog)->hidden);
}

static void pick(Dialog *dialog, Input *input, Key key)
{
    int count = (int)rows_count(input->choices);
    int step = key.code == PRESS_LEFT ? count - 1 : 1;
    gboolean by_letter = key.code != PRESS_LEFT && key.code != PRESS_RIGHT && key.code != ' ';
    int next = input->chosen < 0 && step > 1 ? 0 : input->chosen;
    for (int tried = 0; tried < count; tried++) {
        next = (next + step) % count;
        if (!by_letter || g_utf8_get_char(rows_get(input->choices, next, "value")) == key.code ||
            g_utf8_get_char(input_choice_shown(input, next)) == key.code) {
            input->chosen = next;
            tell_change(dialog, input);
            return;
        }
    }
}

static gboolean complete(Dialog *dialog, Input *input)
{
    g_auto(GStrv) choices = input && input->complete && !input->choices ? input->complete(input_value(input)) : NULL;
    gboolean grew = choices && editor_complete(&input->editor, (const char *const *)choices);
    dialog->edited |= grew;
    return grew;
}

static void press_button(Dialog *dialog)
{
    if (dialog->focus == dialog->inputs->len)
        view_close(&dialog->view);
    else
        dialog->kind->submit(dialog);
}

static gboolean press(View *view, Key key)
{
    Dialog *dialog = (Dialog *)view;
    Input *input = focused(dialog);
    gunichar code = key.code;
    if (dialog->working) {
        if (code == CONTROL('c'))
            job_cancel(view->job);
    } else if (code == PRESS_ESCAPE || code == CONTROL('c')) {
        view_close(view);
    } else if (code == PRESS_PAGE_DOWN || code == PRESS_PAGE_UP) {
        dialog->scroll += code == PRESS_PAGE_DOWN ? 4 : -4;
    } else if (code == PRESS_TAB && complete(dialog, input)) {
        return TRUE;
    } else if (code == PRESS_ENTER && input && dialog->kind->is_harmless) {
        dialog->kind->submit(dialog);
    } else if (code == PRESS_TAB || code == PRESS_DOWN || (code == PRESS_ENTER && input)) {
        move_focus(dialog, 1);
    } else if (code == PRESS_BACK_TAB || code == PRESS_UP) {
        move_focus(dialog, -1);
    } else if (code == PRESS_ENTER) {
        press_button(dialog);
    } else if (!input && (code == PRESS_LEFT || code == PRESS_RIGHT)) {
        dialog->focus = dialog->inputs->len + (code == PRESS_RIGHT);
    } else if (input && input->choices) {
        pick(dialog, input, key);
    } else if (input) {
        dialog->edited |= editor_press(&input->editor, key);
    }
    return TRUE;
}

static gboolean is_idle(const View *view)
{
    return !((const Dialog *)view)->working;
}

static gboolean is_working(const View *view)
{
    return !is_idle(view);
}

static gboolean is_on_button(const View *view)
{
    return is_idle(view) && !focused((const Dialog *)view);
}

static gboolean can_pick(const View *view)
{
    const Input *input = focused((const Dialog *)view);
    return is_idle(view) && (!input || input->choices);
}

static gboolean overflows(const View *view)
{
    return ((const Dialog *)view)->overflows;
}

static void clear(View *view)
{
    Dialog *dialog = (Dialog *)view;
    if (dialog->kind->clear)
        dialog->kind->clear(dialog);
    g_ptr_array_unref(dialog->inputs);
    document_free(dialog->content);
    g_free(dialog->button);
    g_free(dialog->status);
}

void *dialog_open(Console *console, const DialogKind *kind, gsize size, const char *title, const char *button)
{
    static const Binding bindings[] = {
        {{PRESS_ENTER}, "Enter", N_("press"), .applies = is_on_button},
        {{PRESS_TAB}, "Tab", N_("next"), .applies = is_idle},
        {{PRESS_RIGHT}, "←→", N_("choose"), .applies = can_pick},
        {{PRESS_PAGE_DOWN}, "PgUp PgDn", N_("scroll"), .applies = overflows},
        {{PRESS_ESCAPE}, "Esc", N_("close"), .applies = is_idle},
        {{CONTROL('c')}, "Ctrl-C", N_("stop"), .applies = is_working},
        {{0}},
    };
    static const ViewKind view_kind = {TRUE, bindings, dialog_draw, press, .clear = clear};
    Dialog *dialog = view_open(console, &view_kind, size, title);
    dialog->kind = kind;
    dialog->inputs = g_ptr_array_new_with_free_func(input_free);
    dialog->button = g_strdup(button);
    return dialog;
}
