#include "cell.h"

#include <string.h>

#include "payops/message.h"
#include "payops/money.h"
#include "payops/text.h"
#include "payops/time.h"

static const char *currency_code(const Column *column, const Rows *rows, guint row)
{
    const char *own = column->currency ? rows_get(rows, row, column->currency) : NULL;
    return own ? own : rows_get(rows, row, "currency");
}

const char *cell_export(const Column *column, const char *value, const char *currency, const Look *look, char **made)
{
    if (!value)
        return NULL;
    switch (column->type) {
    case COLUMN_AMOUNT:
    case COLUMN_FIGURE:
        return *made = money_restyle(value, currency_find(currency, -1), FALSE);
    case COLUMN_TIME:
    case COLUMN_AGE:
        return (*made = time_restyle(value, look->zone)) ? *made : value;
    case COLUMN_FLAG:
        return *value == 't' ? "true" : "false";
    case COLUMN_MESSAGE:
        return *made = message_english(value);
    default:
        return g_str_has_suffix(column->name, "currency") ? *made = g_ascii_strup(value, -1) : value;
    }
}

char *cell_exported(const Column *column, const Rows *rows, guint row, const Look *look)
{
    char *made = NULL;
    const char *text =
        cell_export(column, rows_get(rows, row, column->name), currency_code(column, rows, row), look, &made);
    return made ? made : g_strdup(text);
}

static char *time_text(const Column *column, const char *value, const Look *look, gboolean brief)
{
    g_autoptr(GDateTime) time = time_parse(value, look->zone);
    if (!time)
        return g_strdup(value);
    g_autofree char *age = time_age(look->now - g_date_time_to_unix(time));
    if (brief && column->type == COLUMN_AGE)
        return g_steal_pointer(&age);
    /* Within half a year, the month tells the year. */
    gboolean recent = ABS(look->now - g_date_time_to_unix(time)) < 180L * SECONDS_PER_DAY;
    if (brief && look->width)
        return g_date_time_format(time, recent ? "%m-%d %T" : "%F %R");
    g_autofree char *whole = g_date_time_format(time, "%F %T %:::z");
    return column->type == COLUMN_AGE ? g_strdup_printf("%s (%s)", whole, age) : g_steal_pointer(&whole);
}

/* An object reads better as "state: closed, amount: 12.50" than as JSON. */
static char *json_text(const char *value)
{
    g_autoptr(json_t) object = json_loads(value, 0, NULL);
    if (!json_is_object(object))
        return g_strdup(value);
    g_autoptr(json_t) array = json_pack("[O]", object);
    g_autoptr(Rows) members = rows_from_json(array);
    GString *text = g_string_new(NULL);
    for (const char *const *name = rows_names(members); *name; name++) {
        const char *cell = rows_get(members, 0, *name);
        g_autofree char *member = member_text(object, *name) ? g_strdup(cell) : message_text(cell);
        if (member && *member)
            g_string_append_printf(text, "%s%s: %s", text->len ? ", " : "", *name, member);
    }
    return g_string_free(text, FALSE);
}

/* The core names the platform's accounts, as "Loss" or "wechat receivable", and gives them ids like no user's.
 * A posting that has no account yet is named by its role. */
static char *account_name(const char *name, const char *id)
{
    if (id && !g_regex_match_simple("^A[0-9]{2}-[A-Z]{3}-", id, 0, 0))
        return g_strdup(name);
    const char *whole = i18n_word_in("account", name);
    const char *space = strrchr(name, ' ');
    if (whole != name || !space)
        return g_strdup(whole);
    return g_strdup_printf("%.*s %s", (int)(space - name), name, i18n_word_in("account", space + 1));
}

/* A row of totals has a code where the others have a name. */
static gboolean labels_total(const Column *column, const Rows *rows, guint row)
{
    return g_strcmp0(rows_get(rows, row, column->name), "total") == 0 && rows_is_true(rows, row, "is_total");
}

static char *readable(const Column *column, const Rows *rows, guint row, const Look *look, gboolean brief)
{
    const char *value = rows_get(rows, row, column->name);
    if (column->name_of)
        return account_name(value, rows_get(rows, row, column->name_of));
    if (labels_total(column, rows, row))
        return g_strdup(i18n_word(value));
    switch (column->type) {
    case COLUMN_AMOUNT:
    case COLUMN_FIGURE: {
        const char *code = currency_code(column, rows, row);
        g_autofree char *amount = money_restyle(value, currency_find(code, -1), TRUE);
        g_autofree char *upper = code && (column->type == COLUMN_AMOUNT || !brief) ? g_ascii_strup(code, -1) : NULL;
        return g_strjoin(" ", amount, upper, NULL);
    }
    case COLUMN_NUMBER:
        return column->title == column->name ? g_strdup(value) : money_restyle(value, NULL, TRUE);
    case COLUMN_TIME:
    case COLUMN_AGE:
        return time_text(column, value, look, brief);
    case COLUMN_FLAG:
        return g_strdup(*value == 't' ? _("yes") : brief ? "" : _("no"));
    case COLUMN_JSON:
        return json_text(value);
    case COLUMN_MESSAGE:
        return message_text(value);
    case COLUMN_CODE:
    case COLUMN_STATE: {
        /* A table of changes mixes entities, so there each row can name its vocabulary. */
        const char *vocabulary = column->vocabulary ? column->vocabulary : rows_get(rows, row, "vocabulary");
        return vocabulary ? g_strdup(i18n_word_in(vocabulary, value)) : i18n_words(value);
    }
    default:
        return cell_exported(column, rows, row, look);
    }
}

char *cell_worded(const Column *column, const Rows *rows, guint row, const Look *look)
{
    gboolean has_words = column_holds_codes(column) || column->type == COLUMN_MESSAGE || column->name_of ||
                         labels_total(column, rows, row);
    return has_words && rows_get(rows, row, column->name) ? readable(column, rows, row, look, FALSE) : NULL;
}

static gboolean is_marked(const Column *column, const Rows *rows, guint row)
{
    const char *differs = rows_get(rows, row, "differs");
    /* An amount shows its currency. */
    gboolean by_currency = column->type == COLUMN_AMOUNT && g_strcmp0(differs, "currency") == 0;
    return by_currency || g_strcmp0(differs, column->name) == 0;
}

char *cell_shown(const Column *column, const Rows *rows, guint row, const Look *look, gboolean brief)
{
    g_autofree char *text = rows_get(rows, row, column->name) ? readable(column, rows, row, look, brief) : NULL;
    g_autofree char *visible = text_visible(text ? text : "");
    return is_marked(column, rows, row) ? g_strconcat("▸ ", text ? visible : "–", NULL) : g_steal_pointer(&visible);
}

Style cell_style(const Column *column, const Rows *rows, guint row)
{
    const char *value = rows_get(rows, row, column->name);
    if (is_marked(column, rows, row))
        return STYLE_BAD;
    if (rows_is_true(rows, row, "is_total"))
        return STYLE_STRONG;
    if (column->type != COLUMN_STATE || !value)
        return STYLE_PLAIN;
    if (g_strv_contains(WORDS("succeeded", "success", "confirmed", "sent", "adjusted", "clean", "done", "active", "on",
                              "in_force", "booked"),
                        value))
        return STYLE_GOOD;
    if (g_strv_contains(WORDS("firing", "critical", "failed", "dead", "open", "errors", "missing", "rejected",
                              "refused", "stale", "frozen", "reject", "failing", "silent", "forbids"),
                        value))
        return STYLE_BAD;
    if (g_strv_contains(WORDS("acknowledged", "pending", "processing", "refund_pending", "try", "in_review",
                              "executing", "queued", "unknown", "half_open", "flag", "late", "paused", "carried"),
                        value))
        return STYLE_WARNING;
    return STYLE_PLAIN;
}

void cell_link(Piece *piece, const Column *column, const Rows *rows, guint row, gboolean is_first_line)
{
    if (!column->link)
        return;
    const char *screen = *column->link == '@' ? rows_get(rows, row, column->link + 1) : column->link;
    g_autofree char *own = g_strconcat(column->name, "_filter", NULL);
    const char *filter = *column->link == '@' ? rows_get(rows, row, rows_get(rows, row, own) ? own : "filter") : NULL;
    const char *id = rows_get(rows, row, column->link_id ? column->link_id : column->name);
    gboolean is_screen = screen && (screen_find(screen) || g_str_has_prefix(screen, CUSTOM_PREFIX) ||
                                    g_str_equal(screen, LINK_ANYWHERE));
    if (!is_screen || !(filter || (id && *id)))
        return;
    piece->continues_link = !is_first_line;
    if (!is_first_line)
        return;
    piece->screen = g_strdup(screen);
    piece->filter = g_strdup(filter);
    piece->id = filter ? NULL : g_strdup(id);
}

gboolean cell_is_numeric(const Column *column)
{
    return column_holds_money(column) || column->type == COLUMN_NUMBER || column->type == COLUMN_DECIMAL ||
           column->type == COLUMN_AGE;
}

char *cell_title(const Column *column)
{
    return text_visible(column->title && *column->title ? _(column->title) : "");
}
