/* Taking a request through the gate exactly once, whatever happens to the connection. */
#include "payops/action.h"
#include "payops/error.h"

#define ATTEMPTS 6
#define FIRST_PAUSE (100 * G_TIME_SPAN_MILLISECOND)
#define PROMOTION_TAKES (30 * G_TIME_SPAN_SECOND)

const Column columns_outcomes[] = {
    {"id", N_("Record"), COLUMN_WORD, 1},
    {"outcome", N_("Outcome"), COLUMN_STATE, 1},
    {"message", "", COLUMN_MESSAGE, 1},
    {0},
};

static void bind_column(Sql *sql, const Rows *rows, guint count, const char *name)
{
    g_autofree const char **values = g_new0(const char *, count + 1);
    for (guint row = 0; row < count; row++)
        values[row] = rows_get(rows, row, name);
    sql_bind_array(sql, values, count);
}

/* A request on its way through the gate. */
typedef struct {
    Db *db;
    const char *id;
    const Progress *progress;
    const Sql *act;       /* stores it and does its first chunk; again, it only tells what remains */
    gboolean is_stored;   /* the last transaction found it on the server */
    gboolean may_be_done; /* a commit has been sent */
    gint64 remaining;
    double fraction;
    Rows *outcomes;

    /* Since the last commit that got any further. */
    int failures;
    gint64 first_lost; /* monotonic, or 0 */
} Passage;

/* The outcomes are read before the last commit: a later transaction might be on a server that never received it. */
static gboolean do_chunk(Passage *passage, GError **error)
{
    Db *db = passage->db;
    g_autoptr(Sql) resume = SQL("select payops.resume($1) as remaining", passage->id);
    g_autoptr(Rows) answer =
        db_begin(db, "", error) ? db_run(db, passage->is_stored ? resume : passage->act, error) : NULL;
    gint64 remaining = rows_number(answer, 0, "remaining");
    g_autoptr(Rows) outcomes =
        answer && !remaining ? db_query(db, SQL("select * from payops.outcomes($1)", passage->id), error) : NULL;
    gboolean is_ready = answer && (remaining || outcomes);
    passage->may_be_done |= is_ready;
    if (!is_ready || !db_commit(db, error)) {
        db_rollback(db);
        return FALSE;
    }
    if (remaining != passage->remaining) {
        passage->failures = 0;
        passage->first_lost = 0;
    }
    passage->remaining = remaining;
    passage->is_stored = TRUE;
    passage->outcomes = g_steal_pointer(&outcomes);
    return TRUE;
}

static gboolean is_worth_repeating(Passage *passage, const GError *failure)
{
    gboolean is_lost = error_is(failure, PAYOPS_ERROR_CONNECTION);
    gboolean is_standby = error_is(failure, PAYOPS_ERROR_READ_ONLY);
    if (!passage->first_lost && (is_lost || (is_standby && passage->may_be_done)))
        passage->first_lost = g_get_monotonic_time();
    passage->failures++;
    if ((is_lost || is_standby) && passage->first_lost && db_has_several_hosts(passage->db))
        return g_get_monotonic_time() - passage->first_lost < PROMOTION_TAKES;
    /* After a standby's refusal the primary is sought; and a new primary refuses to resume what it never received. */
    if (is_standby || (passage->is_stored && error_is(failure, PAYOPS_ERROR_REFUSED)))
        return passage->failures == 1;
    return (is_lost || error_is(failure, PAYOPS_ERROR_RETRY)) && passage->failures < ATTEMPTS;
}

static gboolean pause_before_repeating(const Passage *passage, GError **error)
{
    const char *stage = passage->first_lost ? _("Waiting for the database") : _("Working");
    for (int slice = 0; slice < 1 << (MIN(passage->failures, ATTEMPTS - 1) - 1); slice++) {
        if (!progress_step(passage->progress, stage, passage->fraction, error))
            return FALSE;
        g_usleep(FIRST_PAUSE);
    }
    return TRUE;
}

/* Each transaction is safe to repeat. After any failure it begins again with `act`, as the server may be another. */
static gboolean pass_through(Passage *passage, guint count, GError **error)
{
    while (!passage->outcomes) {
        g_autoptr(GError) failure = NULL;
        if (do_chunk(passage, &failure)) {
            passage->fraction = 1 - (double)passage->remaining / MAX(count, 1);
            if (passage->remaining && !progress_step(passage->progress, _("Working"), passage->fraction, error))
                return FALSE;
        } else if (!is_worth_repeating(passage, failure)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        } else {
            passage->is_stored = FALSE;
            if (!pause_before_repeating(passage, error))
                return FALSE;
        }
    }
    return TRUE;
}

Rows *action_perform(Db *db, const Request *request, const Rows *records, const char *request_id,
                     const Progress *progress, GError **error)
{
    guint count = rows_count(records);
    g_autoptr(Sql) act =
        SQL("select payops.act($1, $2, $3, $4, $5, $6) as remaining", request_id, request->screen, request->verb);
    bind_column(act, records, *request->ids ? count : 0, "id");
    bind_column(act, records, count, "expected");
    request_bind_args(request, act);

    Passage passage = {db, request_id, progress, act};
    g_autoptr(GError) failure = NULL;
    if (pass_through(&passage, count, &failure))
        return passage.outcomes;
    if (passage.may_be_done)
        error_set(error, failure->code, _("%s It is not known how much was done: see audit request:%s"),
                  failure->message, request_id);
    else if (passage.first_lost || error_is(failure, PAYOPS_ERROR_CANCELLED))
        error_set(error, failure->code, _("%s This attempt changed nothing."), failure->message);
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

gboolean outcome_is_good(const Rows *outcomes, guint row)
{
    return g_strv_contains(WORDS("done", "already", "queued"), rows_get(outcomes, row, "outcome"));
}
