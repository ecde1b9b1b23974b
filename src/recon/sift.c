#include "sift.h"

#include "keys.h"
#include "payops/i18n.h"

/* The memory that one partition after another uses. */
typedef struct {
    const Sift *sift;
    Upload *upload;
    Totals *totals;
    GPtrArray *lines;
    GPtrArray *facts[3]; /* records, postings and watched keys */
    Keys keys;
    GPtrArray *key_of_line;
    GArray *order;
    GArray *starts;
    guint64 kept;
} Work;

static guint32 letters_of(guint8 currency)
{
    guint32 letters = 0;
    memcpy(&letters, entry_currency(currency)->code, sizeof letters);
    return letters;
}

static Sum widen(gint64 minor, guint8 currency)
{
    static const int SCALE[FACT_DECIMALS + 1] = {10000, 1000, 100, 10, 1};
    return (Sum)minor * SCALE[entry_currency(currency)->decimals];
}

/* A payout's line is signed as cash, and its record is not. */
static Sum gross_of(const LineEntry *line)
{
    Sum amount = widen(line->amount, line->currency);
    return line->kind == LINE_PAYOUT ? -amount : amount;
}

static gboolean is_settled(const LineEntry *line)
{
    return line->status == LINE_SUCCESS && (line->kind == LINE_PAYMENT || line->kind == LINE_REFUND ||
                                            (line->kind == LINE_PAYOUT && line->amount <= 0));
}

static gboolean is_covered(const Sift *sift, About about)
{
    return kinds_have(sift->covers, about);
}

static void meet_lines(Work *work)
{
    g_ptr_array_set_size(work->key_of_line, (gint)work->lines->len);
    for (guint i = 0; i < work->lines->len; i++) {
        const LineEntry *line = work->lines->pdata[i];
        work->key_of_line->pdata[i] = NULL;
        if (line->about == ABOUT_NOTHING)
            continue;
        Key *key = keys_find(&work->keys, line->about, entry_key(line), line->entry.hash);
        key->doubtful |= key->line || line->doubtful || !is_settled(line);
        key->line = line;
        work->key_of_line->pdata[i] = key;
        if (is_settled(line)) {
            Total *total = totals_at(work->totals, SIDE_CHANNEL, line->about, letters_of(line->currency));
            total->count++;
            total->amount += gross_of(line);
            if (line->fee_currency && line->fee_currency != line->currency)
                total = totals_at(work->totals, SIDE_CHANNEL, line->about, letters_of(line->fee_currency));
            if (line->fee_currency)
                total->fee += widen(line->fee, line->fee_currency);
        }
    }
}

static void meet_record(Work *work, Key *key, const Fact *record)
{
    key->doubtful |= key->fact || !record->paid;
    key->fact = record;
    if (record->paid && record->amount != 0 && is_covered(work->sift, fact_about(record))) {
        Total *total = totals_at(work->totals, SIDE_PLATFORM, fact_about(record), fact_terms(record)->currency);
        total->count++;
        total->amount += record->amount;
        if (fact_terms(record)->fee_currency != fact_terms(record)->currency)
            total = totals_at(work->totals, SIDE_PLATFORM, fact_about(record), fact_terms(record)->fee_currency);
        total->fee += fact_terms(record)->fee;
    }
}

static void meet_posting(Work *work, Key *key, const Fact *posting)
{
    key->doubtful |= __builtin_add_overflow(key->posted, posting->amount, &key->posted);
    if (is_covered(work->sift, fact_about(posting))) {
        guint32 currency = key->line ? letters_of(key->line->currency) : work->sift->currency;
        Total *total = totals_at(work->totals, SIDE_LEDGER, fact_about(posting),
                                 key->fact ? fact_terms(key->fact)->currency : currency);
        total->count += !key->is_posted;
        total->amount += posting->amount;
    }
    key->is_posted = TRUE;
}

static void meet_facts(Work *work, const GPtrArray *facts)
{
    for (guint i = 0; i < facts->len; i++) {
        const Fact *fact = facts->pdata[i];
        Key *key = keys_find_fact(&work->keys, fact);
        key->doubtful |= fact->inexact || fact->type == FACT_WATCH;
        if (fact->type == FACT_RECORD)
            meet_record(work, key, fact);
        else if (fact->type == FACT_POSTING)
            meet_posting(work, key, fact);
    }
}

static gboolean fits_schedule(const LineEntry *line, const Fact *record)
{
    if (!record->has_schedule || line->fee_currency != line->currency)
        return TRUE;
    Scheduled scheduled = fact_scheduled(record);
    Sum off = widen(line->fee, line->fee_currency) - scheduled.fee;
    return ABS(off) <= scheduled.tolerance;
}

static gboolean agrees(const Key *key, gboolean three_way)
{
    const Fact *record = key->fact;
    const LineEntry *line = key->line;
    if (key->doubtful || !record || (three_way && key->posted != record->amount))
        return FALSE;
    /* What a wallet paid in full never went through the channel. */
    if (!line)
        return record->amount == 0;
    gboolean fees_compare =
        record->has_fee && line->fee_currency && letters_of(line->fee_currency) == fact_terms(record)->fee_currency;
    return letters_of(line->currency) == fact_terms(record)->currency && gross_of(line) == record->amount &&
           (!fees_compare || widen(line->fee, line->fee_currency) == fact_terms(record)->fee) &&
           fits_schedule(line, record);
}

static gboolean pass_on_keys(Work *work, GError **error)
{
    for (guint i = 0; i < work->keys.count; i++) {
        Key *key = &work->keys.keys[i];
        key->doubtful = !agrees(key, work->sift->postings != NULL);
        if (!key->doubtful && key->line && key->line->fee_currency && !key->fact->has_fee)
            totals_at(work->totals, SIDE_CHANNEL, key->about, letters_of(key->line->fee_currency))->unbooked +=
                widen(key->line->fee, key->line->fee_currency);
        gboolean of_this_day = key->line || ((key->fact || key->is_posted) && is_covered(work->sift, key->about));
        if (key->doubtful && of_this_day) {
            upload_key(work->upload, key->about, (Span){key->text, key->length});
            if (!upload_flush(work->upload, error))
                return FALSE;
        }
    }
    return TRUE;
}

/* Sorts the partition's new lines by pack, and returns where in `order` each pack ends. */
static const guint *order_by_pack(Work *work, guint packs)
{
    guint shift = 32 - work->sift->partition_bits;
    g_array_set_size(work->order, work->lines->len);
    g_array_set_size(g_array_set_size(work->starts, 0), packs + 1);
    guint *starts = &g_array_index(work->starts, guint, 0);
    for (guint i = 0; i < work->lines->len; i++) {
        const LineEntry *line = work->lines->pdata[i];
        starts[((line->entry.hash >> shift) & (packs - 1)) + 1] += line->file > 0;
    }
    for (guint pack = 1; pack <= packs; pack++)
        starts[pack] += starts[pack - 1];
    for (guint i = 0; i < work->lines->len; i++) {
        const LineEntry *line = work->lines->pdata[i];
        if (line->file > 0)
            g_array_index(work->order, guint, starts[(line->entry.hash >> shift) & (packs - 1)]++) = i;
    }
    return starts;
}

static gboolean pass_on_lines(Work *work, guint partition, GError **error)
{
    guint packs = 1U << (work->sift->partition_bits - PARTITION_BITS);
    const guint *ends = order_by_pack(work, packs);
    for (guint pack = 0, start = 0; pack < packs; start = ends[pack++]) {
        for (guint at = start; at < ends[pack]; at++) {
            guint i = g_array_index(work->order, guint, at);
            const Key *key = work->key_of_line->pdata[i];
            if (work->sift->keeps_packs)
                upload_packed_line(work->upload, work->lines->pdata[i]);
            if (!key || key->doubtful)
                upload_loose_line(work->upload, work->lines->pdata[i], partition * packs + pack, at - start + 1);
        }
        if (work->sift->keeps_packs && ends[pack] > start)
            upload_end_pack(work->upload, partition * packs + pack);
        if (!upload_flush(work->upload, error))
            return FALSE;
    }
    work->kept += ends[packs - 1];
    return TRUE;
}

static gboolean sift_partition(Work *work, guint partition, GError **error)
{
    Spill *const sources[] = {work->sift->records, work->sift->postings, work->sift->watched};
    if (!spill_read(work->sift->lines, partition, work->lines, error))
        return FALSE;
    if (work->sift->may_repeat)
        entry_drop_repeats(work->lines);
    guint most = work->lines->len;
    for (gsize i = 0; i < G_N_ELEMENTS(sources); i++) {
        if (sources[i] && !spill_read(sources[i], partition, work->facts[i], error))
            return FALSE;
        most += work->facts[i]->len;
    }
    keys_reset(&work->keys, most);
    meet_lines(work);
    for (gsize i = 0; i < G_N_ELEMENTS(sources); i++)
        meet_facts(work, work->facts[i]);
    return pass_on_keys(work, error) && pass_on_lines(work, partition, error);
}

gboolean sift_day(const Sift *sift, Upload *upload, Totals *totals, guint64 *kept, const Progress *progress,
                  GError **error)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    g_autoptr(GPtrArray) records = g_ptr_array_new();
    g_autoptr(GPtrArray) postings = g_ptr_array_new();
    g_autoptr(GPtrArray) watched = g_ptr_array_new();
    g_autoptr(GPtrArray) key_of_line = g_ptr_array_new();
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GArray) starts = g_array_new(FALSE, TRUE, sizeof(guint));
    Work work = {sift, upload, totals, lines, {records, postings, watched}, {0}, key_of_line, order, starts, 0};

    gboolean ok = TRUE;
    for (guint partition = 0; ok && partition < PARTITIONS; partition++)
        ok = progress_step(progress, _("Comparing"), (double)partition / PARTITIONS, error) &&
             sift_partition(&work, partition, error);
    keys_clear(&work.keys);
    *kept = work.kept;
    return ok;
}

static gboolean resolve_line(const LineEntry *line, Keys *owners, Spill *lines, GError **error)
{
    const Key *key = keys_find(owners, line->about, entry_channel_ref(line), line->entry.hash);
    gboolean found = key->fact && !key->doubtful;
    Span owner =
        found ? (Span){key->fact->text + key->fact->key_length, (gsize)key->fact->amount} : entry_channel_ref(line);
    /* A stored line stays where it is packed. If it now belongs elsewhere, the rules move it. */
    LineEntry *copy = entry_rekey(lines, line, line->file > 0 ? owner : entry_key(line), error);
    if (copy)
        copy->doubtful = !found || !span_equal(entry_key(copy), owner);
    return copy != NULL;
}

gboolean sift_resolve(Spill *unquoted, Spill *refs, Spill *lines, gboolean may_repeat, GError **error)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_autoptr(GPtrArray) facts = g_ptr_array_new();
    g_auto(Keys) owners = {0};
    for (guint partition = 0; partition < PARTITIONS; partition++) {
        if (!spill_read(unquoted, partition, waiting, error) || !spill_read(refs, partition, facts, error))
            return FALSE;
        if (may_repeat)
            entry_drop_repeats(waiting);
        keys_reset(&owners, waiting->len + facts->len);
        for (guint i = 0; i < facts->len; i++) {
            Key *key = keys_find_fact(&owners, facts->pdata[i]);
            key->doubtful = key->fact != NULL;
            key->fact = facts->pdata[i];
        }
        for (guint i = 0; i < waiting->len; i++)
            if (!resolve_line(waiting->pdata[i], &owners, lines, error))
                return FALSE;
    }
    return TRUE;
}
