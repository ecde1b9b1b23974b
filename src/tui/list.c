#include "list.h"

#include "lookup.h"
#include "payops/filter.h"
#include "payops/page.h"
#include "payops/saved.h"
#include "payops/sort.h"
#include "prompt.h"

/* The pane follows the cursor once it rests, so that moving costs no query. */
#define PANE_REST_MS 120

typedef struct {
    Fetch fetch;
    gboolean anchored;
    gboolean hasty;
    Sql *sql;
} Fetching;

static void fetch(List *list, Fetch what);

static const char *cursor_id(const List *list)
{
    return window_id(&list->window, list->window.cursor);
}

static void pane_loaded(void *owner, void *lookup, void *document, const GError *error G_GNUC_UNUSED)
{
    List *list = owner;
    document_free(list->pane);
    g_free(list->pane_id);
    list->pane = document;
    list->pane_id = g_strdup(((Lookup *)lookup)->id);
}

static gboolean load_pane(void *data)
{
    static const JobKind kind = {lookup_run, pane_loaded, lookup_free, (GDestroyNotify)document_free};
    List *list = data;
    list->pane_timer = 0;
    if (list->has_pane && cursor_id(list))
        job_start(&list->pane_job, list->view.console->session, &kind, list,
                  lookup_new(list->listing, cursor_id(list)));
    return G_SOURCE_REMOVE;
}

static void keep_up(List *list)
{
    Fetch wanted = FETCH_AGAIN;
    if (!list->view.job && !list->view.failure && (list->is_rough || window_wants(&list->window, &wanted)))
        fetch(list, wanted);
    g_clear_handle_id(&list->pane_timer, g_source_remove);
    if (list->has_pane)
        list->pane_timer = g_timeout_add(list->pane ? PANE_REST_MS : 0, load_pane, list);
}

static void *run_fetch(const Worksite *site, void *fetching, GError **error)
{
    return db_run(site->db, ((Fetching *)fetching)->sql, error);
}

static void fetched(void *owner, void *input, void *result, const GError *error)
{
    List *list = owner;
    const Fetching *fetching = input;
    g_autoptr(Rows) page = result;
    if (!view_loaded(&list->view, error))
        return;
    window_receive(&list->window, fetching->fetch, fetching->anchored, page);
    list->is_rough = fetching->hasty && rows_count(page) > 0;
    g_clear_pointer(&list->table, table_free);
    keep_up(list);
}

static void fetching_free(void *fetching)
{
    sql_free(((Fetching *)fetching)->sql);
    g_free(fetching);
}

static gboolean has_slow_column(const Listing *listing)
{
    for (const Column *column = listing->columns; column->name; column++)
        if (column->is_slow)
            return TRUE;
    return FALSE;
}

static void fetch(List *list, Fetch what)
{
    static const JobKind kind = {run_fetch, fetched, fetching_free, (GDestroyNotify)rows_unref};
    const Entry *anchor = window_anchor(&list->window, what);
    g_auto(GStrv) cursor = anchor ? page_cursor(anchor->rows, anchor->row) : NULL;
    gboolean upward = what == FETCH_LAST || what == FETCH_PREVIOUS;
    Page page = {list->listing, list->filter, (const char *const *)cursor, what == FETCH_AGAIN, upward, WINDOW_PAGE};
    page.hasty = !list->view.loaded_at && has_slow_column(list->listing);
    g_autoptr(GError) error = NULL;
    Fetching fetching = {what, anchor != NULL, page.hasty,
                         page_sql(console_catalog(list->view.console), &page, &error)};
    list->fetching = what;
    if (fetching.sql)
        view_load(&list->view, &kind, g_memdup2(&fetching, sizeof fetching));
    else
        view_loaded(&list->view, error);
}

/* Rows of another filter or order must not stand under this one's title, even for a moment. */
static void start_over(List *list)
{
    window_clear(&list->window);
    window_init(&list->window);
    g_clear_pointer(&list->table, table_free);
    g_clear_error(&list->view.failure);
    job_drop(&list->view.job);
    list->view.loaded_at = 0;
    fetch(list, FETCH_FIRST);
}

static void reload(View *view)
{
    fetch((List *)view, view->loaded_at ? FETCH_AGAIN : FETCH_FIRST);
}

static void set_filter(List *list, const char *filter)
{
    const char *title = _(list->listing->screen->title);
    g_free(list->filter);
    g_free(list->view.title);
    list->filter = g_strdup(filter);
    g_autofree char *own = *filter ? g_strconcat(title, " ", filter, NULL) : g_strdup(title);
    list->view.title = list->picks_for
                           ? g_strdup_printf(_("%s: choose among %s"), _(list->picks_for->screen->title), own)
                           : g_steal_pointer(&own);
    g_hash_table_remove_all(list->marks);
    job_drop(&list->marking);
    start_over(list);
}

static GStrv complete_filter(View *view, const char *text)
{
    return saved_complete(view->console->saved, ((List *)view)->listing, text);
}

static gboolean accept_filter(View *view, const char *typed, GError **error)
{
    g_autofree char *text = saved_expand(view->console->saved, ((List *)view)->listing, typed, error);
    if (!text || !page_check(console_catalog(view->console), ((List *)view)->listing, text, error))
        return FALSE;
    set_filter((List *)view, text);
    return TRUE;
}

static void open_filter(View *view)
{
    static const PromptKind kind = {"/", N_("an id, or as in state:failed amount>=100 created:today"), complete_filter,
                                    accept_filter};
    const char *filter = ((List *)view)->filter;
    g_autofree char *continued = g_strconcat(filter, *filter ? " " : "", NULL);
    prompt_open(view->console, &kind, continued, view->console->filter_history);
}

static void move_by(List *list, int rows)
{
    /* A refresh that is under way was asked for the place that the cursor is leaving. */
    if (list->fetching == FETCH_AGAIN && ABS(rows) > 1)
        job_drop(&list->view.job);
    window_move(&list->window, rows, list->height);
    keep_up(list);
}

static void jump(List *list, gboolean to_end)
{
    if (!(to_end ? list->window.at_end : list->window.at_start)) {
        fetch(list, to_end ? FETCH_LAST : FETCH_FIRST);
        return;
    }
    if (list->view.loaded_at)
        job_drop(&list->view.job);
    move_by(list, (to_end ? 1 : -1) * window_count(&list->window));
}

static void scroll_sideways(List *list, int columns)
{
    int count = (int)columns_count(list->listing->columns);
    list->shift = CLAMP(list->shift + columns, 0, MAX(count - 2, 0));
    g_clear_pointer(&list->table, table_free);
}

static gboolean move(View *view, Key key)
{
    List *list = (List *)view;
    gunichar code = key.code;
    if (code == PRESS_DOWN || code == 'j' || code == PRESS_UP || code == 'k') {
        move_by(list, code == PRESS_DOWN || code == 'j' ? 1 : -1);
    } else if (code == PRESS_PAGE_DOWN || code == PRESS_PAGE_UP) {
        int rows = code == PRESS_PAGE_DOWN ? list->height : -list->height;
        list->window.top += rows;
        move_by(list, rows);
    } else if (code == PRESS_HOME || code == 'g' || code == PRESS_END || code == 'G') {
        jump(list, code == PRESS_END || code == 'G');
    } else if (code == PRESS_LEFT || code == PRESS_RIGHT) {
        scroll_sideways(list, code == PRESS_RIGHT ? 1 : -1);
    } else {
        return FALSE;
    }
    return TRUE;
}

static gboolean has_row(const View *view)
{
    return cursor_id((const List *)view) != NULL;
}

static gboolean may_have_rows(const View *view)
{
    return !view->loaded_at || has_row(view);
}

static gboolean has_actions(const View *view)
{
    const List *list = (const List *)view;
    gboolean has_target = has_row(view) || g_hash_table_size(list->marks);
    for (const Action *action = list->listing->screen->actions; action && action->verb; action++)
        if (has_target || action->rowless)
            return view->loaded_at != 0;
    return FALSE;
}

static gboolean can_mark(const View *view)
{
    return has_actions(view) && has_row(view);
}

static gboolean can_load(const View *view)
{
    return ((const List *)view)->listing->screen->loads == LOADS_STATEMENTS;
}

static gboolean can_load_report(const View *view)
{
    return ((const List *)view)->listing->screen->loads == LOADS_BALANCES;
}

/* A row that sums up another screen's rows names them by `screen` and `filter`, and opens on those. */
static void open_row(View *view)
{
    List *list = (List *)view;
    const Entry *entry = window_entry(&list->window, list->window.cursor);
    const char *screen = rows_get(entry->rows, entry->row, "screen");
    const char *filter = rows_get(entry->rows, entry->row, "filter");
    g_autofree char *picked = list->picks_for ? filter_term(*list->picks_for->screen->needs, cursor_id(list)) : NULL;
    if (picked)
        list_open(view->console, list->picks_for, picked);
    else if (screen && filter && screen_find(screen) && !column_find(list->listing->columns, "filter"))
        console_go(view->console, screen, NULL, filter);
    else
        detail_open(view->console, list->listing, cursor_id(list));
}

static void mark(View *view)
{
    marks_toggle((List *)view);
    move_by((List *)view, 1);
}

static void next_order(View *view)
{
    g_autofree char *filter = sort_next(((List *)view)->listing, ((List *)view)->filter);
    set_filter((List *)view, filter);
}

static void toggle_pane(View *view)
{
    ((List *)view)->has_pane ^= TRUE;
    keep_up((List *)view);
}

static void copy(View *view)
{
    console_copy(view->console, cursor_id((List *)view));
}

static void clear(View *view)
{
    List *list = (List *)view;
    job_drop(&list->pane_job);
    job_drop(&list->marking);
    g_clear_handle_id(&list->pane_timer, g_source_remove);
    window_clear(&list->window);
    table_free(list->table);
    document_free(list->pane);
    g_hash_table_unref(list->marks);
    g_free(list->pane_id);
    g_free(list->filter);
}

void list_open(Console *console, const Listing *listing, const char *filter)
{
    static const Binding bindings[] = {
        {{PRESS_ENTER}, "Enter", N_("open"), N_("Open the row"), open_row, has_row},
        {{'l'}, "l", N_("load statement"), N_("Load a statement and reconcile it"), load_open, can_load},
        {{'l'},
         "l",
         N_("check"),
         N_("Load a channel's balance report, or check the ledger"),
         load_open_report,
         can_load_report},
        {{'a'}, "a", N_("act"), N_("The actions for this row or the marked ones, and why not"), marks_act, has_actions},
        {{'/'}, "/", N_("filter"), N_("Filter the list"), open_filter},
        {{'S'}, "S", N_("save"), N_("Save this filter under a name"), saved_ask_name, saved_can_save},
        {{' '}, "Space", N_("mark"), N_("Mark the row"), mark, can_mark},
        {{'*'}, "*", NULL, N_("Mark all that the filter finds, or clear the marks"), marks_toggle_all, can_mark},
        {{'e'}, "e", N_("export"), N_("Export all that the filter finds, as xlsx, csv or json"), export_open},
        {{'s'},
         "s",
         N_("sort"),
         N_("Turn the order round, then sort by other columns where there are any"),
         next_order,
         may_have_rows},
        {{'p'}, "p", N_("preview"), N_("Show or hide the preview of the row"), toggle_pane, may_have_rows},
        {{'y'}, "y", N_("copy id"), N_("Copy the id to your clipboard"), copy, has_row},
        {{PRESS_DOWN}, "↑↓", NULL, N_("Move; also j k, PgUp and PgDn, and g G for the ends")},
        {{PRESS_RIGHT},
         "←→",
         N_("columns"),
         N_("Scroll through all columns; the first stays"),
         .applies = may_have_rows},
        {{0}},
    };
    static const ViewKind kind = {FALSE, bindings, list_draw, move, reload, list_summary, clear};
    List *list = view_open(console, &kind, sizeof *list, NULL);
    const char *const *picks_on = *filter ? NULL : listing->screen->picks_on;
    const Listing *other = picks_on ? catalog_find(console_catalog(console), *picks_on, NULL) : NULL;
    if (other) {
        list->picks_for = listing;
        listing = other;
        /* A source may lack the filter's column. */
        filter = page_check(console_catalog(console), other, picks_on[1], NULL) ? picks_on[1] : "";
    }
    list->listing = listing;
    list->marks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    list->has_pane = listing->screen->has_pane;
    window_init(&list->window);
    set_filter(list, filter);
}
