/* Help is written once, from the descriptors, with a pen that sets it for a terminal or for man. */
#pragma once

#include "payops/cli.h"

/* Texts arrive translated. */
typedef struct {
    void (*usage)(const char *line); /* begins a topic */
    void (*text)(const char *paragraph);
    void (*entry)(const char *term, const char *meaning);
} Pen;

void describe_usage(const Pen *pen);
void describe_options(const Pen *pen, const Option *options);
void describe_field(const Pen *pen, const Field *field);

/* The verb and what follows it. The caller frees it. */
char *action_usage(const Action *action);

/* Each leaves out the options that others have too. */
void describe_command(const Pen *pen, const Command *command);
void describe_screen(const Pen *pen, const Screen *screen);
