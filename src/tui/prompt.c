#include "prompt.h"

#include <string.h>

#include "editor.h"
#include "payops/text.h"

#define MOST_HISTORY 100
#define MOST_CHOICE_LINES 6

typedef struct {
    View view;
    const PromptKind *kind;
    Editor editor;
    GPtrArray *history;
    guint recalled; /* how far back the line was taken from */
    char *problem;
} Prompt;

static GStrv choices(const Prompt *prompt)
{
    return prompt->kind->complete(console_screen(prompt->view.console), editor_text(&prompt->editor));
}

static void add_choices(const Prompt *prompt, GPtrArray *lines, int width)
{
    g_auto(GStrv) all = choices(prompt);
    g_autoptr(GString) words = g_string_new(NULL);
    const char *typed = editor_text(&prompt->editor);
    if (prompt->kind->guide && prompt->kind->guide(console_screen(prompt->view.console), typed, lines, width))
        return;
    gsize settled = strrchr(typed, ' ') ? (gsize)(strrchr(typed, ' ') + 1 - typed) : 0;
    for (GStrv choice = all; *choice; choice++)
        g_string_append_printf(words, "%s  ", g_str_has_prefix(*choice, typed) ? *choice + settled : *choice);
    if (words->len)
        lines_add_paragraph(lines, words->str, STYLE_FAINT, width);
    g_ptr_array_set_size(lines, (int)MIN(lines->len, MOST_CHOICE_LINES));
}

static void draw(View *view, Area area)
{
    const Prompt *prompt = (Prompt *)view;
    g_autoptr(GPtrArray) lines = lines_new();
    if (prompt->problem)
        lines_add_paragraph(lines, prompt->problem, STYLE_BAD, area.width - 2);
    else
        add_choices(prompt, lines, area.width - 2);

    int height = MIN((int)lines->len + 2, area.height);
    Area panel = {area.top + area.height - height, 0, height, area.width};
    for (int y = 0; y < height; y++)
        canvas_fill(panel, y, 0, y ? " " : "─", y ? STYLE_PLAIN : STYLE_FAINT);
    canvas_lines((Area){panel.top, 1, height - 1, area.width - 2}, 1, lines);
    int x = canvas_text(panel, height - 1, 1, prompt->kind->sign, STYLE_ACCENT | PEN_BOLD);
    Area field = {panel.top + height - 1, x, 1, area.width - x - 1};
    editor_draw(&prompt->editor, field, TRUE, STYLE_PLAIN);
    if (!*editor_text(&prompt->editor))
        canvas_text(field, 0, 1, _(prompt->kind->example), STYLE_FAINT);
}

static void accept_line(View *view)
{
    Prompt *prompt = (Prompt *)view;
    g_autofree char *text = g_strstrip(g_strdup(editor_text(&prompt->editor)));
    g_autoptr(GError) error = NULL;
    if (!prompt->kind->accept(console_screen(view->console), text, &error)) {
        g_free(prompt->problem);
        prompt->problem = g_strdup(error->message);
        return;
    }
    guint index = 0;
    if (g_ptr_array_find_with_equal_func(prompt->history, text, g_str_equal, &index) ||
        prompt->history->len == MOST_HISTORY)
        g_ptr_array_remove_index(prompt->history, index);
    if (*text)
        g_ptr_array_add(prompt->history, g_steal_pointer(&text));
    view_close(view);
}

static void complete(View *view)
{
    g_auto(GStrv) all = choices((Prompt *)view);
    editor_complete(&((Prompt *)view)->editor, (const char *const *)all);
}

static gboolean press(View *view, Key key)
{
    Prompt *prompt = (Prompt *)view;
    guint count = prompt->history->len;
    g_clear_pointer(&prompt->problem, g_free);
    if (editor_press(&prompt->editor, key))
        return TRUE;
    if (key.code == PRESS_UP && prompt->recalled < count)
        prompt->recalled++;
    else if (key.code == PRESS_DOWN && prompt->recalled)
        prompt->recalled--;
    else
        return FALSE;
    editor_set(&prompt->editor, prompt->recalled ? prompt->history->pdata[count - prompt->recalled] : "");
    return TRUE;
}

static void clear(View *view)
{
    editor_clear(&((Prompt *)view)->editor);
    g_free(((Prompt *)view)->problem);
}

void prompt_open(Console *console, const PromptKind *kind, const char *text, GPtrArray *history)
{
    static const Binding bindings[] = {
        {{PRESS_ENTER}, "Enter", N_("go"), .run = accept_line},
        {{PRESS_TAB}, "Tab", N_("complete"), .run = complete},
        {{PRESS_UP}, "↑↓", N_("history")},
        {{CONTROL('u')}, "Ctrl-U", N_("clear")},
        {{PRESS_ESCAPE, CONTROL('c')}, "Esc", N_("cancel"), .run = view_close},
        {{0}},
    };
    static const ViewKind view_kind = {TRUE, bindings, draw, press, .clear = clear};
    Prompt *prompt = view_open(console, &view_kind, sizeof *prompt, NULL);
    prompt->kind = kind;
    prompt->history = history;
    editor_set(&prompt->editor, text);
}
