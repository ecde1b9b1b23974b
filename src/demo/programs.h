/* Where this machine keeps PostgreSQL's server programs, which most systems leave off the PATH. */
#pragma once

#include <glib.h>

/* The folder of the programs of this major version, or of the newest that payops supports if `major` is 0. */
char *programs_find(int major, GError **error);
