/* A channel's words for kinds, statuses, currencies or zones. A profile owns the words; a read owns its memo. */
#pragma once

#include "span.h"

#define WORD_UNKNOWN G_MININT

typedef struct {
    GArray *words;
    int otherwise;                       /* the meaning of a word that is not listed, or WORD_UNKNOWN */
    int (*standard)(const char *folded); /* may be NULL; knows words that need no listing */
} Vocabulary;

/* The spellings that one file has used so far: a file has few, and folding one costs more than reading a line. */
typedef struct {
    int count;
    struct {
        char text[40];
        guint length;
        int meaning;
    } at[48];
} Memo;

void vocabulary_init(Vocabulary *vocabulary);
void vocabulary_clear(Vocabulary *vocabulary);

/* "*" stands for every word that is not listed. Fails if the word has another meaning already. */
gboolean vocabulary_add(Vocabulary *vocabulary, const char *word, int meaning, GError **error);

/* The listed words, for a message. The caller frees the result. */
char *vocabulary_list(const Vocabulary *vocabulary);

int vocabulary_learn(const Vocabulary *vocabulary, Memo *memo, Span word);

static inline int vocabulary_meaning(const Vocabulary *vocabulary, Memo *memo, Span word)
{
    for (int i = 0; i < memo->count; i++)
        if (span_equal((Span){memo->at[i].text, memo->at[i].length}, word))
            return memo->at[i].meaning;
    return vocabulary_learn(vocabulary, memo, word);
}
