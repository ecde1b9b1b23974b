#include "panel.h"
#include "payops/filter.h"
#include "payops/money.h"
#include "payops/text.h"

#define GAP 2
#define WIDEST_LABEL 14
#define NARROWEST_MONEY 4
#define ROOMY_GAP 5

typedef struct {
    const char *code;
    gint64 records;
    int width;
    int end; /* the column at which its amounts end; 0 where there is no room for them */
} Money;

/* A run of rows with one label. */
typedef struct {
    guint first, next;
    char *label;
    char *count;
} Group;

typedef struct {
    const Tally *tally;
    const Rows *rows;
    GArray *groups;
    GArray *monies;
    gint64 total;
    gboolean capped;
} Sums;

static void group_clear(void *group)
{
    g_free(((Group *)group)->label);
    g_free(((Group *)group)->count);
}

static char *amount_text(const Rows *rows, guint row)
{
    g_autofree char *amount =
        money_restyle(rows_get(rows, row, "amount"), currency_find(rows_get(rows, row, "currency"), -1), TRUE);
    return g_strconcat(amount, rows_is_true(rows, row, "capped") ? "+" : "", NULL);
}

/* The column for a row's amount, which is added if it is new. */
static Money *money_of(const Sums *sums, guint row)
{
    const char *code = rows_get(sums->rows, row, "currency");
    for (guint i = 0; i < sums->monies->len; i++)
        if (g_str_equal(g_array_index(sums->monies, Money, i).code, code))
            return &g_array_index(sums->monies, Money, i);
    g_array_append_vals(sums->monies, &(Money){code, .width = NARROWEST_MONEY}, 1);
    return &g_array_index(sums->monies, Money, sums->monies->len - 1);
}

static gboolean row_is(const Rows *rows, guint row, const char *name, const char *value)
{
    return g_strcmp0(rows_get(rows, row, name), value) == 0;
}

static void gather(Sums *sums)
{
    const Rows *rows = sums->rows;
    const char *screen = sums->tally->screen;
    for (guint row = MAX(rows_find(rows, "screen", screen), 0); row_is(rows, row, "screen", screen);) {
        const char *label = rows_get(rows, row, "label");
        gboolean capped = rows_is_true(rows, row, "capped");
        Group group = {row, .label = panel_name(i18n_word(label), WIDEST_LABEL)};
        gint64 count = 0;
        for (; row_is(rows, row, "screen", screen) && row_is(rows, row, "label", label); row++) {
            count += rows_number(rows, row, "count");
            if (!rows_get(rows, row, "currency") || !rows_get(rows, row, "amount"))
                continue;
            Money *money = money_of(sums, row);
            g_autofree char *amount = amount_text(rows, row);
            money->width = MAX(money->width, text_width(amount));
            money->records += rows_number(rows, row, "count");
        }
        group.next = row;
        group.count = panel_count(count, capped);
        g_array_append_val(sums->groups, group);
        sums->total += count;
        sums->capped |= capped;
    }
}

static int compare_monies(const void *a, const void *b)
{
    const Money *one = a;
    const Money *other = b;
    return one->records == other->records ? g_strcmp0(one->code, other->code) : one->records > other->records ? -1 : 1;
}

/* Fits the commonest currencies between `start` and `end`, flush right. Returns how many fit. */
static guint place_monies(GArray *monies, int start, int end)
{
    guint count = 0;
    int room = end - start;
    while (count < monies->len && g_array_index(monies, Money, count).width + GAP <= room)
        room -= g_array_index(monies, Money, count++).width + GAP;
    int gap = count ? MIN(GAP + room / (int)(count + 1), ROOMY_GAP) : 0;
    for (guint i = monies->len; i--;) {
        Money *money = &g_array_index(monies, Money, i);
        money->end = i < count ? end : 0;
        end -= i < count ? money->width + gap : 0;
    }
    return count;
}

static void add_group(const Sums *sums, const Group *group, int count_end, int width, Line *line)
{
    const char *filter = rows_get(sums->rows, group->first, "filter");
    line_add(line, group->label, STYLE_PLAIN);
    panel_link(panel_right(line, count_end, group->count, sums->tally->style), sums->tally->screen, filter);
    gboolean has_more = FALSE;
    for (guint i = 0; i < sums->monies->len; i++) {
        const Money *money = &g_array_index(sums->monies, Money, i);
        for (guint row = group->first; row < group->next; row++) {
            if (!rows_get(sums->rows, row, "amount") || !row_is(sums->rows, row, "currency", money->code))
                continue;
            g_autofree char *amount = amount_text(sums->rows, row);
            g_autofree char *term = filter_term("currency", money->code);
            g_autofree char *narrowed = g_strconcat(filter, " ", term, NULL);
            if (money->end)
                panel_link(panel_right(line, money->end, amount, STYLE_PLAIN), sums->tally->screen, narrowed);
            has_more |= !money->end;
        }
    }
    if (has_more)
        panel_right(line, width, "…", STYLE_FAINT);
}

GPtrArray *panel_tally(const Tally *tally, const Rows *waiting, int width)
{
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(Group));
    g_autoptr(GArray) monies = g_array_new(FALSE, FALSE, sizeof(Money));
    g_array_set_clear_func(groups, group_clear);
    Sums sums = {tally, waiting, groups, monies};
    gather(&sums);
    g_array_sort(monies, compare_monies);

    GPtrArray *lines = lines_new();
    g_autofree char *total = panel_count(sums.total, sums.capped);
    g_autofree char *title = g_strconcat(_(tally->title), sums.total ? " " : NULL, total, NULL);
    Line *head = panel_title(lines, title, tally->screen, tally->filter);
    int label_width = 0;
    int count_width = 0;
    for (guint i = 0; i < groups->len; i++) {
        label_width = MAX(label_width, text_width(g_array_index(groups, Group, i).label));
        count_width = MAX(count_width, text_width(g_array_index(groups, Group, i).count));
    }
    int count_end = label_width + GAP + count_width;
    int start = MAX(count_end, text_width(title) - 1);
    if (place_monies(monies, start, width) < monies->len)
        place_monies(monies, start, width - GAP);

    for (guint i = 0; i < monies->len && g_array_index(monies, Money, i).end; i++) {
        const Money *money = &g_array_index(monies, Money, i);
        g_autofree char *code = panel_name(money->code, money->width);
        panel_rule(head, money->end - text_width(code));
        line_add(head, code, STYLE_FAINT);
    }
    panel_rule_out(head, width);
    for (guint i = 0; i < groups->len; i++)
        add_group(&sums, &g_array_index(groups, Group, i), count_end, width, lines_add(lines));
    if (!groups->len)
        lines_add_paragraph(lines, _(tally->empty), STYLE_FAINT, width);
    return lines;
}
