#include "decoder.h"

#include "payops/error.h"
#include "payops/i18n.h"
#include "span.h"

#ifndef CHUNK_SIZE /* the fuzzer's is small, so that its inputs span several */
#define CHUNK_SIZE ((gsize)128 * 1024)
#endif
#define LONGEST_CHARACTER 4
#define NO_CONVERTER ((GIConv)-1) /* NOLINT(performance-no-int-to-ptr): as g_iconv_open defines it */

struct Decoder {
    Unpacker *input;
    const char *encoding;
    GIConv converter;
    gboolean is_utf8;
    gboolean raw;
    gboolean started;
    Span rest; /* read, and not yet delivered */
    char *bytes;
    char *text;
    GPtrArray *converted;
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

Decoder *decoder_new(Unpacker *input, const char *encoding, gboolean raw)
{
    Decoder *decoder = g_new0(Decoder, 1);
    decoder->input = input;
    decoder->encoding = encoding;
    decoder->converter = g_iconv_open("UTF-8", encoding);
    decoder->is_utf8 = g_ascii_strcasecmp(encoding, "UTF-8") == 0 || g_ascii_strcasecmp(encoding, "UTF8") == 0;
    decoder->raw = raw;
    decoder->rest = SPAN_NONE;
    decoder->bytes = g_malloc(CHUNK_SIZE);
    decoder->text = g_malloc(CHUNK_SIZE * 2);
    decoder->converted = g_ptr_array_new_with_free_func(g_free);
    return decoder;
}

void decoder_free(Decoder *decoder)
{
    g_iconv_close(decoder->converter);
    g_ptr_array_unref(decoder->converted);
    g_free(decoder->bytes);
    g_free(decoder->text);
    g_free(decoder);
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
static Span take_text(Decoder *decoder, gboolean is_last)
{
    if (decoder->raw || decoder->is_utf8) {
        Span text = {decoder->rest.text, decoder->raw ? decoder->rest.length : valid_length(decoder->rest)};

        decoder->rest = span_after(decoder->rest, text.length);
        return text;
    }
    char *from = decoder->bytes;
    char *to = decoder->text;
    gsize room = CHUNK_SIZE * 2;

    g_iconv(decoder->converter, &from, &decoder->rest.length, &to, &room);
    /* Some converters hold a letter back, in case an accent follows. */
    if (is_last && decoder->rest.length == 0)
        g_iconv(decoder->converter, NULL, NULL, &to, &room);
    decoder->rest.text = from;
    return (Span){decoder->text, (gsize)(to - decoder->text)};
}

gboolean decoder_next(Decoder *decoder, Span *chunk, GError **error)
{
    gsize kept = decoder->rest.length;

    memmove(decoder->bytes, decoder->rest.text, kept);
    gssize count = unpacker_read(decoder->input, decoder->bytes + kept, CHUNK_SIZE - kept, error);
    if (count < 0)
        return FALSE;
    decoder->rest = (Span){decoder->bytes, kept + (gsize)count};
    *chunk = take_text(decoder, decoder->rest.length < CHUNK_SIZE);
    if (!decoder->started && span_starts_with(*chunk, "\xEF\xBB\xBF"))
        *chunk = span_after(*chunk, 3);
    decoder->started = TRUE;
    return chunk->length > 0 || decoder->rest.length == 0 || refuse_bytes(decoder, error);
}

gboolean decoder_check_rest(const Decoder *decoder, GError **error)
{
    return decoder->rest.length < LONGEST_CHARACTER || refuse_bytes(decoder, error);
}

gboolean decoder_convert(Decoder *decoder, Span *piece, GError **error)
{
    gsize length;

    if (!decoder->raw || ascii_length(*piece) == piece->length)
        return TRUE;
    char *text = g_convert_with_iconv(piece->text, (gssize)piece->length, decoder->converter, NULL, &length, NULL);
    if (!text)
        return refuse_bytes(decoder, error);
    g_ptr_array_add(decoder->converted, text);
    *piece = (Span){text, length};
    return valid_length(*piece) == length || refuse_bytes(decoder, error);
}

void decoder_release(Decoder *decoder)
{
    g_ptr_array_set_size(decoder->converted, 0);
}
