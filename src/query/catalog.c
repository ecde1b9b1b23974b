#include "payops/catalog.h"

#include "custom.h"
#include "native.h"
#include "payops/error.h"
#include "payops/install.h"
#include "payops/saved.h"
#include "payops/time.h"

#define VERSION_QUERY "select version from payops.installation_state"

static void listing_free(void *data)
{
    Listing *listing = data;
    g_free(listing->columns);
    g_free(listing->keys);
    g_hash_table_unref(listing->natives);
    json_decref(listing->states);
    json_decref(listing->homes);
    g_free(listing);
}

static void catalog_clear(void *data)
{
    Catalog *catalog = data;
    g_clear_pointer(&catalog->zone, g_time_zone_unref);
    g_clear_pointer(&catalog->source_zone, g_time_zone_unref);
    g_ptr_array_unref(catalog->listings);
    g_ptr_array_unref(catalog->customs);
    g_hash_table_unref(catalog->denied);
    rows_unref(catalog->saved);
    g_string_chunk_free(catalog->strings);
}

Catalog *catalog_ref(Catalog *catalog)
{
    return g_atomic_rc_box_acquire(catalog);
}

void catalog_unref(Catalog *catalog)
{
    if (catalog)
        g_atomic_rc_box_release_full(catalog, catalog_clear);
}

static const char *keep(Catalog *catalog, json_t *object, const char *key)
{
    const char *text = member_text(object, key);
    return text ? g_string_chunk_insert_const(catalog->strings, text) : NULL;
}

static Listing *merge(Catalog *catalog, const Screen *screen, json_t *relation)
{
    json_t *found = json_object_get(relation, "columns");
    Listing *listing = g_new0(Listing, 1);
    listing->screen = screen;
    listing->natives = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, native_free);
    for (gsize i = 0; i < json_array_size(found); i++) {
        json_t *column = json_array_get(found, i);
        g_hash_table_insert(listing->natives, (char *)keep(catalog, column, "name"), native_new(column));
    }
    gboolean of_source = g_str_has_prefix(screen->relation, "payops_source.");
    listing->maps_state = of_source && listing_native(listing, "status") && column_find(screen->columns, "state");
    listing->states =
        json_is_object(json_object_get(relation, "states")) ? json_incref(json_object_get(relation, "states")) : NULL;
    listing->sharded =
        of_source && listing_native(listing, "shard") && json_is_true(json_object_get(relation, "shards"));
    json_t *homes = json_object_get(relation, "shard_columns");
    listing->homes = listing->sharded && json_is_array(homes) ? json_incref(homes) : NULL;

    GPtrArray *keys = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (const char *const *key = screen->keys; *key; key++)
        if (listing_native(listing, *key))
            g_ptr_array_add(keys, (char *)*key);
    listing->keys = (const char **)g_ptr_array_free(keys, FALSE);

    GArray *columns = g_array_new(TRUE, TRUE, sizeof(Column));
    for (const Column *column = screen->columns; column->name; column++)
        if (listing_native(listing, column->name) || (listing->maps_state && g_str_equal(column->name, "state")))
            g_array_append_val(columns, *column);
    /* The further columns of a team's view are there to be seen; those of our own serve links and keys. */
    for (gsize i = 0; of_source && i < json_array_size(found); i++) {
        const char *name = keep(catalog, json_array_get(found, i), "name");
        Column further = {name, name, native_shown_as(json_array_get(found, i)), RANK_MORE};
        gboolean said_already = g_str_equal(name, "status") && listing->maps_state && !listing->states;
        if (!column_find(screen->columns, name) && !said_already)
            g_array_append_val(columns, further);
    }
    listing->columns = (Column *)(void *)g_array_free(columns, FALSE);
    return listing;
}

static Catalog *catalog_new(json_t *found, GError **error)
{
    g_autoptr(Catalog) catalog = g_atomic_rc_box_new0(Catalog);
    catalog->strings = g_string_chunk_new(4096);
    catalog->listings = g_ptr_array_new_with_free_func(listing_free);
    catalog->customs = g_ptr_array_new_with_free_func((GDestroyNotify)custom_free);
    catalog->denied = g_hash_table_new(g_str_hash, g_str_equal);
    catalog->login = keep(catalog, found, "login");
    catalog->database = keep(catalog, found, "database");
    catalog->environment = keep(catalog, found, "environment");
    catalog->is_read_only = json_is_true(json_object_get(found, "read_only"));
    catalog->clock_ahead = json_integer_value(json_object_get(found, "now")) - g_get_real_time() / G_USEC_PER_SEC;

    const char *display_zone = g_getenv("TZ") ? NULL : keep(catalog, found, "display_zone");
    catalog->zone = display_zone ? zone_find(display_zone, error) : g_time_zone_new_local();
    catalog->source_zone = catalog->zone ? zone_find(keep(catalog, found, "source_zone"), error) : NULL;
    if (!catalog->source_zone)
        return NULL;

    for (const Screen *const *screen = screen_all(); *screen; screen++) {
        json_t *relation = json_object_get(json_object_get(found, "relations"), (*screen)->relation);
        Listing *listing = relation ? merge(catalog, *screen, relation) : NULL;
        if (listing && listing_native(listing, "id"))
            g_ptr_array_add(catalog->listings, listing);
        else if (listing)
            listing_free(listing);
    }
    return g_steal_pointer(&catalog);
}

/* Names are given to all views, oldest first, so that they are the same for every login and outlast a newer view. */
static void add_customs(Catalog *catalog, const char *described)
{
    g_autoptr(json_t) views = json_loads(described, 0, NULL);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (gsize i = 0; i < json_array_size(views); i++) {
        json_t *view = json_array_get(views, i);
        const char *name = custom_name(catalog->strings, taken, view);
        if (json_is_true(json_object_get(view, "readable"))) {
            Screen *screen = custom_new(catalog->strings, name, view);
            g_ptr_array_add(catalog->customs, screen);
            g_ptr_array_add(catalog->listings, merge(catalog, screen, view));
        } else {
            g_hash_table_insert(catalog->denied, (char *)name, (char *)keep(catalog, view, "relation"));
        }
    }
}

/* The description failed, perhaps because the schema is not ours to read. Says why, if that is so. */
static gboolean check_installation(Db *db, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (install_check(db, &failure) || error_is(failure, PAYOPS_ERROR_CONNECTION) ||
        error_is(failure, PAYOPS_ERROR_CANCELLED))
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

static Catalog *load(Db *db, const GPtrArray *relations, GError **error)
{
    if (!db_connect(db, error))
        return NULL;
    Sql *sql = sql_new("select (" VERSION_QUERY "), payops.describe($1), payops.custom_views(),"
                       " (select json_agg(f) from (" SAVED_QUERY ") f) as saved");
    sql_bind_array(sql, (const char *const *)relations->pdata, relations->len);

    g_autoptr(GError) failure = NULL;
    g_autoptr(Rows) found = db_query(db, sql, &failure);
    if (!found) {
        /* In a transaction that has failed, nothing more can be asked. */
        if (db_in_transaction(db) || check_installation(db, error))
            g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    if (!install_check_version((int)rows_number(found, 0, "version"), error))
        return NULL;
    g_autoptr(json_t) description = json_loads(rows_get(found, 0, "describe"), 0, NULL);
    Catalog *catalog = catalog_new(description, error);
    if (catalog) {
        g_autoptr(json_t) saved = rows_get(found, 0, "saved") ? json_loads(rows_get(found, 0, "saved"), 0, NULL) : NULL;
        catalog->saved = rows_from_json(saved);
        add_customs(catalog, rows_get(found, 0, "custom_views"));
    }
    return catalog;
}

Catalog *catalog_load(Db *db, GError **error)
{
    g_autoptr(GPtrArray) relations = g_ptr_array_new();
    for (const Screen *const *screen = screen_all(); *screen; screen++)
        g_ptr_array_add(relations, (char *)(*screen)->relation);
    return load(db, relations, error);
}

Catalog *catalog_load_for(Db *db, const Screen *screen, GError **error)
{
    g_autoptr(GPtrArray) relations = g_ptr_array_new();
    if (screen)
        g_ptr_array_add(relations, (char *)screen->relation);
    for (const Section *section = screen ? screen->sections : NULL; section && section->name; section++)
        if (section->screen)
            g_ptr_array_add(relations, (char *)screen_find(section->screen)->relation);
    return load(db, relations, error);
}

const Listing *catalog_find(const Catalog *catalog, const char *screen, GError **error)
{
    const Screen *known = screen_find(screen);
    g_autofree char *name =
        g_strconcat(known || g_str_has_prefix(screen, CUSTOM_PREFIX) ? "" : CUSTOM_PREFIX, screen, NULL);
    for (guint i = 0; i < catalog->listings->len; i++) {
        const Listing *listing = catalog->listings->pdata[i];
        if (g_str_equal(listing->screen->name, name))
            return listing;
    }
    const char *view = g_hash_table_lookup(catalog->denied, name);
    if (view)
        error_set(error, PAYOPS_ERROR_DENIED,
                  _("You may not read %s. Its owner can allow it: grant select on %s to %s"), name, view,
                  "payops_viewer");
    else if (known)
        error_set(error, PAYOPS_ERROR_MISSING, _("This database has no screen %s, as it lacks the view %s, or its id."),
                  screen, known->relation);
    else
        error_set(error, PAYOPS_ERROR_MISSING, _("This database has no screen %s."), screen);
    return NULL;
}

gint64 catalog_now(const Catalog *catalog)
{
    return g_get_real_time() / G_USEC_PER_SEC + catalog->clock_ahead;
}

const Native *listing_native(const Listing *listing, const char *column)
{
    return g_hash_table_lookup(listing->natives, column);
}

gboolean listing_tells_shard(const Listing *listing, const char *column)
{
    for (gsize i = 0; i < json_array_size(listing->homes); i++)
        if (g_strcmp0(json_string_value(json_array_get(listing->homes, i)), column) == 0)
            return TRUE;
    return listing->sharded && g_str_equal(column, "id");
}
