/*
 * Compares one day's three sides, a partition at a time. It judges nothing: it dismisses the keys whose sides agree
 * exactly, and passes every other key to the database's rules.
 */
#pragma once

#include "payops/progress.h"
#include "platform.h"
#include "totals.h"
#include "upload.h"

typedef struct {
    Spill *lines;
    Platform *platform; /* which may still be reading */
    Spill *watched;
    Kinds covers;
    gboolean may_repeat; /* the lines come from several files */
    gboolean keeps_packs;
    guint partition_bits;
    guint32 currency; /* the channel's letters, for postings that have no record; may be 0 */
} Sift;

/* Adds to `totals`, and sets `kept` to the number of new lines that no other file held. */
gboolean sift_day(const Sift *sift, Upload *upload, Totals *totals, guint64 *kept, const Progress *progress,
                  GError **error);
