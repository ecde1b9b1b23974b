/*
 * Reads a channel's statement, in any format that a profile describes, as a stream of uniform lines. It needs no
 * database, holds no global state, and uses the same memory for a file of any size.
 */
#pragma once

#include <string.h>

#include "payops/money.h"
#include "payops/profile.h"
#include "payops/progress.h"
#include "payops/time.h"

typedef enum {
    LINE_PAYMENT,
    LINE_REFUND,
    LINE_REVERSAL,
    LINE_DISPUTE,
    LINE_PAYOUT,
    LINE_FEE,
    LINE_OTHER,
    LINE_BALANCE, /* no movement: an account's balance at the end of the day */
} LineKind;

typedef enum { LINE_SUCCESS, LINE_FAILED, LINE_PENDING } LineStatus;

/* Borrowed UTF-8 that holds no NUL and does not end in one. `text` is never NULL; absent is a `length` of 0. */
typedef struct {
    const char *text;
    gsize length;
} Span;

static inline gboolean span_equal(Span a, Span b)
{
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

#define LINE_NO_TIME G_MININT64

/* The longest order_no, refund_no or channel_ref, in bytes; none holds a control character. */
#define LINE_MAX_ID 255

/* A payment or reversal has an order_no or a channel_ref; a refund has a refund_no or a channel_ref. */
typedef struct {
    LineKind kind;
    LineStatus status;
    Span order_no;
    Span refund_no;
    Span channel_ref;
    gint64 amount;                    /* minor units; never negative on a payment or refund, else signed as cash */
    gint64 fee;                       /* positive is a cost */
    gint64 settled_amount;            /* signed like `amount` */
    const Currency *currency;         /* never NULL */
    const Currency *fee_currency;     /* NULL if the line has no fee, which is not the same as a fee of 0 */
    const Currency *settled_currency; /* NULL if the line has no settled amount */
    gint64 occurred_at;               /* Unix time, or LINE_NO_TIME */
    guint32 number;                   /* the line of the file on which it starts, from 1; in JSON, the record's place */
} StatementLine;

/* Takes one line, which is valid only during the call. FALSE, with `error` set, stops the read with that error. */
typedef gboolean (*StatementSink)(const StatementLine *line, void *data, GError **error);

typedef struct {
    const char *encoding;     /* overrides the profile's; may be NULL */
    const Currency *currency; /* for lines whose file and profile name none; may be NULL */
    GTimeZone *zone;          /* for times whose file and profile name none; NULL is UTC */
    Day date;                 /* the statement's day, for times written without a year; may be DAY_NONE */
    const Progress *progress; /* may be NULL */
} StatementOptions;

#define STATEMENT_SHA256_SIZE 32
#define STATEMENT_SHA256_TEXT_SIZE (2 * STATEMENT_SHA256_SIZE + 1)

typedef struct {
    guint8 sha256[STATEMENT_SHA256_SIZE]; /* of the file as it is on disk */
    guint64 lines;
    gboolean covers_payments; /* both are TRUE, unless the layout is one that lists only the other kind */
    gboolean covers_refunds;
    gboolean covers_payouts; /* only where the profile says that the file lists them */
} StatementFacts;

/*
 * Passes each line of the regular file at `path` to `sink`, in file order, on the calling thread; then fills `facts`,
 * which may be NULL. Control totals come last, so the caller must drop what it has received if the read fails.
 */
gboolean statement_read(const Profile *profile, const char *path, const StatementOptions *options, StatementSink sink,
                        void *data, StatementFacts *facts, GError **error);

/* Writes the file's SHA-256 in hexadecimal, and returns `text`. */
char *statement_sha256(const StatementFacts *facts, char text[STATEMENT_SHA256_TEXT_SIZE]);

/* The public names: "payment", "refund", … and "success", "failed", "pending". */
const char *line_kind_name(LineKind kind);
const char *line_status_name(LineStatus status);
