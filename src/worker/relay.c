#include "relay.h"

#include "payops/error.h"
#include "payops/i18n.h"

/* What a lease allows beyond the call, for storing its answer. */
#define LEASE_MARGIN (20 * SECOND)

/* After this a run claims no more, so that it reports and can be paused. */
#define SHIFT (10 * SECOND)

/* How long calls may gather before they are stored, and the pause after a claim that had to wait. */
#define GATHER ((gint64)50)

static gint64 milliseconds(void)
{
    return g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND;
}

Relay relay_read(const RelayKind *kind, ConfigGroup *group)
{
    Relay relay = {kind, endpoint_read(group, "url", kind->url_names)};
    relay.parallel = (guint)config_number(group, "parallel", kind->default_parallel, 1, kind->most_parallel);
    g_autofree char *longest = config_spell_duration(kind->longest_call);
    if (endpoint_timeout(relay.endpoint) > kind->longest_call)
        config_refuse(group, "timeout", _("It can be at most %s."), longest);
    return relay;
}

const char *parcel_get(const Parcel *parcel, const char *column)
{
    return rows_get(parcel->rows, parcel->row, column);
}

static void parcel_free(void *data)
{
    Parcel *parcel = data;
    http_call_clear(&parcel->call);
    rows_unref(parcel->rows);
    g_strfreev(parcel->values);
    g_strfreev(parcel->headers);
    g_free(parcel);
}

void relay_count(Relay *relay, const char *fault)
{
    relay->good += fault == NULL;
    relay->bad += fault != NULL;
    if (fault) {
        g_free(relay->fault);
        relay->fault = g_strdup(fault);
    }
}

static void send_rows(Relay *relay, Rows *rows)
{
    for (guint row = 0; row < rows_count(rows); row++) {
        Parcel *parcel = g_new(Parcel, 1);
        *parcel = (Parcel){.rows = rows_ref(rows), .row = row};
        relay->kind->address(relay, parcel);
        parcel->call.values = (const char *const *)parcel->values;
        parcel->call.headers = (const char *const *)parcel->headers;
        http_start(relay->endpoint, &parcel->call, relay->parallel);
    }
}

/* Waits a moment for the calls under way, or for half as many as there can be, and stores those that have ended. */
static gboolean collect(Relay *relay, guint *under_way, GError **error)
{
    g_autoptr(GPtrArray) ended = g_ptr_array_new_with_free_func(parcel_free);
    GCancellable *cancellable = job_cancellable(relay->run);
    gint64 until = milliseconds() + GATHER;
    for (HttpCall *call; (call = http_next(relay->endpoint, until - milliseconds(), cancellable));) {
        g_ptr_array_add(ended, call);
        if (ended->len > relay->parallel / 2)
            until = 0;
    }
    *under_way -= ended->len;
    if (!g_cancellable_set_error_if_cancelled(cancellable, error))
        return ended->len == 0 || relay->kind->store(relay, ended, error);
    for (guint i = 0; i < ended->len && relay->kind->abandon; i++)
        relay->kind->abandon(relay, ended->pdata[i]);
    return FALSE;
}

static gboolean carry(Relay *relay, GError **error)
{
    const gint64 shift_ends = milliseconds() + SHIFT;
    for (guint under_way = 0;;) {
        gboolean on_shift = milliseconds() < shift_ends && !job_stopping(relay->run);
        gboolean more = FALSE;
        if (on_shift && under_way < relay->parallel) {
            g_autoptr(Rows) rows = relay->kind->claim(relay, relay->parallel - under_way, &more, error);
            if (!rows)
                return FALSE;
            send_rows(relay, rows);
            under_way += rows_count(rows);
        }
        if (under_way) {
            if (!collect(relay, &under_way, error))
                return FALSE;
        } else if (more) {
            job_sleep(relay->run, GATHER);
        } else {
            if (!on_shift)
                job_next_in(relay->run, 0);
            return TRUE;
        }
    }
}

gboolean relay_run(Relay *relay, JobRun *run, GError **error)
{
    relay->run = run;
    relay->good = relay->bad = 0;
    gboolean carried = carry(relay, error);
    for (HttpCall *call; (call = http_abandon(relay->endpoint)); parcel_free(call))
        if (relay->kind->abandon)
            relay->kind->abandon(relay, (const Parcel *)call);
    return carried;
}

void relay_clear(Relay *relay)
{
    endpoint_free(relay->endpoint);
    g_free(relay->fault);
}

void relay_free(void *relay)
{
    relay_clear(relay);
    g_free(relay);
}

gint64 relay_lease(const Relay *relay)
{
    return endpoint_timeout(relay->endpoint) + LEASE_MARGIN;
}

gboolean relay_report_answers(const Relay *relay, gint64 every, GError **error)
{
    job_next_in(relay->run, every);
    if (relay->good)
        job_report(relay->run, _("answered: %u"), relay->good);
    return !relay->bad || error_set(error, PAYOPS_ERROR_FAILED, _("Not answered: %u. %s"), relay->bad, relay->fault);
}
