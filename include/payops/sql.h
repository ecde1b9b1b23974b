/* A statement under construction. Values always travel as untyped parameters, never as part of the text. */
#pragma once

#include <glib.h>

typedef struct {
    GString *text;
    GPtrArray *values; /* GBytes, or NULL for null */
    GArray *formats;   /* int: 0 for text, 1 for binary */
} Sql;

Sql *sql_new(const char *text);

/* A statement with its text parameters, as in SQL("select $1, $2", name, NULL). NULL is SQL's null. */
#define SQL(text, ...)                                                                                                 \
    sql_new_with(text, (const char *const[]){__VA_ARGS__}, sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *))
Sql *sql_new_with(const char *text, const char *const *values, gsize count);

void sql_free(Sql *sql);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sql, sql_free)

/* Appends SQL of our own making. */
void sql_add(Sql *sql, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends a quoted identifier. */
void sql_add_name(Sql *sql, const char *name);

/* Each adds the next parameter, and returns its number. */
guint sql_bind(Sql *sql, const char *value);
guint sql_bind_number(Sql *sql, gint64 value);
guint sql_bind_array(Sql *sql, const char *const *values, gsize count);

/* In the type's binary form, which for text and bytea is the bytes themselves. Takes a reference. */
guint sql_bind_bytes(Sql *sql, GBytes *value);
