#include "payops/webhook.h"

#include <string.h>

#include "payops/i18n.h"

#define PREFIX "whsec_"

enum { SHORTEST_KEY = 24, LONGEST_KEY = 64, SHA256_SIZE = 32 };

GBytes *webhook_key(const char *secret)
{
    if (!g_str_has_prefix(secret, PREFIX))
        return NULL;
    const char *encoded = secret + strlen(PREFIX);
    gsize size = 0;
    g_autofree guchar *key = g_base64_decode(encoded, &size);
    /* The decoder skips what it does not know, which would sign with another key than the receiver's. */
    g_autofree char *again = g_base64_encode(key, size);
    return size >= SHORTEST_KEY && size <= LONGEST_KEY && g_str_equal(again, encoded) ? g_bytes_new(key, size) : NULL;
}

char *webhook_sign(const GPtrArray *keys, const char *id, gint64 timestamp, const char *body)
{
    g_autofree char *content = g_strdup_printf("%s.%" G_GINT64_FORMAT ".%s", id, timestamp, body);
    GString *signatures = g_string_new(NULL);
    for (guint i = 0; i < keys->len; i++) {
        guint8 digest[SHA256_SIZE];
        gsize size = sizeof digest;
        g_autoptr(GHmac) hmac =
            g_hmac_new(G_CHECKSUM_SHA256, g_bytes_get_data(keys->pdata[i], NULL), g_bytes_get_size(keys->pdata[i]));
        g_hmac_update(hmac, (const guchar *)content, -1);
        g_hmac_get_digest(hmac, digest, &size);
        g_autofree char *encoded = g_base64_encode(digest, size);
        g_string_append_printf(signatures, "%sv1,%s", i ? " " : "", encoded);
    }
    return g_string_free(signatures, FALSE);
}

char *webhook_id(const char *message_id)
{
    GString *id = g_string_append_uri_escaped(g_string_new(NULL), message_id, NULL, FALSE);
    g_string_replace(id, ".", "%2E", 0);
    return g_string_free(id, FALSE);
}

GPtrArray *webhook_keys(ConfigGroup *group)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    const char *text = config_secret(group, "secret");
    g_auto(GStrv) secrets = g_strsplit_set(text ? text : "", " \n", -1);
    gboolean is_sound = TRUE;
    for (GStrv secret = secrets; *secret; secret++) {
        GBytes *key = webhook_key(*secret);
        is_sound &= key || !**secret;
        if (key)
            g_ptr_array_add(keys, key);
    }
    if (!is_sound || keys->len == 0)
        config_refuse(group, "secret", _("Give whsec_ and then the base64 of 24 to 64 random bytes."));
    return keys;
}

GStrv webhook_headers(const GPtrArray *keys, const char *id, const char *body)
{
    gint64 now = g_get_real_time() / G_USEC_PER_SEC;
    g_autofree char *signature = webhook_sign(keys, id, now, body);
    g_autofree char *headers = g_strdup_printf(
        "webhook-id: %s\nwebhook-timestamp: %" G_GINT64_FORMAT "\nwebhook-signature: %s", id, now, signature);
    return g_strsplit(headers, "\n", -1);
}
