#include "list.h"
#include "payops/action.h"
#include "payops/page.h"

typedef struct {
    const Listing *listing;
    char *filter;
    GStrv among;
} Search;

static void search_free(void *data)
{
    g_free(((Search *)data)->filter);
    g_strfreev(((Search *)data)->among);
    g_free(data);
}

static void *find_ids(const Worksite *site, void *input, GError **error)
{
    const Search *search = input;
    Page all = {search->listing, search->filter, .limit = ACTION_MAX_RECORDS + 1,
                .among = (const char *const *)search->among};
    return page_ids(site->db, site->catalog, &all, error);
}

static void clear_marks(View *view)
{
    g_hash_table_remove_all(((List *)view)->marks);
}

static void found_ids(void *owner, void *input, void *result, const GError *error)
{
    List *list = owner;
    Console *console = list->view.console;
    g_auto(GStrv) ids = result;
    if (error) {
        console_notify(console, STYLE_WARNING, "%s", error->message);
        return;
    }
    if (g_strv_length(ids) > ACTION_MAX_RECORDS) {
        console_notify(console, STYLE_WARNING, _("One action takes at most %d records. Narrow the filter."),
                       ACTION_MAX_RECORDS);
        return;
    }
    clear_marks(&list->view);
    for (GStrv id = ids; *id; id++)
        g_hash_table_add(list->marks, g_strdup(*id));
    if (!((Search *)input)->among || console_top(console) != &list->view)
        return;
    if (*ids)
        offers_open(&list->view, list->listing, (const char *const *)ids, clear_marks);
    else
        console_notify(console, STYLE_WARNING, _("The marked rows have left this list, so their marks are cleared."));
}

static void start_search(List *list, const char *const *among)
{
    static const JobKind kind = {find_ids, found_ids, search_free, (GDestroyNotify)g_strfreev};
    Search search = {list->listing, g_strdup(list->filter), g_strdupv((GStrv)among)};
    job_start(&list->marking, list->view.console->session, &kind, list, g_memdup2(&search, sizeof search));
}

void marks_toggle(List *list)
{
    const char *id = window_id(&list->window, list->window.cursor);
    job_drop(&list->marking);
    if (!g_hash_table_remove(list->marks, id))
        g_hash_table_add(list->marks, g_strdup(id));
}

void marks_toggle_all(View *view)
{
    List *list = (List *)view;
    job_drop(&list->marking);
    if (g_hash_table_size(list->marks))
        clear_marks(view);
    else
        start_search(list, NULL);
}

void marks_act(View *view)
{
    List *list = (List *)view;
    g_autofree const char **marked = (const char **)g_hash_table_get_keys_as_array(list->marks, NULL);
    if (*marked)
        start_search(list, marked);
    else if (list->marking)
        console_notify(view->console, STYLE_PLAIN, _("The rows are still being marked."));
    else
        offers_open(view, list->listing, WORDS(window_id(&list->window, list->window.cursor)), NULL);
}
