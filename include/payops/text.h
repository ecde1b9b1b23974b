/* Text on its way to a terminal. Strings are UTF-8, widths are columns, and returned strings belong to the caller. */
#pragma once

#include <glib.h>

/* Spells out whatever could steer a terminal or reorder a line (controls, bidi marks, bad bytes), as in "\e[2J". */
char *text_visible(const char *text);

int text_char_width(gunichar c);

int text_width(const char *text);

/* Where the longest beginning of `text` that fits in `width` ends. It never parts a character from its accents. */
const char *text_prefix(const char *text, int width);

/* Exactly `width` columns: padded on the right, or on the left if `right`; or cut, with an ellipsis. */
char *text_fit(const char *text, int width, gboolean right);

/* Breaks `text` into lines of at most `width` columns, at spaces where it can. There is always one line. */
GStrv text_wrap(const char *text, int width);

/* The entry of `words` (NULL-terminated) that `word` most likely misspells, or NULL if none is close. */
const char *text_nearest(const char *word, const char *const *words);
