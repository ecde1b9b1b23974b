/* Inside export/: one record and all the rows of its sections, read in one snapshot. */
#pragma once

#include "payops/export.h"

/*
 * By the screen's `zone_from` and `dated_by`, a closed period gives the same bytes anywhere and at any time. `folder`
 * is where a workbook waits, and may be NULL.
 */
gboolean parts_write(Db *db, const Catalog *catalog, Export *export, FILE *stream, const char *folder,
                     const Progress *progress, GError **error);
