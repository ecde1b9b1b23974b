#include "payops/rows.h"

#include <stdlib.h>

struct Rows {
    GStrv names;
    guint width;
    guint count;
    GPtrArray *cells;
    GStringChunk *strings;
};

Rows *rows_new(const char *const *names)
{
    Rows *rows = g_atomic_rc_box_new0(Rows);
    rows->names = g_strdupv((GStrv)names);
    rows->width = g_strv_length(rows->names);
    rows->cells = g_ptr_array_new();
    rows->strings = g_string_chunk_new(4096);
    return rows;
}

static void add_cell(Rows *rows, const char *cell)
{
    g_ptr_array_add(rows->cells, cell ? g_string_chunk_insert(rows->strings, cell) : NULL);
}

static void add_json_cell(Rows *rows, json_t *value)
{
    gboolean plain = !value || json_is_null(value) || json_is_string(value);
    g_autofree char *dumped = plain ? NULL : json_dumps(value, JSON_ENCODE_ANY | JSON_AS_WRITTEN);
    add_cell(rows, plain ? json_string_value(value) : dumped);
}

Rows *rows_from_json(json_t *array)
{
    g_autoptr(json_t) keys = json_object();
    for (gsize i = 0; i < json_array_size(array); i++)
        json_object_update_missing(keys, json_array_get(array, i));
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (void *key = json_object_iter(keys); key; key = json_object_iter_next(keys, key))
        g_ptr_array_add(names, (char *)json_object_iter_key(key));
    g_ptr_array_add(names, NULL);

    Rows *rows = rows_new((const char *const *)names->pdata);
    for (; rows->count < json_array_size(array); rows->count++)
        for (GStrv name = rows->names; *name; name++)
            add_json_cell(rows, json_object_get(json_array_get(array, rows->count), *name));
    return rows;
}

Rows *rows_ref(Rows *rows)
{
    return g_atomic_rc_box_acquire(rows);
}

static void rows_clear(void *data)
{
    Rows *rows = data;
    g_strfreev(rows->names);
    g_ptr_array_unref(rows->cells);
    g_string_chunk_free(rows->strings);
}

void rows_unref(Rows *rows)
{
    if (rows)
        g_atomic_rc_box_release_full(rows, rows_clear);
}

void rows_add(Rows *rows, const char *const *cells)
{
    for (guint i = 0; i < rows->width; i++)
        add_cell(rows, cells[i]);
    rows->count++;
}

guint rows_count(const Rows *rows)
{
    return rows ? rows->count : 0;
}

const char *const *rows_names(const Rows *rows)
{
    return (const char *const *)rows->names;
}

const char *const *rows_cells(const Rows *rows, guint row)
{
    return (const char *const *)rows->cells->pdata + (gsize)row * rows->width;
}

int rows_column(const Rows *rows, const char *name)
{
    for (guint i = 0; rows && i < rows->width; i++)
        if (g_str_equal(rows->names[i], name))
            return (int)i;
    return -1;
}

const char *rows_get(const Rows *rows, guint row, const char *name)
{
    int column = rows_column(rows, name);
    return column >= 0 && row < rows_count(rows) ? rows_cells(rows, row)[column] : NULL;
}

gboolean rows_is_true(const Rows *rows, guint row, const char *name)
{
    const char *cell = rows_get(rows, row, name);
    return cell && *cell == 't';
}

gint64 rows_number(const Rows *rows, guint row, const char *name)
{
    const char *cell = rows_get(rows, row, name);
    return cell ? g_ascii_strtoll(cell, NULL, 10) : 0;
}

int rows_find(const Rows *rows, const char *name, const char *value)
{
    int column = rows_column(rows, name);
    for (guint row = 0; column >= 0 && row < rows_count(rows); row++)
        if (g_strcmp0(rows_cells(rows, row)[column], value) == 0)
            return (int)row;
    return -1;
}
