#include "condition.h"

#include <string.h>

#include "payops/error.h"
#include "payops/time.h"

static gboolean matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_DOLLAR_ENDONLY, 0);
}

static const char *real_name(const Listing *listing, const Column *column)
{
    return listing->maps_state && g_str_equal(column->name, "state") ? "status" : column->name;
}

static void add_column(Sql *sql, const char *name)
{
    sql_add(sql, "s.");
    sql_add_name(sql, name);
}

gboolean condition_fits(const Listing *listing, const char *column, const char *value)
{
    const Native *native = listing_native(listing, column);
    switch (native->kind) {
    case NATIVE_INTEGER:
        return g_ascii_string_to_signed(value, 10, G_MININT64, G_MAXINT64, NULL, NULL);
    case NATIVE_NUMERIC:
        return matches("^-?\\d{1,1000}(\\.\\d{0,1000})?$", value);
    case NATIVE_UUID:
        return g_uuid_string_is_valid(value);
    case NATIVE_ENUM:
        return g_strv_contains((const char *const *)native->labels, value);
    default:
        return g_utf8_validate(value, -1, NULL);
    }
}

GStrv condition_native_values(const Listing *listing, const Term *term)
{
    if (!listing->states || real_name(listing, term->column) == term->column->name)
        return g_strdupv(term->values);
    g_autoptr(GStrvBuilder) statuses = g_strv_builder_new();
    for (void *at = json_object_iter(listing->states); at; at = json_object_iter_next(listing->states, at)) {
        const char *state = json_string_value(json_object_iter_value(at));
        if (state && g_strv_contains((const char *const *)term->values, state))
            g_strv_builder_add(statuses, json_object_iter_key(at));
    }
    return g_strv_builder_end(statuses);
}

/* A parameter takes its column's type, but a number too big for a narrow integer should match nothing, not fail. */
static void add_comparison(Sql *sql, const Listing *listing, const char *name, const char *sign, const char *value)
{
    add_column(sql, name);
    sql_add(sql, " %s $%u%s", sign, sql_bind(sql, value),
            listing_native(listing, name)->kind == NATIVE_INTEGER ? "::bigint" : "");
}

void condition_add_any(Sql *sql, const Listing *listing, const Column *column, const char *const *values)
{
    const char *name = real_name(listing, column);
    sql_add(sql, "(false");
    for (; *values; values++) {
        if (!condition_fits(listing, name, *values))
            continue;
        sql_add(sql, " or ");
        if (g_str_has_suffix(name, "currency")) {
            sql_add(sql, "upper(");
            add_column(sql, name);
            sql_add(sql, "::text) = upper($%u)", sql_bind(sql, *values));
            continue;
        }
        add_comparison(sql, listing, name, "=", *values);
        if (listing_tells_shard(listing, name))
            sql_add(sql, " and s.shard = payops_source.shard_of($%u)", sql_bind(sql, *values));
    }
    sql_add(sql, ")");
}

/* In `text`, only * is special. */
static void add_like(Sql *sql, const char *name, const char *like, const char *text, const char *ending)
{
    g_autoptr(GString) pattern = g_string_new(text);
    g_string_replace(pattern, "\\", "\\\\", 0);
    g_string_replace(pattern, "%", "\\%", 0);
    g_string_replace(pattern, "_", "\\_", 0);
    g_string_replace(pattern, "*", "%", 0);
    g_string_append(pattern, ending);
    add_column(sql, name);
    sql_add(sql, "::text %s $%u", like, sql_bind(sql, pattern->str));
}

static void add_words(Sql *sql, const Listing *listing, const char *const *words)
{
    const char *const names[] = {"id", listing->screen->other_id, NULL};
    sql_add(sql, "false");
    for (const char *const *name = names; *name; name++) {
        const Native *native = listing_native(listing, *name);
        for (const char *const *word = words; native && *word; word++) {
            sql_add(sql, " or ");
            if (native->kind == NATIVE_TEXT)
                add_like(sql, *name, "like", *word, "%");
            else
                condition_add_any(sql, listing, &(Column){.name = *name}, WORDS(*word));
        }
    }
}

/* What one typed value covers: from `first` up to `next`, which is NULL where the value is exact. */
typedef struct {
    char *first;
    char *next;
} Extent;

static void extent_clear(Extent *extent)
{
    g_free(extent->first);
    g_free(extent->next);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Extent, extent_clear)

static Day read_day(const Catalog *catalog, const char *text)
{
    Day today = day_of(catalog_now(catalog), catalog->zone);
    if (g_str_equal(text, "today"))
        return today;
    return g_str_equal(text, "yesterday") ? today - 1 : day_parse(text);
}

static char *time_parameter(const Catalog *catalog, gboolean zoneless, gint64 seconds)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(seconds);
    g_autoptr(GDateTime) local = utc ? g_date_time_to_timezone(utc, catalog->source_zone) : NULL;
    if (!local)
        return g_strdup(seconds > 0 ? "infinity" : "-infinity");
    return g_date_time_format(zoneless ? local : utc, zoneless ? "%C%y-%m-%d %T" : "%C%y-%m-%d %T+00");
}

/* A whole day, a minute or a second on the screen's clock, as Unix times. */
static gboolean read_period(const Catalog *catalog, const char *text, gint64 *first, gint64 *next)
{
    char date[DAY_TEXT_SIZE];
    Day day = read_day(catalog, text);
    gboolean is_minute = matches("^.{10}[T ]\\d\\d:\\d\\d$", text);
    g_autofree char *whole = day != DAY_NONE ? g_strconcat(day_format(day, date), "T00:00:00", NULL)
                                             : g_strconcat(text, is_minute ? ":00" : "", NULL);
    g_autoptr(GDateTime) start = g_date_time_new_from_iso8601(whole, catalog->zone);
    if (!start)
        return FALSE;
    *first = g_date_time_to_unix(start);
    *next = *first + (is_minute ? 60 : 1);
    if (day != DAY_NONE) {
        g_autofree char *midnight = g_strconcat(day_format(day + 1, date), "T00:00:00", NULL);
        g_autoptr(GDateTime) end = g_date_time_new_from_iso8601(midnight, catalog->zone);
        *next = end ? g_date_time_to_unix(end) : *first + SECONDS_PER_DAY;
    }
    return TRUE;
}

/* An age of "2h" covers what is from two to three hours old. */
static gboolean read_age(const Catalog *catalog, const Term *term, const char *text, gint64 *first, gint64 *next)
{
    static const char units[] = "smhdw";
    static const gint64 lengths[] = {1, 60, 3600, SECONDS_PER_DAY, 7L * SECONDS_PER_DAY};
    if (!matches("^\\d{1,6}[smhdw]$", text))
        return FALSE;
    gint64 unit = lengths[strchr(units, text[strlen(text) - 1]) - units];
    *next = catalog_now(catalog) - g_ascii_strtoll(text, NULL, 10) * unit;
    *first = term->test == TEST_IS ? *next - unit : *next;
    return TRUE;
}

static gboolean refuse_value(const char *text, const char *wanted, GError **error)
{
    return error_set(error, PAYOPS_ERROR_USAGE, _("\"%s\" is not %s."), text, wanted);
}

static gboolean read_extent(const Catalog *catalog, const Listing *listing, const Term *term, const char *text,
                            Extent *extent, GError **error)
{
    const char *name = real_name(listing, term->column);
    gint64 first = 0;
    gint64 next = 0;
    char date[DAY_TEXT_SIZE];
    switch (term->column->type) {
    case COLUMN_TIME:
    case COLUMN_AGE:
        if (term->by_age && !read_age(catalog, term, text, &first, &next))
            return refuse_value(text, _("an age, such as 30m, 2h or 7d"), error);
        if (!term->by_age && !read_period(catalog, text, &first, &next))
            return refuse_value(text, _("a time, such as today, 2026-12-31 or 2026-12-31T14:30"), error);
        extent->first = time_parameter(catalog, listing_native(listing, name)->kind == NATIVE_ZONELESS, first);
        extent->next = time_parameter(catalog, listing_native(listing, name)->kind == NATIVE_ZONELESS, next);
        return TRUE;
    case COLUMN_DATE:
        if (read_day(catalog, text) == DAY_NONE)
            return refuse_value(text, _("a date, such as today, yesterday or 2026-12-31"), error);
        text = day_format(read_day(catalog, text), date);
        break;
    case COLUMN_AMOUNT:
    case COLUMN_FIGURE:
    case COLUMN_DECIMAL:
        if (!matches("^-?(\\d{1,30}(\\.\\d{0,30})?|\\.\\d{1,30})$", text))
            return refuse_value(text, _("an amount, such as 1280.50"), error);
        break;
    case COLUMN_FLAG:
        if (!matches("^(yes|no|true|false)$", text))
            return refuse_value(text, _("yes or no"), error);
        break;
    default:
        if (!condition_fits(listing, name, text))
            return refuse_value(text, _("a value that this field can hold"), error);
    }
    extent->first = g_strdup(text);
    return TRUE;
}

static gboolean add_test(Sql *sql, const Catalog *catalog, const Listing *listing, const Term *term, Test test,
                         const char *text, GError **error)
{
    g_auto(Extent) extent = {0};
    if (!read_extent(catalog, listing, term, text, &extent, error))
        return FALSE;
    /* Older is earlier. */
    static const Test mirrored[] = {[TEST_IS] = TEST_IS,
                                    [TEST_BELOW] = TEST_ABOVE,
                                    [TEST_AT_MOST] = TEST_AT_LEAST,
                                    [TEST_ABOVE] = TEST_BELOW,
                                    [TEST_AT_LEAST] = TEST_AT_MOST};
    test = term->by_age ? mirrored[test] : test;
    const char *name = real_name(listing, term->column);
    /* A range of one value would hide from the planner what a computed flag stands for. */
    if (test == TEST_IS && !extent.next) {
        add_comparison(sql, listing, name, "=", extent.first);
        return TRUE;
    }
    const char *end = extent.next ? extent.next : extent.first;
    if (test == TEST_IS || test == TEST_AT_LEAST)
        add_comparison(sql, listing, name, ">=", extent.first);
    if (test == TEST_IS)
        sql_add(sql, " and ");
    if (test == TEST_IS || test == TEST_AT_MOST)
        add_comparison(sql, listing, name, extent.next ? "<" : "<=", end);
    if (test == TEST_BELOW)
        add_comparison(sql, listing, name, "<", extent.first);
    if (test == TEST_ABOVE)
        add_comparison(sql, listing, name, extent.next ? ">=" : ">", end);
    return TRUE;
}

static gboolean is_textual(const Column *column)
{
    return column->type == COLUMN_TEXT || column->type == COLUMN_WORD || column_holds_codes(column);
}

gboolean condition_is_plain(const Term *term)
{
    if (term->test != TEST_IS || !is_textual(term->column))
        return FALSE;
    for (GStrv value = term->values; *value; value++)
        if (strchr(*value, '*'))
            return FALSE;
    return TRUE;
}

static gboolean add_term(Sql *sql, const Catalog *catalog, const Listing *listing, const Term *term, GError **error)
{
    if (term->test == TEST_WORD) {
        add_words(sql, listing, (const char *const *)term->values);
        return TRUE;
    }
    if (condition_is_plain(term)) {
        g_auto(GStrv) values = condition_native_values(listing, term);
        condition_add_any(sql, listing, term->column, (const char *const *)values);
        return TRUE;
    }
    ColumnType type = term->column->type;
    gboolean between = term->test == TEST_BETWEEN;
    sql_add(sql, between ? "true" : "false");
    for (GStrv value = term->values; *value; value++) {
        if (!**value)
            continue;
        sql_add(sql, between ? " and " : " or ");
        Test test = !between ? term->test : value == term->values ? TEST_AT_LEAST : TEST_AT_MOST;
        if (type == COLUMN_MESSAGE || type == COLUMN_JSON) {
            g_autofree char *anywhere = g_strconcat("*", *value, NULL);
            add_like(sql, term->column->name, "ilike", anywhere, "%");
        } else if (test == TEST_IS && is_textual(term->column)) {
            add_like(sql, real_name(listing, term->column), "ilike", *value, "");
        } else if (!add_test(sql, catalog, listing, term, test, *value, error)) {
            return FALSE;
        }
    }
    return TRUE;
}

gboolean condition_add(Sql *sql, const Catalog *catalog, const Listing *listing, const Term *term, GError **error)
{
    sql_add(sql, "(");
    if (!add_term(sql, catalog, listing, term, error))
        return FALSE;
    sql_add(sql, term->negated ? ") is not true" : ")");
    return TRUE;
}
