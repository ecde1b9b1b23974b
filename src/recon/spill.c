#include "spill.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "payops/error.h"
#include "payops/i18n.h"

enum {
    CHUNK_SIZE = 16 << 10,
    /* One huge page: faulting in small ones cost as much as filling them. */
    SLAB_SIZE = 2 << 20,
    /* A statement at the size limit, evenly spread, stays well below this. */
    MAX_BUCKET_SIZE = 160 << 20,
};

typedef struct {
    guint8 *data; /* NULL if it is in the file, at `offset` */
    off_t offset;
    gsize used;
} Chunk;

typedef struct {
    Chunk open;
    GArray *full; /* of Chunk */
    guint count;
} Bucket;

struct Spill {
    Bucket *buckets;
    guint bucket_count;
    guint64 count;
    SpillAllowance *allowance;
    GPtrArray *slabs;
    gsize slab_left;
    int file;
    off_t file_size;
    GByteArray *scratch;
};

Spill *spill_new(guint buckets, SpillAllowance *allowance)
{
    Spill *spill = g_new0(Spill, 1);
    spill->buckets = g_new0(Bucket, buckets);
    spill->bucket_count = buckets;
    for (guint i = 0; i < buckets; i++)
        spill->buckets[i].full = g_array_new(FALSE, FALSE, sizeof(Chunk));
    spill->allowance = allowance;
    spill->slabs = g_ptr_array_new_with_free_func(g_aligned_free);
    spill->file = -1;
    spill->scratch = g_byte_array_new();
    return spill;
}

void spill_free(Spill *spill)
{
    if (!spill)
        return;
    for (guint i = 0; i < spill->bucket_count; i++)
        g_array_unref(spill->buckets[i].full);
    g_atomic_int_add(spill->allowance, (gint)spill->slabs->len * SLAB_SIZE);
    g_ptr_array_unref(spill->slabs);
    g_byte_array_unref(spill->scratch);
    if (spill->file >= 0)
        close(spill->file);
    g_free(spill->buckets);
    g_free(spill);
}

static guint8 *take_memory(Spill *spill)
{
    if (spill->slab_left == 0) {
        void *slab = g_aligned_alloc(1, SLAB_SIZE, SLAB_SIZE);
#ifdef MADV_HUGEPAGE
        (void)madvise(slab, SLAB_SIZE, MADV_HUGEPAGE);
#endif
        g_ptr_array_add(spill->slabs, slab);
        g_atomic_int_add(spill->allowance, -SLAB_SIZE);
        spill->slab_left = SLAB_SIZE;
    }
    spill->slab_left -= CHUNK_SIZE;
    return (guint8 *)spill->slabs->pdata[spill->slabs->len - 1] + spill->slab_left;
}

static gboolean disk_failed(int code, GError **error)
{
    return error_set(error, PAYOPS_ERROR_FAILED,
                     _("Cannot keep working data in %s: %s. Free some space there, or set TMPDIR to another folder."),
                     g_get_tmp_dir(), g_strerror(code));
}

static gboolean write_out(Spill *spill, Chunk *chunk, GError **error)
{
    if (spill->file < 0) {
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), "payops-XXXXXX", NULL);
        spill->file = g_mkstemp(path);
        if (spill->file < 0 || g_unlink(path) != 0)
            return disk_failed(errno, error);
    }
    ssize_t written = pwrite(spill->file, chunk->data, chunk->used, spill->file_size);
    if (written != (ssize_t)chunk->used)
        return disk_failed(written < 0 ? errno : ENOSPC, error);
    chunk->data = NULL;
    chunk->offset = spill->file_size;
    spill->file_size += CHUNK_SIZE;
    return TRUE;
}

static gboolean open_chunk(Spill *spill, Bucket *bucket, GError **error)
{
    guint8 *reused = NULL;
    if (bucket->open.data) {
        Chunk full = bucket->open;
        if (spill->slab_left == 0 && g_atomic_int_get(spill->allowance) <= 0) {
            reused = full.data;
            if (!write_out(spill, &full, error))
                return FALSE;
        }
        g_array_append_val(bucket->full, full);
    }
    bucket->open = (Chunk){.data = reused ? reused : take_memory(spill)};
    return TRUE;
}

void *spill_add(Spill *spill, guint bucket, gsize size, GError **error)
{
    Bucket *target = &spill->buckets[bucket];
    size = (size + 7) & ~(gsize)7;
    g_assert(size <= SPILL_MAX_ENTRY);
    if ((!target->open.data || target->open.used + size > CHUNK_SIZE) && !open_chunk(spill, target, error))
        return NULL;
    SpillEntry *entry = (SpillEntry *)(target->open.data + target->open.used);
    /* The bucket's next entry comes hundreds of entries later, which is time enough to fetch its memory. */
    __builtin_prefetch((char *)entry + size + 64, 1);
    __builtin_prefetch((char *)entry + 2 * size, 1);
    entry->size = (guint16)size;
    target->open.used += size;
    target->count++;
    spill->count++;
    return entry;
}

gboolean spill_copy(Spill *spill, guint bucket, const SpillEntry *entry, GError **error)
{
    void *copy = spill_add(spill, bucket, entry->size, error);
    if (copy)
        memcpy(copy, entry, entry->size);
    return copy != NULL;
}

guint64 spill_count(const Spill *spill)
{
    return spill->count;
}

/* The bucket's chunks, of which there is one more than are full. */
static const Chunk *chunk_at(const Bucket *bucket, guint index)
{
    return index < bucket->full->len ? &g_array_index(bucket->full, Chunk, index) : &bucket->open;
}

static gboolean read_in(const Spill *spill, const Chunk *chunk, guint8 *room, GError **error)
{
    ssize_t got = pread(spill->file, room, chunk->used, chunk->offset);
    return got == (ssize_t)chunk->used || disk_failed(got < 0 ? errno : EIO, error);
}

gboolean spill_read(Spill *spill, guint bucket, GPtrArray *entries, GError **error)
{
    const Bucket *source = &spill->buckets[bucket];
    if (source->full->len > MAX_BUCKET_SIZE / CHUNK_SIZE)
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("About %u lines or records share one number, which is past the limit of %d MiB for those. "
                           "Check that the profile takes order_no from the right column."),
                         source->count, MAX_BUCKET_SIZE >> 20);
    g_byte_array_set_size(spill->scratch, spill->file < 0 ? 0 : source->full->len * CHUNK_SIZE);
    g_ptr_array_set_size(entries, (gint)source->count);
    guint8 *room = spill->scratch->data;
    void **next = entries->pdata;
    for (guint i = 0; i <= source->full->len; i++) {
        const Chunk *chunk = chunk_at(source, i);
        guint8 *data = chunk->data;
        if (!data && chunk->used > 0) {
            if (!read_in(spill, chunk, room, error))
                return FALSE;
            data = room;
            room += CHUNK_SIZE;
        }
        for (gsize at = 0; at < chunk->used; at += ((SpillEntry *)(data + at))->size) {
            __builtin_prefetch(data + at + 1024);
            *next++ = data + at;
        }
    }
    return TRUE;
}

gboolean spill_foreach(Spill *spill, guint bucket, SpillFunc func, void *data, GError **error)
{
    const Bucket *source = &spill->buckets[bucket];
    g_autofree guint8 *room = g_malloc(CHUNK_SIZE);
    for (guint i = 0; i <= source->full->len; i++) {
        const Chunk *chunk = chunk_at(source, i);
        if (!chunk->data && chunk->used > 0 && !read_in(spill, chunk, room, error))
            return FALSE;
        const guint8 *bytes = chunk->data ? chunk->data : room;
        for (gsize at = 0; at < chunk->used; at += ((const SpillEntry *)(bytes + at))->size)
            if (!func((const SpillEntry *)(bytes + at), data, error))
                return FALSE;
    }
    return TRUE;
}
