/* The files that the console may touch: under --files only those directly in that folder, and otherwise any. */
#pragma once

#include "console.h"

/* The names of the folder's plain files, last name first, so that dated ones are newest first. */
GStrv files_in_folder(const char *folder);

/* The paths that `typed` could become. */
GStrv files_complete(const char *typed);

/* The path for a name that a person gave; NULL, with an error, if it would lead out of the folder. */
char *files_resolve(const Console *console, const char *name, GError **error);
