/*
 * The demo's folder, which only its owner can enter:
 *
 *   payops-demo   marks the folder as ours; locked by whoever starts or stops the server
 *   consoles      locked, shared, by every open console
 *   live          locked by the console that runs the worker, whose worker.conf and worker.log lie here too
 *   started       there from `demo start` to `demo stop`
 *   seeded        what the data was made from; written last, so data without it is half made
 *   data/         the cluster and its socket; locked by the server's processes
 *   statements/   what waits to be loaded
 *   fetched/      the statements that the worker has loaded
 *
 * Every lock is a flock(), so it ends with its holder, however that ends.
 */
#pragma once

#include <glib.h>

#define FOLDER_MARK "payops-demo"
#define FOLDER_CONSOLES "consoles"
#define FOLDER_LIVE "live"
#define FOLDER_STARTED "started"
#define FOLDER_SEEDED "seeded"
#define FOLDER_DATA "data"
#define FOLDER_STATEMENTS "statements"
#define FOLDER_FETCHED "fetched"

/* A file descriptor that g_auto() closes, and so unlocks. */
typedef int Descriptor;
void descriptor_close(Descriptor descriptor);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, descriptor_close, -1)

/* Reports errno: "Cannot use PATH: …". Returns FALSE. */
gboolean folder_fail(GError **error, const char *path);

/* The real path of the demo in `wanted`, or in the default place if that is NULL. Fails if there is none. */
char *folder_find(const char *wanted, GError **error);

/* The same, but makes the folder, or takes an empty one. Refuses one that another user could enter or swap. */
char *folder_claim(const char *wanted, GError **error);

char *folder_path(const char *folder, const char *name);
gboolean folder_has(const char *folder, const char *name);
gboolean folder_write(const char *folder, const char *name, const char *text, GError **error);

/* Removes a file or a whole tree, following no link. Nothing to remove is a success. */
gboolean folder_remove(const char *folder, const char *name, GError **error);

/* Locks an entry by flock()'s `operation`; -1 on failure. */
Descriptor folder_lock(const char *folder, const char *name, int operation, GError **error);
gboolean folder_is_locked(const char *folder, const char *name);
