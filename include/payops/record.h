/* One record with its sections, and finding which screen an id belongs to. */
#pragma once

#include "payops/catalog.h"
#include "payops/document.h"
#include "payops/page.h"

/* One round trip. The first block is the record's own row; an overview has neither. It borrows from `catalog`. */
Document *record_load(Db *db, const Catalog *catalog, const Listing *listing, const char *id, GError **error);

/* Only the record's own row. */
Rows *record_row(Db *db, const Catalog *catalog, const Listing *listing, const char *id, GError **error);

/* NULL for a section whose screen the database lacks. */
const Column *record_section_columns(const Catalog *catalog, const Section *section);

/* Hands over all of a section's rows, page by page, within the caller's transaction. */
gboolean record_section_each(Db *db, const Catalog *catalog, const Section *section, const char *id, PageFunc receive,
                             void *data, GError **error);

/* Where `text` leads as an id, channel reference or trace id: rows of `screen` and `id`. */
Rows *record_find(Db *db, const Catalog *catalog, const char *text, GError **error);
