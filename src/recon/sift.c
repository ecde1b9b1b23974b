#include "sift.h"

#include "keys.h"
#include "pack.h"
#include "payops/i18n.h"

/* The memory that one partition after another uses. */
typedef struct {
    const Sift *sift;
    Upload *upload;
    Totals *totals;
    guint partition; /* whose lines these are */
    GPtrArray *lines;
    GPtrArray *facts[3]; /* records, postings and watched keys */
    Keys keys;
    GPtrArray *key_of_line;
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
    gboolean three_way = platform_postings(work->sift->platform) != NULL;
    for (guint i = 0; i < work->keys.count; i++) {
        Key *key = &work->keys.keys[i];
        key->doubtful = !agrees(key, three_way);
        if (!key->doubtful && key->line && key->line->fee_currency && !key->fact->has_fee)
            totals_at(work->totals, SIDE_CHANNEL, key->about, letters_of(key->line->fee_currency))->unbooked +=
                widen(key->line->fee, key->line->fee_currency);
        gboolean of_this_day = key->line || ((key->fact || key->is_posted) && is_covered(work->sift, key->about));
        if (key->doubtful && of_this_day &&
            !upload_key(work->upload, key->about, (Span){key->text, key->length}, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean pass_on_lines(Work *work, GError **error)
{
    guint bits = work->sift->partition_bits, packs = pack_count_in_partition(bits);
    g_autofree guint *places = g_new0(guint, packs);
    for (guint i = 0; i < work->lines->len; i++) {
        const LineEntry *line = work->lines->pdata[i];
        const Key *key = work->key_of_line->pdata[i];
        if (line->file == 0)
            continue;
        work->kept++;
        guint pack = pack_of(line, bits), place = ++places[pack & (packs - 1)];
        if ((!key || key->doubtful) && !upload_loose_line(work->upload, line, pack, place, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_lines(Work *work, guint partition, GError **error)
{
    if (work->partition == partition)
        return TRUE;
    work->partition = partition;
    if (!spill_read(work->sift->lines, partition, work->lines, error))
        return FALSE;
    if (work->sift->may_repeat)
        entry_drop_repeats(work->lines);
    return TRUE;
}

static gboolean pack_partition(Work *work, guint partition, GError **error)
{
    return read_lines(work, partition, error) &&
           upload_packs(work->upload, work->lines, partition, work->sift->partition_bits, error);
}

static gboolean sift_partition(Work *work, guint partition, GError **error)
{
    Platform *platform = work->sift->platform;
    if (!platform_wait(platform, error) || !read_lines(work, partition, error))
        return FALSE;
    Spill *const sources[] = {platform_records(platform), platform_postings(platform), work->sift->watched};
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
    return pass_on_keys(work, error) && pass_on_lines(work, error);
}

gboolean sift_day(const Sift *sift, Upload *upload, Totals *totals, guint64 *kept, const Progress *progress,
                  GError **error)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    g_autoptr(GPtrArray) records = g_ptr_array_new();
    g_autoptr(GPtrArray) postings = g_ptr_array_new();
    g_autoptr(GPtrArray) watched = g_ptr_array_new();
    g_autoptr(GPtrArray) key_of_line = g_ptr_array_new();
    Work work = {sift, upload, totals, PARTITIONS, lines, {records, postings, watched}, {0}, key_of_line, 0};

    /* Packs need only the lines, so the server stores them while the platform's records are still arriving. */
    gboolean ok = TRUE;
    for (guint packed = sift->keeps_packs ? 0 : PARTITIONS, sifted = 0; ok && sifted < PARTITIONS;) {
        ok = progress_step(progress, _("Comparing"), (double)sifted / PARTITIONS, error) &&
             (packed == PARTITIONS || pack_partition(&work, packed++, error));
        if (ok && (packed == PARTITIONS || platform_is_read(sift->platform)))
            ok = sift_partition(&work, sifted++, error);
    }
    keys_clear(&work.keys);
    *kept = work.kept;
    return ok;
}
