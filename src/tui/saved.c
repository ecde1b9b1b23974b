/* Saved filters in the console: listing, opening, saving and forgetting them. */
#include "payops/saved.h"

#include "list.h"
#include "payops/error.h"
#include "prompt.h"

typedef struct {
    char *name;
    const Listing *listing; /* NULL to forget */
    char *filter;
    char *said;
} Change;

static void change_free(void *data)
{
    Change *change = data;
    g_free(change->name);
    g_free(change->filter);
    g_free(change->said);
    g_free(change);
}

static void *make_change(const Worksite *site, void *input, GError **error)
{
    Change *change = input;
    change->said = change->listing
                       ? saved_store(site->db, site->catalog, change->name, change->listing, change->filter, error)
                       : saved_forget(site->db, change->name, error);
    return change->said ? db_query(site->db, sql_new(SAVED_QUERY), error) : NULL;
}

static void changed(void *owner, void *change, void *saved, const GError *error)
{
    Console *console = owner;
    console_notify(console, error ? STYLE_BAD : STYLE_GOOD, "%s", error ? error->message : ((Change *)change)->said);
    if (saved) {
        rows_unref(console->saved);
        console->saved = saved;
    }
}

static gboolean start_change(Console *console, const char *name, const List *list, GError **error)
{
    static const JobKind kind = {make_change, changed, change_free, (GDestroyNotify)rows_unref};
    if (console_is_read_only(console))
        return error_set(error, PAYOPS_ERROR_REFUSED, "%s", console_why_read_only(console));
    if (!*name)
        return error_set(error, PAYOPS_ERROR_USAGE, _("Give the filter's name."));
    if (console->saving)
        return error_set(error, PAYOPS_ERROR_FAILED, _("The last change is still under way. Try again."));
    Change change = {g_strdup(name), list ? list->listing : NULL, list ? g_strdup(list->filter) : NULL};
    job_start(&console->saving, console->session, &kind, console, g_memdup2(&change, sizeof change));
    return TRUE;
}

gboolean saved_can_save(const View *screen)
{
    return screen->kind->draw == list_draw && *((const List *)screen)->filter;
}

gboolean saved_save_as(View *screen, const char *name, GError **error)
{
    if (!saved_can_save(screen))
        return error_set(error, PAYOPS_ERROR_USAGE, _("There is no filter to save. Open a list, and press / first."));
    return start_change(screen->console, name, (List *)screen, error);
}

gboolean saved_drop(Console *console, const char *name, GError **error)
{
    return start_change(console, name, NULL, error);
}

void saved_add_names(const Console *console, const char *before, GStrvBuilder *lines)
{
    for (guint row = 0; row < rows_count(console->saved); row++) {
        g_autofree char *line = g_strconcat(before, rows_get(console->saved, row, "name"), NULL);
        g_strv_builder_add(lines, line);
    }
}

/* The names that are taken, as saving under one replaces it. */
static GStrv complete_name(View *screen, const char *text)
{
    const Rows *saved = screen->console->saved;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (guint row = 0; row < rows_count(saved); row++)
        if (g_str_has_prefix(rows_get(saved, row, "name"), text))
            g_strv_builder_add(names, rows_get(saved, row, "name"));
    return g_strv_builder_end(names);
}

void saved_ask_name(View *screen)
{
    static const PromptKind kind = {"@", N_("a name for this filter"), complete_name, saved_save_as};
    prompt_open(screen->console, &kind, "", screen->console->name_history);
}

void saved_describe(const Console *console, const char *title, Document *document)
{
    static const Column columns[] = {
        {"name", "", COLUMN_WORD, 1, .link = "@screen"},
        {"screen", "", COLUMN_WORD, 1},
        {"filter", "", COLUMN_TEXT, 1},
        {0},
    };
    const Rows *saved = console->saved;
    g_autoptr(Rows) rows = rows_new(WORDS("name", "screen", "filter"));
    for (guint row = 0; row < rows_count(saved); row++) {
        g_autofree char *name = g_strconcat("@", rows_get(saved, row, "name"), NULL);
        rows_add(rows, WORDS(name, rows_get(saved, row, "screen"), rows_get(saved, row, "filter")));
    }
    document_add(document, BLOCK_TABLE, "saved", title, columns, rows);
}

void saved_open(View *screen)
{
    Document *document = document_new();
    saved_describe(screen->console, NULL, document);
    document_add_note(document, "%s",
                      rows_count(screen->console->saved)
                          ? _("After / or : type @NAME to use one. :forget NAME deletes one.")
                          : _("You have none yet. Filter a list with /, then press S to save the filter."));
    report_open(screen->console, _("Saved filters"), document);
}
