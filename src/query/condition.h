/*
 * Inside query/: a filter's terms as SQL on the alias `s`. Every conversion is made on the parameter's side, so that
 * the relation's indexes serve.
 */
#pragma once

#include "payops/filter.h"

/* Whether a column of this native type can hold `value`. The server would answer one that cannot with an error. */
gboolean condition_fits(const Listing *listing, const char *column, const char *value);

/* The values of the relation's own that a term of TEST_IS stands for. The caller frees them. */
GStrv condition_native_values(const Listing *listing, const Term *term);

/* Appends a test that a column is any of `values`, which are native ones. */
void condition_add_any(Sql *sql, const Listing *listing, const Column *column, const char *const *values);

/* Fails with a usage error for a value that is no amount, date or span. */
gboolean condition_add(Sql *sql, const Catalog *catalog, const Listing *listing, const Term *term, GError **error);

/* Whether condition_add_any() can stand for the term. */
gboolean condition_is_plain(const Term *term);
