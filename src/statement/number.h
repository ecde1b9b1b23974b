/* Amounts as people and channels write them, read exactly. Nothing here rounds. */
#pragma once

#include "span.h"

typedef enum {
    READ_OK,
    READ_AMBIGUOUS, /* it has two readings, and the file has not yet shown its habit; `error` is not set */
    READ_BAD,
} Reading;

/* `digits` divided by ten to the power of `scale`. */
typedef struct {
    gint64 digits;
    int scale;
} Decimal;

#define DECIMAL_MAX_DIGITS 18

typedef struct {
    const char *minus; /* letters beside a number that give its sign, as in D100; may be NULL */
    const char *plus;
    char mark; /* the decimal mark, or 0 until a number shows it */
} NumberStyle;

/* `currency` is what a symbol beside the number must agree with; NULL allows any. */
Reading number_read_any(Span cell, NumberStyle *style, const Currency *currency, Decimal *number, GError **error);

/* The same, but quick for digits around the known mark. */
static inline Reading number_read(Span cell, NumberStyle *style, const Currency *currency, Decimal *number,
                                  GError **error)
{
    if (cell.length > 0 && cell.length <= DECIMAL_MAX_DIGITS) {
        const char *end = cell.text + cell.length;
        const char *first = cell.text + (cell.text[0] == '-');
        const char *at = first;
        gint64 digits = 0;

        for (; at < end && (guint8)(*at - '0') < 10; at++)
            digits = digits * 10 + (*at - '0');
        const char *fraction = at > first && at < end && style->mark && *at == style->mark ? ++at : end;
        for (; at < end && (guint8)(*at - '0') < 10; at++)
            digits = digits * 10 + (*at - '0');
        if (at == end && at > first) {
            *number = (Decimal){first == cell.text ? digits : -digits, (int)(end - fraction)};
            return READ_OK;
        }
    }
    return number_read_any(cell, style, currency, number, error);
}

/* The number as a count of units that have `scale` decimals. FALSE if it has finer digits, or does not fit. */
static inline gboolean decimal_rescale(Decimal number, int scale, gint64 *units)
{
    for (; number.scale > scale; number.scale--, number.digits /= 10)
        if (number.digits % 10 != 0)
            return FALSE;
    for (; number.scale < scale; number.scale++)
        if (__builtin_mul_overflow(number.digits, 10, &number.digits))
            return FALSE;
    *units = number.digits;
    return TRUE;
}

/* Adds exactly. FALSE if the sum does not fit. */
static inline gboolean decimal_add(Decimal *sum, Decimal number)
{
    int scale = MAX(sum->scale, number.scale);
    gint64 left = sum->digits;
    gint64 right = number.digits;

    if (sum->scale != number.scale && (!decimal_rescale(*sum, scale, &left) || !decimal_rescale(number, scale, &right)))
        return FALSE;
    sum->scale = scale;
    return !__builtin_add_overflow(left, right, &sum->digits) && sum->digits != G_MININT64;
}
