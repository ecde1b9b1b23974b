/* The main loop, the stack of views, and the way from a key to what it does. */
#include "console.h"

#include <glib-unix.h>
#include <signal.h>

#include "payops/error.h"
#include "payops/page.h"
#include "payops/saved.h"

#define RELOAD_SECONDS 5
#define ANSWER_MILLISECONDS 800
#define SLOW_LOAD (1000 * G_TIME_SPAN_MILLISECOND)
#define SLOW_LOAD_SPACING 10 /* a slow screen keeps the database busy for a tenth of the time at most */
#define SAY_LOADING_AFTER_MS 150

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

static gboolean on_draw(void *data)
{
    Console *console = data;
    console->drawing = 0;
    g_ptr_array_set_size(console->closed, 0);
    frame_draw(console);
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

void *view_open(Console *console, const ViewKind *kind, gsize size, const char *title)
{
    View *view = g_malloc0(size);
    *view = (View){kind, console, g_strdup(title)};
    g_ptr_array_add(console->views, view);
    return view;
}

static void view_free(void *data)
{
    View *view = data;
    view->kind->clear(view);
    g_clear_error(&view->failure);
    g_free(view->title);
    g_free(view);
}

void view_close(View *view)
{
    job_drop(&view->job);
    if (g_ptr_array_remove(view->console->views, view))
        g_ptr_array_add(view->console->closed, view);
}

void view_load(View *view, const JobKind *kind, void *input)
{
    view->asked_at = g_get_monotonic_time();
    job_start(&view->job, view->console->session, kind, view, input);
}

gboolean view_loaded(View *view, const GError *error)
{
    g_clear_error(&view->failure);
    view->failure = error ? g_error_copy(error) : NULL;
    /* A lost server, or a standby that was busy, is worth asking again and again; a heavy or cancelled query is not. */
    gboolean may_pass = error_is(error, PAYOPS_ERROR_CONNECTION) || error_is(error, PAYOPS_ERROR_RETRY);
    gint64 took = g_get_monotonic_time() - view->asked_at;
    if (error) {
        view->rests_to = may_pass ? 0 : G_MAXINT64;
        return FALSE;
    }
    view->rests_to = took > SLOW_LOAD ? view->asked_at + took * SLOW_LOAD_SPACING : 0;
    view->loaded_at = catalog_now(console_catalog(view->console));
    return TRUE;
}

static gboolean is_resting(const View *view)
{
    return g_get_monotonic_time() < view->rests_to;
}

gboolean view_draw_absence(const View *view, Area area)
{
    if (view->loaded_at)
        return FALSE;
    g_autoptr(GPtrArray) lines = lines_new();
    if (view->failure)
        lines_add_paragraph(lines, view->failure->message, STYLE_WARNING, area.width - 6);
    else if (job_age(view->job) > SAY_LOADING_AFTER_MS)
        lines_add_paragraph(lines, _("Loading… Ctrl-C cancels."), STYLE_FAINT, area.width - 6);
    for (guint i = 0; i < lines->len; i++)
        canvas_line((Area){area.top, area.left + 3, area.height, area.width - 6}, (int)i + 1, lines->pdata[i], -1);
    return TRUE;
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

static gboolean on_reload_time(void *data)
{
    Console *console = data;
    View *screen = console_screen(console);
    if (!screen->job && !is_resting(screen))
        screen->kind->reload(screen);
    if (!console->counting)
        start_counting(console);
    return G_SOURCE_CONTINUE;
}

static void on_answer_time(void *data)
{
    ((Console *)data)->awaiting = 0;
    on_reload_time(data);
}

void console_reload_soon(Console *console)
{
    g_clear_handle_id(&console->awaiting, g_source_remove);
    console->awaiting = g_timeout_add_once(ANSWER_MILLISECONDS, on_answer_time, console);
}

static void go_back(View *view)
{
    Console *console = view->console;
    if (console->views->len == 1) {
        console_notify(console, STYLE_PLAIN, _("This is the first screen; q quits."));
        return;
    }
    view_close(view);
    if (!is_resting(console_screen(console)))
        console_screen(console)->kind->reload(console_screen(console));
}

static gboolean is_first(const View *view)
{
    return view->console->views->len == 1;
}

static gboolean is_not_first(const View *view)
{
    return !is_first(view);
}

static void quit(View *view)
{
    console_quit(view->console);
}

static void open_goto(View *view)
{
    goto_open(view->console);
}

static void reload(View *view)
{
    console_reload(view->console);
}

static void cancel(View *view)
{
    if (!view->job && !view->console->errand)
        console_notify(view->console, STYLE_PLAIN, _("Nothing is running. To leave, type :quit"));
    job_cancel(view->job);
    job_cancel(view->console->errand);
}

const Binding console_bindings[] = {
    {{':', u'：'}, ":", N_("go to"), N_("Go to a screen or to any id; :login NAME; :quit"), open_goto},
    {{'f'}, "f", NULL, N_("Your saved filters; :@NAME opens one, and :forget NAME deletes it"), saved_open},
    {{'r'}, "r", NULL, N_("Refresh now; screens also refresh by themselves"), reload},
    {{CONTROL('c')}, "Ctrl-C", NULL, N_("Cancel the query that is running"), cancel},
    {{'?', u'？'}, "?", N_("help"), N_("This help"), help_open},
    {{'q'}, "q", N_("quit"), N_("Quit"), quit, is_first},
    {{'q'}, "q", N_("back"), N_("Back, as Esc; on the first screen, quit"), go_back, is_not_first},
    {{PRESS_ESCAPE}, .run = go_back},
    {{0}},
};

static gboolean run_binding(View *view, const Binding *bindings, Key key)
{
    for (const Binding *binding = bindings; binding && binding->keys[0]; binding++) {
        gboolean bound = binding->keys[0] == key.code || binding->keys[1] == key.code || binding->keys[2] == key.code;
        if (bound && binding->run && (!binding->applies || binding->applies(view))) {
            binding->run(view);
            return TRUE;
        }
    }
    return FALSE;
}

static void on_key(Key key, void *data)
{
    Console *console = data;
    if (key.code == PRESS_HANG_UP)
        console_quit(console);
    /* Keys must not act on what a window that is too small cannot show. */
    if (!g_main_loop_is_running(console->loop) || !console->body.height)
        return;
    View *top = console_top(console);
    g_clear_pointer(&console->notice, g_free);
    console_redraw(console);
    if (key.code == CONTROL('l'))
        canvas_reset();
    else if (run_binding(top, top->kind->bindings, key) || top->kind->press(top, key) || top->kind->is_overlay)
        return;
    else if (key.code == PRESS_PASTE)
        console_notify(console, STYLE_PLAIN, _("Pasted text goes only into a field. Press : or / first."));
    else
        run_binding(top, console_bindings, key);
}

static gboolean on_stop_signal(void *console)
{
    console_quit(console);
    return G_SOURCE_CONTINUE;
}

static gboolean on_resize(void *console)
{
    canvas_reset();
    frame_draw(console);
    return G_SOURCE_CONTINUE;
}

static gboolean run_loop(Console *console, GError **error)
{
    /* Before ncurses starts, which leaves alone the signals that already have a handler. */
    const guint sources[] = {
        g_unix_signal_add(SIGHUP, on_stop_signal, console),
        g_unix_signal_add(SIGTERM, on_stop_signal, console),
        g_unix_signal_add(SIGINT, on_stop_signal, console),
        g_unix_signal_add(SIGWINCH, on_resize, console),
        g_timeout_add_seconds(RELOAD_SECONDS, on_reload_time, console),
    };
    gboolean opened = canvas_open(error);
    if (opened) {
        Keyboard *keyboard = keyboard_new(on_key, console);
        jobs_watch(console_redraw, console);
        frame_draw(console);
        start_counting(console);
        g_main_loop_run(console->loop);
        keyboard_free(keyboard);
        canvas_close();
    }
    for (gsize i = 0; i < G_N_ELEMENTS(sources); i++)
        g_source_remove(sources[i]);
    g_clear_handle_id(&console->awaiting, g_source_remove);
    return opened;
}

/* A mistake on the command line is told there, before the screen is taken over. */
static gboolean open_first_screen(Console *console, GError **error)
{
    const TuiOptions *options = &console->options;
    const Listing *listing = catalog_find(console_catalog(console), options->screen ? options->screen : "home", error);
    if (!listing)
        return FALSE;
    g_autofree char *filter =
        options->filter ? saved_expand_words(console_catalog(console), listing, options->filter, error) : g_strdup("");
    if (!filter || (*filter && !page_check(console_catalog(console), listing, filter, error)))
        return FALSE;
    console_go(console, listing->screen->name, NULL, filter);
    return TRUE;
}

static void console_clear(Console *console)
{
    while (console->views->len)
        view_close(console_top(console));
    job_drop(&console->counting);
    job_drop(&console->errand);
    server_free(console->server);
    job_drop(&console->saving);
    g_clear_handle_id(&console->drawing, g_source_remove);
    g_ptr_array_unref(console->closed);
    jobs_stop();
    g_ptr_array_unref(console->views);
    g_ptr_array_unref(console->catalogs);
    g_ptr_array_unref(console->filter_history);
    g_ptr_array_unref(console->command_history);
    g_ptr_array_unref(console->name_history);
    rows_unref(console->saved);
    session_unref(console->session);
    rows_unref(console->counts);
    g_free(console->notice);
    g_main_loop_unref(console->loop);
}

gboolean tui_run(Db *db, const TuiOptions *options, GError **error)
{
    if (options->files && !g_file_test(options->files, G_FILE_TEST_IS_DIR))
        return error_set(error, PAYOPS_ERROR_USAGE, _("--files takes a folder, and %s is none."), options->files);
    g_autoptr(Catalog) catalog = tui_check_terminal(error) ? catalog_load(db, error) : NULL;
    if (!catalog)
        return FALSE;
    Console console = {
        .options = *options,
        .server = server_new(),
        .catalogs = g_ptr_array_new_with_free_func((GDestroyNotify)catalog_unref),
        .views = g_ptr_array_new(),
        .closed = g_ptr_array_new_with_free_func(view_free),
        .filter_history = g_ptr_array_new_with_free_func(g_free),
        .command_history = g_ptr_array_new_with_free_func(g_free),
        .name_history = g_ptr_array_new_with_free_func(g_free),
        .loop = g_main_loop_new(NULL, FALSE),
    };
    console_switch(&console, session_new(db_move(db), catalog));
    gboolean ran = open_first_screen(&console, error) && run_loop(&console, error);
    console_clear(&console);
    return ran;
}
