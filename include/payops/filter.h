/* The filter language: `state:failed,closed amount>=100 created:2026-12-01..today age>30m -payer:U42 P2026`. */
#pragma once

#include "payops/catalog.h"

#define FILTER_MAX_LENGTH 4000

typedef enum { TEST_IS, TEST_BELOW, TEST_AT_MOST, TEST_ABOVE, TEST_AT_LEAST, TEST_BETWEEN, TEST_WORD, TEST_SORT } Test;

typedef struct {
    const Column *column; /* NULL for a sort, and for bare words, which are gathered in one term */
    Test test;
    gboolean negated;
    gboolean by_age; /* the values are spans back from now */
    GStrv values;    /* for TEST_BETWEEN two, of which one may be empty */
} Term;

/* An array of Term, which points into `listing`. Fails with a usage error that names the nearest field or value. */
GPtrArray *filter_parse(const Listing *listing, const char *text, GError **error);

/* The value of the last `sort:` among them, or NULL. */
const char *filter_sort(const GPtrArray *terms);

/* A column's name as people type it: without a final _at or _id. The caller frees it. */
char *filter_short_name(const char *column);

/* The column that a filter's field name stands for, or NULL. */
const Column *filter_field(const Listing *listing, const char *name);

/* Whether `word` begins with a field of this screen and an operator, or names a saved filter. */
gboolean filter_is_term(const Listing *listing, const char *word);

/* `field:value`, quoted as need be. The caller frees it, and what the functions below return. */
char *filter_term(const char *field, const char *value);

/* `text` as it was typed, less its terms on `field`. */
char *filter_without(const char *text, const char *field);

/* One filter from the words of a command line, which the shell has stripped of their quotes. */
char *filter_join(const Listing *listing, const char *const *words);

/* The whole filters that `text` could become by finishing its last word. */
GStrv filter_complete(const Listing *listing, const char *text);
