/* Sentences from SQL. They arrive as a template and its arguments, so that the client can translate them. */
#pragma once

#include <jansson.h>

/* The sentence in a message object or a JSON string; NULL for anything else. The caller frees it. */
char *message_render(json_t *message);

/* The same from a cell. Text that is not a message is returned as it is. */
char *message_text(const char *cell);

/* The same in English whatever the language, for programs to read. */
char *message_english(const char *cell);
