#include "payops/sql.h"

#include <string.h>

Sql *sql_new(const char *text)
{
    Sql *sql = g_new(Sql, 1);
    sql->text = g_string_new(text);
    sql->values = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    sql->formats = g_array_new(FALSE, FALSE, sizeof(int));
    return sql;
}

Sql *sql_new_with(const char *text, const char *const *values, gsize count)
{
    Sql *sql = sql_new(text);
    for (gsize i = 0; i < count; i++)
        sql_bind(sql, values[i]);
    return sql;
}

void sql_free(Sql *sql)
{
    if (!sql)
        return;
    g_string_free(sql->text, TRUE);
    g_ptr_array_unref(sql->values);
    g_array_unref(sql->formats);
    g_free(sql);
}

void sql_add(Sql *sql, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_string_append_vprintf(sql->text, format, args);
    va_end(args);
}

void sql_add_name(Sql *sql, const char *name)
{
    g_autoptr(GString) escaped = g_string_new(name);
    g_string_replace(escaped, "\"", "\"\"", 0);
    sql_add(sql, "\"%s\"", escaped->str);
}

static guint bind(Sql *sql, GBytes *value, int format)
{
    g_ptr_array_add(sql->values, value);
    g_array_append_val(sql->formats, format);
    return sql->values->len;
}

guint sql_bind(Sql *sql, const char *value)
{
    return bind(sql, value ? g_bytes_new(value, strlen(value) + 1) : NULL, 0);
}

guint sql_bind_number(Sql *sql, gint64 value)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, value);
    return sql_bind(sql, text);
}

guint sql_bind_array(Sql *sql, const char *const *values, gsize count)
{
    g_autoptr(GString) text = g_string_new("{");
    for (gsize i = 0; i < count; i++) {
        if (i)
            g_string_append_c(text, ',');
        if (!values[i]) {
            g_string_append(text, "NULL");
            continue;
        }
        g_string_append_c(text, '"');
        for (const char *at = values[i]; *at; at++) {
            if (*at == '"' || *at == '\\')
                g_string_append_c(text, '\\');
            g_string_append_c(text, *at);
        }
        g_string_append_c(text, '"');
    }
    g_string_append_c(text, '}');
    return sql_bind(sql, text->str);
}

guint sql_bind_bytes(Sql *sql, GBytes *value)
{
    return bind(sql, g_bytes_ref(value), 1);
}
