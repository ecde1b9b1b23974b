#include "payops/i18n.h"

#include <string.h>

#include "payops/embedded.h"
#include "payops/error.h"

/* A .mo file begins with these, as 32-bit numbers. Each table has a length and an offset per string, in sorted order.
 */
enum { MO_COUNT = 2, MO_ORIGINALS, MO_TRANSLATIONS };

#define CONTEXT_END "\004"
#define WORD_CONTEXT "word"

static const char *catalog;

static guint32 number_at(gsize offset)
{
    guint32 number = 0;
    memcpy(&number, catalog + offset, sizeof number);
    return number;
}

static guint32 string_count(void)
{
    return catalog ? number_at(MO_COUNT * sizeof(guint32)) : 0;
}

static const char *string_at(gsize table, gsize index)
{
    return catalog + number_at(number_at(table * sizeof(guint32)) + (2 * index + 1) * sizeof(guint32));
}

static const char *look_up(const char *key)
{
    for (gsize low = 0, high = *key ? string_count() : 0; low < high;) {
        gsize middle = (low + high) / 2;
        int order = strcmp(key, string_at(MO_ORIGINALS, middle));
        if (order == 0)
            return string_at(MO_TRANSLATIONS, middle);
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

/* English is the text itself, and so has no catalogue. */
static gboolean try_language(const char *name)
{
    g_autofree char *path = g_strconcat("po/", name, ".mo", NULL);
    catalog = embedded_text(path);
    return catalog || g_str_equal(name, "en") || g_str_equal(name, "C");
}

gboolean i18n_choose(const char *language, GError **error)
{
    g_auto(GStrv) variants = language ? g_get_locale_variants(language) : g_strdupv((GStrv)g_get_language_names());
    for (GStrv name = variants; *name; name++)
        if (try_language(*name))
            return TRUE;
    return error_set(error, PAYOPS_ERROR_USAGE, "There is no language \"%s\". Use en or zh_CN.", language);
}

static const char *look_up_in(const char *context, const char *text)
{
    g_autofree char *key = catalog && context ? g_strconcat(context, CONTEXT_END, text, NULL) : NULL;
    return key ? look_up(key) : NULL;
}

const char *i18n_translate(const char *text)
{
    const char *translation = look_up(text);
    if (translation)
        return translation;
    const char *context_end = strstr(text, CONTEXT_END);
    return context_end ? context_end + 1 : text;
}

const char *i18n_translate_in(const char *context, const char *text)
{
    const char *translation = look_up_in(context, text);
    return translation ? translation : i18n_translate(text);
}

const char *i18n_word(const char *code)
{
    const char *word = look_up_in(WORD_CONTEXT, code);
    return word ? word : code;
}

const char *i18n_word_in(const char *vocabulary, const char *code)
{
    g_autofree char *context = g_strjoin(" ", WORD_CONTEXT, vocabulary, NULL);
    const char *word = look_up_in(context, code);
    return word ? word : i18n_word(code);
}

char *i18n_words(const char *codes)
{
    static const char *const separators[] = {", ", " → ", NULL};
    for (const char *const *separator = separators; catalog && *separator; separator++) {
        if (!strstr(codes, *separator))
            continue;
        g_auto(GStrv) parts = g_strsplit(codes, *separator, 0);
        g_autoptr(GPtrArray) words = g_ptr_array_new();
        for (GStrv part = parts; *part; part++)
            g_ptr_array_add(words, (char *)i18n_word(*part));
        g_ptr_array_add(words, NULL);
        return g_strjoinv(*separator, (GStrv)words->pdata);
    }
    return g_strdup(i18n_word(codes));
}

const char *i18n_code(const char *vocabulary, const char *word)
{
    g_autofree char *context = g_strjoin(" ", WORD_CONTEXT, vocabulary, NULL);
    g_autofree char *prefix = g_strconcat(context, CONTEXT_END, NULL);
    for (gsize i = 0; i < string_count(); i++)
        if (g_str_has_prefix(string_at(MO_ORIGINALS, i), prefix) && g_str_equal(string_at(MO_TRANSLATIONS, i), word))
            return string_at(MO_ORIGINALS, i) + strlen(prefix);
    return word;
}
