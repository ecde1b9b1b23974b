#include "vocabulary.h"

#include "payops/error.h"
#include "payops/i18n.h"

typedef struct {
    char *text;
    char *key;
    int meaning;
} Word;

static void word_clear(void *data)
{
    Word *word = data;

    g_free(word->text);
    g_free(word->key);
}

/* A word that is all punctuation, such as the "-" of a debit, stands for itself. */
static char *word_key(Span word)
{
    g_autofree char *key = span_fold(word);

    return *key ? g_steal_pointer(&key) : g_strndup(word.text, word.length);
}

static int look_up(const Vocabulary *vocabulary, const char *key)
{
    for (guint i = 0; i < vocabulary->words->len; i++) {
        const Word *word = &g_array_index(vocabulary->words, Word, i);

        if (g_str_equal(word->key, key))
            return word->meaning;
    }
    return WORD_UNKNOWN;
}

void vocabulary_init(Vocabulary *vocabulary)
{
    vocabulary->words = g_array_new(FALSE, FALSE, sizeof(Word));
    vocabulary->otherwise = WORD_UNKNOWN;
    g_array_set_clear_func(vocabulary->words, word_clear);
}

void vocabulary_clear(Vocabulary *vocabulary)
{
    g_array_unref(vocabulary->words);
}

gboolean vocabulary_add(Vocabulary *vocabulary, const char *word, int meaning, GError **error)
{
    g_autofree char *key = word_key(span_of(word));
    gboolean is_rest = g_str_equal(word, "*");
    int known = is_rest ? vocabulary->otherwise : look_up(vocabulary, key);

    if (known != WORD_UNKNOWN && known != meaning)
        return error_set(error, PAYOPS_ERROR_INPUT, _("\"%s\" has another meaning already. Keep one."), word);
    if (is_rest) {
        vocabulary->otherwise = meaning;
    } else {
        Word added = {g_strdup(word), g_steal_pointer(&key), meaning};

        g_array_append_val(vocabulary->words, added);
    }
    return TRUE;
}

char *vocabulary_list(const Vocabulary *vocabulary)
{
    GString *list = g_string_new(NULL);

    for (guint i = 0; i < vocabulary->words->len; i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", g_array_index(vocabulary->words, Word, i).text);
    return g_string_free(list, FALSE);
}

int vocabulary_learn(const Vocabulary *vocabulary, Memo *memo, Span word)
{
    g_autofree char *key = word_key(word);
    int meaning = look_up(vocabulary, key);

    if (meaning == WORD_UNKNOWN && vocabulary->standard)
        meaning = vocabulary->standard(key);
    if (meaning == WORD_UNKNOWN)
        meaning = vocabulary->otherwise;
    if (memo->count < (int)G_N_ELEMENTS(memo->at) && word.length <= sizeof memo->at[0].text) {
        memcpy(memo->at[memo->count].text, word.text, word.length);
        memo->at[memo->count].length = (guint)word.length;
        memo->at[memo->count++].meaning = meaning;
    }
    return meaning;
}
