/* Making calls. Errors come from libcurl's codes alone, as its fuller texts name the host. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "endpoint.h"
#include "payops/error.h"
#include "payops/i18n.h"

#define UNFINISHED ".part"

enum { MOST_REDIRECTS = 3, FTP_NO_FILE = 550 };

typedef struct {
    Endpoint *endpoint;
    HttpCall *call;
    CURL *handle; /* while it is under way */
    struct curl_slist *headers;
    struct curl_slist *renaming; /* the commands that give an upload its name */
    char *url;
    gint64 began;
    gint64 received;
    int redirects;
    int write_error;
} Transfer;

void http_call_clear(HttpCall *call)
{
    g_clear_error(&call->error);
    if (call->answer)
        g_string_free(g_steal_pointer(&call->answer), TRUE);
}

static gint64 elapsed(const Transfer *transfer)
{
    return (g_get_monotonic_time() - transfer->began) / 1000;
}

static size_t receive(char *data, size_t one G_GNUC_UNUSED, size_t size, void *user_data)
{
    Transfer *transfer = user_data;
    transfer->received += (gint64)size;
    if (transfer->received > transfer->endpoint->max_size)
        return 0;
    if (!transfer->call->download)
        g_string_append_len(transfer->call->answer, data, (gssize)size);
    else if (fwrite(data, 1, size, transfer->call->download) != size)
        transfer->write_error = errno;
    return transfer->write_error ? 0 : size;
}

/* Called once there is a connection, before the request goes out. */
static int on_connected(void *call, char *remote G_GNUC_UNUSED, char *local G_GNUC_UNUSED,
                        int remote_port G_GNUC_UNUSED, int local_port G_GNUC_UNUSED)
{
    ((HttpCall *)call)->sent = TRUE;
    return CURL_PREREQFUNC_OK;
}

static gboolean add_headers(Transfer *transfer, GError **error)
{
    const char *const *lists[] = {transfer->call->headers, (const char *const *)transfer->endpoint->headers->pdata};
    gboolean typed = !transfer->call->body;
    /* libcurl would sign this header, which it never sends. */
    if (!transfer->endpoint->s3)
        transfer->headers = curl_slist_append(NULL, "Expect:");
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const char *const *header = lists[i]; header && *header; header++) {
            if (strpbrk(*header, "\r\n"))
                return error_set(error, PAYOPS_ERROR_INPUT, _("A header cannot hold a line break."));
            typed |= g_ascii_strncasecmp(*header, "content-type:", strlen("content-type:")) == 0;
            transfer->headers = curl_slist_append(transfer->headers, *header);
        }
    if (!typed)
        transfer->headers = curl_slist_append(transfer->headers, "Content-Type: application/json");
    if (transfer->endpoint->s3)
        transfer->headers = curl_slist_append(transfer->headers, "x-amz-content-sha256: UNSIGNED-PAYLOAD");
    return TRUE;
}

static void send_request(Transfer *transfer)
{
    const HttpCall *call = transfer->call;
    CURL *handle = transfer->handle = curl_easy_duphandle(transfer->endpoint->model);
    curl_easy_setopt(handle, CURLOPT_URL, transfer->url);
    curl_easy_setopt(handle, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)MAX(1, transfer->endpoint->timeout - elapsed(transfer)));
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(handle, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(handle, CURLOPT_PREREQDATA, call);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, call->method);
    if (transfer->endpoint->s3)
        curl_easy_setopt(handle, CURLOPT_AWS_SIGV4, transfer->endpoint->s3);
    struct stat status;
    if (call->upload && fstat(fileno(call->upload), &status) == 0) {
        rewind(call->upload);
        curl_easy_setopt(handle, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(handle, CURLOPT_POSTQUOTE, transfer->renaming);
        curl_easy_setopt(handle, CURLOPT_READDATA, call->upload);
        curl_easy_setopt(handle, CURLOPT_INFILESIZE_LARGE, (curl_off_t)status.st_size);
    } else if (call->body) {
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, call->body);
    }
    curl_multi_add_handle(transfer->endpoint->pool, handle);
}

static void release(Transfer *transfer)
{
    if (transfer->handle)
        curl_multi_remove_handle(transfer->endpoint->pool, transfer->handle);
    g_clear_pointer(&transfer->handle, curl_easy_cleanup);
}

/* The path of the transfer's URL, unescaped. */
static char *path_of(const Transfer *transfer)
{
    const char *path = strchr(strstr(transfer->url, "://") + strlen("://"), '/');
    char *plain = g_uri_unescape_string(path, NULL);
    return plain ? plain : g_strdup("");
}

/* Only HTTP stores a file all at once. Elsewhere it goes up under another name, so that nobody reads half of it. */
static gboolean upload_aside(Transfer *transfer, GError **error)
{
    g_autofree char *path = path_of(transfer);
    g_autoptr(GString) commands = g_string_new(NULL);
    if (!*path || strpbrk(path, "\"\\\r\n"))
        return error_set(error, PAYOPS_ERROR_INPUT, _("An upload's path cannot hold a quote or a backslash."));
    if (transfer->endpoint->protocol == PROTOCOL_SFTP) {
        const char *name = g_str_has_prefix(path, "/~/") ? path + strlen("/~/") : path;
        g_string_printf(commands, "*rm \"%s\"\nrename \"%s" UNFINISHED "\" \"%s\"", name, name, name);
    } else if (transfer->endpoint->protocol == PROTOCOL_FTPS) {
        const char *name = strrchr(path, '/') + 1;
        g_string_printf(commands, "*DELE %s\nRNFR %s" UNFINISHED "\nRNTO %s", name, name, name);
    }
    g_auto(GStrv) lines = g_strsplit(commands->str, "\n", -1);
    for (GStrv line = lines; *line; line++)
        transfer->renaming = curl_slist_append(transfer->renaming, *line);
    g_autofree char *url = transfer->url;
    transfer->url = g_strconcat(url, UNFINISHED, NULL);
    return TRUE;
}

static CURLcode rename_local_upload(const Transfer *transfer)
{
    g_autofree char *path = path_of(transfer);
    g_autofree char *name = g_strndup(path, strlen(path) - strlen(UNFINISHED));
    return rename(path, name) == 0 ? CURLE_OK : CURLE_UPLOAD_FAILED;
}

static gboolean begin(Transfer *transfer)
{
    transfer->began = g_get_monotonic_time();
    transfer->url = endpoint_url(transfer->endpoint, transfer->call->values, &transfer->call->error);
    if (!transfer->url || !add_headers(transfer, &transfer->call->error))
        return FALSE;
    if (transfer->call->upload && transfer->endpoint->protocol != PROTOCOL_HTTP &&
        !upload_aside(transfer, &transfer->call->error))
        return FALSE;
    send_request(transfer);
    return TRUE;
}

/* By text, so that no second parser can disagree with libcurl about where the host ends. */
static gboolean same_origin(const char *url, const char *other)
{
    const char *host = strstr(url, "://") + strlen("://");
    gsize length = host - url + strcspn(host, "/?");
    return g_ascii_strncasecmp(url, other, length) == 0 && strchr("/?", other[length]);
}

static gboolean follow(Transfer *transfer)
{
    HttpCall *call = transfer->call;
    const char *target = NULL;
    curl_easy_getinfo(transfer->handle, CURLINFO_REDIRECT_URL, &target);
    if (!target || call->body || call->upload || (call->method && !g_str_equal(call->method, "GET")))
        return FALSE;
    if (!same_origin(transfer->url, target))
        return error_set(&call->error, PAYOPS_ERROR_FAILED, _("The endpoint redirects to another host."));
    if (++transfer->redirects > MOST_REDIRECTS)
        return error_set(&call->error, PAYOPS_ERROR_FAILED, _("The endpoint redirects too often."));
    if (call->download && (fseek(call->download, 0, SEEK_SET) != 0 || ftruncate(fileno(call->download), 0) != 0))
        return error_set(&call->error, PAYOPS_ERROR_FAILED, _("Cannot store the answer: %s."), g_strerror(errno));
    g_free(transfer->url);
    transfer->url = g_strdup(target);
    transfer->received = 0;
    g_string_truncate(call->answer, 0);
    release(transfer);
    send_request(transfer);
    return TRUE;
}

static void explain(const Transfer *transfer, CURLcode code, GError **error)
{
    const Endpoint *endpoint = transfer->endpoint;
    if (transfer->write_error)
        error_set(error, PAYOPS_ERROR_FAILED, _("Cannot store the answer: %s."), g_strerror(transfer->write_error));
    else if (code == CURLE_FILESIZE_EXCEEDED || transfer->received > endpoint->max_size)
        error_set(error, PAYOPS_ERROR_FAILED, _("The answer is larger than max_size, %lld bytes."),
                  (long long)endpoint->max_size);
    else if (code == CURLE_OPERATION_TIMEDOUT)
        error_set(error, PAYOPS_ERROR_FAILED, _("The endpoint did not answer in time."));
    else if (code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST)
        error_set(error, PAYOPS_ERROR_FAILED, _("The endpoint cannot be reached."));
    else if (code == CURLE_PEER_FAILED_VERIFICATION && endpoint->protocol == PROTOCOL_SFTP)
        error_set(error, PAYOPS_ERROR_FAILED, _("The server's host key is not the one in known_hosts."));
    else if (code == CURLE_PEER_FAILED_VERIFICATION)
        error_set(error, PAYOPS_ERROR_FAILED, _("The server's certificate is not trusted, or is for another name."));
    else if (code == CURLE_LOGIN_DENIED)
        error_set(error, PAYOPS_ERROR_FAILED, _("The server refused the login."));
    else
        error_set(error, PAYOPS_ERROR_FAILED, _("The transfer failed: %s."), curl_easy_strerror(code));
}

static gboolean is_missing(const Transfer *transfer, CURLcode code, long status)
{
    if (code == CURLE_FILE_COULDNT_READ_FILE) {
        g_autofree char *path = path_of(transfer);
        return access(path, F_OK) != 0 && errno == ENOENT;
    }
    /* FTP answers the same for a folder that is not there, such as a month's before its first file. */
    return !transfer->call->upload &&
           (code == CURLE_REMOTE_FILE_NOT_FOUND || (code == CURLE_REMOTE_ACCESS_DENIED && status == FTP_NO_FILE));
}

/* FALSE if it goes on, at another URL. */
static gboolean conclude(Transfer *transfer, CURLcode code)
{
    HttpCall *call = transfer->call;
    long status = 0;
    curl_off_t seconds = 0;
    curl_easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(transfer->handle, CURLINFO_RETRY_AFTER, &seconds);
    if (code == CURLE_OK && call->upload && transfer->endpoint->protocol == PROTOCOL_FILE)
        code = rename_local_upload(transfer);
    if (is_missing(transfer, code, status))
        call->status = 404;
    else if (code != CURLE_OK)
        explain(transfer, code, &call->error);
    else if (follow(transfer))
        return FALSE;
    else if (!call->error)
        call->status = transfer->endpoint->protocol == PROTOCOL_HTTP ? (int)status : 200;
    call->retry_after = CLAMP(seconds, 0, 24 * HOUR / SECOND) * SECOND;
    release(transfer);
    return TRUE;
}

static void advance(Endpoint *endpoint)
{
    int left = 0;
    curl_multi_perform(endpoint->pool, &left);
    for (CURLMsg *message; (message = curl_multi_info_read(endpoint->pool, &left));) {
        char *transfer = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        if (conclude((Transfer *)(void *)transfer, message->data.result)) {
            g_queue_remove(&endpoint->under_way, transfer);
            g_queue_push_tail(&endpoint->ended, transfer);
        }
    }
}

void http_start(Endpoint *endpoint, HttpCall *call, guint parallel)
{
    Transfer *transfer = g_new(Transfer, 1);
    *transfer = (Transfer){.endpoint = endpoint, .call = call};
    call->answer = g_string_new(NULL);
    curl_multi_setopt(endpoint->pool, CURLMOPT_MAXCONNECTS, (long)parallel);
    g_queue_push_tail(begin(transfer) ? &endpoint->under_way : &endpoint->ended, transfer);
}

static HttpCall *take(GQueue *transfers)
{
    g_autofree Transfer *transfer = g_queue_pop_head(transfers);
    if (!transfer)
        return NULL;
    release(transfer);
    curl_slist_free_all(transfer->headers);
    curl_slist_free_all(transfer->renaming);
    g_free(transfer->url);
    return transfer->call;
}

static void interrupt(GCancellable *cancellable G_GNUC_UNUSED, void *pool)
{
    curl_multi_wakeup(pool);
}

HttpCall *http_next(Endpoint *endpoint, gint64 milliseconds, GCancellable *cancellable)
{
    const gint64 until = g_get_monotonic_time() / 1000 + milliseconds;
    gulong handler = cancellable ? g_cancellable_connect(cancellable, G_CALLBACK(interrupt), endpoint->pool, NULL) : 0;
    while (!endpoint->ended.length && endpoint->under_way.length && !g_cancellable_is_cancelled(cancellable)) {
        advance(endpoint);
        gint64 left = until - g_get_monotonic_time() / 1000;
        if (endpoint->ended.length || left <= 0)
            break;
        curl_multi_poll(endpoint->pool, NULL, 0, (int)MIN(left, SECOND), NULL);
    }
    g_cancellable_disconnect(cancellable, handler);
    return take(&endpoint->ended);
}

HttpCall *http_abandon(Endpoint *endpoint)
{
    HttpCall *call = take(&endpoint->under_way);
    if (call)
        error_set(&call->error, PAYOPS_ERROR_CANCELLED, _("Cancelled."));
    return call ? call : take(&endpoint->ended);
}

void http_call(Endpoint *endpoint, HttpCall *call, GCancellable *cancellable)
{
    http_start(endpoint, call, 1);
    while (!http_next(endpoint, HOUR, cancellable))
        if (g_cancellable_is_cancelled(cancellable) && http_abandon(endpoint))
            break;
}

gboolean http_succeeded(const HttpCall *call, GError **error)
{
    if (call->error) {
        g_propagate_error(error, g_error_copy(call->error));
        return FALSE;
    }
    return call->status / 100 == 2 ||
           error_set(error, PAYOPS_ERROR_FAILED, _("The endpoint answered with status %d."), call->status);
}
