/* The folder that keeps the files which were fetched and sent. A file has its name only once it is whole and on disk.
 */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef struct {
    char *path;
    FILE *stream;
} Draft;

/* Makes the folder if need be, and removes the drafts that a killed worker left in it. */
gboolean archive_prepare(const char *folder, GError **error);

Draft *draft_new(const char *folder, GError **error);

/* Gives it its name, read-only. */
gboolean draft_keep(Draft *draft, const char *path, GError **error);

/* Removes it, unless it was kept. */
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

/* Of all that the stream holds, in hexadecimal, for the caller to free. */
char *archive_sha256(FILE *stream, GError **error);

/* Sets `error` from errno, and returns FALSE. */
gboolean archive_failed(GError **error);
