/* The screen of one record, or of an overview such as home. */
#include "lookup.h"
#include "payops/error.h"
#include "payops/home.h"
#include "sheet.h"

#define COUNT_BUDGET_MS 500
#define COUNT_RETRY (60 * G_TIME_SPAN_SECOND)

typedef struct {
    View view;
    const Listing *listing;
    char *id;
    Sheet sheet;
    Job *counting;       /* home's orders */
    gint64 count_after;  /* monotonic */
    gboolean is_counted; /* the load under way shows a finished count, and so starts no other */
} Detail;

static Area inside(Area area)
{
    return (Area){area.top + 1, area.left + 1, area.height - 1, area.width - 2};
}

static void reload(View *view);

static void *count(const Worksite *site, void *input G_GNUC_UNUSED, GError **error)
{
    return home_count(site->db, COUNT_BUDGET_MS, error);
}

/* A count that fails leaves the figures as they are, and their age on the screen says so. */
static void counted(void *owner, void *input G_GNUC_UNUSED, void *result, const GError *error)
{
    Detail *detail = owner;
    g_autoptr(Rows) outcome = result;
    if (error) {
        detail->count_after = g_get_monotonic_time() + COUNT_RETRY;
    } else if (rows_is_true(outcome, 0, "changed")) {
        reload(&detail->view);
        detail->is_counted = !rows_is_true(outcome, 0, "behind");
    }
}

/* Home is shown first and counted after, so that it never waits for the source. */
static void start_counting(Detail *detail)
{
    static const JobKind kind = {count, counted, NULL, (GDestroyNotify)rows_unref};
    Console *console = detail->view.console;
    gboolean is_due = !detail->is_counted && !detail->counting && g_get_monotonic_time() >= detail->count_after;
    if (detail->sheet.is_home && is_due && !console_is_read_only(console))
        job_start(&detail->counting, console->session, &kind, detail, NULL);
}

static void loaded(void *owner, void *input G_GNUC_UNUSED, void *document, const GError *error)
{
    Detail *detail = owner;
    Console *console = detail->view.console;
    /* A stuck record that has been freed is no longer one. */
    gboolean is_gone = error_is(error, PAYOPS_ERROR_MISSING) && detail->view.loaded_at;
    if (is_gone && console_top(console) == &detail->view && console->views->len > 1) {
        view_close(&detail->view);
        console_reload(console);
        if (!console->notice)
            console_notify(console, STYLE_PLAIN, "%s", error->message);
    } else if (view_loaded(&detail->view, error)) {
        sheet_set(&detail->sheet, console, document, inside(console->body).width);
        start_counting(detail);
    }
}

static void reload(View *view)
{
    static const JobKind kind = {lookup_run, loaded, lookup_free, (GDestroyNotify)document_free};
    ((Detail *)view)->is_counted = FALSE;
    view_load(view, &kind, lookup_new(((Detail *)view)->listing, ((Detail *)view)->id));
}

static void draw(View *view, Area area)
{
    Sheet *sheet = &((Detail *)view)->sheet;
    if (!view_draw_absence(view, area))
        sheet_draw(sheet, view->console, inside(area));
}

static char *summary(const View *view)
{
    int below = sheet_below(&((const Detail *)view)->sheet);
    return below ? g_strdup_printf(_("↓ %d more"), below) : NULL;
}

static const Piece *chosen(const View *view)
{
    return sheet_link(&((const Detail *)view)->sheet);
}

static gboolean has_link(const View *view)
{
    return chosen(view) != NULL;
}

static void follow(View *view)
{
    console_go(view->console, chosen(view)->screen, chosen(view)->id, chosen(view)->filter);
}

/* The id as the record itself has it, which the one it was opened by need not be. */
static const char *own_id(const Detail *detail)
{
    const Document *document = detail->id ? detail->sheet.document : NULL;
    return document ? rows_get(((Block *)document->pdata[0])->rows, 0, "id") : NULL;
}

static gboolean has_id(const View *view)
{
    return own_id((const Detail *)view) != NULL;
}

static gboolean has_actions(const View *view)
{
    return has_id(view) && ((const Detail *)view)->listing->screen->actions;
}

static void act(View *view)
{
    offers_open(view, ((Detail *)view)->listing, WORDS(own_id((Detail *)view)), NULL);
}

static void copy(View *view)
{
    console_copy(view->console, own_id((Detail *)view));
}

static void export_record(View *view)
{
    export_open_record(view, ((Detail *)view)->listing, own_id((Detail *)view));
}

static gboolean is_report(const View *view)
{
    return has_id(view) && ((const Detail *)view)->listing->screen->is_report;
}

static gboolean can_load(const View *view)
{
    return ((const Detail *)view)->listing->screen->loads == LOADS_STATEMENTS;
}

static gboolean move(View *view, Key key)
{
    return sheet_press(&((Detail *)view)->sheet, key);
}

static void clear(View *view)
{
    job_drop(&((Detail *)view)->counting);
    sheet_clear(&((Detail *)view)->sheet);
    g_free(((Detail *)view)->id);
}

void detail_open(Console *console, const Listing *listing, const char *id)
{
    static const Binding bindings[] = {
        {{PRESS_ENTER}, "Enter", N_("open"), N_("Open the chosen link"), follow, has_link},
        {{'a'}, "a", N_("act"), N_("The actions for this record, and why not"), act, has_actions},
        {{'l'}, "l", N_("load statement"), N_("Load a statement and reconcile it"), load_open, can_load},
        {{'e'}, "e", N_("export"), N_("Export the whole report, as xlsx, csv or json"), export_record, is_report},
        {{PRESS_DOWN}, "↑↓←→", N_("choose"), N_("Choose a link, or scroll; also j k g G, Tab, PgUp and PgDn")},
        {{'y'}, "y", N_("copy id"), N_("Copy the id to your clipboard"), copy, has_id},
        {{0}},
    };
    static const ViewKind kind = {FALSE, bindings, draw, move, reload, summary, clear};
    g_autofree char *name = id ? screen_record_name(listing->screen, id) : NULL;
    Detail *detail = view_open(console, &kind, sizeof *detail, name ? name : _(listing->screen->title));
    detail->listing = listing;
    detail->id = g_strdup(id);
    detail->sheet.is_home = listing->screen->is_overview;
    reload(&detail->view);
}
