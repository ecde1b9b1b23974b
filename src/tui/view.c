/* What all views share: their place on the stack, and how their loading went. */
#include "console.h"
#include "payops/error.h"

#define SLOW_LOAD (1000 * G_TIME_SPAN_MILLISECOND)
#define SLOW_LOAD_SPACING 10 /* a slow screen keeps the database busy for a tenth of the time at most */
#define SAY_LOADING_AFTER_MS 150

void *view_open(Console *console, const ViewKind *kind, gsize size, const char *title)
{
    View *view = g_malloc0(size);
    *view = (View){kind, console, g_strdup(title)};
    g_ptr_array_add(console->views, view);
    return view;
}

void view_free(void *data)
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

gboolean view_is_resting(const View *view)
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
    canvas_lines((Area){area.top, area.left + 3, area.height, area.width - 6}, 1, lines);
    return TRUE;
}
