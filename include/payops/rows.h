/* A table of text cells with named columns: what a query returns and what every output shows. It owns its strings. */
#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* For dumping: a decimal of up to 15 digits comes out as it went in, and not as 4.1900000000000004. */
#define JSON_AS_WRITTEN JSON_REAL_PRECISION(15)

/* The string under `key`; NULL if it is anything else, or `object` is none. */
static inline const char *member_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

typedef struct Rows Rows;

/* `names` ends with NULL. */
Rows *rows_new(const char *const *names);

/* From an array of objects, with a column for every key. Anything else gives no rows. */
Rows *rows_from_json(json_t *array);

/* Rows are counted references; they may cross threads once nobody adds to them. */
Rows *rows_ref(Rows *rows);
void rows_unref(Rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, rows_unref)

/* Appends a row, with one cell per column; NULL is SQL's null. */
void rows_add(Rows *rows, const char *const *cells);

/* Of NULL, 0. */
guint rows_count(const Rows *rows);
const char *const *rows_names(const Rows *rows);
const char *const *rows_cells(const Rows *rows, guint row);

/* The column's place in rows_cells(), or -1. */
int rows_column(const Rows *rows, const char *name);

/* NULL if the cell is null, or there is no such row or column. */
const char *rows_get(const Rows *rows, guint row, const char *name);
gboolean rows_is_true(const Rows *rows, guint row, const char *name);

/* 0 for null. */
gint64 rows_number(const Rows *rows, guint row, const char *name);

/* The first row whose column `name` holds `value`, or -1. */
int rows_find(const Rows *rows, const char *name, const char *value);
