#include "dialog.h"
#include "payops/message.h"
#include "payops/text.h"

#define WIDEST 100
#define BAR_WIDTH 32
#define MOST_STATUS_LINES 4

static GPtrArray *content_lines(const Dialog *dialog, int width, int room)
{
    if (!dialog->content)
        return lines_new();
    Look look = console_look(dialog->view.console, width);
    GPtrArray *lines = layout_document(dialog->content, &look);
    if ((int)lines->len <= room)
        return lines;
    g_ptr_array_unref(lines);
    look.dense = TRUE;
    return layout_document(dialog->content, &look);
}

static gboolean is_among_notes(const Document *content, const char *sentence)
{
    for (guint i = 0; content && i < content->len; i++) {
        const Block *block = content->pdata[i];
        for (guint row = 0; block->kind == BLOCK_NOTES && row < rows_count(block->rows); row++) {
            g_autofree char *note = message_text(rows_get(block->rows, row, block->columns->name));
            if (g_strcmp0(note, sentence) == 0)
                return TRUE;
        }
    }
    return FALSE;
}

static const char *choice_about(const Dialog *dialog, const Input *input)
{
    if (!*input_value(input))
        return input->hint ? _(input->hint) : "";
    const char *about = rows_get(input->choices, input->chosen, "about");
    return is_among_notes(dialog->content, about) ? "" : about;
}

/* In brackets, so that without colour too it is not taken for a value. */
static void draw_hint(const Input *input, Area field)
{
    g_autofree char *keeps = input->kept ? g_strdup_printf(_("empty keeps %s"), input->kept) : g_strdup("");
    g_autofree char *said =
        g_strconcat(keeps, *keeps && input->hint ? " · " : "", input->hint ? _(input->hint) : "", NULL);
    g_autofree char *visible = text_visible(said);
    g_autofree char *framed = g_strdup_printf("(%s)", visible);
    if (*said)
        canvas_text(field, 0, 1, framed, input->kept ? STYLE_WARNING : STYLE_FAINT);
}

static void draw_choice(const Dialog *dialog, const Input *input, Area field, gboolean is_focused)
{
    const char *value = input->chosen < 0 ? _("choose") : input_choice_shown(input, input->chosen);
    g_autofree char *visible = text_visible(value);
    g_autofree char *framed =
        g_strdup_printf(rows_count(input->choices) > 1 || input->chosen < 0 ? "‹ %s ›" : "%s", visible);
    g_autofree char *about = text_visible(choice_about(dialog, input));
    canvas_text(field, 0, canvas_text(field, 0, 0, framed, is_focused ? PEN_INVERSE : STYLE_PLAIN) + 2, about,
                STYLE_FAINT);
}

static int draw_inputs(const Dialog *dialog, Area area, int y)
{
    int label_width = 0;
    for (guint i = 0; i < dialog->inputs->len; i++) {
        const Input *input = dialog->inputs->pdata[i];
        label_width = MAX(label_width, input->hidden ? 0 : text_width(input->title) + 2);
    }
    for (guint i = 0; i < dialog->inputs->len; i++) {
        const Input *input = dialog->inputs->pdata[i];
        gboolean is_focused = i == dialog->focus && !dialog->working;
        Area field = {area.top + y, area.left + label_width, y < area.height, area.width - label_width};
        if (input->hidden)
            continue;
        canvas_text(area, y++, 0, input->title, is_focused ? STYLE_STRONG : STYLE_FAINT);
        if (input->choices) {
            draw_choice(dialog, input, field, is_focused);
            continue;
        }
        canvas_text(field, 0, 0, "[", STYLE_FAINT);
        canvas_text_right(field, 0, "]", STYLE_FAINT);
        Area inside = {field.top, field.left + 1, field.height, field.width - 2};
        editor_draw(&input->editor, inside, is_focused, STYLE_PLAIN);
        if (!*editor_text(&input->editor))
            draw_hint(input, inside);
    }
    return y;
}

static void draw_bar(const Dialog *dialog, Area area, int y)
{
    double fraction = 0;
    const char *stage = job_progress(dialog->view.job, &fraction);
    fraction = dialog->finished ? 1 : fraction;
    int x = 0;
    while (x < BAR_WIDTH)
        x = canvas_text(area, y, x, x < fraction * BAR_WIDTH ? "█" : "░",
                        x < fraction * BAR_WIDTH ? STYLE_ACCENT : STYLE_FAINT);
    g_autofree char *label = g_strdup_printf(" %d%%  %s", (int)(fraction * 100),
                                             dialog->finished ? ""
                                             : stage          ? stage
                                                              : _("Working"));
    canvas_text(area, y, x, label, STYLE_PLAIN);
}

static void draw_buttons(const Dialog *dialog, Area area, int y)
{
    g_autofree char *visible = text_visible(dialog->button);
    g_autofree char *cancel = g_strdup_printf("[ %s ]", dialog->finished ? _("Close") : _("Cancel"));
    g_autofree char *button = g_strdup_printf("[ %s ]", visible);
    int x = MAX(area.width - text_width(cancel) - text_width(button) - 3, 0);
    guint count = dialog->inputs->len;
    x = canvas_text(area, y, x, cancel, dialog->focus == count ? PEN_INVERSE | PEN_BOLD : STYLE_PLAIN);
    canvas_text(area, y, x + 3, button, dialog->focus > count ? PEN_INVERSE | PEN_BOLD : STYLE_PLAIN);
}

void dialog_draw(View *view, Area area)
{
    Dialog *dialog = (Dialog *)view;
    int width = MIN(area.width - 4, WIDEST);
    g_autoptr(GPtrArray) status = lines_new();
    if (dialog->status)
        lines_add_paragraph(status, dialog->status, dialog->status_style, width);
    g_ptr_array_set_size(status, (int)MIN(status->len, MOST_STATUS_LINES));
    int fixed = (int)status->len + 1 + dialog->finished;
    for (guint i = 0; i < dialog->inputs->len; i++)
        fixed += !((Input *)dialog->inputs->pdata[i])->hidden;

    int room = MAX(area.height - 2 - fixed - 1, 0);
    g_autoptr(GPtrArray) content = content_lines(dialog, width, room);
    int shown = MIN((int)content->len, room);
    int below = (int)content->len - shown;
    dialog->overflows = below > 0;
    dialog->scroll = CLAMP(dialog->scroll, 0, below);
    Area inside = canvas_box(area, shown + (shown > 0) + fixed, width, view->title);

    int y = 0;
    for (; y < shown; y++)
        canvas_line(inside, y, content->pdata[y + dialog->scroll], -1);
    g_autofree char *more = g_strdup_printf(_("↓ %d more lines: PgDn"), below - dialog->scroll);
    if (below > dialog->scroll)
        canvas_text_right(inside, y, more, STYLE_WARNING);
    y = draw_inputs(dialog, inside, y + (shown > 0));
    y = canvas_lines(inside, y, status);
    if (dialog->working || dialog->finished)
        draw_bar(dialog, inside, y++);
    if (!dialog->working)
        draw_buttons(dialog, inside, y);
}
