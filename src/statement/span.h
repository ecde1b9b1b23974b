/* The text of a cell: what pads it, what counts as the same word, and what a spreadsheet does to an id. */
#pragma once

#include "payops/statement.h"

#include <string.h>

/* Room for any number or time. */
#define SPAN_NARROW_SIZE 80

#define SPAN_NONE ((Span){"", 0})

static inline Span span_of(const char *text)
{
    return (Span){text, strlen(text)};
}

static inline Span span_after(Span span, gsize count)
{
    return (Span){span.text + count, span.length - count};
}

static inline gboolean span_starts_with(Span span, const char *prefix)
{
    return span.length >= strlen(prefix) && memcmp(span.text, prefix, strlen(prefix)) == 0;
}

Span span_trim_padded(Span cell);

/* Without the white space and NULs around it, and without the ="…" that keeps a spreadsheet from reading a number. */
static inline Span span_trim(Span cell)
{
    if (cell.length == 0 || ((gint8)cell.text[0] > ' ' && (gint8)cell.text[cell.length - 1] > '"'))
        return cell;
    return span_trim_padded(cell);
}

/* What is left of a name or keyword when case, width, spaces and punctuation are ignored. The caller frees it. */
char *span_fold(Span cell);

/* Copies a cell with full-width forms, odd spaces and the minus sign as ASCII. FALSE if it is too long. */
gboolean span_narrow(Span cell, char narrow[SPAN_NARROW_SIZE]);

/* Checks that a cell can be an id, and drops the apostrophe that marks it as text. `id` may move into `room`. */
gboolean span_read_id(Span *id, gboolean allow_numbers, char room[LINE_MAX_ID], GError **error);

gboolean span_has_digit(Span cell);

/* Whether it is a word such as "Total", with which people label a row of sums. */
gboolean span_is_total(Span cell);

/* The start of a cell, safe to print. The caller frees it. */
char *span_show(Span cell);
