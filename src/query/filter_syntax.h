/* Inside query/: the parts of a filter's text. The caller frees what these return. */
#pragma once

#include "payops/filter.h"

#define BLANKS " \t\n\v\f\r"

/* The field name that `word` begins with, if an operator follows it; `rest` is then that operator. */
char *filter_leading_name(const char *word, const char **rest);

Test filter_read_operator(const char **cursor);

/* Reads values up to the end of the word. Quotes protect spaces, commas and ".."; inside them, "" is a quote. */
GStrv filter_read_values(const char **cursor, gboolean *is_range, GError **error);

/* Every field of the screen, as people type it. */
GStrv filter_field_names(const Listing *listing);

/* The values as the screen shows them, and as their codes too where these differ. */
GStrv filter_shown_values(const Column *column, const char *const *values);
