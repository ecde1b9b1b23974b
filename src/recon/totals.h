/* Counts, amounts and fees for each side, kind and currency of one day. */
#pragma once

#include <jansson.h>

#include "entry.h"

typedef enum { SIDE_PLATFORM, SIDE_CHANNEL, SIDE_LEDGER, SIDES } Side;

/* In ten-thousandths, like a fact's amount, and wide enough that no statement can overflow it. */
__extension__ typedef __int128 Sum;

typedef struct {
    guint32 currency;
    guint64 count;
    Sum amount;
    Sum fee;
    Sum unbooked; /* the part of a channel's `fee` that is on dismissed lines whose records have none */
} Total;

typedef struct Totals Totals;

Totals *totals_new(void);
void totals_free(Totals *totals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Totals, totals_free)

/* The total to add to, valid until the next call. `currency` is a code's letters, or 0 for none. */
Total *totals_at(Totals *totals, Side side, About about, guint32 currency);

/* As payops.run_totals() takes them. */
json_t *totals_to_json(const Totals *totals);
