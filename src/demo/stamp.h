/* The note of what a folder's data was made from, and by which SQL. */
#pragma once

#include "payops/demo.h"

gboolean stamp_write(const char *folder, const DemoRecipe *recipe, GError **error);

/* Fails, saying what to do, if this program cannot upgrade the data's schema, or it was made from another recipe. */
gboolean stamp_check(const char *folder, const DemoRecipe *recipe, GError **error);

/* Whether the tables, functions and views in the database are this program's; and the note that they now are. */
gboolean stamp_is_current(const char *folder);
gboolean stamp_note_upgrade(const char *folder, GError **error);
