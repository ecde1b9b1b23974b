/* One line of text being typed. */
#pragma once

#include "canvas.h"
#include "keyboard.h"

/* Zeroed, it is empty. */
typedef struct {
    GString *text;
    gsize cursor; /* in bytes */
    gboolean is_secret;
} Editor;

void editor_clear(Editor *editor);
void editor_set(Editor *editor, const char *text);
const char *editor_text(const Editor *editor);

/* Returns whether the key was one for editing. */
gboolean editor_press(Editor *editor, Key key);

/* Extends the text as far as all `choices` agree, and returns whether it grew. */
gboolean editor_complete(Editor *editor, const char *const *choices);

/* On the first row of `area`, scrolled so that the cursor shows. */
void editor_draw(const Editor *editor, Area area, gboolean focused, int pen);
