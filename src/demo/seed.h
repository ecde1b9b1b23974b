/* Plays the script of sql/demo: writes the channels' statements into the folder, and reconciles them as the worker. */
#pragma once

#include "payops/db.h"
#include "payops/demo.h"

/* `db` is a superuser's, on a new installation. It is left with session state, so use it for nothing else. */
gboolean seed_play(Db *db, const char *folder, const DemoRecipe *recipe, const Progress *progress, GError **error);
