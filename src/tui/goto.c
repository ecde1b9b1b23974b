/* The `:` prompt: a screen with a filter, a few commands, or any id. */
#include <string.h>

#include "directory.h"
#include "payops/error.h"
#include "payops/page.h"
#include "payops/record.h"
#include "payops/saved.h"
#include "payops/text.h"
#include "prompt.h"

#define MOST_DESCRIBED 7

/* What the prompt takes beside screens. */
static GStrv other_words(const Console *console)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "load", "login", "filters", "save", "forget", "help", "quit", NULL);
    saved_add_names(console, "@", words);
    return g_strv_builder_end(words);
}

static GStrv known_words(const Console *console)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) others = other_words(console);
    const GPtrArray *listings = console_catalog(console)->listings;
    for (guint i = 0; i < listings->len; i++)
        g_strv_builder_add(words, ((Listing *)listings->pdata[i])->screen->name);
    g_strv_builder_addv(words, (const char **)others);
    return g_strv_builder_end(words);
}

/* Beside those, what is offered only once something is typed: custom screens' short names, and filters to forget. */
static GStrv first_words(const Console *console, const char *text)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) known = known_words(console);
    g_strv_builder_addv(words, (const char **)known);
    for (GStrv word = known; *word && *text; word++)
        if (g_str_has_prefix(*word, CUSTOM_PREFIX) &&
            !g_strv_contains((const char *const *)known, *word + strlen(CUSTOM_PREFIX)))
            g_strv_builder_add(words, *word + strlen(CUSTOM_PREFIX));
    if (g_str_has_prefix(text, "forget "))
        saved_add_names(console, "forget ", words);
    return g_strv_builder_end(words);
}

static GStrv complete(View *screen, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, " ", 2);
    const Listing *listing = *parts && parts[1] ? catalog_find(console_catalog(screen->console), *parts, NULL) : NULL;
    g_auto(GStrv) choices =
        listing ? saved_complete(screen->console->saved, listing, parts[1]) : first_words(screen->console, text);
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    for (GStrv choice = choices; *choice; choice++) {
        g_autofree char *line = listing ? g_strconcat(*parts, " ", *choice, NULL) : g_strdup(*choice);
        if (g_str_has_prefix(line, text))
            g_strv_builder_add(lines, line);
    }
    return g_strv_builder_end(lines);
}

/* Every screen by its group; then, as a word is typed, what the screens that it fits are for. */
static gboolean guide(View *screen, const char *text, GPtrArray *lines, int width)
{
    const Catalog *catalog = console_catalog(screen->console);
    if (!*text) {
        g_auto(GStrv) others = other_words(screen->console);
        directory_add_names(lines, catalog, (const char *const *)others, width);
        return TRUE;
    }
    g_autoptr(Document) screens = strchr(text, ' ') ? NULL : directory_search(catalog, text);
    g_auto(GStrv) choices = complete(screen, text);
    /* A command, a saved filter or a short name is among the choices alone. */
    for (GStrv choice = choices; *choice; choice++)
        if (!screen_find(*choice) && !g_str_has_prefix(*choice, CUSTOM_PREFIX))
            return FALSE;
    Look look = console_look(screen->console, width);
    const Block *block = screens ? screens->pdata[0] : NULL;
    if (!block || rows_count(block->rows) > MOST_DESCRIBED)
        return FALSE;
    g_ptr_array_extend_and_steal(lines, layout_document(screens, &look));
    return TRUE;
}

static void *find(const Worksite *site, void *text, GError **error)
{
    return record_find(site->db, site->catalog, text, error);
}

static void found(void *owner, void *text, void *result, const GError *error)
{
    static const Column columns[] = {
        {"id", N_("Record"), COLUMN_WORD, 1, .link = "@screen"},
        {"screen", N_("Among"), COLUMN_CODE, 1},
        {0},
    };
    Console *console = owner;
    g_autoptr(Rows) places = result;
    g_auto(GStrv) words = known_words(console);
    const char *nearest = text_nearest(text, (const char *const *)words);
    if (console_top(console)->kind->is_overlay)
        return; /* the person has moved on */
    g_autoptr(Document) screens = directory_search(console_catalog(console), text);
    if (error) {
        console_notify(console, STYLE_WARNING, "%s", error->message);
    } else if (rows_count(places) == 1) {
        console_go(console, rows_get(places, 0, "screen"), rows_get(places, 0, "id"), NULL);
    } else if (rows_count(places)) {
        Document *document = document_new();
        document_add(document, BLOCK_TABLE, "found", NULL, columns, places);
        report_open(console, text, document);
    } else if (nearest) {
        console_notify(console, STYLE_WARNING, _("Nothing goes by %s. Did you mean %s?"), (char *)text, nearest);
    } else if (screens) {
        report_open(console, text, g_steal_pointer(&screens));
    } else {
        console_notify(console, STYLE_WARNING, _("Nothing goes by %s. To search by a part, use / on a list."),
                       (char *)text);
    }
}

void goto_find(Console *console, const char *id)
{
    static const JobKind kind = {find, found, g_free, (GDestroyNotify)rows_unref};
    job_start(&console->errand, console->session, &kind, console, g_strdup(id));
}

/* A screen asked for by name starts a new trail, from the first screen. */
static gboolean open_screen(Console *console, const char *name, const char *typed, GError **error)
{
    const Listing *listing = catalog_find(console_catalog(console), name, error);
    g_autofree char *filter = listing ? saved_expand(console->saved, listing, typed, error) : NULL;
    if (!filter || (*filter && !page_check(console_catalog(console), listing, filter, error)))
        return FALSE;
    guint kept = listing->screen->is_overview ? 0 : 1;
    while (console->views->len > kept)
        view_close(console_top(console));
    console_go(console, name, NULL, filter);
    return TRUE;
}

static gboolean is_custom(const Console *console, const char *word)
{
    g_autoptr(GError) error = NULL;
    return catalog_find(console_catalog(console), word, &error) || error_is(error, PAYOPS_ERROR_DENIED) ||
           g_str_has_prefix(word, CUSTOM_PREFIX);
}

static gboolean accept_line(View *screen, const char *text, GError **error)
{
    Console *console = screen->console;
    g_autofree char *word = g_strndup(text, strcspn(text, " "));
    const char *rest = text + strlen(word) + strspn(text + strlen(word), " ");
    if (screen_find(word))
        return open_screen(console, word, rest, error);
    if (*word == SAVED_SIGN) {
        int row = saved_find(console->saved, word, error);
        return row >= 0 && open_screen(console, rows_get(console->saved, row, "screen"), text, error);
    }
    if (g_str_equal(word, "save"))
        return saved_save_as(screen, rest, error);
    if (g_str_equal(word, "forget"))
        return saved_drop(console, rest, error);
    if (g_str_equal(word, "login") && !*rest)
        return error_set(error, PAYOPS_ERROR_USAGE, _("Say as whom: login NAME. The screen access lists the logins."));
    if (g_str_equal(word, "login"))
        login_start(console, rest);
    else if (g_strv_contains(WORDS("quit", "q", "exit"), text))
        console_quit(console);
    else if (g_str_equal(text, "help"))
        help_open(screen);
    else if (g_str_equal(text, "load"))
        load_open(screen);
    else if (g_str_equal(text, "filters"))
        saved_open(screen);
    else if (*text && is_custom(console, word))
        return open_screen(console, word, rest, error);
    else if (*text)
        goto_find(console, text);
    return TRUE;
}

void goto_open(Console *console)
{
    static const PromptKind kind = {":", N_("a screen or a word for it, or any id: order, reference, account, ticket"),
                                    complete, accept_line, guide};
    prompt_open(console, &kind, "", console->command_history);
}
