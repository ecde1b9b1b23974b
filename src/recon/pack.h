/* Lines as the database stores them. sql/ops/20_reconciliation/15_packs.sql describes the format, and reads it too. */
#pragma once

#include "entry.h"

enum { PACK_FORMAT = 1, PACK_MAX_LINE = 3 * LINE_MAX_ID + 200 };

/* How many of the hash's bits number the packs of a delivery with this many lines. */
guint pack_partition_bits(guint64 lines);

static inline guint pack_of(const LineEntry *line, guint bits)
{
    return line->entry.hash >> (32 - bits);
}

/* How many packs share one of a run's own partitions. */
static inline guint pack_count_in_partition(guint bits)
{
    return 1U << (bits - PARTITION_BITS);
}

/* Writes one line, with its newline, and returns where it ends. */
char *pack_write_line(char *to, const LineEntry *line);

char *pack_write_number(char *to, guint64 number);

/* Gets a line that borrows from the pack, and the key under which it was packed. */
typedef gboolean (*PackFunc)(const StatementLine *line, Span key, void *data, GError **error);

gboolean pack_read(Span pack, PackFunc func, void *data, GError **error);
