/*
 * The descriptors merged with what one database has, and who is looking. It never changes once loaded, so threads may
 * share it, and it owns all that it points to.
 */
#pragma once

#include "payops/db.h"
#include "payops/screen.h"

/* What the database's type lets a filter send. */
typedef enum {
    NATIVE_TEXT,
    NATIVE_INTEGER,
    NATIVE_NUMERIC,
    NATIVE_UUID,
    NATIVE_ENUM,
    NATIVE_ZONELESS,
    NATIVE_OTHER
} NativeKind;

typedef struct {
    NativeKind kind;
    GStrv labels; /* of an enum */
} Native;

/* A screen as this database has it. */
typedef struct {
    const Screen *screen;
    Column *columns;     /* the descriptor's that exist, then the relation's others, for the detail view */
    const char **keys;   /* those of the descriptor that exist */
    GHashTable *natives; /* the name of each real column to its Native */
    gboolean maps_state; /* `state` is no real column, but stands for `status` */
    json_t *states;      /* native status to state, or NULL where they are the same */
    gboolean sharded;    /* a look-up by id sends the shard too */
    json_t *homes;       /* on a cluster, the names of all the columns that tell the shard; else NULL */
} Listing;

typedef struct {
    const char *login;
    const char *database;
    const char *environment;
    gboolean is_read_only; /* a standby, or a login whose transactions cannot write */
    GTimeZone *zone;       /* in which times are shown and typed */
    GTimeZone *source_zone;
    gint64 clock_ahead; /* seconds by which the database's clock leads ours */
    GPtrArray *listings;
    GPtrArray *customs; /* of Screen: those among the listings that are made from a team's views */
    GHashTable *denied; /* the name of each custom screen that the login may not read, to its view */
    Rows *saved;        /* the login's saved filters, as they were at loading */
    GStringChunk *strings;
} Catalog;

/* One round trip. Says what to do about a missing, older or newer schema, or a login with no role. */
Catalog *catalog_load(Db *db, GError **error);

/* The same, but quicker: of our own screens it has only `screen`, which may be NULL, and those of its sections. */
Catalog *catalog_load_for(Db *db, const Screen *screen, GError **error);

Catalog *catalog_ref(Catalog *catalog);
void catalog_unref(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_unref)

/* A custom screen also goes by its name without the prefix, unless one of ours does. `error` may be NULL. */
const Listing *catalog_find(const Catalog *catalog, const char *screen, GError **error);

/* The database's time, in Unix seconds. */
gint64 catalog_now(const Catalog *catalog);

/* Whether shard_of() of this column's value is the row's shard. */
gboolean listing_tells_shard(const Listing *listing, const char *column);

const Native *listing_native(const Listing *listing, const char *column);
