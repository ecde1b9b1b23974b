/* What views ask of the console: going somewhere, notices, drawing and reloading. */
#include "console.h"

#define ANSWER_MILLISECONDS 800

const Catalog *console_catalog(const Console *console)
{
    return session_catalog(console->session);
}

Look console_look(const Console *console, int width)
{
    return (Look){console_catalog(console)->zone, catalog_now(console_catalog(console)), MAX(width, 1)};
}

View *console_top(const Console *console)
{
    return console->views->pdata[console->views->len - 1];
}

View *console_screen(const Console *console)
{
    guint i = console->views->len - 1;
    while (((View *)console->views->pdata[i])->kind->is_overlay)
        i--;
    return console->views->pdata[i];
}

static void start_counting(Console *console);

static gboolean on_draw(void *data)
{
    Console *console = data;
    console->drawing = 0;
    g_ptr_array_set_size(console->closed, 0);
    frame_draw(console);
    /* Only now, as the first rows would have to share the machine with the connections that this opens. */
    if (!console->has_counted && !console_screen(console)->job)
        start_counting(console);
    return G_SOURCE_REMOVE;
}

void console_redraw(void *data)
{
    Console *console = data;
    if (!console->drawing)
        console->drawing = g_idle_add(on_draw, console);
}

void console_notify(Console *console, Style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_free(console->notice);
    console->notice = g_strdup_vprintf(format, args);
    console->notice_style = style;
    va_end(args);
}

void console_go(Console *console, const char *screen, const char *id, const char *filter)
{
    g_autoptr(GError) error = NULL;
    const Listing *listing = catalog_find(console_catalog(console), screen, &error);
    if (g_str_equal(screen, LINK_ANYWHERE))
        goto_find(console, id);
    else if (!listing)
        console_notify(console, STYLE_WARNING, "%s", error->message);
    else if (id || listing->screen->is_overview)
        detail_open(console, listing, id);
    else
        list_open(console, listing, filter ? filter : "");
}

static void *count(const Worksite *site, void *input G_GNUC_UNUSED, GError **error)
{
    return db_query(site->db, sql_new("select * from payops.waiting_counts"), error);
}

static void counted(void *owner, void *input G_GNUC_UNUSED, void *result, const GError *error G_GNUC_UNUSED)
{
    Console *console = owner;
    rows_unref(console->counts);
    console->counts = result;
}

static void start_counting(Console *console)
{
    static const JobKind kind = {count, counted, NULL, (GDestroyNotify)rows_unref};
    console->has_counted = TRUE;
    job_start(&console->counting, console->session, &kind, console, NULL);
    server_inquire(console);
}

void console_reload(Console *console)
{
    View *screen = console_screen(console);
    screen->kind->reload(screen);
    start_counting(console);
}

void console_switch(Console *console, Session *session)
{
    g_clear_pointer(&console->session, session_unref);
    console->session = session;
    server_forget(console->server);
    job_drop(&console->saving);
    rows_unref(console->saved);
    console->saved = rows_ref(session_catalog(session)->saved);
    g_ptr_array_add(console->catalogs, catalog_ref(session_catalog(session)));
}

void console_copy(Console *console, const char *text)
{
    canvas_copy(text);
    console_notify(console, STYLE_PLAIN, _("Sent %s to your terminal's clipboard."), text);
}

void console_quit(Console *console)
{
    g_main_loop_quit(console->loop);
}

gboolean console_refresh(void *data)
{
    Console *console = data;
    View *screen = console_screen(console);
    if (!screen->job && !view_is_resting(screen))
        screen->kind->reload(screen);
    if (!console->counting)
        start_counting(console);
    return G_SOURCE_CONTINUE;
}

static void on_answer_time(void *data)
{
    ((Console *)data)->awaiting = 0;
    console_refresh(data);
}

void console_reload_soon(Console *console)
{
    g_clear_handle_id(&console->awaiting, g_source_remove);
    console->awaiting = g_timeout_add_once(ANSWER_MILLISECONDS, on_answer_time, console);
}
