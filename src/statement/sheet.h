/* The rows of a delimited file: which are lines, and which are titles, totals and other framing. */
#pragma once

#include "header.h"

typedef enum {
    PART_LINES,
    PART_SUMMARY, /* its header has been read, and its values come next */
    PART_END,     /* after a summary or a total row */
} SheetPart;

typedef struct {
    Reader *reader;
    Header header;
    SheetPart part;
    guint32 first_line; /* under the header */
    int used;           /* the columns that the profile reads, and where they are */
    guint8 columns[MAX_PROFILE_COLUMNS];
    int places[MAX_PROFILE_COLUMNS];
    int summary_width;
    int summary[MAX_COLUMNS]; /* the total in each of its cells, or -1 */
} Sheet;

/* Binds the reader to `header`, and goes through what stands above it in `head`. */
gboolean sheet_start(Sheet *sheet, Span head, GError **error);

/* Takes a row below the header. It may trim the cells. */
gboolean sheet_row(Sheet *sheet, Span *cells, int count, GError **error);
