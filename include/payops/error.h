/* The one error domain. A message is a full sentence for a person: the cause, then the next step. */
#pragma once

#include <glib.h>

#define PAYOPS_ERROR (payops_error_quark())

typedef enum {
    PAYOPS_ERROR_FAILED,
    PAYOPS_ERROR_USAGE,      /* the command line or a filter is wrong; exit 2 */
    PAYOPS_ERROR_INPUT,      /* a file or value is damaged, ambiguous or past a limit */
    PAYOPS_ERROR_REFUSED,    /* a rule in the database said no */
    PAYOPS_ERROR_DENIED,     /* the login lacks a privilege */
    PAYOPS_ERROR_MISSING,    /* a schema, relation or function is not there */
    PAYOPS_ERROR_RETRY,      /* the server rolled back to break a deadlock or conflict */
    PAYOPS_ERROR_PASSWORD,   /* the server wants a password, and none was given */
    PAYOPS_ERROR_CONNECTION, /* no server, or it went away: the outcome of a write is unknown */
    PAYOPS_ERROR_CANCELLED,
    PAYOPS_ERROR_READ_ONLY, /* a write on a standby, or by a login whose transactions are read-only */
} PayopsError;

GQuark payops_error_quark(void);

/* Sets `error` and returns FALSE, so that a check can end in one statement. */
gboolean error_set(GError **error, PayopsError code, const char *format, ...) G_GNUC_PRINTF(3, 4);

gboolean error_is(const GError *error, PayopsError code);
