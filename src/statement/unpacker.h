/* The bytes of a statement: one bare or gzipped file, or each file of a zip in turn. */
#pragma once

#include "payops/statement.h"

typedef struct Unpacker Unpacker;

/* Reading fails once more than `max_bytes` have been unpacked. */
Unpacker *unpacker_open(const char *path, guint64 max_bytes, GError **error);
void unpacker_free(Unpacker *input);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unpacker, unpacker_free)

/* Moves to the next file, if `found`. */
gboolean unpacker_next_file(Unpacker *input, gboolean *found, GError **error);

/* The current file's name in its zip, without folders and in no known encoding; NULL outside a zip. */
const char *unpacker_file_name(const Unpacker *input);

/* Whether a name fits a pattern with * and ?, in either letter case. FALSE if one of them is NULL. */
gboolean unpacker_name_matches(const char *pattern, const char *name);

/* Reads `size` bytes, or fewer at the end of the current file. -1 on failure. */
gssize unpacker_read(Unpacker *input, char *buffer, gsize size, GError **error);

/* How much of the file on disk has been read, from 0 to 1. */
double unpacker_fraction(const Unpacker *input);

/* The hash of the whole file on disk. Call it last. */
gboolean unpacker_digest(Unpacker *input, guint8 sha256[STATEMENT_SHA256_SIZE], GError **error);
