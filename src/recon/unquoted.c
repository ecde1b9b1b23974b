#include "unquoted.h"

#include "keys.h"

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

gboolean unquoted_resolve(Spill *unquoted, Spill *refs, Spill *lines, gboolean may_repeat, GError **error)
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
