/* Loading one record in the background, for the detail view and a list's preview pane. */
#pragma once

#include "job.h"
#include "payops/document.h"

typedef struct {
    const Listing *listing;
    char *id;
} Lookup;

Lookup *lookup_new(const Listing *listing, const char *id);
void lookup_free(void *lookup);

/* The `work` of a JobKind; it gives a Document. */
void *lookup_run(const Worksite *site, void *lookup, GError **error);
