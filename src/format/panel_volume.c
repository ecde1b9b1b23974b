/* Each channel's orders and success rate, as sparklines with their totals. */
#include "panel.h"
#include "payops/filter.h"
#include "payops/money.h"
#include "payops/text.h"
#include "payops/time.h"

#define BARS 24
#define WIDEST_NAME 12
#define RATE_WIDTH 6
#define AMOUNT_WIDTH 22
#define GAP 2
#define FRESH_SECONDS 60
#define STALE_SECONDS 600

/* In per cent. */
#define GOOD_RATE 90
#define POOR_RATE 60

typedef struct {
    const Rows *period;
    const Rows *channels;
    int tall;
    int thick;   /* columns to a bar */
    int merged;  /* bars to a column */
    char *since; /* a filter's term */
    int volume_start, count_end, rate_start, rate_end, amount_end;
} Chart;

typedef struct {
    int eighths; /* of a line */
    Style style;
} Bar;

static void read_series(const Chart *chart, guint row, const char *name, gint64 series[BARS])
{
    g_autoptr(json_t) values = json_loads(rows_get(chart->channels, row, name), 0, NULL);
    for (int i = 0; i < BARS; i++)
        series[i / chart->merged] += json_integer_value(json_array_get(values, i));
}

static Style rate_style(gint64 paid, gint64 failed)
{
    gint64 rate = 100 * paid / (paid + failed);
    return rate >= GOOD_RATE ? STYLE_GOOD : rate >= POOR_RATE ? STYLE_WARNING : STYLE_BAD;
}

/* The top eighth stays empty, to part a sparkline from the one above, and the lowest is the baseline. */
static void measure_bars(const Chart *chart, guint row, Bar volume[BARS], Bar rate[BARS])
{
    gint64 orders[BARS] = {0};
    gint64 paid[BARS] = {0};
    gint64 failed[BARS] = {0};
    read_series(chart, row, "orders_by_bar", orders);
    read_series(chart, row, "paid_by_bar", paid);
    read_series(chart, row, "failed_by_bar", failed);
    int steps = 8 * chart->tall - 1 - chart->tall;
    gint64 most = 1;
    for (int i = 0; i < BARS; i++)
        most = MAX(most, orders[i]);
    for (int i = 0; i < BARS; i++) {
        gint64 ended = paid[i] + failed[i];
        volume[i] = (Bar){1 + (int)((orders[i] * steps + most - 1) / most), orders[i] ? STYLE_ACCENT : STYLE_FAINT};
        rate[i] = ended ? (Bar){2 + (int)(((steps - 1) * paid[i] + ended / 20) / ended), rate_style(paid[i], failed[i])}
                        : (Bar){0, STYLE_FAINT};
    }
}

/* `level` counts lines up from the baseline. */
static void add_bars(Line *line, const Chart *chart, int start, const Bar bars[BARS], int level)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    panel_pad(line, start);
    for (int i = 0; i < BARS / chart->merged * chart->thick; i++) {
        const Bar *bar = &bars[i / chart->thick];
        /* A flat bar would read as a rate of nought. */
        gboolean is_unknown = !bar->eighths && !level;
        line_add(line, is_unknown ? "·" : blocks[CLAMP(bar->eighths - 8 * level, 0, 8)], bar->style);
    }
}

static void link_orders(Piece *piece, const Chart *chart, guint row, const char *more)
{
    const char *channel = rows_get(chart->channels, row, "channel");
    g_autofree char *term = channel ? filter_term("channel", channel) : g_strdup("-channel:*");
    g_autofree char *filter =
        g_strjoin(" ", rows_is_true(chart->period, 0, "has_channels") ? term : "", chart->since, more, NULL);
    panel_link(piece, "orders", g_strstrip(filter));
}

static char *channel_name(const Chart *chart, guint row)
{
    const char *channel = rows_get(chart->channels, row, "channel");
    const char *unnamed = rows_is_true(chart->period, 0, "has_channels") ? _("no channel") : _("all orders");
    return panel_name(channel ? channel : unnamed, WIDEST_NAME);
}

/* The first currency's amount, with a sign if there are others. */
static void add_amount(Line *line, const Chart *chart, guint row)
{
    g_autoptr(json_t) amounts = json_loads(rows_get(chart->channels, row, "paid_amounts"), 0, NULL);
    void *first = json_object_iter(amounts);
    if (!first || !chart->amount_end)
        return;
    const char *code = json_object_iter_key(first);
    g_autofree char *amount =
        money_restyle(json_string_value(json_object_iter_value(first)), currency_find(code, -1), TRUE);
    g_autofree char *safe_code = panel_name(code, 4);
    g_autofree char *text = g_strconcat(amount, " ", safe_code, json_object_size(amounts) > 1 ? " …" : "", NULL);
    if (text_width(text) < chart->amount_end - chart->rate_end)
        link_orders(panel_right(line, chart->amount_end, text, STYLE_PLAIN), chart, row,
                    "state:succeeded,refund_pending,refunded");
}

static void add_channel(GPtrArray *lines, const Chart *chart, guint row)
{
    Bar volume[BARS];
    Bar rate[BARS];
    measure_bars(chart, row, volume, rate);
    for (int level = chart->tall - 1; level > 0; level--) {
        Line *line = lines_add(lines);
        add_bars(line, chart, chart->volume_start, volume, level);
        add_bars(line, chart, chart->rate_start, rate, level);
    }
    const Rows *rows = chart->channels;
    g_autofree char *name = channel_name(chart, row);
    g_autofree char *count = panel_count(rows_number(rows, row, "orders"), FALSE);
    Line *line = lines_add(lines);
    line_add(line, name, STYLE_PLAIN);
    add_bars(line, chart, chart->volume_start, volume, 0);
    link_orders(panel_right(line, chart->count_end, count, STYLE_PLAIN), chart, row, NULL);
    add_bars(line, chart, chart->rate_start, rate, 0);
    if (rows_get(rows, row, "success_rate")) {
        g_autofree char *percent = g_strconcat(rows_get(rows, row, "success_rate"), "%", NULL);
        Style style = rate_style(rows_number(rows, row, "paid"), rows_number(rows, row, "failed"));
        link_orders(panel_right(line, chart->rate_end, percent, style), chart, row, "state:failed,closed");
    }
    add_amount(line, chart, row);
}

static void place_columns(Chart *chart, int width)
{
    int name_width = 0;
    int count_width = 0;
    for (guint row = 0; row < rows_count(chart->channels); row++) {
        g_autofree char *name = channel_name(chart, row);
        g_autofree char *count = panel_count(rows_number(chart->channels, row, "orders"), FALSE);
        name_width = MAX(name_width, text_width(name));
        count_width = MAX(count_width, text_width(count));
    }
    int room = width - (name_width + GAP) - (1 + count_width) - GAP - (1 + RATE_WIDTH);
    chart->merged = room >= 2 * BARS ? 1 : 2;
    chart->thick = CLAMP((room - AMOUNT_WIDTH) / (2 * BARS), 1, 4);
    int spark = BARS / chart->merged * chart->thick;
    room -= 2 * spark;
    gboolean has_amount = room >= AMOUNT_WIDTH;
    int spare = CLAMP((room - (has_amount ? AMOUNT_WIDTH : 0)) / 4, 0, 4);
    chart->volume_start = name_width + GAP + spare;
    chart->count_end = chart->volume_start + spark + 1 + count_width + MIN(spare, 1);
    chart->rate_end = has_amount ? chart->count_end + GAP + spare + spark + 2 + RATE_WIDTH : width;
    chart->rate_start = chart->rate_end - RATE_WIDTH - 1 - spark;
    chart->amount_end = has_amount ? width : 0;
}

static char *since_term(const Rows *period, GTimeZone *zone)
{
    g_autoptr(GDateTime) since = time_parse(rows_get(period, 0, "since"), zone);
    g_autofree char *plain = g_date_time_format(since, "%FT%T");
    g_autoptr(GDateTime) read_back = g_date_time_new_from_iso8601(plain, zone);
    /* The hour that comes twice, when summer time ends, needs its offset. */
    return g_date_time_format(since, g_date_time_equal(since, read_back) ? "created>=%FT%R" : "created>=%FT%T%:z");
}

static char *age_text(const Rows *period)
{
    gint64 seconds = rows_number(period, 0, "age_seconds");
    g_autofree char *age = time_age(seconds);
    if (!rows_get(period, 0, "counted_at"))
        return g_strdup(_("not counted yet"));
    if (!rows_is_true(period, 0, "complete"))
        return g_strdup(_("partly counted"));
    return seconds < FRESH_SECONDS ? g_strdup(_("counted just now")) : g_strdup_printf(_("counted %s ago"), age);
}

/* The title stands over the volume, so its line can name the other sparkline too, if that ends by `end`. */
static void add_header(GPtrArray *lines, const Chart *chart, int end)
{
    Line *line = lines->pdata[0];
    const char *rate = _("Success rate");
    if (!chart->amount_end && line_width(line) < chart->rate_start && chart->rate_start + text_width(rate) < end) {
        panel_rule(line, chart->rate_start);
        line_add(line, rate, STYLE_STRONG);
        return;
    }
    line = lines_add(lines);
    panel_pad(line, chart->volume_start);
    line_add(line, _("Volume"), STYLE_FAINT);
    panel_pad(line, chart->rate_start);
    line_add(line, rate, STYLE_FAINT);
    if (chart->amount_end)
        panel_right(line, chart->amount_end, _("Amount paid"), STYLE_FAINT);
}

GPtrArray *panel_volume(const Rows *period, const Rows *channels, const Look *look, int tall)
{
    GPtrArray *lines = lines_new();
    if (!rows_is_true(period, 0, "has_orders"))
        return lines;
    g_autofree char *since = since_term(period, look->zone);
    gboolean is_hourly = rows_number(period, 0, "bar_hours") == 1;
    const char *title = is_hourly ? _("Orders, last 24 hours") : _("Orders, last 6 days");
    Line *head = panel_title(lines, title, "orders", since);
    g_autofree char *age = age_text(period);
    int age_start = look->width - text_width(age);
    if (!rows_get(period, 0, "counted_at")) {
        lines_add_paragraph(lines, _("Orders are counted whenever a session that can write shows this screen."),
                            STYLE_FAINT, look->width);
    } else if (!rows_count(channels)) {
        lines_add_paragraph(lines, _("No orders in this time."), STYLE_FAINT, look->width);
    } else {
        Chart chart = {period, channels, tall, .since = since};
        place_columns(&chart, look->width);
        add_header(lines, &chart, age_start);
        for (guint row = 0; row < rows_count(channels); row++)
            add_channel(lines, &chart, row);
    }
    gboolean is_current = rows_is_true(period, 0, "complete") && rows_number(period, 0, "age_seconds") < STALE_SECONDS;
    panel_rule(head, age_start);
    line_add(head, age, is_current ? STYLE_FAINT : STYLE_WARNING);
    return lines;
}
