/* Home's panels, arranged for the room that there is. */
#include "payops/home.h"

#include "panel.h"
#include "payops/message.h"
#include "payops/text.h"

#define GUTTER 4
#define NARROWEST_PANEL 35
#define ROOMY_PANEL 42
#define UNBOUNDED_WIDTH 80
#define FEWEST_LATEST 3

static const Tally tickets = {"tickets", "mine:yes", N_("Tickets for me"), N_("Nothing waits for you."), STYLE_WARNING};
static const Tally stuck = {"stuck", "", N_("Stuck"), N_("Nothing is stuck."), STYLE_BAD};
static const Tally errors = {"errors", "state:open", N_("Open errors"), N_("No open errors."), STYLE_BAD};

static const Block *block_named(const Document *document, const char *name)
{
    for (guint i = 0; i < document->len; i++)
        if (g_str_equal(((Block *)document->pdata[i])->name, name))
            return document->pdata[i];
    return NULL;
}

static const Rows *rows_named(const Document *document, const char *name)
{
    return block_named(document, name)->rows;
}

static int missing_count(const Rows *statements)
{
    int count = 0;
    for (guint row = 0; row < rows_count(statements); row++)
        count += (int)MAX(rows_number(statements, row, "days"), 1);
    return count;
}

static char *statement_news(const Rows *statements)
{
    g_autofree char *channel = text_visible(rows_get(statements, 0, "channel"));
    const char *date = rows_get(statements, 0, "date");
    int others = missing_count(statements) - 1;
    if (!date)
        return g_strdup_printf(_("%s has no statement yet."), channel);
    if (others)
        return g_strdup_printf(_("The %s statement of %s and %d more are missing."), channel, date, others);
    return g_strdup_printf(_("The %s statement of %s waits to be loaded."), channel, date);
}

/* One line: how many alerts are firing, or else acknowledged, and the gravest. */
static void add_alerts(GPtrArray *lines, const Rows *alerts, int width)
{
    if (!rows_count(alerts))
        return;
    gboolean is_firing = g_str_equal(rows_get(alerts, 0, "state"), "firing");
    Style style = is_firing ? STYLE_BAD : STYLE_WARNING;
    g_autofree char *title = g_strconcat(_("Alerts"), " ", rows_get(alerts, 0, "alerts"), NULL);
    g_autofree char *summary = message_text(rows_get(alerts, 0, "summary"));
    Line *line = lines_add(lines);
    line_add(line, "● ", style);
    panel_link(line_add(line, title, style), "alerts", is_firing ? "active:yes state:firing" : "active:yes");
    line_add(line, "  ", STYLE_PLAIN);
    g_autofree char *cut = panel_name(summary, width - line_width(line));
    line_add(line, cut, STYLE_PLAIN);
}

static GPtrArray *banner(const Document *document, int width, LoadWay way)
{
    const Rows *statements = rows_named(document, "statements");
    GPtrArray *lines = lines_new();
    add_alerts(lines, rows_named(document, "alerts"), width);
    if (!rows_count(statements))
        return lines;
    g_autofree char *news = statement_news(statements);
    g_autofree char *cut = panel_name(news, width - 2);
    Line *line = lines_add(lines);
    line_add(line, "● ", STYLE_WARNING);
    Piece *piece = line_add(line, cut, STYLE_WARNING);
    if (missing_count(statements) > 1)
        panel_link(piece, "channels", "");
    if (way == LOAD_NOT || !rows_is_true(rows_named(document, "volume"), 0, "may_load"))
        return lines;
    const char *hint = way == LOAD_BY_KEY ? _("Press l to load it.") : _("Use payops reconcile.");
    if (line_width(line) + 1 + text_width(hint) > width)
        line = lines_add(lines);
    panel_pad(line, MAX(line_width(line) + 1, 2));
    line_add(line, hint, STYLE_STRONG);
    return lines;
}

/* Takes `panel`. */
static void stack(GPtrArray *lines, GPtrArray *panel)
{
    if (lines->len && panel->len)
        lines_add(lines);
    g_ptr_array_extend_and_steal(lines, panel);
}

static void stack_pair(GPtrArray *lines, GPtrArray *left, int column, GPtrArray *right)
{
    if (column)
        panel_beside(left, column, right);
    else
        stack(left, right);
    stack(lines, left);
}

static GPtrArray *arrange(const Document *document, const Look *look, LoadWay way, int tall)
{
    const Rows *waiting = rows_named(document, "waiting");
    const Rows *batches = rows_named(document, "batches");
    const Rows *statements = rows_named(document, "statements");
    int whole = look->width;
    int across = whole >= 3 * ROOMY_PANEL + 2 * GUTTER ? 3 : whole >= 2 * NARROWEST_PANEL + GUTTER ? 2 : 1;
    int width = (whole + GUTTER) / across - GUTTER;
    int last_column = across > 1 ? whole - width : 0;

    GPtrArray *lines = banner(document, whole, way);
    GPtrArray *top = panel_tally(&tickets, waiting, width);
    if (across == 3)
        panel_beside(top, last_column / 2, panel_tally(&errors, waiting, width));
    stack_pair(lines, top, last_column, panel_tally(&stuck, waiting, width));
    if (across == 3)
        stack(lines, panel_batches(batches, statements, whole));
    else
        stack_pair(lines, panel_batches(batches, statements, width), last_column, panel_tally(&errors, waiting, width));
    stack(lines, panel_volume(rows_named(document, "volume"), rows_named(document, "channels"), look, tall));
    return lines;
}

/* As many of the latest orders as fit under the rest. */
static void add_latest(GPtrArray *lines, const Block *orders, const Look *look, int height)
{
    int room = height - (int)lines->len - 1;
    if (!orders || room < 2 + FEWEST_LATEST)
        return;
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    Block whole = *orders;
    whole.cut_short = FALSE;
    g_ptr_array_add(alone, &whole);
    GPtrArray *table = layout_document(alone, look);
    g_ptr_array_set_size(table, MIN((int)table->len, room));
    stack(lines, table);
}

/* Drops the empty lines between panels, if that makes it all fit. */
static void close_gaps(GPtrArray *lines, int height)
{
    int filled = 0;
    for (guint i = 0; i < lines->len; i++)
        filled += ((const Line *)lines->pdata[i])->len > 0;
    for (guint i = lines->len; i > 0 && filled <= height; i--)
        if (!((const Line *)lines->pdata[i - 1])->len)
            g_ptr_array_remove_index(lines, i - 1);
}

GPtrArray *home_layout(const Document *document, const Look *look, int height, LoadWay way)
{
    Look bounded = *look;
    bounded.width = look->width ? MAX(look->width, NARROWEST_PANEL) : UNBOUNDED_WIDTH;
    GPtrArray *lines = arrange(document, &bounded, way, 2);
    if ((int)lines->len > height) {
        g_ptr_array_unref(lines);
        lines = arrange(document, &bounded, way, 1);
    }
    if ((int)lines->len > height)
        close_gaps(lines, height);
    add_latest(lines, block_named(document, "orders"), &bounded, height);
    return lines;
}
