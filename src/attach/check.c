/* Whether the views keep the contract. It must work on views that are too wrong for `db init` to accept. */
#include "check.h"

#include "payops/attach.h"
#include "payops/install.h"
#include "payops/message.h"
#include "survey.h"

#define RELATIONS                                                                                                      \
    "select relname as name, has_table_privilege(oid, 'select') as readable,"                                          \
    " has_table_privilege('payops_owner', oid, 'select') and has_table_privilege('payops_viewer', oid, 'select')"      \
    " as granted from pg_class where relnamespace = to_regnamespace('payops_source')"                                  \
    " and relkind in ('r', 'p', 'v', 'm', 'f')"

void check_report(Check *check, const char *level, const char *view, const char *column, const char *fix,
                  const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *finding = g_strdup_vprintf(format, args);
    va_end(args);
    rows_add(check->findings, (const char *const[]){level, view, column, finding, fix});
}

static gboolean is_broken(const Check *check, const char *view)
{
    for (guint row = 0; row < rows_count(check->findings); row++)
        if (g_str_equal(rows_get(check->findings, row, "level"), "broken") &&
            g_strcmp0(rows_get(check->findings, row, "view"), view) == 0)
            return TRUE;
    return FALSE;
}

static void check_columns(Check *check, const ContractView *view, const Rows *columns)
{
    for (const Part *part = view->parts; part->name; part++) {
        int row = rows_find(columns, "name", part->name);
        if (row < 0 && part->need == REQUIRED)
            check_report(check, "broken", view->name, part->name, NULL, "%s", _("The column is missing."));
        else if (row < 0 && part->need == TO_RECONCILE)
            check_report(check, "note", view->name, part->name, NULL, "%s",
                         _("Without this column, nothing can be reconciled."));
        else if (row >= 0 && !contract_accepts(part->holds, rows_get(columns, row, "class")))
            check_report(check, "broken", view->name, part->name, NULL,
                         part->holds == HOLDS_MONEY
                             ? _("Its type is %s, and must be %s, in major units: cents * 0.01, not cents / 100.")
                             : _("Its type is %s, and must be one of: %s."),
                         rows_get(columns, row, "type"), contract_types(part->holds));
    }
}

/* `map` has the rows of the view `statuses`, and may be NULL. */
static gboolean check_statuses(Check *check, const ContractView *view, const Rows *columns, const Rows *map,
                               gboolean by_index, GError **error)
{
    int column = rows_find(columns, "name", "status");
    if (!view->states || column < 0)
        return TRUE;
    g_autofree char *states = g_strjoinv(", ", (GStrv)view->states);
    g_autoptr(GHashTable) mapped = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint row = 0; row < rows_count(map); row++) {
        const char *status = rows_get(map, row, "status"), *state = rows_get(map, row, "state");
        if (!g_str_equal(rows_get(map, row, "entity"), view->name))
            continue;
        if (!g_hash_table_add(mapped, (char *)status))
            check_report(check, "broken", view->name, "status", NULL, _("\"%s\" is mapped more than once."), status);
        if (!g_strv_contains(view->states, state))
            check_report(check, "broken", view->name, "status", NULL, _("\"%s\" is no state of %s, which has: %s."),
                         state, view->name, states);
    }
    g_auto(GStrv) values = survey_values(check->db, columns, column, by_index, error);
    if (!values)
        return FALSE;
    for (GStrv value = values; *value; value++)
        if (g_hash_table_size(mapped) ? !g_hash_table_contains(mapped, *value) : !g_strv_contains(view->states, *value))
            check_report(check, "broken", view->name, "status", NULL,
                         _("\"%s\" is unmapped. Give it a row in payops_source.statuses, with one of: %s."), *value,
                         states);
    if (!by_index || g_strv_length(values) > MOST_VALUES)
        check_report(check, "note", view->name, "status", NULL, "%s",
                     _("Only a sample was searched for unmapped values."));
    return TRUE;
}

/* A null key breaks paging, and a null amount drops out of every sum. */
static gboolean check_nulls(Check *check, const ContractView *view, GError **error)
{
    Sql *sql = sql_new("select true");
    for (const Part *part = view->parts; part->name; part++)
        if (part->need == REQUIRED)
            sql_add(sql, ", bool_or(s.%s is null) as %s", part->name, part->name);
    sql_add(sql, " from (select * from payops_source.%s limit " SAMPLE_ROWS ") s", view->name);
    g_autoptr(Rows) found = db_query(check->db, sql, error);
    for (const Part *part = view->parts; found && part->name; part++)
        if (rows_is_true(found, 0, part->name))
            check_report(check, "note", view->name, part->name, NULL, "%s",
                         _("It is null in some rows, which lists and sums may then leave out."));
    return found != NULL;
}

static gboolean check_view(Check *check, const ContractView *view, const Rows *columns, const Rows *map,
                           gboolean knows_map, GError **error)
{
    gboolean by_status = FALSE;
    if (!rows_is_true(columns, 0, "readable"))
        return TRUE;
    if (check->catalog && !is_broken(check, view->name) &&
        !(check_queries(check, view, &by_status, error) &&
          (!screen_find(view->name) || check_nulls(check, view, error))))
        return FALSE;
    return !knows_map || check_statuses(check, view, columns, map, by_status, error);
}

/* The queries are built from what `db init` has seen, so it must have seen the views as they are. */
static gboolean load_queries(Check *check, const Rows *relations, GError **error)
{
    gboolean is_bound = rows_find(relations, "granted", "f") < 0;
    if (is_bound && !is_broken(check, "statuses")) {
        check->catalog = catalog_load(check->db, error);
        g_autoptr(Rows) bound =
            check->catalog
                ? db_query(check->db, sql_new("select payops.source_is_bound() and payops.ledger_is_bound() as bound"),
                           error)
                : NULL;
        check->queries = bound ? db_query(check->db, sql_new("select * from payops.source_queries()"), error) : NULL;
        if (!check->queries)
            return FALSE;
        is_bound = rows_is_true(bound, 0, "bound");
    }
    if (!is_bound)
        check_report(check, "broken", NULL, NULL, NULL, "%s",
                     _("The source has changed since payops was fitted to it. Run `payops db init --no-core`."));
    return TRUE;
}

static gboolean note_gaps(Check *check, GError **error)
{
    g_autoptr(Rows) gaps = db_query(check->db, sql_new("select * from payops.ledger_gaps()"), error);
    for (guint row = 0; row < rows_count(gaps); row++) {
        g_autofree char *effect = message_text(rows_get(gaps, row, "effect"));
        check_report(check, "note", NULL, NULL, NULL, _("There is no %s. %s"), rows_get(gaps, row, "missing"), effect);
    }
    return gaps != NULL;
}

static gboolean check_all(Check *check, GError **error)
{
    g_autoptr(Rows) relations = db_query(check->db, sql_new(RELATIONS), error);
    if (!relations)
        return FALSE;
    g_autoptr(GPtrArray) described = g_ptr_array_new_with_free_func((GDestroyNotify)rows_unref);
    gboolean has_views = FALSE;
    for (const ContractView *view = contract_views; view->name; view++) {
        g_autofree char *name = g_strconcat("payops_source.", view->name, NULL);
        Rows *columns = survey_columns(check->db, name, error);
        if (!columns)
            return FALSE;
        g_ptr_array_add(described, columns);
        has_views |= rows_count(columns) > 0;
        if (rows_count(columns))
            check_columns(check, view, columns);
    }
    if (!has_views) {
        check_report(check, "broken", NULL, NULL, NULL, "%s",
                     _("payops_source has none of the contract's views. `payops db attach` drafts them."));
        return TRUE;
    }

    int statuses = rows_find(relations, "name", "statuses");
    gboolean has_map = statuses >= 0 && rows_is_true(relations, statuses, "readable") && !is_broken(check, "statuses");
    g_autoptr(Rows) map =
        has_map ? db_query(check->db,
                           sql_new("select format('%s', entity) as entity, coalesce(status::text, '')"
                                   " as status, format('%s', state) as state from payops_source.statuses"),
                           error)
                : NULL;
    if ((has_map && !map) || !load_queries(check, relations, error))
        return FALSE;
    for (guint i = 0; i < described->len; i++)
        if (rows_count(described->pdata[i]) &&
            !check_view(check, &contract_views[i], described->pdata[i], map, has_map || statuses < 0, error))
            return FALSE;
    return note_gaps(check, error);
}

/* With scans and sorts priced out, a plan shows what the indexes can do, however small the tables still are. */
static gboolean prepare(Db *db, GError **error)
{
    return db_script(db, "check",
                     "set local search_path = pg_catalog; set local enable_seqscan = off; set local enable_sort = off",
                     error);
}

Rows *attach_check(Db *db, GError **error)
{
    g_autoptr(Rows) findings = rows_new(WORDS("level", "view", "column", "finding", "fix"));
    g_autoptr(GPtrArray) advised = g_ptr_array_new_with_free_func(g_free);
    Check check = {db, findings, .advised = advised};
    gboolean checked =
        install_check(db, error) && survey_begin(db, error) && prepare(db, error) && check_all(&check, error);
    db_rollback(db);
    catalog_unref(check.catalog);
    rows_unref(check.queries);
    return checked ? g_steal_pointer(&findings) : NULL;
}
