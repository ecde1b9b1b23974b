/* The screens that a login has, laid out for someone who does not know their names. */
#pragma once

#include "console.h"

/* A line for each group, with its screens' names, and a last one with `commands`. */
void directory_add_names(GPtrArray *lines, const Catalog *catalog, const char *const *commands, int width);

/* Every screen with its help, under its group. */
void directory_add_all(Document *document, const Catalog *catalog);

/* The screens whose name begins with `word`, then those whose help has it; NULL if there are none. */
Document *directory_search(const Catalog *catalog, const char *word);
