/* Marks what a person reads: _() translates at once, N_() marks a string in a table for a later _(). */
#pragma once

#include <glib/gi18n.h>
