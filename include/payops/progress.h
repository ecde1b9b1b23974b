/* How long work tells its caller where it is, and learns that it should stop. */
#pragma once

#include <gio/gio.h>

typedef struct {
    /* May be NULL, and may be called from any thread. `stage` is translated and static; `fraction` is 0 to 1. */
    void (*report)(const char *stage, double fraction, void *data);
    void *data;
    GCancellable *cancellable; /* may be NULL */
} Progress;

/* Reports, then fails with PAYOPS_ERROR_CANCELLED if the work should stop. `progress` may be NULL. */
gboolean progress_step(const Progress *progress, const char *stage, double fraction, GError **error);
