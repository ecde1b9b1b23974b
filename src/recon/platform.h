/*
 * One day of the platform's records and the ledger's postings, each read by a thread and a connection of its own while
 * the caller reads the statement. They share no snapshot: whatever disagrees is read again by the rules.
 */
#pragma once

#include "entry.h"
#include "payops/db.h"

typedef struct Platform Platform;

/*
 * Starts reading. `queries` are the rows of payops.run_queries(). It takes over the connections of `before`, a day that
 * has ended. That and `cancellable` may be NULL.
 */
Platform *platform_start(const Db *db, Platform *before, Rows *queries, SpillAllowance *allowance,
                         GCancellable *cancellable);

/* Lets the postings be read at once. Until then they wait for the records, to leave a core for the files. */
void platform_hurry(Platform *platform);

/* Drops what was read, after platform_wait(). */
void platform_end_day(Platform *platform);

/* Stops whatever is still being read. */
void platform_free(Platform *platform);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Platform, platform_free)

/* Whether platform_wait() would return at once. */
gboolean platform_is_read(const Platform *platform);

/* Waits for both streams. Only then may their spills be read. */
gboolean platform_wait(Platform *platform, GError **error);

Spill *platform_records(const Platform *platform);

/* NULL if the source has no ledger. */
Spill *platform_postings(const Platform *platform);

/* Reads, on `db`, which record of `kinds` has which channel reference, as FACT_CHANNEL_REF. Few statements need it. */
gboolean platform_read_channel_refs(const Platform *platform, Db *db, Kinds kinds, Spill *refs, GError **error);
