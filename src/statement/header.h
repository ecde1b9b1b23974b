/* Finds the header of a delimited file, and with it the separator and the place of each column. */
#pragma once

#include "reader.h"

typedef struct {
    char separator;
    gboolean quoted;
    int width;
    int places[MAX_PROFILE_COLUMNS]; /* of the profile's columns in a row, or -1 */
    gsize start;                     /* where it is in the first chunk; a profile's own header takes no room */
    gsize end;
    guint32 line;
    int matches;
} Header;

/* The row in `head` that names most of the profile's columns. `matches` is 0 if there is none. */
gboolean header_find(const Profile *profile, Span head, Header *header, GError **error);

/* Whether these cells are the header again, as where two files were joined. */
gboolean header_repeats(const Header *header, const Profile *profile, const Span *cells, int count);

/* The cells of the row at the start of `text`, as strings; `taken` is its length. The caller frees the array. */
GPtrArray *header_split(const Header *header, Span text, gsize *taken);

/* The length of the first line of `text`, with its line end. */
gsize header_line_length(Span text);

struct csv_parser;

void header_start_parser(const Header *header, struct csv_parser *parser, unsigned char options);
