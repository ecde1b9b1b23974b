/* Actions, through the database's gate: what a row allows, what an action would do, and doing it exactly once. */
#pragma once

#include "payops/db.h"
#include "payops/document.h"
#include "payops/progress.h"

#define ACTION_MAX_RECORDS 100000

/* What somebody asks for. It owns its parts. */
typedef struct {
    const char *screen;
    char *verb;
    GStrv ids;    /* empty for an action on no row */
    json_t *args; /* the reason and the fields, as strings */
} Request;

Request *request_new(const char *screen, const char *verb, const char *const *ids);
Request *request_copy(const Request *request);
void request_free(Request *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Request, request_free)

/* An empty or NULL value takes the argument away. */
void request_set(Request *request, const char *name, const char *value);

/* Adds its arguments as the next parameter. */
void request_bind_args(const Request *request, Sql *sql);

/* Whether a field is asked for, given the others' values. */
gboolean request_needs(const Request *request, const Field *field);

/* Rows of `action`, `refusal`, `recommended`, `choices` and `rowless`. For a NULL id, only those on no row. */
Rows *action_offers(Db *db, const char *screen, const char *id, GError **error);

typedef struct {
    Document *document;
    Rows *records;        /* `id`, `expected` and `refusal` */
    guint allowed;        /* how many of them are not refused */
    char *refusal;        /* why not, where none is allowed */
    char *confirm_amount; /* what must be typed to go on, or NULL */
} Preview;

Preview *action_preview(Db *db, const Request *request, GError **error);
void preview_free(Preview *preview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Preview, preview_free)

/* Whether `typed` is the amount to confirm, with or without separators and trailing zeros. */
gboolean preview_is_confirmed_by(const Preview *preview, const char *typed);

/* Puts an attempt that never reached the gate, because it was refused beforehand, in the audit trail. */
gboolean action_record_refusal(Db *db, const Request *request, GError **error);

/*
 * Acts on `records` as they were previewed, and returns an outcome for each. If the connection is lost it asks again
 * under the same `request_id`, which does nothing twice; so may the caller, after a failure. Given several hosts it
 * waits half a minute for a promotion. A failure says whether anything may have been done.
 */
Rows *action_perform(Db *db, const Request *request, const Rows *records, const char *request_id,
                     const Progress *progress, GError **error);

/* `id`, `outcome` and `message`. */
extern const Column columns_outcomes[];

/* Whether a row of those was done, done before, or queued. */
gboolean outcome_is_good(const Rows *outcomes, guint row);
