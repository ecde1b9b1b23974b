#include "survey.h"

#include "payops/embedded.h"

gboolean survey_begin(Db *db, GError **error)
{
    db_set_timeout(db, QUERY_TIMEOUT_SECONDS);
    return db_begin(db, "read only", error) &&
           db_script(db, "survey",
                     "set local lock_timeout = '5s'; set local standard_conforming_strings = on;"
                     " set local max_parallel_workers_per_gather = 0",
                     error);
}

Rows *survey_columns(Db *db, const char *relation, GError **error)
{
    return db_query(db, SQL(embedded_text("sql/attach/columns.sql"), relation), error);
}

GStrv survey_values(Db *db, const Rows *columns, guint column, gboolean by_index, GError **error)
{
    const char *relation = rows_get(columns, column, "relation"), *name = rows_get(columns, column, "quoted");
    const char *share = rows_get(columns, column, "share");
    Sql *sql = SQL("select value from ((", relation, rows_get(columns, column, "name"));
    sql_add(sql, "%s)", embedded_text("sql/attach/values.sql"));
    if (by_index)
        sql_add(sql,
                " union (with recursive walk (v) as ((select s.%s from %s s order by 1 limit 1) union all"
                " select (select s.%s from %s s where s.%s > w.v order by 1 limit 1) from walk w where w.v is not null)"
                " select w.v::text collate \"C\" from walk w limit %d)",
                name, relation, name, relation, name, MOST_VALUES + 2);
    else if (rows_is_true(columns, column, "readable"))
        sql_add(sql, " union (select s.%s::text collate \"C\" from %s s%s%s%s limit %s)", name, relation,
                share ? " tablesample system (" : "", share ? share : "", share ? ") repeatable (0)" : "",
                share ? "all" : SAMPLE_ROWS);
    sql_add(sql, ") found where value is not null order by 1 limit %d", MOST_VALUES + 1);
    g_autoptr(Rows) found = db_query(db, sql, error);
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    for (guint row = 0; row < rows_count(found); row++)
        g_strv_builder_add(values, rows_get(found, row, "value"));
    return found ? g_strv_builder_end(values) : NULL;
}

char *spell_literal(const char *value)
{
    g_autoptr(GString) doubled = g_string_new(value);
    g_string_replace(doubled, "'", "''", 0);
    return g_strconcat("'", doubled->str, "'", NULL);
}

const char *spell_skip_quoted(const char *quote)
{
    const char *at = quote + 1;
    while (*at && (*at != *quote || at[1] == *quote))
        at += *at == *quote ? 2 : 1;
    return *at ? at + 1 : at;
}

static gboolean is_harmless(gunichar c)
{
    return c == ' ' || (g_unichar_isgraph(c) && !g_unichar_isspace(c) && c != '$' && c != '\\' && c != '?');
}

char *spell_safely(const char *sql)
{
    g_autofree char *valid = g_utf8_make_valid(sql, -1);
    GString *safe = g_string_new("");
    for (const char *at = valid; *at;) {
        if (*at != '"' && *at != '\'') {
            g_string_append_c(safe, *at++);
            continue;
        }
        gsize start = safe->len;
        gboolean escaped = FALSE;
        for (const char *end = spell_skip_quoted(at); at < end; at = g_utf8_next_char(at)) {
            gunichar c = g_utf8_get_char(at);
            if (is_harmless(c))
                g_string_append_unichar(safe, c);
            else
                g_string_append_printf(safe, c > 0xFFFF ? "\\+%06X" : "\\%04X", c);
            escaped |= !is_harmless(c);
        }
        if (escaped)
            g_string_insert(safe, (gssize)start, "U&");
    }
    return g_string_free(safe, FALSE);
}
