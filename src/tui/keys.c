/* The way from a key to what it does, and the keys that every screen has. */
#include "console.h"

static void go_back(View *view)
{
    Console *console = view->console;
    if (console->views->len == 1) {
        console_notify(console, STYLE_PLAIN, _("This is the first screen; q quits."));
        return;
    }
    view_close(view);
    if (!view_is_resting(console_screen(console)))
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

void keys_press(Key key, void *data)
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
