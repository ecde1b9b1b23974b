/* Inside export/: one record and all the rows of its sections, read in one snapshot. */
#pragma once

#include "payops/export.h"

/*
 * A record that has a `zone` shows its times there, and a workbook is dated at its `closed_at`, so that a closed one
 * gives the same bytes anywhere and at any time. `folder` is where a workbook waits, and may be NULL.
 */
gboolean parts_write(Db *db, const Catalog *catalog, Export *export, FILE *stream, const char *folder,
                     const Progress *progress, GError **error);
