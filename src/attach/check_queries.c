/* The queries to explain: a screen's come from src/query, and the rest from the SQL that runs them. */
#include "check.h"
#include "payops/filter.h"
#include "payops/page.h"

#define PAGE_ROWS 200

/* The filters that must stay quick. One that picks a handful of rows can sort them afterwards. */
static const struct {
    const char *view;
    const char *column;
    gboolean picks_few;
} filters[] = {
    {"orders", "channel"},   {"orders", "payer"},       {"orders", "payee"},           {"refunds", "channel"},
    {"flows", "account_id"}, {"flows", "ref", TRUE},    {"refunds", "order_id", TRUE}, {"reservations", "account_id"},
    {"payouts", "channel"},  {"payouts", "account_id"},
};

/* A value that the column can hold; any other would be answered without reading a row. */
static const char *some_value(const Listing *listing, const char *column)
{
    const Native *native = listing_native(listing, column);
    if (native->kind == NATIVE_UUID)
        return "00000000-0000-0000-0000-000000000001";
    return native->kind == NATIVE_ENUM && *native->labels ? *native->labels : "1";
}

/* `column` is the one that `filter` tests, and NULL for the whole list. */
static gboolean probe_list(Check *check, const Listing *listing, const char *column, const char *filter,
                           gboolean picks_few, gboolean *is_fast, GError **error)
{
    g_autoptr(Sql) sql = page_sql(check->catalog, &(Page){listing, filter, .limit = PAGE_ROWS}, error);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    if (column)
        g_strv_builder_add(names, column);
    if (!picks_few)
        g_strv_builder_addv(names, listing->keys);
    g_auto(GStrv) columns = g_strv_builder_end(names);
    g_autofree char *purpose = column ? g_strdup_printf(_("the list by %s"), column) : g_strdup(_("the list"));
    Probe probe = {listing->screen->name,        purpose,   sql, (const char *const *)columns,
                   column && !picks_few ? 2 : 1, !picks_few};
    return sql && check_probe(check, &probe, is_fast, error);
}

static gboolean probe_states(Check *check, const ContractView *view, const Listing *listing, gboolean *by_status,
                             GError **error)
{
    if (!listing->maps_state)
        return TRUE;
    *by_status = TRUE;
    for (const char *const *state = view->states; *state && *by_status; state++) {
        g_autofree char *filter = filter_term("state", *state);
        if (!probe_list(check, listing, "status", filter, FALSE, by_status, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean probe_look_ups(Check *check, const Listing *listing, GError **error)
{
    const char *view = listing->screen->name;
    const char *const *found_by = listing->screen->found_by;
    for (const char *const *column = found_by ? found_by : WORDS("id"); *column; column++) {
        if (!listing_native(listing, *column))
            continue;
        g_autoptr(Sql) sql = page_lookup_sql(check->catalog, listing, *column, some_value(listing, *column));
        g_autofree char *purpose = g_strdup_printf(_("a look-up by %s"), *column);
        if (!check_probe(check, &(Probe){view, purpose, sql, WORDS(*column), 1}, NULL, error))
            return FALSE;
    }
    if (!found_by || listing_native(listing, "id")->kind != NATIVE_TEXT)
        return TRUE;
    g_autoptr(Sql) sql = page_sql(check->catalog, &(Page){listing, "1", .limit = PAGE_ROWS}, error);
    Probe probe = {view, _("a search for the beginning of an id"), sql, WORDS("id"), 1, .is_prefix = TRUE};
    return sql && check_probe(check, &probe, NULL, error);
}

/* The list that a figure of the receivables opens. */
static gboolean probe_figure(Check *check, const Listing *listing, GError **error)
{
    if (!listing_native(listing, "account_kind") || !listing_native(listing, "channel") ||
        !listing_native(listing, "kind"))
        return TRUE;
    g_autofree char *channel = filter_term("channel", some_value(listing, "channel"));
    g_autofree char *kind = filter_term("kind", some_value(listing, "kind"));
    g_autofree char *filter = g_strjoin(" ", channel, kind, "currency:USD", NULL);
    g_autoptr(Sql) sql = page_sql(check->catalog, &(Page){listing, filter, .limit = PAGE_ROWS}, error);
    Probe probe = {"flows", _("a figure of the receivables"), sql, WORDS("channel", "kind", "created_at", "id"), 1,
                   TRUE};
    return sql && check_probe(check, &probe, NULL, error);
}

static gboolean probe_screen(Check *check, const ContractView *view, const Listing *listing, gboolean *by_status,
                             GError **error)
{
    if (!probe_list(check, listing, NULL, NULL, FALSE, NULL, error) ||
        !probe_states(check, view, listing, by_status, error))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(filters); i++) {
        if (!g_str_equal(filters[i].view, view->name) || !listing_native(listing, filters[i].column))
            continue;
        g_autofree char *filter = filter_term(filters[i].column, some_value(listing, filters[i].column));
        if (!probe_list(check, listing, filters[i].column, filter, filters[i].picks_few, NULL, error))
            return FALSE;
    }
    return probe_look_ups(check, listing, error) &&
           (!g_str_equal(view->name, "flows") || probe_figure(check, listing, error));
}

gboolean check_queries(Check *check, const ContractView *view, gboolean *by_status, GError **error)
{
    const Listing *listing = screen_find(view->name) ? catalog_find(check->catalog, view->name, NULL) : NULL;
    if (listing && !probe_screen(check, view, listing, by_status, error))
        return FALSE;
    for (guint row = 0; row < rows_count(check->queries); row++) {
        if (!g_str_equal(rows_get(check->queries, row, "view_name"), view->name))
            continue;
        g_auto(GStrv) columns = g_strsplit(rows_get(check->queries, row, "columns"), " ", -1);
        g_autoptr(Sql) sql = sql_new(rows_get(check->queries, row, "query"));
        g_autofree char *purpose =
            columns[1] ? g_strdup(_("reconciling a day")) : g_strdup_printf(_("a look-up by %s"), *columns);
        Probe probe = {view->name, purpose, sql, (const char *const *)columns, g_strv_length(columns)};
        if (!check_probe(check, &probe, NULL, error))
            return FALSE;
    }
    return TRUE;
}
