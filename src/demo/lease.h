/*
 * A process's claim on the demo's server. A watcher process sees the claim end, be it by a return, a hang-up or
 * SIGKILL, and stops the server unless another lease or `demo start` still needs it.
 */
#pragma once

#include <glib.h>

typedef struct Lease Lease;

/* Forks, so call it before any thread starts, and before locking the folder. */
Lease *lease_take(const char *folder, GError **error);

/* Waits for the watcher, and frees the lease. The folder must not be locked. */
void lease_end(Lease *lease);

/* Stops the server and removes its data if that was never fully seeded. The caller holds the folder's lock. */
gboolean lease_discard_unseeded(const char *folder, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lease, lease_end)
