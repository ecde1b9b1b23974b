/* The files of sql/ and profiles/, and the compiled ones of po/, built into the program under their paths. */
#pragma once

#include <glib.h>

/* The text of a file such as "sql/base/roles.sql", or NULL. It lasts as long as the program. */
const char *embedded_text(const char *path);

/* The sorted paths of the files in and below a folder such as "sql/ops". The caller frees them. */
GStrv embedded_list(const char *folder);
