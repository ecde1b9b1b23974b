/* What makes the demo move: a worker, a simulated gateway and a trickle of payments. One console at a time runs them.
 */
#pragma once

#include "payops/db.h"

typedef struct Live Live;

/* Starts a thread. What goes wrong there is written to the folder's log, and never disturbs the console. */
Live *live_start(const char *folder);

/* Returns once the worker has ended. It also ends when this process dies. */
void live_stop(Live *live);
