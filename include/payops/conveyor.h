/* A thread that works on items in the order in which they are pushed, so that the caller can make the next meanwhile.
 */
#pragma once

#include <glib.h>

/* Once it has failed, it gets no further item. */
typedef gboolean (*ConveyorFunc)(void *item, void *data, GError **error);

typedef struct Conveyor Conveyor;

Conveyor *conveyor_new(ConveyorFunc work, void *data);

/* Waits for the item in hand and skips the rest. `free_item`, which may be NULL, gets all that were not popped. */
void conveyor_free(Conveyor *conveyor, GDestroyNotify free_item);

void conveyor_push(Conveyor *conveyor, void *item);

/* How many items have been pushed and not popped. */
guint conveyor_length(const Conveyor *conveyor);

/* Waits for the oldest item. NULL, with `error` set, if the work failed on it; then no more can be popped. */
void *conveyor_pop(Conveyor *conveyor, GError **error);
