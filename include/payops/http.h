/*
 * Calls to an endpoint of the config file. Certificates are verified, time and size are capped, and only a GET follows
 * a redirect, to the same origin. No error names the endpoint or quotes its answer.
 */
#pragma once

#include <gio/gio.h>
#include <stdio.h>

#include "payops/config.h"

/* Keeps its connections open. It belongs to one thread at a time. */
typedef struct Endpoint Endpoint;

typedef struct {
    const char *const *values;  /* for the URL: name, value, name, value, …, NULL; may be NULL */
    const char *method;         /* NULL is GET, or POST if there is a body */
    const char *const *headers; /* "Name: value", and then NULL; may be NULL */
    const char *body;           /* sent as application/json unless a header says otherwise */
    FILE *upload;               /* a regular file to PUT, in place of a body */
    FILE *download;             /* gets the answer, in place of `answer` */

    GError *error;      /* no whole answer came. Any status, even 500, is an answer. */
    gboolean sent;      /* FALSE if the request cannot have reached the endpoint */
    int status;         /* HTTP's. Other protocols give 200, or 404 for a file that is not there. */
    GString *answer;    /* never NULL afterwards */
    gint64 retry_after; /* the endpoint's Retry-After in milliseconds, or 0 */
} HttpCall;

/* Frees `error` and `answer`. */
void http_call_clear(HttpCall *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HttpCall, http_call_clear)

/*
 * Reads the URL in `key`, in whose path and query each of `names` (ending in NULL, or NULL) may stand as {name}. It
 * also reads the group's timeout, max_size, token, user, password, header, ca_file, client_cert, client_key, proxy and
 * allow_http. Never NULL: faults, a missing key among them, go to the config.
 */
Endpoint *endpoint_read(ConfigGroup *group, const char *key, const char *const *names);

/* The same for a place that keeps files: also sftp://, ftps://, ftpes://, file:// and S3, with their keys. */
Endpoint *endpoint_read_store(ConfigGroup *group, const char *key, const char *const *names);
void endpoint_free(Endpoint *endpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Endpoint, endpoint_free)

/* The longest that one call takes, in milliseconds. */
gint64 endpoint_timeout(const Endpoint *endpoint);

/* Makes one call, while no other is under way. Its answer or error is then in `call`. */
void http_call(Endpoint *endpoint, HttpCall *call, GCancellable *cancellable);

/* Begins one of several. `call` stays put until one of the next two returns it. `parallel` connections are kept. */
void http_start(Endpoint *endpoint, HttpCall *call, guint parallel);

/* A started call that has ended. NULL if none is left, none ends within `milliseconds`, or on cancelling. */
HttpCall *http_next(Endpoint *endpoint, gint64 milliseconds, GCancellable *cancellable);

/* Any started call, cancelled unless it has ended; NULL if none is left. */
HttpCall *http_abandon(Endpoint *endpoint);

/* A copy of the call's error, or one that names the status, unless that is 2xx. */
gboolean http_succeeded(const HttpCall *call, GError **error);
