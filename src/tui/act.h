/* The dialog in which an action is previewed and confirmed. */
#pragma once

#include "console.h"
#include "payops/action.h"

/*
 * Takes `request`, whose records stay the dialog's target whatever the screen below does. `action` is NULL for a step
 * that only the workflow knows. `choices`, which may be NULL, is the offer's.
 */
void act_open(View *screen, Request *request, const Action *action, const char *choices, ActedFunc acted);

/* "Approve: T-1", or "Approve: 12 records". The caller frees it. */
char *act_title(const char *verb, const Screen *screen, const char *const *ids);
