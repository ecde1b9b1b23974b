/* From a group of the config file to libcurl's options. */
#include "endpoint.h"

#include <string.h>

#include "payops/error.h"
#include "payops/i18n.h"

static const struct {
    const char *prefix;
    const char *scheme; /* libcurl's */
    Protocol protocol;
} SCHEMES[] = {
    {"https://", "https", PROTOCOL_HTTP}, {"http://", "http", PROTOCOL_HTTP}, {"sftp://", "sftp", PROTOCOL_SFTP},
    {"ftps://", "ftps", PROTOCOL_FTPS},   {"ftpes://", "ftp", PROTOCOL_FTPS}, {"file://", "file", PROTOCOL_FILE},
};

static const char *value_of(const char *const *values, const char *name)
{
    for (; values && *values; values += 2)
        if (g_str_equal(values[0], name))
            return values[1];
    return NULL;
}

char *endpoint_url(const Endpoint *endpoint, const char *const *values, GError **error)
{
    g_autoptr(GString) url = g_string_new(NULL);
    for (const char *at = endpoint->url; *at; at++) {
        if (*at != '{') {
            g_string_append_c(url, *at);
            continue;
        }
        const char *end = strchr(at, '}');
        g_autofree char *name = g_strndup(at + 1, end - at - 1);
        const char *value = value_of(values, name);
        /* Escaped or not, servers read these as steps between folders. */
        if (!value || (!strchr(url->str, '?') && strlen(value) <= 2 && strspn(value, ".") == strlen(value))) {
            error_set(error, PAYOPS_ERROR_INPUT, _("The value of {%s} cannot stand in a URL's path."), name);
            return NULL;
        }
        g_string_append_uri_escaped(url, value, NULL, FALSE);
        at = end;
    }
    return g_string_free(g_steal_pointer(&url), FALSE);
}

/* The URL with a letter for each {name}, so that it can be parsed. */
static char *check_names(ConfigGroup *group, const char *key, const char *url, const char *const *names)
{
    GString *plain = g_string_new(url);
    for (const char *const *name = names; name && *name; name++) {
        g_autofree char *mark = g_strdup_printf("{%s}", *name);
        g_string_replace(plain, mark, "x", 0);
    }
    const char *host = strstr(url, "://") + strlen("://");
    g_autofree char *all = names ? g_strjoinv("}, {", (GStrv)names) : NULL;
    if (strpbrk(plain->str, "{}") && all)
        config_refuse(group, key, _("Only these can stand in it: {%s}."), all);
    else if (strpbrk(plain->str, "{}"))
        config_refuse(group, key, _("It takes no {name}."));
    else if (host[strcspn(host, "{/?")] == '{')
        config_refuse(group, key, _("A {name} can stand only in the path or the query."));
    return g_string_free(plain, FALSE);
}

static gboolean is_loopback(const char *host)
{
    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(host);
    return address ? g_inet_address_get_is_loopback(address) : g_str_equal(host, "localhost");
}

static void check_url(const Endpoint *endpoint, ConfigGroup *group, const char *key, const char *const *names)
{
    g_autofree char *plain = check_names(group, key, endpoint->url, names);
    g_autoptr(GUri) uri = strpbrk(plain, " \t#") ? NULL : g_uri_parse(plain, G_URI_FLAGS_ENCODED, NULL);
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    gboolean allows_http = endpoint->protocol == PROTOCOL_HTTP && config_flag(group, "allow_http", FALSE);
    if (!host || (endpoint->protocol == PROTOCOL_FILE) != (*host == '\0'))
        config_refuse(group, key, _("It is not a valid URL."));
    else if (g_uri_get_userinfo(uri))
        config_refuse(group, key, _("Put the login in the keys user and password."));
    else if (g_str_has_prefix(plain, "http:") && !allows_http && !is_loopback(host))
        config_refuse(group, key, _("Use https://, or set allow_http = true for a network that you trust."));
    config_hide(group, endpoint->url);
    config_hide(group, host);
}

static void read_tls(CURL *model, ConfigGroup *group)
{
    const char *authority = config_path(group, "ca_file", G_FILE_TEST_IS_REGULAR);
    if (authority) {
        curl_easy_setopt(model, CURLOPT_CAINFO, authority);
        curl_easy_setopt(model, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(model, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(model, CURLOPT_USE_SSL, (long)CURLUSESSL_ALL);
    curl_easy_setopt(model, CURLOPT_SSLCERT, config_path(group, "client_cert", G_FILE_TEST_IS_REGULAR));
    curl_easy_setopt(model, CURLOPT_SSLKEY, config_path(group, "client_key", G_FILE_TEST_IS_REGULAR));
}

static void read_headers(Endpoint *endpoint, ConfigGroup *group)
{
    const char *token = config_secret(group, "token");
    if (token)
        g_ptr_array_add(endpoint->headers, g_strconcat("Authorization: Bearer ", token, NULL));
    for (const char *const *header = config_list(group, "header"); *header; header++) {
        if (!g_regex_match_simple("^[\\w-]+: [^\\r]+$", *header, 0, 0)) {
            config_refuse(group, "header", _("Write it as Name: value."));
            continue;
        }
        config_hide(group, strchr(*header, ' ') + 1);
        g_ptr_array_add(endpoint->headers, g_strdup(*header));
    }
}

static void read_ssh(CURL *model, ConfigGroup *group)
{
    const char *identity = config_path(group, "identity", G_FILE_TEST_IS_REGULAR);
    config_need(group, "user");
    config_need(group, "known_hosts");
    if (!identity && !config_secret(group, "password"))
        config_refuse(group, "identity", _("Give either it or %s."), "password");
    curl_easy_setopt(model, CURLOPT_SSH_KNOWNHOSTS, config_path(group, "known_hosts", G_FILE_TEST_IS_REGULAR));
    curl_easy_setopt(model, CURLOPT_SSH_AUTH_TYPES,
                     (long)(identity ? CURLSSH_AUTH_PUBLICKEY : CURLSSH_AUTH_PASSWORD | CURLSSH_AUTH_KEYBOARD));
    curl_easy_setopt(model, CURLOPT_SSH_PRIVATE_KEYFILE, identity);
    curl_easy_setopt(model, CURLOPT_KEYPASSWD, config_secret(group, "passphrase"));
}

static void read_s3(Endpoint *endpoint, ConfigGroup *group)
{
    const char *region = config_text(group, "s3_region", NULL);
    if (!region)
        return;
    endpoint->s3 = g_strdup_printf("aws:amz:%s:s3", region);
    config_need(group, "user");
    if (!config_secret(group, "password"))
        config_need(group, "password");
}

static void read_options(Endpoint *endpoint, ConfigGroup *group, gboolean is_store)
{
    CURL *model = endpoint->model;
    endpoint->timeout = config_duration(group, "timeout", is_store ? 10 * MINUTE : 10 * SECOND, 10, 6 * HOUR);
    endpoint->max_size = config_size(group, "max_size", is_store ? (gint64)4 << 30 : 1 << 20);
    curl_easy_setopt(model, CURLOPT_CONNECTTIMEOUT_MS, (long)MIN(endpoint->timeout, 30 * SECOND));
    curl_easy_setopt(model, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)endpoint->max_size);
    curl_easy_setopt(model, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(model, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(model, CURLOPT_USERAGENT, "payops");
    if (endpoint->protocol == PROTOCOL_FILE)
        return;
    /* The file alone says where calls go, whatever the environment's proxy variables. */
    const char *proxy = config_secret(group, "proxy");
    curl_easy_setopt(model, CURLOPT_PROXY, proxy ? proxy : "");
    curl_easy_setopt(model, CURLOPT_NOPROXY, "");
    curl_easy_setopt(model, CURLOPT_USERNAME, config_text(group, "user", NULL));
    curl_easy_setopt(model, CURLOPT_PASSWORD, config_secret(group, "password"));
    if (endpoint->protocol == PROTOCOL_SFTP)
        read_ssh(model, group);
    else
        read_tls(model, group);
    if (endpoint->protocol == PROTOCOL_HTTP)
        read_headers(endpoint, group);
    if (endpoint->protocol == PROTOCOL_HTTP && is_store)
        read_s3(endpoint, group);
}

static Endpoint *read_endpoint(ConfigGroup *group, const char *key, const char *const *names, gboolean is_store)
{
    Endpoint *endpoint = g_new0(Endpoint, 1);
    endpoint->model = curl_easy_init();
    endpoint->pool = curl_multi_init();
    endpoint->headers = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    const char *url = config_need(group, key);
    for (gsize i = 0; i < G_N_ELEMENTS(SCHEMES); i++) {
        if (!g_str_has_prefix(url, SCHEMES[i].prefix) || (!is_store && SCHEMES[i].protocol != PROTOCOL_HTTP))
            continue;
        endpoint->protocol = SCHEMES[i].protocol;
        endpoint->url = g_strconcat(SCHEMES[i].scheme, strchr(url, ':'), NULL);
        curl_easy_setopt(endpoint->model, CURLOPT_PROTOCOLS_STR, SCHEMES[i].scheme);
        check_url(endpoint, group, key, names);
    }
    if (!endpoint->url)
        config_refuse(group, key, _("Begin it with %s."),
                      is_store ? "sftp://, ftps://, ftpes://, https://, file://" : "https://");
    read_options(endpoint, group, is_store);
    return endpoint;
}

Endpoint *endpoint_read(ConfigGroup *group, const char *key, const char *const *names)
{
    return read_endpoint(group, key, names, FALSE);
}

Endpoint *endpoint_read_store(ConfigGroup *group, const char *key, const char *const *names)
{
    return read_endpoint(group, key, names, TRUE);
}

void endpoint_free(Endpoint *endpoint)
{
    if (!endpoint)
        return;
    curl_multi_cleanup(endpoint->pool);
    curl_easy_cleanup(endpoint->model);
    g_ptr_array_unref(endpoint->headers);
    g_free(endpoint->s3);
    g_free(endpoint->url);
    g_free(endpoint);
}

gint64 endpoint_timeout(const Endpoint *endpoint)
{
    return endpoint->timeout;
}
