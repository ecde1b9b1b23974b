#include "payops/message.h"

#include "payops/i18n.h"
#include "payops/rows.h"

static char *render(json_t *message, gboolean translated)
{
    const char *template = json_string_value(json_object_get(message, "template"));
    if (!template)
        return g_strdup(json_string_value(message));

    json_t *args = json_object_get(message, "args");
    GString *text = g_string_new(NULL);
    gsize next = 0;
    for (const char *at = translated ? _(template) : template; *at; at++) {
        /* A translation may take the arguments in another order, as "%2$s". */
        gboolean numbered = *at == '%' && g_ascii_isdigit(at[1]) && g_str_has_prefix(at + 2, "$s");
        if (numbered || g_str_has_prefix(at, "%s")) {
            const char *arg = json_string_value(json_array_get(args, numbered ? (gsize)(at[1] - '1') : next++));
            g_string_append(text, arg ? arg : "");
            at += numbered ? 3 : 1;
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

char *message_render(json_t *message)
{
    return render(message, TRUE);
}

char *message_text(const char *cell)
{
    return render_cell(cell, TRUE);
}

char *message_english(const char *cell)
{
    return render_cell(cell, FALSE);
}
