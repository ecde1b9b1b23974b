#include "payops/message.h"

#include "payops/i18n.h"
#include "payops/rows.h"

char *message_render(json_t *message)
{
    const char *template = json_string_value(json_object_get(message, "template"));
    if (!template)
        return g_strdup(json_string_value(message));

    json_t *args = json_object_get(message, "args");
    GString *text = g_string_new(NULL);
    gsize next = 0;
    for (const char *at = _(template); *at; at++) {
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

char *message_text(const char *cell)
{
    g_autoptr(json_t) message = cell ? json_loads(cell, JSON_DECODE_ANY, NULL) : NULL;
    char *text = message_render(message);
    return text || json_is_null(message) ? text : g_strdup(cell);
}
