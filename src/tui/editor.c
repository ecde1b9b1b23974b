#include "editor.h"

#include <string.h>

#include "payops/text.h"

/* Above the limit on a reason or a filter, so that what is too long is refused by name rather than quietly cut. */
#define MOST_CHARACTERS 8000

void editor_clear(Editor *editor)
{
    if (editor->text)
        g_string_free(g_steal_pointer(&editor->text), TRUE);
}

const char *editor_text(const Editor *editor)
{
    return editor->text ? editor->text->str : "";
}

void editor_set(Editor *editor, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    editor_clear(editor);
    editor->text = g_string_new(valid);
    editor->cursor = editor->text->len;
}

static void insert(Editor *editor, gunichar c)
{
    g_string_insert_unichar(editor->text, (gssize)editor->cursor, g_unichar_iscntrl(c) ? ' ' : c);
    editor->cursor = g_utf8_next_char(editor->text->str + editor->cursor) - editor->text->str;
}

static void type(Editor *editor, Key key)
{
    glong room = MOST_CHARACTERS - g_utf8_strlen(editor->text->str, -1);
    g_autofree char *pasted = key.code == PRESS_PASTE ? g_strdup(key.pasted) : NULL;
    if (!pasted && room > 0)
        insert(editor, key.code);
    /* A line that is copied often brings its end along. */
    for (gsize end = pasted ? strlen(pasted) : 0; end && strchr("\r\n", pasted[end - 1]); end--)
        pasted[end - 1] = '\0';
    for (const char *at = pasted; at && *at && room-- > 0; at = g_utf8_next_char(at))
        insert(editor, g_utf8_get_char(at));
}

/* A character moves with its accents. */
static gsize step_back(const Editor *editor)
{
    const char *text = editor->text->str;
    const char *at = text + editor->cursor;
    while (at > text && text_char_width(g_utf8_get_char(at = g_utf8_prev_char(at))) == 0)
        continue;
    return at - text;
}

static gsize step_on(const Editor *editor)
{
    const char *at = editor->text->str + editor->cursor;
    return (*at ? text_prefix(g_utf8_next_char(at), 0) : at) - editor->text->str;
}

static gsize word_start(const Editor *editor)
{
    gsize at = editor->cursor;
    while (at && editor->text->str[at - 1] == ' ')
        at--;
    while (at && editor->text->str[at - 1] != ' ')
        at--;
    return at;
}

static void erase_between(Editor *editor, gsize from, gsize to)
{
    g_string_erase(editor->text, (gssize)from, (gssize)(to - from));
    editor->cursor = from;
}

gboolean editor_press(Editor *editor, Key key)
{
    if (!editor->text)
        editor_set(editor, "");
    if (key_is_text(key))
        type(editor, key);
    else if (key.code == PRESS_LEFT)
        editor->cursor = step_back(editor);
    else if (key.code == PRESS_RIGHT)
        editor->cursor = step_on(editor);
    else if (key.code == PRESS_HOME || key.code == CONTROL('a'))
        editor->cursor = 0;
    else if (key.code == PRESS_END || key.code == CONTROL('e'))
        editor->cursor = editor->text->len;
    else if (key.code == PRESS_BACKSPACE)
        erase_between(editor, step_back(editor), editor->cursor);
    else if (key.code == PRESS_DELETE)
        erase_between(editor, editor->cursor, step_on(editor));
    else if (key.code == CONTROL('w'))
        erase_between(editor, word_start(editor), editor->cursor);
    else if (key.code == CONTROL('u'))
        erase_between(editor, 0, editor->cursor);
    else if (key.code == CONTROL('k'))
        erase_between(editor, editor->cursor, editor->text->len);
    else
        return FALSE;
    return TRUE;
}

gboolean editor_complete(Editor *editor, const char *const *choices)
{
    if (!*choices)
        return FALSE;
    const char *end = *choices + strlen(*choices);
    for (const char *const *choice = choices + 1; *choice; choice++)
        while (strncmp(*choice, *choices, end - *choices) != 0)
            end = g_utf8_prev_char(end);
    g_autofree char *common = g_strndup(*choices, end - *choices);
    gboolean grew = strlen(common) > strlen(editor_text(editor));
    if (grew)
        editor_set(editor, common);
    return grew;
}

static char *shown(const Editor *editor, const char *text, gssize length)
{
    g_autofree char *part = length < 0 ? g_strdup(text) : g_strndup(text, length);
    return editor->is_secret ? g_strnfill(g_utf8_strlen(part, -1), '*') : text_visible(part);
}

void editor_draw(const Editor *editor, Area area, gboolean focused, int pen)
{
    gsize split = focused ? editor->cursor : 0;
    g_autofree char *before = shown(editor, editor_text(editor), (gssize)split);
    g_autofree char *after = shown(editor, editor_text(editor) + split, -1);
    const char *start = before;
    for (int excess = text_width(before) - area.width + 1; excess > 0 && *start; start = g_utf8_next_char(start))
        excess -= text_char_width(g_utf8_get_char(start));
    int x = canvas_text(area, 0, 0, start, pen);
    canvas_fill(area, 0, canvas_text(area, 0, x, after, pen), " ", pen);
    if (focused)
        canvas_cursor(area, 0, x);
}
