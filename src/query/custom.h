/* Inside query/: a descriptor made from a view in payops_custom. */
#pragma once

#include "payops/catalog.h"

/* The screen's name, from the view's. `taken` is a set of strings, to which it is added. */
const char *custom_name(GStringChunk *strings, GHashTable *taken, json_t *view);

/*
 * `view` is an element of payops.custom_views(), whose columns are rewritten to be those of the screen's relation. The
 * strings go in `strings`.
 */
Screen *custom_new(GStringChunk *strings, const char *name, json_t *view);
void custom_free(Screen *screen);
