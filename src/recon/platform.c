#include "platform.h"

#include <sys/resource.h>
#include <unistd.h>

#include "export.h"

typedef struct Stream {
    Platform *platform;
    void (*read)(struct Stream *stream);
    Db *db;
    Spill *facts;
    GThread *thread;
    GError *error;
} Stream;

struct Platform {
    Rows *queries;
    Stream records;
    Stream postings;
    gint reading;      /* how many of them */
    GAsyncQueue *turn; /* anything in it lets the postings be read */
    GCancellable *stop;
    GCancellable *outer;
    gulong outer_handler;
};

typedef struct {
    Spill *facts;
    About about;
} Target;

enum { NICENESS = 10 };

static const Span NO_ID = {"", 0};

static const char *query_named(const Platform *platform, const char *name)
{
    int row = rows_find(platform->queries, "name", name);
    return row < 0 ? NULL : rows_get(platform->queries, (guint)row, "query");
}

/* FALSE if the code is null or too long to keep whole. */
static gboolean read_currency(Span code, guint32 *letters)
{
    char upper[sizeof *letters] = {0};
    for (gsize i = 0; i < MIN(code.length, sizeof upper); i++)
        upper[i] = (char)(code.text[i] >= 'a' && code.text[i] <= 'z' ? code.text[i] - 'a' + 'A' : code.text[i]);
    memcpy(letters, upper, sizeof upper);
    return code.length > 0 && code.length <= sizeof upper;
}

static gboolean take_record(const Span *values, void *data, GError **error)
{
    enum { ID, AMOUNT, CURRENCY, FEE, FEE_CURRENCY, SCHEDULED_FEE, TOLERANCE };
    const Target *target = data;
    if (!values[ID].text)
        return TRUE;
    Scheduled scheduled = {0};
    gboolean has_schedule = values[SCHEDULED_FEE].text != NULL;
    gboolean exact = !has_schedule || (export_numeric(values[SCHEDULED_FEE], &scheduled.fee) &&
                                       export_numeric(values[TOLERANCE], &scheduled.tolerance));
    Span rest = {(const char *)&scheduled, has_schedule ? sizeof scheduled : 0};
    Fact *fact = entry_add_fact(target->facts, FACT_RECORD, target->about, values[ID], rest, error);
    if (!fact)
        return FALSE;
    Terms *terms = fact_terms(fact);
    fact->has_schedule = has_schedule;
    exact &= export_numeric(values[AMOUNT], &fact->amount);
    exact &= read_currency(values[CURRENCY], &terms->currency);
    fact->paid = values[AMOUNT].text != NULL;
    fact->has_fee = values[FEE].text != NULL;
    exact &= export_numeric(values[FEE], &terms->fee) || !fact->has_fee;
    terms->fee_currency = terms->currency;
    if (values[FEE_CURRENCY].text)
        exact &= read_currency(values[FEE_CURRENCY], &terms->fee_currency);
    fact->inexact = !exact;
    return TRUE;
}

static gboolean take_posting(const Span *values, void *data, GError **error)
{
    enum { REF, KIND, AMOUNT };
    About about = values[KIND].text ? about_named(values[KIND]) : ABOUT_PAYMENT;
    if (!values[REF].text || about == ABOUT_NOTHING)
        return TRUE;
    Fact *fact = entry_add_fact(data, FACT_POSTING, about, values[REF], NO_ID, error);
    if (fact)
        fact->inexact = !export_numeric(values[AMOUNT], &fact->amount);
    return fact != NULL;
}

/* A pack could not hold an id that no statement could quote; the rules place such a record's line. */
static gboolean fits_a_line(Span id)
{
    for (gsize i = 0; i < id.length; i++)
        if ((guint8)id.text[i] < ' ')
            return FALSE;
    return id.length > 0 && id.length <= LINE_MAX_ID;
}

static gboolean take_channel_ref(const Span *values, void *data, GError **error)
{
    enum { ID, CHANNEL_REF };
    const Target *target = data;
    return !fits_a_line(values[ID]) || !fits_a_line(values[CHANNEL_REF]) ||
           entry_add_fact(target->facts, FACT_CHANNEL_REF, target->about, values[CHANNEL_REF], values[ID], error);
}

/* A query that each kind of record has, under its own name and this suffix. */
typedef struct {
    const char *suffix;
    guint columns;
    ExportFunc take;
} KindQuery;

static gboolean read_kinds(const Platform *platform, Db *db, KindQuery what, Kinds kinds, Spill *facts, GError **error)
{
    for (About about = 0; about < ABOUT_LINE; about++) {
        g_autofree char *name = g_strconcat(about_name(about), what.suffix, NULL);
        const char *query = kinds_have(kinds, about) ? query_named(platform, name) : NULL;
        if (query && !export_rows(db, query, what.columns, what.take, &(Target){facts, about}, error))
            return FALSE;
    }
    return TRUE;
}

static void read_records(Stream *stream)
{
    read_kinds(stream->platform, stream->db, (KindQuery){"", 7, take_record}, G_MAXUINT, stream->facts, &stream->error);
    platform_hurry(stream->platform);
}

static void read_postings(Stream *stream)
{
    g_async_queue_pop(stream->platform->turn);
    export_rows(stream->db, query_named(stream->platform, "postings"), 3, take_posting, stream->facts, &stream->error);
}

static void *stream_run(void *data)
{
    Stream *stream = data;
    id_t thread = (id_t)gettid();
    /* Where cores are few, the file should not wait for these two. */
    (void)setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + NICENESS);
    stream->read(stream);
    g_atomic_int_add(&stream->platform->reading, -1);
    return NULL;
}

static void stream_start(Stream *stream, Platform *platform, const Db *db, SpillAllowance *allowance,
                         void (*read)(Stream *))
{
    stream->platform = platform;
    stream->read = read;
    stream->db = stream->db ? stream->db : db_new_beside(db);
    db_set_cancellable(stream->db, platform->stop);
    stream->facts = spill_new(PARTITIONS, allowance);
    g_atomic_int_inc(&platform->reading);
    stream->thread = g_thread_new("export", stream_run, stream);
}

static gboolean stream_wait(Stream *stream, GError **error)
{
    if (stream->thread)
        g_thread_join(g_steal_pointer(&stream->thread));
    if (!stream->error)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&stream->error));
    return FALSE;
}

static void pass_on_cancel(GCancellable *outer G_GNUC_UNUSED, void *stop)
{
    g_cancellable_cancel(stop);
}

Platform *platform_start(const Db *db, Platform *before, Rows *queries, SpillAllowance *allowance,
                         GCancellable *cancellable)
{
    Platform *platform = g_new0(Platform, 1);
    platform->queries = rows_ref(queries);
    platform->stop = g_cancellable_new();
    platform->turn = g_async_queue_new();
    platform->outer = cancellable;
    if (cancellable)
        platform->outer_handler = g_cancellable_connect(cancellable, G_CALLBACK(pass_on_cancel), platform->stop, NULL);
    if (before) {
        platform->records.db = g_steal_pointer(&before->records.db);
        platform->postings.db = g_steal_pointer(&before->postings.db);
    }
    stream_start(&platform->records, platform, db, allowance, read_records);
    if (query_named(platform, "postings"))
        stream_start(&platform->postings, platform, db, allowance, read_postings);
    return platform;
}

void platform_hurry(Platform *platform)
{
    g_async_queue_push(platform->turn, platform);
}

void platform_end_day(Platform *platform)
{
    g_clear_pointer(&platform->records.facts, spill_free);
    g_clear_pointer(&platform->postings.facts, spill_free);
}

void platform_free(Platform *platform)
{
    if (!platform)
        return;
    g_cancellable_disconnect(platform->outer, platform->outer_handler);
    g_cancellable_cancel(platform->stop);
    stream_wait(&platform->records, NULL);
    stream_wait(&platform->postings, NULL);
    db_free(platform->records.db);
    db_free(platform->postings.db);
    spill_free(platform->records.facts);
    spill_free(platform->postings.facts);
    g_object_unref(platform->stop);
    g_async_queue_unref(platform->turn);
    rows_unref(platform->queries);
    g_free(platform);
}

gboolean platform_is_read(const Platform *platform)
{
    return g_atomic_int_get(&platform->reading) == 0;
}

gboolean platform_wait(Platform *platform, GError **error)
{
    return stream_wait(&platform->records, error) && stream_wait(&platform->postings, error);
}

Spill *platform_records(const Platform *platform)
{
    return platform->records.facts;
}

Spill *platform_postings(const Platform *platform)
{
    return platform->postings.facts;
}

gboolean platform_read_channel_refs(const Platform *platform, Db *db, Kinds kinds, Spill *refs, GError **error)
{
    return read_kinds(platform, db, (KindQuery){"_refs", 2, take_channel_ref}, kinds, refs, error);
}
