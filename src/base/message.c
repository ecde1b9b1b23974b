#include "payops/message.h"

#include "payops/i18n.h"
#include "payops/rows.h"

static char *render(json_t *message, gboolean translated);

static char *render_list(json_t *messages, gboolean translated)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    for (gsize i = 0; i < json_array_size(messages); i++)
        g_ptr_array_add(parts, render(json_array_get(messages, i), translated));
    return g_strjoinv(translated ? _("; ") : "; ", (GStrv)parts->pdata);
}

static char *render(json_t *message, gboolean translated)
{
    const char *template = member_text(message, "template");
    if (!template)
        return g_strdup(json_string_value(message));

    json_t *args = json_object_get(message, "args");
    GString *text = g_string_new(NULL);
    gsize next = 0;
    const char *code = member_text(message, "code");
    for (const char *at = translated ? i18n_translate_in(code, template) : template; *at; at++) {
        /* A translation may take the arguments in another order, as "%2$s", and show one as a code, with "%w". */
        gboolean numbered = *at == '%' && g_ascii_isdigit(at[1]) && at[2] == '$';
        const char *letter = at + (numbered ? 3 : 1);
        if (*at == '%' && (*letter == 's' || *letter == 'w')) {
            json_t *given = json_array_get(args, numbered ? (gsize)(at[1] - '1') : next++);
            g_autofree char *arg = json_is_array(given) ? render_list(given, translated) : render(given, translated);
            g_autofree char *words = arg && *letter == 'w' ? i18n_words(arg) : NULL;
            g_string_append(text, words ? words : arg ? arg : "");
            at = letter;
        } else {
            at += g_str_has_prefix(at, "%%");
            g_string_append_c(text, *at);
        }
    }
    return g_string_free(text, FALSE);
}

static char *render_cell(const char *cell, gboolean translated)
{
    g_autoptr(json_t) message = cell ? json_loads(cell, JSON_DECODE_ANY, NULL) : NULL;
    char *text = render(message, translated);
    return text || json_is_null(message) ? text : g_strdup(cell);
}

char *message_text(const char *cell)
{
    return render_cell(cell, TRUE);
}

char *message_english(const char *cell)
{
    return render_cell(cell, FALSE);
}
