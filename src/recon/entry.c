#include "entry.h"

#include "payops/error.h"
#include "payops/i18n.h"

/* An index entry of PostgreSQL holds not much more. */
enum { MAX_RECORD_ID = 2000 };

static const Currency *first_currency(void)
{
    static const Currency *first;
    if (g_once_init_enter(&first)) {
        gsize count = 0;
        const Currency *all = currency_all(&count);
        g_assert(count < G_MAXUINT8);
        g_once_init_leave(&first, all);
    }
    return first;
}

const Currency *entry_currency(guint8 place)
{
    return place ? first_currency() + place - 1 : NULL;
}

static guint8 place_of(const Currency *currency)
{
    return currency ? (guint8)(currency - first_currency() + 1) : 0;
}

static About about_of(LineKind kind)
{
    static const About ABOUT[] = {
        [LINE_PAYMENT] = ABOUT_PAYMENT, [LINE_REFUND] = ABOUT_REFUND,   [LINE_REVERSAL] = ABOUT_PAYMENT,
        [LINE_DISPUTE] = ABOUT_PAYMENT, [LINE_PAYOUT] = ABOUT_PAYOUT,   [LINE_FEE] = ABOUT_LINE,
        [LINE_OTHER] = ABOUT_LINE,      [LINE_BALANCE] = ABOUT_NOTHING,
    };
    return ABOUT[kind];
}

const char *about_name(About about)
{
    static const char *const NAMES[RECORD_KINDS] = {"payment", "refund", "payout"};
    return NAMES[about];
}

About about_named(Span name)
{
    for (About about = 0; about < ABOUT_LINE; about++)
        if (span_equal(name, (Span){about_name(about), strlen(about_name(about))}))
            return about;
    return ABOUT_NOTHING;
}

static Span own_number(const StatementLine *line)
{
    return line->kind == LINE_REFUND ? line->refund_no : line->order_no;
}

gboolean entry_is_unquoted(const StatementLine *line)
{
    return own_number(line).length == 0 && line->channel_ref.length > 0 && about_of(line->kind) < ABOUT_LINE;
}

static char *append(char *to, Span span)
{
    memcpy(to, span.text, span.length);
    return to + span.length;
}

LineEntry *entry_add_line(Spill *spill, int bucket, const LineSource *source, GError **error)
{
    const StatementLine *from = source->line;
    About about = about_of(from->kind);
    gboolean unquoted = own_number(from).length == 0 && from->channel_ref.length > 0;
    Span name = unquoted ? from->channel_ref : own_number(from);
    Span key = source->key ? *source->key : name;
    Span other = about == ABOUT_REFUND ? from->order_no : from->refund_no;

    guint32 hash = entry_hash(name.text, name.length);
    /* A statement may hold any number of fees without a name; they are never looked for in a pack. */
    if (name.length == 0 || (about >= ABOUT_LINE && !from->channel_ref.length)) {
        const gint64 facts[] = {hash, from->amount, from->occurred_at};
        hash = entry_hash((const char *)facts, sizeof facts);
    }

    gsize size = offsetof(LineEntry, text) + key.length + other.length + from->channel_ref.length;
    LineEntry *line = spill_add(spill, bucket < 0 ? entry_partition(hash) : (guint)bucket, size, error);
    if (!line)
        return NULL;
    line->entry.hash = hash;
    line->file = source->file;
    line->number = from->number;
    line->currency = place_of(from->currency);
    line->fee_currency = place_of(from->fee_currency);
    line->settled_currency = place_of(from->settled_currency);
    line->about = about;
    line->amount = from->amount;
    line->fee = from->fee_currency ? from->fee : 0;
    line->settled_amount = from->settled_currency ? from->settled_amount : 0;
    line->occurred_at = from->occurred_at;
    line->kind = from->kind;
    line->status = from->status;
    line->unquoted = unquoted;
    line->doubtful = FALSE;
    line->key_length = (guint8)key.length;
    line->other_length = (guint8)other.length;
    line->channel_ref_length = (guint8)from->channel_ref.length;
    append(append(append(line->text, key), other), from->channel_ref);
    return line;
}

LineEntry *entry_rekey(Spill *spill, const LineEntry *line, Span key, GError **error)
{
    Span rest = {line->text + line->key_length, (gsize)line->other_length + line->channel_ref_length};
    guint32 hash = entry_hash(key.text, key.length);
    LineEntry *copy =
        spill_add(spill, entry_partition(hash), offsetof(LineEntry, text) + key.length + rest.length, error);
    if (!copy)
        return NULL;
    SpillEntry entry = {hash, copy->entry.size};
    memcpy(copy, line, offsetof(LineEntry, text));
    copy->entry = entry;
    copy->key_length = (guint8)key.length;
    append(append(copy->text, key), rest);
    return copy;
}

static guint movement_hash(const void *pointer)
{
    const LineEntry *line = pointer;
    Span ref = entry_channel_ref(line);
    return line->entry.hash + 31 * (ref.length ? entry_hash(ref.text, ref.length) : (guint)line->occurred_at) +
           (guint)line->amount;
}

/* Two layouts of one channel may date the same movement differently, so a reference goes before the time. But every
 * turn of a dispute may have one reference, and so may every fee. payops.cash_findings must agree. */
static gboolean is_told_by_time(const LineEntry *line)
{
    return line->channel_ref_length == 0 || line->kind == LINE_DISPUTE || line->about == ABOUT_LINE;
}

static gboolean same_movement(const void *first, const void *second)
{
    const LineEntry *a = first, *b = second;
    return a->kind == b->kind && a->status == b->status && a->amount == b->amount && a->currency == b->currency &&
           a->fee == b->fee && a->fee_currency == b->fee_currency && a->unquoted == b->unquoted &&
           (a->unquoted || span_equal(entry_key(a), entry_key(b))) &&
           span_equal(entry_channel_ref(a), entry_channel_ref(b)) &&
           (!is_told_by_time(a) || a->occurred_at == b->occurred_at);
}

typedef struct {
    guint kept;
    guint in_file;
    guint16 file;
} Repeats;

/* A file that itself repeats a line keeps both, for the rules to report. */
void entry_drop_repeats(GPtrArray *lines)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(movement_hash, same_movement);
    g_autofree Repeats *room = g_new0(Repeats, lines->len);
    g_autofree Repeats **of_line = g_new(Repeats *, lines->len);
    for (guint i = 0; i < lines->len; i++) {
        LineEntry *line = lines->pdata[i];
        of_line[i] = g_hash_table_lookup(seen, line);
        if (!of_line[i])
            g_hash_table_insert(seen, line, of_line[i] = &room[i]);
        of_line[i]->kept += line->file == 0;
    }
    guint kept = 0;
    for (guint i = 0; i < lines->len; i++) {
        LineEntry *line = lines->pdata[i];
        Repeats *repeats = of_line[i];
        if (line->file > 0) {
            repeats->in_file = repeats->file == line->file ? repeats->in_file + 1 : 1;
            repeats->file = line->file;
            if (repeats->in_file <= repeats->kept)
                continue;
            repeats->kept++;
        }
        lines->pdata[kept++] = line;
    }
    g_ptr_array_set_size(lines, (gint)kept);
}

Fact *entry_add_fact(Spill *spill, FactType type, About about, Span key, Span id, GError **error)
{
    if (key.length > MAX_RECORD_ID) {
        error_set(error, PAYOPS_ERROR_INPUT, _("The source has an id of more than %d bytes. Check its views."),
                  MAX_RECORD_ID);
        return NULL;
    }
    guint32 hash = entry_hash(key.text, key.length);
    gsize size = offsetof(Fact, text) + key.length + id.length + (type == FACT_RECORD ? sizeof(Terms) : 0);
    Fact *fact = spill_add(spill, entry_partition(hash), MAX(size, sizeof(Fact)), error);
    if (!fact)
        return NULL;
    fact->entry.hash = hash;
    fact->amount = (gint64)id.length;
    fact->key_length = (guint16)key.length;
    fact->type = type;
    fact->about = about;
    fact->paid = fact->has_fee = fact->has_schedule = fact->inexact = FALSE;
    append(append(fact->text, key), id);
    return fact;
}
