/*
 * Turns the terminal's bytes into keys, on the main loop. It is ours and not ncurses', which knows no bracketed paste,
 * can drop half a character, and cannot tell the end of input from a pause.
 */
#pragma once

#include <glib.h>

#define CONTROL(letter) ((letter) - 'a' + 1)

/* A key is a Unicode character, or one of these. */
enum {
    PRESS_TAB = '\t',
    PRESS_ENTER = '\r',
    PRESS_ESCAPE = 033,
    PRESS_BACKSPACE = 0177,
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_HOME,
    PRESS_END,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_DELETE,
    PRESS_BACK_TAB,
    PRESS_PASTE,
    PRESS_HANG_UP, /* the terminal is gone */
};

typedef struct {
    gunichar code;
    const char *pasted; /* valid UTF-8, for PRESS_PASTE */
} Key;

typedef struct Keyboard Keyboard;
typedef void (*KeyFunc)(Key key, void *data);

Keyboard *keyboard_new(KeyFunc press, void *data);
void keyboard_free(Keyboard *keyboard);

/* Whether it is a character that a text field takes. */
gboolean key_is_text(Key key);
