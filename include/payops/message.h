/*
 * Sentences from SQL. They arrive as a template and its arguments, so that the client can translate them. An argument
 * is text, another message, or an array of messages.
 */
#pragma once

/* The sentence in a cell that holds a message or a JSON string; other text is returned as it is. The caller frees it.
 */
char *message_text(const char *cell);

/* The same in English whatever the language, for programs to read. */
char *message_english(const char *cell);
