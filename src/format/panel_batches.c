/* A line for each channel and a column for each day, the latest last. */
#include "panel.h"
#include "payops/filter.h"
#include "payops/text.h"
#include "payops/time.h"

#define WIDEST_NAME 12
#define CELL 4
#define MOST_ERRORS 99

static void add_day(Line *line, int end, const Rows *batches, guint row)
{
    const char *batch = rows_get(batches, row, "batch_id");
    gint64 errors = rows_number(batches, row, "errors");
    if (errors) {
        g_autofree char *count = panel_count(MIN(errors, MOST_ERRORS), errors > MOST_ERRORS);
        g_autofree char *channel = filter_term("channel", rows_get(batches, row, "channel"));
        g_autofree char *filter = g_strconcat("state:open ", channel, " date:", rows_get(batches, row, "date"), NULL);
        panel_link(panel_right(line, end, count, STYLE_BAD), "errors", filter);
        return;
    }
    Piece *piece = panel_right(line, end, batch ? "✓" : "?", batch ? STYLE_GOOD : STYLE_WARNING);
    piece->screen = g_strdup(batch ? "batches" : "channels");
    piece->id = g_strdup(batch ? batch : rows_get(batches, row, "channel"));
}

static Line *add_channel(GPtrArray *lines, const char *channel)
{
    g_autofree char *name = panel_name(channel, WIDEST_NAME);
    Line *line = lines_add(lines);
    line_add(line, name, STYLE_PLAIN);
    return line;
}

/* At the end of the title's line, or if that is full, under the grid. */
static void add_legend(GPtrArray *lines, int width)
{
    const char *legend = _("✓ clean  ? missing  N open errors");
    Line *head = lines->pdata[0];
    if (line_width(head) + CELL + text_width(legend) <= width) {
        panel_rule(head, width - text_width(legend));
        line_add(head, legend, STYLE_FAINT);
    } else {
        panel_rule_out(head, width);
        lines_add_paragraph(lines, legend, STYLE_FAINT, width);
    }
}

GPtrArray *panel_batches(const Rows *batches, const Rows *statements, int width)
{
    GPtrArray *lines = lines_new();
    Line *head = panel_title(lines, _("Batches"), "batches", "");
    int name_width = line_width(head);
    Day first = G_MAXINT32;
    Day last = DAY_NONE;
    for (guint row = 0; row < rows_count(batches); row++) {
        g_autofree char *name = panel_name(rows_get(batches, row, "channel"), WIDEST_NAME);
        name_width = MAX(name_width, text_width(name));
        first = MIN(first, day_parse(rows_get(batches, row, "date")));
        last = MAX(last, day_parse(rows_get(batches, row, "date")));
    }
    int days = rows_count(batches) ? MIN(last - first + 1, (width - name_width) / CELL) : 0;
    int cell = days ? MIN((width - name_width) / days, 2 * CELL) : 0;
    int end = width - name_width - days * cell < 2 * CELL ? width : name_width + days * cell;
    for (int back = days - 1; back >= 0; back--) {
        char date[DAY_TEXT_SIZE];
        const char *label = day_format(last - back, date) + (cell < 2 * CELL - 1 ? 8 : 5);
        if (back == days - 1)
            panel_rule(head, end - back * cell - text_width(label));
        panel_right(head, end - back * cell, label, STYLE_FAINT);
    }
    if (!days)
        panel_rule_out(head, width);

    Line *line = NULL;
    for (guint row = 0; row < rows_count(batches); row++) {
        const char *channel = rows_get(batches, row, "channel");
        if (!row || !g_str_equal(channel, rows_get(batches, row - 1, "channel")))
            line = add_channel(lines, channel);
        int back = last - day_parse(rows_get(batches, row, "date"));
        if (back < days)
            add_day(line, end - back * cell, batches, row);
    }
    for (guint row = 0; row < rows_count(statements); row++) {
        if (rows_get(statements, row, "date"))
            continue;
        line = add_channel(lines, rows_get(statements, row, "channel"));
        panel_pad(line, MAX(name_width, line_width(line)) + 2);
        line_add(line, _("none yet"), STYLE_FAINT);
    }
    if (days)
        add_legend(lines, width);
    else if (lines->len == 1)
        lines_add_paragraph(lines, _("No channels. An admin registers one with payops channels add."), STYLE_FAINT,
                            width);
    return lines;
}
