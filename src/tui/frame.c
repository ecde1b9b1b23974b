/* What surrounds every screen: who and where on top, then the breadcrumbs, and notices and the key bar below. */
#include "console.h"
#include "payops/text.h"
#include "payops/time.h"

#define STALLED_AFTER_MS 2000
#define MOST_NOTICE_LINES 4
#define ROOM_FOR_ALERTS 10

static void draw_identity(const Console *console, Area whole)
{
    const Catalog *catalog = console_catalog(console);
    g_autofree char *environment = g_strdup_printf(" %s ", catalog->environment ? catalog->environment : "");
    g_autofree char *who = g_strdup_printf("  %s@%s", catalog->login, catalog->database);
    g_autofree char *safe_environment = text_visible(environment);
    g_autofree char *safe_who = text_visible(who);
    gboolean is_live = g_ascii_strncasecmp(environment, " PROD", 5) == 0;
    int x = canvas_text(whole, 0, 1, "payops  ", STYLE_STRONG);
    x = canvas_text(whole, 0, x, safe_environment, (is_live ? STYLE_BAD : STYLE_GOOD) | PEN_INVERSE | PEN_BOLD);
    /* Where both do not fit, the state of the server matters more than the end of its name. */
    Style style = STYLE_PLAIN;
    g_autofree char *server = server_describe(console, &style);
    int room = whole.width - x - (server ? text_width(server) + ROOM_FOR_ALERTS + 3 : 0);
    g_autofree char *fitted_who = text_fit(safe_who, CLAMP(room, 0, text_width(safe_who)), FALSE);
    x = canvas_text(whole, 0, x, fitted_who, STYLE_PLAIN);
    if (server)
        x = canvas_text(whole, 0, x + 2, server, style);

    g_autoptr(GString) counts = g_string_new(NULL);
    g_autofree char *alerts = NULL;
    for (guint row = 0; row < rows_count(console->counts); row++) {
        const Screen *screen = screen_find(rows_get(console->counts, row, "screen"));
        g_autofree char *name = g_utf8_strdown(_(screen->title), -1);
        g_string_append_printf(counts, "%s%s %s", row ? " · " : "", name, rows_get(console->counts, row, "count"));
        if (row == 0 && g_str_equal(screen->name, "alerts"))
            alerts = g_strdup(counts->str);
    }
    /* Alerts stand first, in red, and stay where the other counts have no room. */
    const char *shown = x + text_width(counts->str) + 3 <= whole.width ? counts->str : alerts ? alerts : "";
    int start = whole.width - text_width(shown) - 1;
    canvas_text(whole, 0, start, shown, STYLE_FAINT);
    canvas_text(whole, 0, start, alerts ? alerts : "", STYLE_BAD);
}

static gboolean is_stale(const View *screen)
{
    return screen->loaded_at && (screen->failure || job_age(screen->job) > STALLED_AFTER_MS);
}

static char *freshness(const Console *console, const View *screen)
{
    const Catalog *catalog = console_catalog(console);
    g_autoptr(GDateTime) local = time_at(screen->loaded_at ? screen->loaded_at : catalog_now(catalog), catalog->zone);
    g_autofree char *time = g_date_time_format(local, "%T %:::z");
    g_autofree char *summary = screen->kind->summary && screen->loaded_at ? screen->kind->summary(screen) : NULL;
    if (is_stale(screen))
        return g_strdup_printf(_("stale since %s"), time);
    return summary ? g_strconcat(summary, " · ", time, NULL) : g_steal_pointer(&time);
}

static void draw_breadcrumbs(const Console *console, Area whole)
{
    const View *screen = console_screen(console);
    g_autofree char *right = freshness(console, screen);
    Area room = {1, 1, 1, whole.width - text_width(right) - 4};
    canvas_text(whole, 1, whole.width - text_width(right) - 1, right, is_stale(screen) ? STYLE_BAD : STYLE_FAINT);

    /* The nearest steps are kept when not all fit. */
    g_autofree char *here = text_visible(screen->title);
    g_autoptr(GString) trail = g_string_new(NULL);
    guint index = 0;
    g_ptr_array_find(console->views, screen, &index);
    while (index--) {
        g_autofree char *title = text_visible(((View *)console->views->pdata[index])->title);
        gboolean fits = text_width(title) + text_width(trail->str) + text_width(here) + (index ? 7 : 3) <= room.width;
        g_string_prepend(g_string_prepend(trail, " › "), fits ? title : "…");
        if (!fits)
            break;
    }
    canvas_text(room, 0, canvas_text(room, 0, 0, trail->str, STYLE_FAINT), here, STYLE_STRONG);
}

static int hint_width(const Binding *binding)
{
    return text_width(binding->name) + text_width(_(binding->hint)) + 3;
}

/* Draws the hints that fit before column `end`, or with no height only measures them. */
static int draw_hints(Area bar, int x, int end, const View *view, const Binding *bindings)
{
    for (const Binding *binding = bindings; binding && binding->keys[0]; binding++) {
        if (!binding->hint || (binding->applies && !binding->applies(view)) || x + hint_width(binding) > end)
            continue;
        canvas_text(bar, 0, canvas_text(bar, 0, x, binding->name, STYLE_ACCENT | PEN_BOLD) + 1, _(binding->hint),
                    STYLE_PLAIN);
        x += hint_width(binding);
    }
    return x;
}

static void draw_key_bar(const Console *console, Area bar)
{
    const View *top = console_top(console);
    const Binding *common = top->kind->is_overlay ? NULL : console_bindings;
    int end = bar.width + 2;
    int x = draw_hints(bar, 1, end - draw_hints((Area){0}, 0, end, top, common), top, top->kind->bindings);
    draw_hints(bar, x, end, top, common);
}

static GPtrArray *notice_lines(const Console *console, int width)
{
    GPtrArray *lines = lines_new();
    const View *screen = console_screen(console);
    if (console->notice)
        lines_add_paragraph(lines, console->notice, console->notice_style, width);
    else if (screen->failure && screen->loaded_at)
        lines_add_paragraph(lines, screen->failure->message, STYLE_WARNING, width);
    else if (is_stale(screen) || job_age(console->errand) > STALLED_AFTER_MS / 4)
        lines_add_paragraph(lines, _("Waiting for the database… Ctrl-C cancels."), STYLE_WARNING, width);
    g_ptr_array_set_size(lines, (int)MIN(lines->len, MOST_NOTICE_LINES));
    return lines;
}

void frame_draw(Console *console)
{
    Area whole = canvas_begin();
    console->body = whole;
    if (whole.height) {
        g_autoptr(GPtrArray) notice = notice_lines(console, whole.width - 2);
        View *screen = console_screen(console);
        View *top = console_top(console);
        console->body = (Area){2, 0, whole.height - 3 - (top == screen ? (int)notice->len : 0), whole.width};
        screen->kind->draw(screen, console->body);
        draw_identity(console, whole);
        draw_breadcrumbs(console, whole);
        if (top == screen)
            canvas_lines((Area){2 + console->body.height, 1, (int)notice->len, whole.width - 2}, 0, notice);
        else
            top->kind->draw(top, (Area){1, 0, whole.height - 2, whole.width});
        /* Last, as a box knows whether a link is in sight only once it is drawn. */
        draw_key_bar(console, (Area){whole.height - 1, 0, 1, whole.width});
    }
    canvas_show();
}
