#include "upload.h"

#include "pack.h"
#include "payops/conveyor.h"

/* Small enough to stay in the cache from here to the server's heap. */
enum { INSTALMENT_SIZE = 1 << 20, MOST_UNDER_WAY = 4 };

struct Upload {
    const char *run_id;
    char day[DAY_TEXT_SIZE];
    GString *packs;
    GString *ends;
    GString *partitions;
    GString *loose;
    GPtrArray *keys; /* each after the letter of its kind */
    gsize key_bytes;
    Conveyor *sender; /* of Instalment */
};

typedef struct {
    Sql *sql; /* until it is sent */
} Instalment;

static gboolean send_instalment(void *instalment, void *db, GError **error)
{
    return db_call(db, g_steal_pointer(&((Instalment *)instalment)->sql), error);
}

static void instalment_free(void *instalment)
{
    g_clear_pointer(&((Instalment *)instalment)->sql, sql_free);
    g_free(instalment);
}

Upload *upload_new(Db *db, const char *run_id, Day day)
{
    Upload *upload = g_new0(Upload, 1);
    upload->run_id = run_id;
    day_format(day, upload->day);
    upload->packs = g_string_new(NULL);
    upload->ends = g_string_new(NULL);
    upload->partitions = g_string_new(NULL);
    upload->loose = g_string_new(NULL);
    upload->keys = g_ptr_array_new_with_free_func(g_free);
    upload->sender = conveyor_new(send_instalment, db);
    return upload;
}

static gboolean wait_until_at_most(Upload *upload, guint under_way, GError **error)
{
    while (conveyor_length(upload->sender) > under_way) {
        Instalment *sent = conveyor_pop(upload->sender, error);
        if (!sent)
            return FALSE;
        instalment_free(sent);
    }
    return TRUE;
}

void upload_free(Upload *upload)
{
    conveyor_free(upload->sender, instalment_free);
    g_string_free(upload->packs, TRUE);
    g_string_free(upload->ends, TRUE);
    g_string_free(upload->partitions, TRUE);
    g_string_free(upload->loose, TRUE);
    g_ptr_array_unref(upload->keys);
    g_free(upload);
}

static void bind_bytes(Sql *sql, GString **text)
{
    gsize room = (*text)->allocated_len - 1;
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(*text);
    sql_bind_bytes(sql, bytes);
    *text = g_string_sized_new(MIN(room, 2 * INSTALMENT_SIZE - 1));
}

static void bind_list(Sql *sql, GString *list)
{
    g_string_append_c(g_string_prepend_c(list, '{'), '}');
    sql_bind(sql, list->str);
    g_string_truncate(list, 0);
}

static gboolean hand_over(Upload *upload, GError **error)
{
    g_autoptr(Sql) sql = SQL("select payops.run_store($1, $2, $3, $4, $5, $6, $7)", upload->run_id, upload->day);
    bind_bytes(sql, &upload->packs);
    bind_list(sql, upload->ends);
    bind_list(sql, upload->partitions);
    bind_bytes(sql, &upload->loose);
    sql_bind_array(sql, (const char *const *)upload->keys->pdata, upload->keys->len);
    g_ptr_array_set_size(upload->keys, 0);
    upload->key_bytes = 0;
    if (!wait_until_at_most(upload, MOST_UNDER_WAY - 1, error))
        return FALSE;
    conveyor_push(upload->sender, g_memdup2(&(Instalment){g_steal_pointer(&sql)}, sizeof(Instalment)));
    return TRUE;
}

static gboolean hand_over_if_full(Upload *upload, GError **error)
{
    return upload->packs->len + upload->loose->len + upload->key_bytes < INSTALMENT_SIZE || hand_over(upload, error);
}

/* Where to write one more line; the writer then sets the length. */
static char *make_room(GString *text)
{
    gsize length = text->len;
    if (length + PACK_MAX_LINE >= text->allocated_len)
        g_string_set_size(text, length + PACK_MAX_LINE);
    return text->str + length;
}

static void append_element(GString *list, guint64 number)
{
    char text[24] = ",";
    const char *first = list->len ? text : text + 1;
    g_string_append_len(list, first, pack_write_number(text + 1, number) - first);
}

gboolean upload_packs(Upload *upload, const GPtrArray *lines, guint partition, guint bits, GError **error)
{
    guint packs = pack_count_in_partition(bits);
    /* Each pack's lines as a chain of their places in `lines`, from 1. */
    g_autofree guint *first = g_new0(guint, packs);
    g_autofree guint *next = g_new(guint, lines->len);
    for (guint i = lines->len; i > 0; i--) {
        const LineEntry *line = lines->pdata[i - 1];
        guint *chain = &first[pack_of(line, bits) & (packs - 1)];
        next[i - 1] = *chain;
        *chain = line->file > 0 ? i : *chain;
    }
    for (guint pack = 0; pack < packs; pack++) {
        if (!first[pack])
            continue;
        for (guint i = first[pack]; i > 0; i = next[i - 1]) {
            char *end = pack_write_line(make_room(upload->packs), lines->pdata[i - 1]);
            upload->packs->len = (gsize)(end - upload->packs->str);
        }
        append_element(upload->ends, upload->packs->len);
        append_element(upload->partitions, partition * packs + pack);
        if (!hand_over_if_full(upload, error))
            return FALSE;
    }
    return TRUE;
}

gboolean upload_loose_line(Upload *upload, const LineEntry *line, guint pack, guint place, GError **error)
{
    char *to = pack_write_number(make_room(upload->loose), pack);
    *to++ = '\t';
    to = pack_write_number(to, place);
    *to++ = '\t';
    upload->loose->len = (gsize)(pack_write_line(to, line) - upload->loose->str);
    return hand_over_if_full(upload, error);
}

gboolean upload_key(Upload *upload, About about, Span key, GError **error)
{
    char *text = g_malloc0(key.length + 2);
    text[0] = about_letter(about);
    memcpy(text + 1, key.text, key.length);
    g_ptr_array_add(upload->keys, text);
    upload->key_bytes += key.length + 2;
    return hand_over_if_full(upload, error);
}

gboolean upload_finish(Upload *upload, GError **error)
{
    return hand_over(upload, error) && wait_until_at_most(upload, 0, error);
}
