/*
 * What a run keeps in its spills. The top bits of a key's hash choose its partition, so that all that is known of one
 * record meets in a piece small enough for the processor's cache.
 */
#pragma once

#include <string.h>

#include "payops/statement.h"
#include "spill.h"

enum { PARTITION_BITS = 8, PARTITIONS = 1 << PARTITION_BITS };

/* What an entry is about: a kind of record, a line that moves cash by itself, or nothing. */
typedef enum { ABOUT_PAYMENT, ABOUT_REFUND, ABOUT_PAYOUT, ABOUT_LINE, ABOUT_NOTHING } About;

enum { RECORD_KINDS = ABOUT_LINE };

/* A set of the kinds of record, each as 1 << About. */
typedef guint Kinds;

static inline gboolean kinds_have(Kinds kinds, About about)
{
    return (kinds >> about) & 1;
}

/* Its letter in a pack, which payops.kind_of_letter() reads. */
static inline char about_letter(About about)
{
    return "prylo"[about];
}

/* The database's name for a kind of record. */
const char *about_name(About about);

/* ABOUT_NOTHING if `name` is no kind of record. */
About about_named(Span name);

/* Memory that is touched for the first time is much of a run's cost, so entries are laid out without gaps. */
typedef struct {
    SpillEntry entry;
    gint64 amount;
    gint64 fee;
    gint64 settled_amount;
    gint64 occurred_at;
    guint32 number;
    guint16 file;    /* from 1; 0 for a line that an earlier run stored */
    guint8 currency; /* places in currency_all(), from 1; 0 is none */
    guint8 fee_currency;
    guint8 settled_currency;
    guint8 about;
    guint8 kind : 3;
    guint8 status : 2;
    guint8 unquoted : 1; /* it quotes no number of ours, so its key was found by its channel reference */
    guint8 doubtful : 1; /* the rules must see it, whatever it agrees with */
    guint8 key_length;
    guint8 other_length;
    guint8 channel_ref_length;
    char text[]; /* the key, the other number and the channel reference */
} LineEntry;

typedef enum { FACT_RECORD, FACT_POSTING, FACT_WATCH, FACT_CHANNEL_REF } FactType;

/* The platform's amounts are in ten-thousandths, which is PostgreSQL's own digit and fits every currency. */
enum { FACT_DECIMALS = 4 };

/* Something that the database said of one key. */
typedef struct {
    SpillEntry entry;
    gint64 amount; /* for FACT_CHANNEL_REF, the length of the record's id */
    guint16 key_length;
    guint8 type : 2;
    guint8 about : 2;
    guint8 paid : 1;
    guint8 has_fee : 1;
    guint8 has_schedule : 1;
    guint8 inexact : 1; /* a value did not fit, so only the rules can compare it */
    char text[];        /* the key; for FACT_CHANNEL_REF that is the channel reference, and the record's id follows */
} Fact;

/* What only a FACT_RECORD has, at the end of its entry. */
typedef struct {
    gint64 fee;
    guint32 currency; /* the code's letters */
    guint32 fee_currency;
} Terms;

static inline Terms *fact_terms(const Fact *record)
{
    return (Terms *)((const char *)record + record->entry.size) - 1;
}

/* The fee that a schedule gives a record, and how far from it the channel's may be. */
typedef struct {
    gint64 fee;
    gint64 tolerance;
} Scheduled;

/* It follows the key, and only where `has_schedule` says so, so that other records take no room for it. */
static inline Scheduled fact_scheduled(const Fact *record)
{
    Scheduled scheduled;
    memcpy(&scheduled, record->text + record->key_length, sizeof scheduled);
    return scheduled;
}

static inline About fact_about(const Fact *fact)
{
    return (About)fact->about;
}

/* payops.partition_of() computes the same. */
static inline guint32 entry_hash(const char *key, gsize length)
{
    const guint32 multiplier = 1540483477;
    guint32 hash = 0;
    for (gsize at = 0; at < length; at += 4) {
        guint32 word = 0;
        if (length - at >= 4) {
            memcpy(&word, key + at, 4);
            word = GUINT32_FROM_BE(word);
        } else {
            for (gsize i = at; i < length; i++)
                word |= (guint32)(guint8)key[i] << (24 - 8 * (i - at));
        }
        hash = (hash ^ word) * multiplier;
        hash ^= hash >> 15;
    }
    return hash * multiplier;
}

static inline guint entry_partition(guint32 hash)
{
    return hash >> (32 - PARTITION_BITS);
}

static inline Span entry_key(const LineEntry *line)
{
    return (Span){line->text, line->key_length};
}

static inline Span entry_other(const LineEntry *line)
{
    return (Span){line->text + line->key_length, line->other_length};
}

static inline Span entry_channel_ref(const LineEntry *line)
{
    return (Span){line->text + line->key_length + line->other_length, line->channel_ref_length};
}

/* NULL for 0. */
const Currency *entry_currency(guint8 place);

/* A line of a file in the form that a run keeps. `key` is NULL unless the line is known under another than its own. */
typedef struct {
    const StatementLine *line;
    guint16 file;
    const Span *key;
} LineSource;

/* Adds a line to `bucket`, or, if that is negative, to its partition. NULL on failure. */
LineEntry *entry_add_line(Spill *spill, int bucket, const LineSource *source, GError **error);

/* Whether the line is about a record, but names it only by the channel's reference. */
gboolean entry_is_unquoted(const StatementLine *line);

/* Copies a line into its partition under another key. NULL on failure. */
LineEntry *entry_rekey(Spill *spill, const LineEntry *line, Span key, GError **error);

/* Removes the lines that an earlier file, or an earlier run, holds as often. */
void entry_drop_repeats(GPtrArray *lines);

/* Adds a fact with nothing but its key and what follows that: an id, or a Scheduled. NULL on failure. */
Fact *entry_add_fact(Spill *spill, FactType type, About about, Span key, Span id, GError **error);
