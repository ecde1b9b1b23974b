/* The console's life: setting it up, its main loop and signals, and taking it down. */
#include <glib-unix.h>
#include <signal.h>

#include "console.h"
#include "payops/error.h"
#include "payops/page.h"
#include "payops/saved.h"

#define RELOAD_SECONDS 5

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
        g_timeout_add_seconds(RELOAD_SECONDS, console_refresh, console),
    };
    gboolean opened = canvas_open(error);
    if (opened) {
        Keyboard *keyboard = keyboard_new(keys_press, console);
        jobs_watch(console_redraw, console);
        frame_draw(console);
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
