#include "payops/text.h"

#include <string.h>

#define ZERO_WIDTH_JOINER 0x200D

static gboolean is_hidden(gunichar c)
{
    switch (g_unichar_type(c)) {
    case G_UNICODE_CONTROL:
    case G_UNICODE_LINE_SEPARATOR:
    case G_UNICODE_PARAGRAPH_SEPARATOR:
    case G_UNICODE_UNASSIGNED:
        return TRUE;
    case G_UNICODE_FORMAT:
        return c != ZERO_WIDTH_JOINER;
    default:
        return FALSE;
    }
}

char *text_visible(const char *text)
{
    static const char controls[] = "\n\r\t\033";
    static const char letters[] = "nrte";
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        const char *control = strchr(controls, *at);
        if (control)
            g_string_append_printf(out, "\\%c", letters[control - controls]);
        else if (is_hidden(c))
            g_string_append_printf(out, "<U+%04X>", c);
        else
            g_string_append_unichar(out, c);
    }
    return g_string_free(out, FALSE);
}

int text_char_width(gunichar c)
{
    if (c < 0x80)
        return 1;
    if (g_unichar_iszerowidth(c))
        return 0;
    return g_unichar_iswide(c) ? 2 : 1;
}

int text_width(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += text_char_width(g_utf8_get_char(text));
    return width;
}

const char *text_prefix(const char *text, int width)
{
    for (; *text; text = g_utf8_next_char(text)) {
        width -= text_char_width(g_utf8_get_char(text));
        if (width < 0)
            break;
    }
    return text;
}

char *text_fit(const char *text, int width, gboolean right)
{
    if (width <= 0)
        return g_strdup("");
    g_autofree char *cut = NULL;
    if (text_width(text) > width)
        text = cut = g_strdup_printf("%.*s…", (int)(text_prefix(text, width - 1) - text), text);
    int padding = width - text_width(text);
    return g_strdup_printf("%*s%s%*s", right ? padding : 0, "", text, right ? 0 : padding, "");
}

/* Chinese has no spaces: a line may end at any wide character, if no punctuation is torn from its word. */
static gboolean may_break_before(const char *at)
{
    gunichar before = g_utf8_get_char(g_utf8_prev_char(at));
    gunichar after = g_utf8_get_char(at);
    if (before == ' ' || after == ' ')
        return after == ' ';
    return (g_unichar_iswide(before) || g_unichar_iswide(after)) && !g_unichar_iszerowidth(after) &&
           !g_utf8_strchr("（“‘《「(", -1, before) && !g_utf8_strchr("，。、；：？！）”’》」…,.;:?!)", -1, after);
}

GStrv text_wrap(const char *text, int width)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    do {
        const char *end = text_prefix(text, MAX(width, 2));
        const char *gap = end;
        while (*end && gap > text && !may_break_before(gap))
            gap = g_utf8_prev_char(gap);
        if (gap > text)
            end = gap;
        g_autofree char *line = g_strndup(text, end - text);
        g_strv_builder_add(lines, line);
        text = end + strspn(end, " ");
    } while (*text);
    return g_strv_builder_end(lines);
}

static gsize edit_distance(const char *a, const char *b)
{
    gsize length = strlen(b);
    g_autofree gsize *row = g_new(gsize, length + 1);
    for (gsize j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        gsize diagonal = row[0]++;
        for (gsize j = 1; j <= length; j++) {
            gsize replaced = diagonal + (*a != b[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

const char *text_nearest(const char *word, const char *const *words)
{
    const char *nearest = NULL;
    gsize least = MIN(strlen(word), 4);
    for (; *words; words++) {
        gsize distance = g_str_has_prefix(*words, word) ? 1 : edit_distance(word, *words);
        if (distance < least) {
            least = distance;
            nearest = *words;
        }
    }
    return nearest;
}
