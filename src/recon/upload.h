/*
 * Sends a day's packs, loose lines and doubtful keys to payops.run_store() in instalments, from a thread of its
 * own, so that the server stores one while the next is made. It has the Db to itself until it is finished or freed.
 */
#pragma once

#include "entry.h"
#include "payops/db.h"

typedef struct Upload Upload;

Upload *upload_new(Db *db, const char *run_id, Day day);
void upload_free(Upload *upload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Upload, upload_free)

/* The new ones among a partition's lines, in their order, as packs of `bits` bits. */
gboolean upload_packs(Upload *upload, const GPtrArray *lines, guint partition, guint bits, GError **error);

/* A line to index, with its place in its pack, from 1. */
gboolean upload_loose_line(Upload *upload, const LineEntry *line, guint pack, guint place, GError **error);

gboolean upload_key(Upload *upload, About about, Span key, GError **error);

gboolean upload_finish(Upload *upload, GError **error);
