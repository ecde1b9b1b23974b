/*
 * One file of an input as chunks of UTF-8, each ending on a whole character. Another thread reads, hashes, unpacks and
 * converts a few chunks ahead of the caller.
 */
#pragma once

#include "unpacker.h"

typedef struct Decoder Decoder;

gboolean decoder_check(const char *encoding, GError **error);

/* Borrows a checked encoding, and has the input to itself until it is freed. With `raw`, chunks stay bytes, for a
 * format that counts them; see decoder_convert. */
Decoder *decoder_new(Unpacker *input, const char *encoding, gboolean raw, const Progress *progress);
void decoder_free(Decoder *decoder);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_free)

/*
 * The next chunk, which lasts until the call after; an empty one is the end. The text before bytes that don't fit is
 * delivered first, so that the caller knows on which line they are.
 */
gboolean decoder_next(Decoder *decoder, Span *text, GError **error);

/* Fails as decoder_next is about to, if the last chunk ended early because of such bytes. */
gboolean decoder_check_rest(const Decoder *decoder, GError **error);

/* Makes a piece of a raw chunk UTF-8; otherwise does nothing. The text lasts until decoder_release. */
gboolean decoder_convert(Decoder *decoder, Span *piece, GError **error);
void decoder_release(Decoder *decoder);
