/*
 * A form in a box: something to read, inputs, and two buttons. Leaving the last input lands on Cancel, so that no run
 * of Enter ever submits.
 */
#pragma once

#include "console.h"
#include "editor.h"

typedef struct {
    const char *name;
    const char *title; /* translated */
    Editor editor;
    Rows *choices;    /* of `value` and `about`; with any, the input is picked and not typed */
    int chosen;       /* -1 until one is */
    const char *hint; /* in N_(); shown while it is empty */
    char *kept;       /* what stays in force if it is left empty, or NULL */
    gboolean hidden;
    gboolean holds_codes; /* people see and type its values in their language */
    const char *vocabulary;
    GStrv (*complete)(const char *text); /* may be NULL */
} Input;

typedef struct Dialog Dialog;

typedef struct {
    void (*changed)(Dialog *dialog, const Input *input); /* a choice was made, or an edited text left; may be NULL */
    void (*submit)(Dialog *dialog);
    void (*clear)(Dialog *dialog); /* may be NULL */
    gboolean is_harmless;          /* it changes nothing, so Enter in an input submits */
} DialogKind;

/* The first member of every dialog. */
struct Dialog {
    View view;
    const DialogKind *kind;
    GPtrArray *inputs;
    guint focus; /* an input, then Cancel, then the button */
    gboolean edited;
    char *button;
    Document *content; /* owned; may be NULL */
    int scroll;
    gboolean overflows;
    char *status;
    Style status_style;
    gboolean working;  /* the view's job is the work itself: it has a bar, and keys wait */
    gboolean finished; /* the bar stays full, and only the buttons are left */
};

void *dialog_open(Console *console, const DialogKind *kind, gsize size, const char *title, const char *button);

/* `name` and `title` are borrowed. */
Input *dialog_add(Dialog *dialog, const char *name, const char *title);
Input *dialog_input(const Dialog *dialog, const char *name);
const char *dialog_value(const Dialog *dialog, const char *name);
void dialog_focus(Dialog *dialog, const Input *input);

/* Focuses a visible input that is empty, says that it is wanted, and returns FALSE; otherwise TRUE. */
gboolean dialog_require(Dialog *dialog, const char *name);

/* Takes `content`. */
void dialog_show(Dialog *dialog, Document *content);

/* NULL takes the status away. */
void dialog_say(Dialog *dialog, Style style, const char *text);

void dialog_start_work(Dialog *dialog, const JobKind *kind, void *input);

/* Call it when the work ends. It says the error, if there is one, and returns whether there was none. */
gboolean dialog_end_work(Dialog *dialog, const GError *error);

/* Leaves only Close and `button`, with the focus on the latter. */
void dialog_finish(Dialog *dialog, const char *button);

const char *input_value(const Input *input);
const char *input_choice_shown(const Input *input, int choice);
void input_add_choice(Input *input, const char *value, const char *about);

/* Types the text, or picks that choice if there is one. */
void input_set(Input *input, const char *value);

/* dialog_draw.c */
void dialog_draw(View *view, Area area);
