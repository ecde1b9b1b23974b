/* The console. */
#pragma once

#include "payops/db.h"

typedef struct {
    const char *screen;        /* to open; NULL for home */
    const char *const *filter; /* its words; may be NULL */
    const char *files;         /* the only folder that the console reads and writes, or NULL for any */
    gboolean read_only;
} TuiOptions;

/*
 * Runs on the terminal until the person quits, the terminal goes away or a signal asks it to stop, and restores the
 * terminal in each case. `db` names the database, and stays the caller's.
 */
gboolean tui_run(Db *db, const TuiOptions *options, GError **error);

/* Fails unless there is a terminal on which the console can run, so that a caller can ask before long preparations. */
gboolean tui_check_terminal(GError **error);
