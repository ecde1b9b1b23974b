/* Judging one plan, and finding the index that it lacks. The planner itself says what stands behind a view's columns.
 */
#include "check.h"
#include "payops/embedded.h"
#include "survey.h"

static const char *text_of(json_t *node, const char *key)
{
    const char *text = member_text(node, key);
    return text ? text : "";
}

/* The top node. */
static json_t *explain(Db *db, const Sql *query, GError **error)
{
    g_autoptr(GString) text = g_string_new("explain (verbose, costs off, format json) ");
    Sql sql = {g_string_append(text, query->text->str), query->values, query->formats};
    g_autoptr(Rows) found = db_run(db, &sql, error);
    g_autoptr(json_t) plans = found ? json_loads(rows_cells(found, 0)[0], 0, NULL) : NULL;
    return json_incref(json_object_get(json_array_get(plans, 0), "Plan"));
}

/* A node and all below it, each before its children. */
static GPtrArray *nodes_of(json_t *top)
{
    GPtrArray *nodes = g_ptr_array_new();
    g_ptr_array_add(nodes, top);
    for (guint i = 0; i < nodes->len; i++) {
        json_t *children = json_object_get(nodes->pdata[i], "Plans");
        for (gsize child = 0; child < json_array_size(children); child++)
            g_ptr_array_add(nodes, json_array_get(children, child));
    }
    return nodes;
}

static gboolean is_name_part(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

/* Whether the name from `start` to `end`, which may be quoted, is `name`. */
static gboolean spells(const char *start, const char *end, const char *name)
{
    g_autoptr(Sql) quoted = sql_new("");
    sql_add_name(quoted, name);
    g_autofree char *token = g_strndup(start, end - start);
    return g_str_equal(token, *start == '"' ? quoted->text->str : name);
}

/* `expression` without its mentions of `alias`, or NULL if it has none. */
static char *without_alias(const char *expression, const char *alias)
{
    g_autoptr(GString) bare = g_string_new("");
    for (const char *at = expression, *end = NULL; *at; at = end) {
        end = *at == '"' || *at == '\'' ? spell_skip_quoted(at) : at + 1;
        while (is_name_part(*at) && is_name_part(*end))
            end++;
        /* A schema may have the alias's name, and stand before a type or a function. */
        gboolean is_schema = g_str_has_suffix(bare->str, "::") || g_regex_match_simple("^\\.\\w+\\(", end, 0, 0);
        if (*end == '.' && spells(at, end, alias) && !is_schema)
            end++;
        else
            g_string_append_len(bare, at, end - at);
    }
    return bare->len < strlen(expression) ? g_strdup(bare->str) : NULL;
}

static gboolean is_plain_column(const char *expression)
{
    return g_regex_match_simple("^(\\w+|\"([^\"]|\"\")+\")$", expression, G_REGEX_DOLLAR_ENDONLY, 0);
}

/* A table beneath the view, and the probe's columns as expressions over it. */
typedef struct {
    json_t *scan;
    GPtrArray *keys;
    guint needed;
} Target;

static void target_free(void *data)
{
    g_ptr_array_unref(((Target *)data)->keys);
    g_free(data);
}

/* The first scan that an expression draws on; NULL for a constant, or what a subquery computes. */
static json_t *scan_behind(const char *expression, const GPtrArray *nodes)
{
    for (guint i = 0; i < nodes->len && !strstr(expression, "(SubPlan "); i++) {
        g_autofree char *bare = without_alias(expression, text_of(nodes->pdata[i], "Alias"));
        if (bare && *text_of(nodes->pdata[i], "Relation Name"))
            return nodes->pdata[i];
    }
    return NULL;
}

/* Constants need no place in an index, and it ends where the columns pass to another table. */
static Target *target_of(json_t *node, const Probe *probe)
{
    g_autoptr(GPtrArray) nodes = nodes_of(node);
    Target *target = g_new0(Target, 1);
    target->keys = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; probe->columns[i]; i++) {
        const char *expression = json_string_value(json_array_get(json_object_get(node, "Output"), i));
        json_t *scan = expression ? scan_behind(expression, nodes) : NULL;
        if (scan && target->scan && scan != target->scan)
            break;
        if (!scan)
            continue;
        target->scan = scan;
        g_ptr_array_add(target->keys, without_alias(expression, text_of(scan, "Alias")));
        target->needed += i < probe->needed;
    }
    return target;
}

/* One target for each partition, or branch of a union. */
static GPtrArray *targets_of(json_t *top, const Probe *probe)
{
    GPtrArray *targets = g_ptr_array_new_with_free_func(target_free);
    GQueue waiting = G_QUEUE_INIT;
    for (json_t *node = top; node; node = g_queue_pop_head(&waiting)) {
        json_t *children = json_object_get(node, "Plans");
        gboolean is_union = g_str_equal(text_of(node, "Node Type"), "Append");
        for (gsize i = 0; is_union && i < json_array_size(children); i++)
            g_queue_push_tail(&waiting, json_array_get(children, i));
        if (!is_union)
            g_ptr_array_add(targets, target_of(node, probe));
    }
    return targets;
}

/* What a plan does to one table, or to any if `table` is NULL. */
typedef struct {
    gboolean reads;
    gboolean scans_all;
    gboolean sorts;
    gboolean uses_fitting_index;
} Use;

static Use use_of(const GPtrArray *plan, json_t *table, const Rows *fitting)
{
    Use use = {0};
    for (guint i = 0; i < plan->len; i++) {
        json_t *node = plan->pdata[i];
        gboolean is_it = !table || (g_str_equal(text_of(node, "Relation Name"), text_of(table, "Relation Name")) &&
                                    g_str_equal(text_of(node, "Schema"), text_of(table, "Schema")));
        use.reads |= is_it;
        use.scans_all |= is_it && g_str_equal(text_of(node, "Node Type"), "Seq Scan");
        use.sorts |= g_str_equal(text_of(node, "Node Type"), "Sort");
        use.uses_fitting_index |= fitting && rows_find(fitting, "name", text_of(node, "Index Name")) >= 0;
    }
    return use;
}

static void advise(Check *check, const Probe *probe, const char *table, const Target *target)
{
    g_autoptr(GString) index = g_string_new("");
    g_string_printf(index, "CREATE INDEX CONCURRENTLY ON %s (", table);
    gboolean is_computed = FALSE;
    for (guint i = 0; i < target->keys->len; i++) {
        const char *key = target->keys->pdata[i];
        is_computed |= !is_plain_column(key) && !probe->is_prefix;
        g_string_append_printf(index, is_plain_column(key) ? "%s%s, " : "(%s)%s, ", key,
                               probe->is_prefix ? " text_pattern_ops" : "");
    }
    for (guint i = 0; i < check->advised->len; i++)
        if (g_str_has_prefix(check->advised->pdata[i], index->str))
            return;
    g_ptr_array_add(check->advised, g_strdup(index->str));
    g_string_append(g_string_truncate(index, index->len - strlen(", ")), ");");
    g_autofree char *fix = spell_safely(index->str);
    check_report(check, "slow", probe->view, NULL, fix,
                 is_computed
                     ? _("No index serves %s. If this expression cannot be indexed, let the view show the bare column.")
                     : _("No index serves %s."),
                 probe->purpose);
}

static void report_hidden(Check *check, const Probe *probe)
{
    check_report(check, "slow", probe->view, NULL, NULL,
                 _("The view keeps %s from using an index. Make it a plain projection, without security_barrier."),
                 probe->purpose);
}

static gboolean judge(Check *check, const Probe *probe, const GPtrArray *plan, const Target *target, gboolean *is_fast,
                      GError **error)
{
    /* No index can be advised for what the view computes, or another server holds. */
    if (!target->needed || g_str_equal(text_of(target->scan, "Node Type"), "Foreign Scan")) {
        Use use = use_of(plan, NULL, NULL);
        *is_fast = !use.scans_all && !(use.sorts && probe->is_sorted);
        if (!*is_fast && !target->scan)
            report_hidden(check, probe);
        return TRUE;
    }
    g_autoptr(Rows) named = db_query(check->db,
                                     SQL("select format('%I.%I', $1::text, $2::text) as name",
                                         text_of(target->scan, "Schema"), text_of(target->scan, "Relation Name")),
                                     error);
    if (!named)
        return FALSE;
    Sql *sql = SQL(embedded_text("sql/attach/indexes.sql"), rows_get(named, 0, "name"));
    sql_bind_array(sql, (const char *const *)target->keys->pdata, target->needed);
    sql_bind(sql, probe->is_prefix ? "true" : "false");
    g_autoptr(Rows) fitting = db_query(check->db, sql, error);
    if (!fitting)
        return FALSE;
    Use use = use_of(plan, target->scan, fitting);
    gboolean has_index = use.uses_fitting_index || rows_find(fitting, "is_general", "t") >= 0;
    *is_fast = !use.reads || (has_index && !use.scans_all && !(use.sorts && probe->is_sorted));
    if (!*is_fast && has_index)
        report_hidden(check, probe);
    else if (!*is_fast)
        advise(check, probe, rows_get(named, 0, "name"), target);
    return TRUE;
}

gboolean check_probe(Check *check, const Probe *probe, gboolean *is_fast, GError **error)
{
    g_autoptr(Sql) projection = sql_new("select");
    for (guint i = 0; probe->columns[i]; i++)
        sql_add(projection, "%s s.%s%s", i ? "," : "", probe->columns[i], probe->is_prefix ? "::text" : "");
    sql_add(projection, " from payops_source.%s s", probe->view);
    g_autoptr(json_t) beneath = explain(check->db, projection, error);
    g_autoptr(json_t) top = beneath ? explain(check->db, probe->sql, error) : NULL;
    if (!top)
        return FALSE;
    g_autoptr(GPtrArray) plan = nodes_of(top);
    g_autoptr(GPtrArray) targets = targets_of(beneath, probe);
    for (guint i = 0; i < targets->len; i++) {
        gboolean is_served = TRUE;
        if (!judge(check, probe, plan, targets->pdata[i], &is_served, error))
            return FALSE;
        if (is_fast && !is_served)
            *is_fast = FALSE;
    }
    return TRUE;
}
