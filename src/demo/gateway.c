#include "gateway.h"

#include <string.h>

enum { REQUEST_SIZE = 8192, READ_SECONDS = 1, BACKLOG = 128 };

struct Gateway {
    GSocket *socket;
    char *secret;
    char *url;
};

Gateway *gateway_open(GError **error)
{
    g_autoptr(GSocket) socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, error);
    g_autoptr(GSocketAddress) any_port = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    if (!socket)
        return NULL;
    g_socket_set_listen_backlog(socket, BACKLOG);
    g_socket_set_blocking(socket, FALSE);
    if (!g_socket_bind(socket, any_port, FALSE, error) || !g_socket_listen(socket, error))
        return NULL;
    g_autoptr(GSocketAddress) bound = g_socket_get_local_address(socket, error);
    if (!bound)
        return NULL;
    Gateway *gateway = g_new(Gateway, 1);
    gateway->socket = g_steal_pointer(&socket);
    gateway->secret = g_uuid_string_random();
    gateway->url = g_strdup_printf("http://127.0.0.1:%d/%s",
                                   g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound)), gateway->secret);
    return gateway;
}

void gateway_close(Gateway *gateway)
{
    g_object_unref(gateway->socket);
    g_free(gateway->secret);
    g_free(gateway->url);
    g_free(gateway);
}

const char *gateway_url(const Gateway *gateway)
{
    return gateway->url;
}

/* Fills `request`, which is zeroed, and returns where its body starts; NULL if no whole request came. */
static const char *receive(GSocket *client, char request[REQUEST_SIZE], GCancellable *cancellable)
{
    static const char LENGTH[] = "\r\nContent-Length:";
    static const char BLANK_LINE[] = "\r\n\r\n";
    for (gsize size = 0; size < REQUEST_SIZE - 1;) {
        gssize got = g_socket_receive(client, request + size, REQUEST_SIZE - 1 - size, cancellable, NULL);
        if (got <= 0)
            return NULL;
        size += (gsize)got;
        const char *blank = strstr(request, BLANK_LINE);
        const char *length = strcasestr(request, LENGTH);
        if (blank && length &&
            strlen(blank + strlen(BLANK_LINE)) >= g_ascii_strtoull(length + strlen(LENGTH), NULL, 10))
            return blank + strlen(BLANK_LINE);
    }
    return NULL;
}

static gboolean is_for(const Gateway *gateway, const char *request, const char *path)
{
    g_autofree char *start = g_strdup_printf("POST /%s%s ", gateway->secret, path);
    return g_str_has_prefix(request, start);
}

static void answer(const Gateway *gateway, GSocket *client, Db *db, GCancellable *cancellable)
{
    char request[REQUEST_SIZE] = "";
    g_socket_set_timeout(client, READ_SECONDS);
    const char *body = receive(client, request, cancellable);
    if (!body)
        return;
    g_autoptr(Rows) rows = is_for(gateway, request, GATEWAY_CHANNEL_PATH)
                               ? db_query(db, SQL("select live.reply($1) as reply", body), NULL)
                               : NULL;
    const char *reply = rows ? rows_get(rows, 0, "reply") : "";
    g_autofree char *response = g_strdup_printf(
        "HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n%s",
        rows || is_for(gateway, request, GATEWAY_WEBHOOK_PATH) ? "200 OK" : "404 Not Found", strlen(reply), reply);
    g_socket_send(client, response, strlen(response), cancellable, NULL);
}

void gateway_serve(Gateway *gateway, Db *db, gint64 until, GCancellable *cancellable)
{
    for (gint64 left = until - g_get_monotonic_time(); left > 0; left = until - g_get_monotonic_time()) {
        if (!g_socket_condition_timed_wait(gateway->socket, G_IO_IN, left, cancellable, NULL))
            return;
        g_autoptr(GSocket) client = g_socket_accept(gateway->socket, cancellable, NULL);
        if (client)
            answer(gateway, client, db, cancellable);
    }
}
