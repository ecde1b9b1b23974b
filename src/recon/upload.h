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

void upload_packed_line(Upload *upload, const LineEntry *line);

/* Ends the pack that the lines since the last one make up. */
void upload_end_pack(Upload *upload, guint partition);

/* A line to index, with its place in its pack, from 1. */
void upload_loose_line(Upload *upload, const LineEntry *line, guint partition, guint place);

void upload_key(Upload *upload, About about, Span key);

/* Sends what there is, if that is enough for an instalment. Not within a pack. */
gboolean upload_flush(Upload *upload, GError **error);

gboolean upload_finish(Upload *upload, GError **error);
