/* Inside worker/: an endpoint as libcurl sees it. */
#pragma once

#include <curl/curl.h>

#include "payops/http.h"

typedef enum { PROTOCOL_HTTP, PROTOCOL_SFTP, PROTOCOL_FTPS, PROTOCOL_FILE } Protocol;

struct Endpoint {
    Protocol protocol;
    char *url;   /* with its {names} */
    CURL *model; /* has the options, and is copied for each call */
    CURLM *pool;
    GQueue under_way; /* of http.c's transfers */
    GQueue ended;
    GPtrArray *headers;
    gint64 timeout;
    gint64 max_size;
    char *s3; /* how to sign, or NULL. It is not in `model`, as libcurl 7.88 leaves it out of a copy. */
};

/* The URL with each {name} replaced by its value, escaped. The caller frees it. */
char *endpoint_url(const Endpoint *endpoint, const char *const *values, GError **error);
