/*
 * Entries of any size up to SPILL_MAX_ENTRY, appended to numbered buckets and read back a bucket at a time. All spills
 * of a run share one allowance of memory; what is past it goes to a temporary file that has no name. One thread at a
 * time may use a spill.
 */
#pragma once

#include <glib.h>

#define SPILL_MAX_ENTRY 4096

/* Counts the bytes that a run's spills may still keep in memory. */
typedef gint SpillAllowance;

typedef struct Spill Spill;

Spill *spill_new(guint buckets, SpillAllowance *allowance);
void spill_free(Spill *spill);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spill, spill_free)

/* Every entry begins with this. */
typedef struct {
    guint32 hash;
    guint16 size; /* set by the spill */
} SpillEntry;

/* Room for one entry, to be filled before the next call. NULL, with `error` set, if the disk is full. */
void *spill_add(Spill *spill, guint bucket, gsize size, GError **error);

gboolean spill_copy(Spill *spill, guint bucket, const SpillEntry *entry, GError **error);

guint64 spill_count(const Spill *spill);

/* Points `entries` at a bucket's entries, in the order in which they came. They last until the next read. */
gboolean spill_read(Spill *spill, guint bucket, GPtrArray *entries, GError **error);

/* Passes on a bucket's entries in order, with little memory however many they are. */
typedef gboolean (*SpillFunc)(const SpillEntry *entry, void *data, GError **error);
gboolean spill_foreach(Spill *spill, guint bucket, SpillFunc func, void *data, GError **error);
