/* Writing out all that a filter finds, or one record with all its sections, in level memory, with a row in the audit
 * trail. */
#pragma once

#include "payops/page.h"
#include "payops/progress.h"
#include "payops/writer.h"

typedef struct {
    Page rows; /* with a limit of 0 for all */
    Format format;
    Look look;
    gboolean unaudited; /* the database is to stay as it is */
    const char *record; /* the id of the one to write, in JSON or xlsx; of `rows`, only the listing then counts */
    guint64 count;      /* set to how many rows were written */
} Export;

/* The audit row is written first, as a reader that stops early would never let us get to it. `progress` may be NULL. */
gboolean export_to_stream(Db *db, const Catalog *catalog, Export *export, FILE *stream, const Progress *progress,
                          GError **error);

/* The file gets its name once it is whole and audited, and never takes the place of another. */
gboolean export_to_file(Db *db, const Catalog *catalog, Export *export, const char *path, const Progress *progress,
                        GError **error);

/* Sets `format` to the one that a file's name ends in, and returns whether there is one. */
gboolean export_format_of(const char *path, Format *format);
