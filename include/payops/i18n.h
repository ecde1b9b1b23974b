/*
 * Translations, which are built into the program. glibc's gettext is not used, as it translates nothing on a host that
 * lacks the locale. _() translates at once, and N_() marks a string in a table for a later _().
 */
#pragma once

#include <glib.h>

#define _(text) i18n_translate(text)
#define N_(text) (text)

/* N_() for a text that has another meaning elsewhere. Only _() may show it, as that leaves the context out. */
#define NC_(context, text) (context "\004" text)

/* Call it before any thread starts. NULL follows the environment; a name that we lack is a usage error. */
gboolean i18n_choose(const char *language, GError **error);

/* Each gives the text as it is where there is no translation. */
const char *i18n_translate(const char *text) G_GNUC_FORMAT(1);

/* Prefers the translation for `context`, which may be NULL. */
const char *i18n_translate_in(const char *context, const char *text);

/* A state, type or other code as a screen shows it. In the .po file these have the context "word". */
const char *i18n_word(const char *code);

/* The same for each code in "a, b" or "a → b". The caller frees it. */
char *i18n_words(const char *codes);

/* For codes that mean something else elsewhere: it prefers the context "word VOCABULARY". NULL is the common one. */
const char *i18n_word_in(const char *vocabulary, const char *code);

/* The code that is shown as `word` in that vocabulary, so that people can type what they see. */
const char *i18n_code(const char *vocabulary, const char *word);
