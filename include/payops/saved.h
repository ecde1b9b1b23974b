/* A login's saved filters, as rows of `name`, `screen` and `filter`. In a filter, the word @NAME stands for one. */
#pragma once

#include "payops/catalog.h"

#define SAVED_SIGN '@'

/* Their query, in order of name. */
#define SAVED_QUERY "select name, screen, filter from payops.saved_filters order by name"

/* The row of a name, with or without its sign; or -1, with an error that names the nearest. */
int saved_find(const Rows *saved, const char *name, GError **error);

/* `text` with each @NAME written out. Fails for a filter of another screen. The caller frees it. */
char *saved_expand(const Rows *saved, const Listing *listing, const char *text, GError **error);

/* The same for the words of a command line. */
char *saved_expand_words(const Catalog *catalog, const Listing *listing, const char *const *words, GError **error);

/* filter_complete(), and for a last word that begins with the sign, the screen's saved filters. */
GStrv saved_complete(const Rows *saved, const Listing *listing, const char *text);

/* Each returns a sentence that says what was done, which the caller frees. The filter is checked first. */
char *saved_store(Db *db, const Catalog *catalog, const char *name, const Listing *listing, const char *filter,
                  GError **error);
char *saved_forget(Db *db, const char *name, GError **error);
