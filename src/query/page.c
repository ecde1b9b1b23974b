#include "payops/page.h"

#include "condition.h"
#include "payops/error.h"
#include "payops/sort.h"

#define STREAM_PAGE 5000
#define MAX_BRANCHES 16

/* From 13 to 19 digits, perhaps in groups; the last four are kept. */
#define CARD_NUMBER "(?<![0-9])(?:[0-9][ -]?){9,15}([0-9]{4})(?![0-9])"

/* The name must tell, as order numbers are as long as a card's and one in ten passes its checksum. */
static gboolean may_hold_card(const char *column, const Native *native)
{
    g_autofree char *name = g_ascii_strdown(column, -1);
    g_auto(GStrv) words = g_strsplit_set(name, "_ ", -1);
    gboolean named = strstr(name, "card") || strstr(name, "卡号") || g_strv_contains((const char *const *)words, "pan");
    return named && (native->kind == NATIVE_TEXT || native->kind == NATIVE_INTEGER) && !g_str_has_suffix(name, "id");
}

static void add_select_list(Sql *sql, const Catalog *catalog, const Listing *listing, const char *const *keys,
                            gboolean hasty)
{
    sql_add(sql, "select ");
    for (guint i = 0; keys[i]; i++) {
        sql_add(sql, "%ss.", i ? ", " : "");
        sql_add_name(sql, keys[i]);
        sql_add(sql, " as \"key %u\"", i);
    }
    if (listing->maps_state && listing->states) {
        g_autofree char *states = json_dumps(listing->states, JSON_COMPACT);
        sql_add(sql, ", coalesce($%u::jsonb ->> s.status::text, s.status::text) as state", sql_bind(sql, states));
    } else if (listing->maps_state) {
        sql_add(sql, ", s.status::text as state");
    }
    GHashTableIter natives;
    void *name = NULL;
    void *native = NULL;
    g_hash_table_iter_init(&natives, listing->natives);
    while (g_hash_table_iter_next(&natives, &name, &native)) {
        const Column *column = hasty ? column_find(listing->columns, name) : NULL;
        if (column && column->is_slow)
            continue;
        gboolean masked = may_hold_card(name, native);
        sql_add(sql, masked ? ", regexp_replace(s." : ", s.");
        sql_add_name(sql, name);
        if (masked) {
            sql_add(sql, "::text, $%u, '**** \\1', 'g') as ", sql_bind(sql, CARD_NUMBER));
            sql_add_name(sql, name);
        } else if (((Native *)native)->kind == NATIVE_ZONELESS) {
            sql_add(sql, " at time zone $%u as ", sql_bind(sql, g_time_zone_get_identifier(catalog->source_zone)));
            sql_add_name(sql, name);
        }
    }
}

static void add_source(Sql *sql, const Listing *listing, const Column *column, const char *const *values)
{
    if (column && column->finder)
        sql_add(sql, " from %s($%u) s", column->finder, sql_bind_array(sql, values, g_strv_length((GStrv)values)));
    else
        sql_add(sql, " from %s s", listing->screen->relation);
}

/* The column that a term narrows the list by, if it picks rows by their values. */
static const Column *picking_column(const Listing *listing, const Term *term)
{
    const char *other_id = listing->screen->other_id;
    if (term->test == TEST_WORD)
        return column_find(listing->columns, other_id ? other_id : "id");
    return term->test == TEST_IS && !term->negated ? term->column : NULL;
}

static gboolean check_needs(const Listing *listing, const GPtrArray *terms, GError **error)
{
    const char *const *needs = listing->screen->needs;
    for (guint i = 0; needs && i < terms->len; i++) {
        const Column *column = picking_column(listing, terms->pdata[i]);
        if (column && g_strv_contains(needs, column->name))
            return TRUE;
    }
    g_autofree char *fields = needs ? g_strjoinv(", ", (GStrv)needs) : NULL;
    return !needs || error_set(error, PAYOPS_ERROR_USAGE, _("The screen %s needs a filter on one of: %s."),
                               listing->screen->name, fields);
}

static Sort sort_of(const Page *page, const GPtrArray *terms)
{
    Sort sort = sort_named(page->listing, filter_sort(terms));
    sort.descending ^= page->backward;
    return sort;
}

static void add_order(Sql *sql, const Page *page, const Sort *sort)
{
    for (guint i = 0; sort->keys[i]; i++)
        sql_add(sql, "%s\"key %u\"%s", i ? ", " : " order by ", i, sort->descending ? " desc" : "");
    sql_add(sql, " limit %u", page->limit);
}

static void add_cursor(Sql *sql, const Page *page, const Sort *sort)
{
    const char *const *keys = sort->keys;
    /* The row comparison implies this, but only this can pass into a view whose later keys are computed. */
    sql_add(sql, " and s.");
    sql_add_name(sql, keys[0]);
    sql_add(sql, " %s $%u", sort->descending ? "<=" : ">=", sql_bind(sql, page->cursor[0]));
    for (guint i = 0; keys[i]; i++) {
        sql_add(sql, i ? ", s." : " and (s.");
        sql_add_name(sql, keys[i]);
    }
    sql_add(sql, ") %s%s (", sort->descending ? "<" : ">", page->inclusive ? "=" : "");
    for (guint i = 0; keys[i]; i++)
        sql_add(sql, "%s$%u", i ? ", " : "", sql_bind(sql, page->cursor[i]));
    sql_add(sql, ")");
}

/* One limited query, in which the term `split`, if any, is narrowed to one native value. */
static gboolean add_branch(Sql *sql, const Catalog *catalog, const Page *page, const GPtrArray *terms,
                           const Term *split, const char *value, GError **error)
{
    const Term *finding = NULL;
    for (guint i = 0; i < terms->len && !finding; i++) {
        const Column *column = picking_column(page->listing, terms->pdata[i]);
        finding = column && column->finder ? terms->pdata[i] : NULL;
    }
    Sort sort = sort_of(page, terms);
    add_select_list(sql, catalog, page->listing, sort.keys, page->hasty);
    add_source(sql, page->listing, finding ? picking_column(page->listing, finding) : NULL,
               finding ? (const char *const *)finding->values : NULL);
    sql_add(sql, " where true");
    for (guint i = 0; i < terms->len; i++) {
        if (terms->pdata[i] == finding || ((Term *)terms->pdata[i])->test == TEST_SORT)
            continue;
        sql_add(sql, " and ");
        if (terms->pdata[i] == split)
            condition_add_any(sql, page->listing, split->column, WORDS(value));
        else if (!condition_add(sql, catalog, page->listing, terms->pdata[i], error))
            return FALSE;
    }
    if (page->among)
        sql_add(sql, " and s.id = any ($%u)", sql_bind_array(sql, page->among, g_strv_length((GStrv)page->among)));
    if (page->cursor)
        add_cursor(sql, page, &sort);
    add_order(sql, page, &sort);
    return TRUE;
}

/* An index yields one value's rows in order, but not those of several: such a term becomes a query per value. */
static const Term *term_to_split(const Listing *listing, const GPtrArray *terms, GStrv *values)
{
    for (guint i = 0; i < terms->len; i++) {
        const Term *term = terms->pdata[i];
        if (term->negated || !condition_is_plain(term) || term->column->finder ||
            g_str_has_suffix(term->column->name, "currency"))
            continue;
        g_auto(GStrv) natives = condition_native_values(listing, term);
        if (g_strv_length(natives) > 1 && g_strv_length(natives) <= MAX_BRANCHES) {
            *values = g_steal_pointer(&natives);
            return term;
        }
    }
    return NULL;
}

Sql *page_sql(const Catalog *catalog, const Page *page, GError **error)
{
    g_autoptr(GPtrArray) terms = filter_parse(page->listing, page->filter ? page->filter : "", error);
    if (!terms || !check_needs(page->listing, terms, error))
        return NULL;
    g_auto(GStrv) values = NULL;
    const Term *split = term_to_split(page->listing, terms, &values);
    g_autoptr(Sql) sql = sql_new("");
    if (!split)
        return add_branch(sql, catalog, page, terms, NULL, NULL, error) ? g_steal_pointer(&sql) : NULL;

    /* A value may be given twice, or in two spellings, and must still yield its rows once. */
    Sort sort = sort_of(page, terms);
    sql_add(sql, "select distinct on (");
    for (guint i = 0; sort.keys[i]; i++)
        sql_add(sql, "%s\"key %u\"", i ? ", " : "", i);
    for (GStrv value = values; *value; value++) {
        sql_add(sql, value == values ? ") * from ((" : ") union all (");
        if (!add_branch(sql, catalog, page, terms, split, *value, error))
            return NULL;
    }
    sql_add(sql, ")) branches");
    add_order(sql, page, &sort);
    return g_steal_pointer(&sql);
}

gboolean page_check(const Catalog *catalog, const Listing *listing, const char *filter, GError **error)
{
    g_autoptr(Sql) sql = page_sql(catalog, &(Page){listing, filter}, error);
    return sql != NULL;
}

Sql *page_lookup_sql(const Catalog *catalog, const Listing *listing, const char *column, const char *value)
{
    const Column *described = column_find(listing->columns, column);
    Sql *sql = sql_new("");
    add_select_list(sql, catalog, listing, listing->keys, FALSE);
    add_source(sql, listing, described, WORDS(value));
    if (!described || !described->finder) {
        sql_add(sql, " where ");
        condition_add_any(sql, listing, &(Column){.name = column}, WORDS(value));
    }
    sql_add(sql, " limit 2");
    return sql;
}

GStrv page_cursor(const Rows *rows, guint row)
{
    guint count = 0;
    while (rows_names(rows)[count] && g_str_has_prefix(rows_names(rows)[count], "key "))
        count++;
    GStrv cursor = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++)
        cursor[i] = g_strdup(rows_cells(rows, row)[i] ? rows_cells(rows, row)[i] : "");
    return cursor;
}

gboolean page_each_of(Db *db, Sql *sql, PageFunc receive, void *data, GError **error)
{
    g_string_prepend(sql->text, "declare found no scroll cursor for ");
    gboolean going = db_call(db, sql, error);
    for (guint count = STREAM_PAGE; going && count == STREAM_PAGE;) {
        g_autoptr(Rows) rows = db_query(db, sql_new("fetch " G_STRINGIFY(STREAM_PAGE) " from found"), error);
        going = rows && receive(rows, data, error);
        count = rows_count(rows);
    }
    return going && db_call(db, sql_new("close found"), error);
}

/* Nothing vouches for the keys of a team's view, and it may be computed whole for each query, so it is read just once.
 */
static gboolean each_by_cursor(Db *db, const Catalog *catalog, const Page *all, PageFunc receive, void *data,
                               GError **error)
{
    Page page = *all;
    page.limit = all->limit ? all->limit : G_MAXUINT;
    g_autoptr(Sql) sql = page_sql(catalog, &page, error);
    if (!sql || !db_begin(db, "read only", error))
        return FALSE;
    gboolean going = page_each_of(db, g_steal_pointer(&sql), receive, data, error);
    db_rollback(db);
    return going;
}

gboolean page_each(Db *db, const Catalog *catalog, const Page *all, PageFunc receive, void *data, GError **error)
{
    if (g_str_has_prefix(all->listing->screen->name, CUSTOM_PREFIX))
        return each_by_cursor(db, catalog, all, receive, data, error);
    g_auto(GStrv) cursor = NULL;
    Page page = *all;
    for (guint64 left = all->limit ? all->limit : G_MAXUINT64; left; left -= page.limit) {
        page.limit = MIN(left, STREAM_PAGE);
        Sql *sql = page_sql(catalog, &page, error);
        g_autoptr(Rows) rows = sql ? db_query(db, sql, error) : NULL;
        if (!rows || !receive(rows, data, error))
            return FALSE;
        if (rows_count(rows) < page.limit)
            break;
        g_strfreev(cursor);
        cursor = page_cursor(rows, page.limit - 1);
        page.cursor = (const char *const *)cursor;
    }
    return TRUE;
}

static gboolean gather_ids(Rows *rows, void *ids, GError **error G_GNUC_UNUSED)
{
    for (guint row = 0; row < rows_count(rows); row++)
        g_strv_builder_add(ids, rows_get(rows, row, "id"));
    return TRUE;
}

GStrv page_ids(Db *db, const Catalog *catalog, const Page *all, GError **error)
{
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    Page hasty = *all;
    hasty.hasty = TRUE;
    return page_each(db, catalog, &hasty, gather_ids, ids, error) ? g_strv_builder_end(ids) : NULL;
}
