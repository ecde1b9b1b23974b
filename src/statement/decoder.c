#include "decoder.h"

#include "payops/conveyor.h"
#include "payops/error.h"
#include "payops/i18n.h"
#include "span.h"

#ifndef CHUNK_SIZE /* the fuzzer's is small, so that its inputs span several */
#define CHUNK_SIZE ((gsize)128 * 1024)
#endif
#define CHUNKS 8
#define LONGEST_CHARACTER 4
#define NO_CONVERTER ((GIConv)-1) /* NOLINT(performance-no-int-to-ptr): as g_iconv_open defines it */

typedef struct {
    Span text;
    gsize left_over; /* bytes after it that made no whole character */
    double fraction;
    char bytes[CHUNK_SIZE];
    char converted[CHUNK_SIZE * 2];
} Chunk;

struct Decoder {
    const char *encoding;
    const Progress *progress;
    GIConv converter; /* the filler's, unless `raw` */
    gboolean is_utf8;
    gboolean raw;
    GPtrArray *pieces;
    Chunk *chunks;
    Chunk *current;
    Conveyor *filler; /* of Chunk */

    /* The filler's own. */
    Unpacker *input;
    Span rest;
};

gboolean decoder_check(const char *encoding, GError **error)
{
    /* iconv's //IGNORE would drop bytes silently, and no name at all means the locale's. */
    GIConv converter = *encoding && !strchr(encoding, '/') ? g_iconv_open("UTF-8", encoding) : NO_CONVERTER;

    if (converter == NO_CONVERTER)
        return error_set(error, PAYOPS_ERROR_USAGE, _("There is no encoding \"%s\". `iconv -l` lists them."), encoding);
    g_iconv_close(converter);
    return TRUE;
}

static gboolean refuse_bytes(const Decoder *decoder, GError **error)
{
    return error_set(error, PAYOPS_ERROR_INPUT,
                     _("These bytes are not %s text. Name the file's encoding with --encoding, such as UTF-8, GBK, "
                       "UTF-16 or WINDOWS-1252."),
                     decoder->encoding);
}

static gsize ascii_length(Span bytes)
{
    gsize at = 0;

    for (guint64 words[2]; at + sizeof words <= bytes.length; at += sizeof words) {
        memcpy(words, bytes.text + at, sizeof words);
        if ((words[0] | words[1]) & G_GUINT64_CONSTANT(0x8080808080808080))
            break;
    }
    while (at < bytes.length && (gint8)bytes.text[at] >= 0)
        at++;
    return at;
}

/* GLib sees only the runs that are not ASCII: it goes byte by byte, and would refuse a NUL that pads a cell. */
static gsize valid_length(Span bytes)
{
    gsize at = 0;

    while ((at += ascii_length(span_after(bytes, at))) < bytes.length) {
        const char *run = bytes.text + at;
        const char *end;

        while (at < bytes.length && (gint8)bytes.text[at] < 0)
            at++;
        if (!g_utf8_validate_len(run, (gsize)(bytes.text + at - run), &end))
            return (gsize)(end - bytes.text);
    }
    return at;
}

/* Takes as much of `rest` as is whole characters. */
static Span take_text(Decoder *decoder, Chunk *chunk, gboolean is_last)
{
    if (decoder->raw || decoder->is_utf8) {
        Span text = {decoder->rest.text, decoder->raw ? decoder->rest.length : valid_length(decoder->rest)};

        decoder->rest = span_after(decoder->rest, text.length);
        return text;
    }
    char *from = chunk->bytes;
    char *to = chunk->converted;
    gsize room = sizeof chunk->converted;

    g_iconv(decoder->converter, &from, &decoder->rest.length, &to, &room);
    /* Some converters hold a letter back, in case an accent follows. */
    if (is_last && decoder->rest.length == 0)
        g_iconv(decoder->converter, NULL, NULL, &to, &room);
    decoder->rest.text = from;
    return (Span){chunk->converted, (gsize)(to - chunk->converted)};
}

static gboolean fill_chunk(void *item, void *data, GError **error)
{
    Decoder *decoder = data;
    Chunk *chunk = item;
    gsize kept = decoder->rest.length;

    memcpy(chunk->bytes, decoder->rest.text, kept);
    gssize count = unpacker_read(decoder->input, chunk->bytes + kept, CHUNK_SIZE - kept, error);
    if (count < 0)
        return FALSE;
    decoder->rest = (Span){chunk->bytes, kept + (gsize)count};
    chunk->text = take_text(decoder, chunk, decoder->rest.length < CHUNK_SIZE);
    chunk->left_over = decoder->rest.length;
    chunk->fraction = unpacker_fraction(decoder->input);
    return TRUE;
}

Decoder *decoder_new(Unpacker *input, const char *encoding, gboolean raw, const Progress *progress)
{
    Decoder *decoder = g_new0(Decoder, 1);
    decoder->input = input;
    decoder->encoding = encoding;
    decoder->progress = progress;
    decoder->converter = g_iconv_open("UTF-8", encoding);
    decoder->is_utf8 = g_ascii_strcasecmp(encoding, "UTF-8") == 0 || g_ascii_strcasecmp(encoding, "UTF8") == 0;
    decoder->raw = raw;
    decoder->rest = SPAN_NONE;
    decoder->pieces = g_ptr_array_new_with_free_func(g_free);
    decoder->chunks = g_new0(Chunk, CHUNKS);
    decoder->filler = conveyor_new(fill_chunk, decoder);
    for (int i = 0; i < CHUNKS; i++)
        conveyor_push(decoder->filler, &decoder->chunks[i]);
    return decoder;
}

void decoder_free(Decoder *decoder)
{
    conveyor_free(decoder->filler, NULL);
    g_free(decoder->chunks);
    g_iconv_close(decoder->converter);
    g_ptr_array_unref(decoder->pieces);
    g_free(decoder);
}

gboolean decoder_next(Decoder *decoder, Span *text, GError **error)
{
    gboolean is_first = !decoder->current;

    if (!is_first)
        conveyor_push(decoder->filler, decoder->current);
    Chunk *chunk = decoder->current = conveyor_pop(decoder->filler, error);
    if (!chunk)
        return FALSE;
    *text = is_first && span_starts_with(chunk->text, "\xEF\xBB\xBF") ? span_after(chunk->text, 3) : chunk->text;
    return progress_step(decoder->progress, _("Reading the statement"), chunk->fraction, error) &&
           (text->length > 0 || chunk->left_over == 0 || refuse_bytes(decoder, error));
}

gboolean decoder_check_rest(const Decoder *decoder, GError **error)
{
    return decoder->current->left_over < LONGEST_CHARACTER || refuse_bytes(decoder, error);
}

gboolean decoder_convert(Decoder *decoder, Span *piece, GError **error)
{
    gsize length;

    if (!decoder->raw || ascii_length(*piece) == piece->length)
        return TRUE;
    char *text = g_convert_with_iconv(piece->text, (gssize)piece->length, decoder->converter, NULL, &length, NULL);
    if (!text)
        return refuse_bytes(decoder, error);
    g_ptr_array_add(decoder->pieces, text);
    *piece = (Span){text, length};
    return valid_length(*piece) == length || refuse_bytes(decoder, error);
}

void decoder_release(Decoder *decoder)
{
    g_ptr_array_set_size(decoder->pieces, 0);
}
