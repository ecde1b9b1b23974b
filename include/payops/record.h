/* One record with its sections, and finding which screen an id belongs to. */
#pragma once

#include "payops/catalog.h"
#include "payops/document.h"

/* One round trip. The first block is the record's own row; an overview has neither. It borrows from `catalog`. */
Document *record_load(Db *db, const Catalog *catalog, const Listing *listing, const char *id, GError **error);

/* Where `text` leads as an id, channel reference or trace id: rows of `screen` and `id`. */
Rows *record_find(Db *db, const Catalog *catalog, const char *text, GError **error);
