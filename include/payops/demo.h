/* The demo: a private PostgreSQL cluster in a folder of its own, with payops installed and a week of traffic played. */
#pragma once

#include "payops/progress.h"

#define DEMO_DEFAULT_LOGIN "ops"
#define DEMO_DEFAULT_SEED 1
#define DEMO_FEWEST_ORDERS 100
#define DEMO_MOST_ORDERS 100000000

/* What the data is made from, each as text. NULL takes what the folder holds already, or else the default. */
typedef struct {
    const char *seed;
    const char *orders; /* how many in all */
    const char *until;  /* when the week ends, with its offset; by default now */
} DemoRecipe;

typedef struct {
    const char *folder; /* NULL for the user's default one */
    const char *login;
    DemoRecipe recipe;
} DemoOptions;

typedef struct Demo Demo;

/*
 * Starts the server unless it runs, and makes the data unless it is there. Then this process's PG* variables name the
 * demo and the login, and nothing else. It forks and changes the environment, so call it before any thread starts.
 */
Demo *demo_open(const DemoOptions *options, const Progress *progress, GError **error);

/* Leaves the server running until demo_stop(). */
gboolean demo_keep(const Demo *demo, GError **error);

/* Runs a worker, a simulated channel and a trickle of payments until demo_close(). */
void demo_go_live(Demo *demo);

/* Stops the server, unless it is kept or another process has it open. A process that dies has closed it too. */
void demo_close(Demo *demo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Demo, demo_close)

/* The folder of the statements that wait to be loaded. It lasts as long as `demo`. */
const char *demo_statements(const Demo *demo);

/* Shell lines that point any libpq client at the demo. They last as long as `demo`. */
const char *demo_exports(const Demo *demo);

/* Stops the server, whoever uses it; the data stays. `folder` is NULL for the default one. */
gboolean demo_stop(const char *folder, GError **error);
