#include "directory.h"

#include <string.h>

#include "payops/text.h"

/* Fewer letters would be found in most sentences. */
#define SHORTEST_WORD 3

static const Column columns[] = {
    {"screen", "", COLUMN_WORD, 1, .link = "@screen"},
    {"help", "", COLUMN_TEXT, 1},
    {0},
};

static const Screen *screen_at(const Catalog *catalog, guint index)
{
    return index < catalog->listings->len ? ((Listing *)catalog->listings->pdata[index])->screen : NULL;
}

static gboolean ends_group(const Catalog *catalog, guint index)
{
    const Screen *next = screen_at(catalog, index + 1);
    return !next || next->group != screen_at(catalog, index)->group;
}

static void add_names(GPtrArray *lines, const char *title, int indent, const char *names, int width)
{
    g_autofree char *visible = text_visible(names);
    g_auto(GStrv) parts = text_wrap(visible, width - indent);
    for (GStrv part = parts; *part; part++) {
        g_autofree char *label = text_fit(part == parts ? title : "", indent, FALSE);
        Line *line = lines_add(lines);
        line_add(line, label, STYLE_STRONG);
        line_add(line, *part, STYLE_PLAIN);
    }
}

void directory_add_names(GPtrArray *lines, const Catalog *catalog, const char *const *commands, int width)
{
    int widest = text_width(_("Commands"));
    for (guint i = 0; screen_at(catalog, i); i++)
        widest = MAX(widest, text_width(_(screen_group_title(screen_at(catalog, i)))));
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; screen_at(catalog, i); i++) {
        g_string_append_printf(names, "%s%s", names->len ? "  " : "", screen_at(catalog, i)->name);
        if (!ends_group(catalog, i))
            continue;
        add_names(lines, _(screen_group_title(screen_at(catalog, i))), widest + 2, names->str, width);
        g_string_truncate(names, 0);
    }
    g_autofree char *others = g_strjoinv("  ", (GStrv)commands);
    add_names(lines, _("Commands"), widest + 2, others, width);
}

static Rows *no_screens(void)
{
    return rows_new(WORDS("screen", "help", "filter"));
}

static void add_screen(Rows *rows, const Screen *screen)
{
    rows_add(rows, WORDS(screen->name, _(screen->help), ""));
}

void directory_add_all(Document *document, const Catalog *catalog)
{
    for (guint i = 0; screen_at(catalog, i);) {
        g_autoptr(Rows) rows = no_screens();
        const char *title = screen_group_title(screen_at(catalog, i));
        do
            add_screen(rows, screen_at(catalog, i));
        while (!ends_group(catalog, i++));
        document_add(document, BLOCK_TABLE, "screens", title, columns, rows);
    }
}

static gboolean mentions(const Screen *screen, const char *word)
{
    g_autofree char *said = g_strjoin(" ", screen->name, _(screen->title), _(screen->help), NULL);
    g_autofree char *folded = g_utf8_casefold(said, -1);
    g_autofree char *wanted = g_utf8_casefold(word, -1);
    return strlen(word) >= SHORTEST_WORD && strstr(folded, wanted);
}

Document *directory_search(const Catalog *catalog, const char *word)
{
    g_autoptr(Rows) rows = no_screens();
    for (int by_name = TRUE; by_name >= FALSE; by_name--) {
        for (guint i = 0; screen_at(catalog, i); i++) {
            const Screen *screen = screen_at(catalog, i);
            if (g_str_has_prefix(screen->name, word) ? by_name : !by_name && mentions(screen, word))
                add_screen(rows, screen);
        }
    }
    if (!rows_count(rows))
        return NULL;
    Document *document = document_new();
    document_add(document, BLOCK_TABLE, "screens", NULL, columns, rows);
    return document;
}
