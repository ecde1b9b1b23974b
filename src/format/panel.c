#include "panel.h"

#include "payops/money.h"
#include "payops/text.h"

void panel_pad(Line *line, int column)
{
    g_autofree char *spaces = g_strnfill(MAX(column - line_width(line), 0), ' ');
    line_add(line, spaces, STYLE_PLAIN);
}

void panel_rule(Line *line, int column)
{
    g_autoptr(GString) rule = g_string_new(NULL);
    int room = column - line_width(line);
    for (int i = 0; i < room; i++)
        g_string_append(rule, i == 0 || i == room - 1 ? " " : "─");
    line_add(line, rule->str, STYLE_FAINT);
}

void panel_rule_out(Line *line, int width)
{
    panel_rule(line, width + 1);
    g_strchomp(g_array_index(line, Piece, line->len - 1).text);
}

Piece *panel_right(Line *line, int column, const char *text, Style style)
{
    panel_pad(line, column - text_width(text));
    return line_add(line, text, style);
}

void panel_link(Piece *piece, const char *screen, const char *filter)
{
    piece->screen = g_strdup(screen);
    piece->filter = g_strdup(filter);
}

Line *panel_title(GPtrArray *lines, const char *title, const char *screen, const char *filter)
{
    Line *line = lines_add(lines);
    panel_link(line_add(line, title, STYLE_STRONG), screen, filter);
    return line;
}

void panel_beside(GPtrArray *left, int column, GPtrArray *right)
{
    for (guint i = 0; i < right->len; i++) {
        Line *line = i < left->len ? left->pdata[i] : lines_add(left);
        gsize count = 0;
        g_autofree Piece *pieces = g_array_steal(right->pdata[i], &count);
        panel_pad(line, column);
        g_array_append_vals(line, pieces, count);
    }
    g_ptr_array_unref(right);
}

char *panel_count(gint64 count, gboolean capped)
{
    g_autofree char *digits = g_strdup_printf("%" G_GINT64_FORMAT, count);
    g_autofree char *grouped = money_restyle(digits, NULL, TRUE);
    return g_strconcat(grouped, capped ? "+" : "", NULL);
}

char *panel_name(const char *name, int width)
{
    g_autofree char *visible = text_visible(name);
    return text_fit(visible, MIN(text_width(visible), width), FALSE);
}
