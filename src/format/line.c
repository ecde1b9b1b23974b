#include "payops/layout.h"

#include "payops/text.h"

static void piece_clear(void *data)
{
    Piece *piece = data;
    g_free(piece->text);
    g_free(piece->screen);
    g_free(piece->id);
    g_free(piece->filter);
}

Line *line_new(void)
{
    Line *line = g_array_new(FALSE, FALSE, sizeof(Piece));
    g_array_set_clear_func(line, piece_clear);
    return line;
}

void line_free(Line *line)
{
    if (line)
        g_array_unref(line);
}

Piece *line_add(Line *line, const char *text, Style style)
{
    Piece piece = {g_strdup(text), style};
    g_array_append_val(line, piece);
    return &g_array_index(line, Piece, line->len - 1);
}

int line_width(const Line *line)
{
    int width = 0;
    for (guint i = 0; i < line->len; i++)
        width += text_width(g_array_index(line, Piece, i).text);
    return width;
}

char *line_text(const Line *line)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < line->len; i++)
        g_string_append(text, g_array_index(line, Piece, i).text);
    return g_strchomp(g_string_free(text, FALSE));
}

GPtrArray *lines_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)line_free);
}

Line *lines_add(GPtrArray *lines)
{
    Line *line = line_new();
    g_ptr_array_add(lines, line);
    return line;
}

void lines_add_paragraph(GPtrArray *lines, const char *text, Style style, int width)
{
    g_autofree char *visible = text_visible(text);
    g_auto(GStrv) parts = text_wrap(visible, width ? width : G_MAXINT);
    for (GStrv part = parts; *part; part++)
        line_add(lines_add(lines), *part, style);
}
