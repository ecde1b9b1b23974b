/* The keys of one partition, with all that the three sides say of each. It borrows their text from the entries. */
#pragma once

#include "entry.h"

typedef struct {
    const char *text;
    const Fact *fact;      /* the record; or, among channel references, who has this one */
    const LineEntry *line; /* the last of its lines */
    gint64 posted;
    guint32 hash;
    guint16 length;
    guint8 about;
    guint8 is_posted : 1;
    guint8 doubtful : 1;
} Key;

typedef struct {
    Key *keys; /* in the order in which they were met; they never move */
    guint count;
    guint room;
    guint32 *slots; /* a place in `keys`, from 1 */
    guint32 mask;
} Keys;

/* Empties the table, and makes room for this many keys. */
static inline void keys_reset(Keys *keys, guint most)
{
    keys->mask = (2U << g_bit_storage(most)) - 1;
    if (!keys->slots || most > keys->room) {
        keys->room = most + most / 8;
        g_free(keys->keys);
        g_free(keys->slots);
        keys->keys = g_new(Key, keys->room + 1);
        keys->slots = g_new(guint32, (gsize)2 << g_bit_storage(keys->room));
    }
    memset(keys->slots, 0, ((gsize)keys->mask + 1) * sizeof *keys->slots);
    keys->count = 0;
}

static inline void keys_clear(Keys *keys)
{
    g_free(keys->keys);
    g_free(keys->slots);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Keys, keys_clear)

/* Finds a key, or adds it. */
static inline Key *keys_find(Keys *keys, About about, Span text, guint32 hash)
{
    guint32 slot = (hash ^ (hash >> 13)) & keys->mask;
    for (; keys->slots[slot]; slot = (slot + 1) & keys->mask) {
        Key *key = &keys->keys[keys->slots[slot] - 1];
        if (key->hash == hash && key->about == about && span_equal((Span){key->text, key->length}, text))
            return key;
    }
    Key *key = &keys->keys[keys->count++];
    keys->slots[slot] = keys->count;
    *key = (Key){.text = text.text, .hash = hash, .length = (guint16)text.length, .about = about};
    return key;
}

static inline Key *keys_find_fact(Keys *keys, const Fact *fact)
{
    return keys_find(keys, fact_about(fact), (Span){fact->text, fact->key_length}, fact->entry.hash);
}
