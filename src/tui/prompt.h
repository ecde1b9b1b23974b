/* A line typed at the foot of the screen, with completion and history. */
#pragma once

#include "console.h"

/* Each function gets the screen under the prompt. */
typedef struct {
    const char *sign;
    const char *example; /* in N_(); shown while the line is empty */
    /* Whole lines that `text` could become. */
    GStrv (*complete)(View *screen, const char *text);
    /* FALSE, with an error, keeps the prompt open. */
    gboolean (*accept)(View *screen, const char *text, GError **error);
    /* May be NULL. Adds lines that say more than the choices would, and returns whether they replace those. */
    gboolean (*guide)(View *screen, const char *text, GPtrArray *lines, int width);
} PromptKind;

void prompt_open(Console *console, const PromptKind *kind, const char *text, GPtrArray *history);
