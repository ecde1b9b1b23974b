#include "number.h"

#include "payops/error.h"
#include "payops/i18n.h"

static const struct {
    const char *symbol;
    const char *codes;
} symbols[] = {
    {"$", "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP"},
    {"US$", "USD"},
    {"HK$", "HKD"},
    {"R$", "BRL"},
    {"€", "EUR"},
    {"£", "GBP"},
    {"¥", "CNY JPY"},
    {"￥", "CNY JPY"},
    {"元", "CNY TWD"},
    {"円", "JPY"},
    {"₩", "KRW"},
    {"₹", "INR"},
};

/* What stands around the digits. */
typedef struct {
    int signs;
    int units;
    int opened;
    gboolean negative;
    gboolean foreign; /* it names a currency that is not the line's */
} Dress;

static gboolean is_word(Span word, const char *known)
{
    return known && strlen(known) == word.length && g_ascii_strncasecmp(word.text, known, word.length) == 0;
}

static gboolean read_word(Span word, const NumberStyle *style, const Currency *currency, Dress *dress)
{
    if (is_word(word, style->minus) || is_word(word, style->plus)) {
        dress->negative = is_word(word, style->minus);
        dress->signs++;
        return TRUE;
    }
    dress->units++;
    for (gsize i = 0; i < G_N_ELEMENTS(symbols); i++) {
        if (is_word(word, symbols[i].symbol)) {
            dress->foreign = currency && !strstr(symbols[i].codes, currency->code);
            return TRUE;
        }
    }
    const Currency *named = currency_find(word.text, (gssize)word.length);
    dress->foreign = currency && named != currency;
    return named != NULL;
}

/* Reads signs, brackets and units up to the digits or the end; NULL for anything else. */
static const char *read_dress(const char *at, const NumberStyle *style, const Currency *currency, Dress *dress)
{
    while (*at && !g_ascii_isdigit(*at) && *at != '.' && *at != ',') {
        gsize length = strcspn(at, "0123456789.,()+- ");

        if (length > 0 && !read_word((Span){at, length}, style, currency, dress))
            return NULL;
        if (*at == '-' || *at == '+' || *at == '(') {
            dress->negative = *at != '+';
            dress->signs++;
        }
        dress->opened += (*at == '(') - (*at == ')');
        at += MAX(length, 1);
    }
    return at;
}

static Span take_digits(const char *start)
{
    const char *at = start;

    while (g_ascii_isdigit(*at) || *at == '.' || *at == ',' || ((*at == ' ' || *at == '\'') && g_ascii_isdigit(at[1])))
        at++;
    return (Span){start, (gsize)(at - start)};
}

static gboolean take_exponent(const char **at, int *exponent)
{
    const char *text = *at;
    char *end;

    if (g_ascii_toupper(text[0]) != 'E' || !g_ascii_isdigit(text[1 + (text[1] == '+' || text[1] == '-')]))
        return FALSE;
    gint64 value = g_ascii_strtoll(text + 1, &end, 10);
    *exponent = (int)CLAMP(value, -99, 99);
    *at = end;
    return TRUE;
}

/* The decimal mark that these digits prove: '.' or ','; 0 if they have no mark; '?' for the likes of 1,234. */
static char shown_mark(Span digits)
{
    gsize last = 0;
    int marks = 0;
    int of_last_kind = 0;

    for (gsize i = 0; i < digits.length; i++) {
        if (digits.text[i] == '.' || digits.text[i] == ',') {
            of_last_kind = marks && digits.text[i] == digits.text[last] ? of_last_kind + 1 : 1;
            marks++;
            last = i;
        }
    }
    if (marks == 0)
        return 0;
    if (of_last_kind > 1)
        return digits.text[last] == '.' ? ',' : '.';
    if (marks == 1 && digits.length - last == 4 && last >= 1 && last <= 3 && digits.text[0] != '0')
        return '?';
    return digits.text[last];
}

/* Groups have three digits, or two in the Indian way; the last always has three. */
static gboolean read_digits(Span digits, char mark, Decimal *number, int *significant)
{
    int run = 0;
    char grouping = 0;
    gboolean in_fraction = FALSE;

    *number = (Decimal){0};
    for (gsize i = 0; i < digits.length; i++) {
        char c = digits.text[i];

        if (g_ascii_isdigit(c)) {
            run++;
            if ((number->digits || c != '0' || in_fraction) && ++*significant > DECIMAL_MAX_DIGITS)
                return FALSE;
            number->digits = number->digits * 10 + (c - '0');
            number->scale += in_fraction;
        } else if (c == mark && !in_fraction && (!grouping || run == 3)) {
            in_fraction = TRUE;
        } else if (c == mark || in_fraction || run > 3 || (grouping ? c != grouping || run < 2 : !number->digits)) {
            return FALSE;
        } else {
            grouping = c;
            run = 0;
        }
    }
    return run > 0 && (in_fraction || !grouping || run == 3);
}

static Reading refuse(GError **error, const char *reason)
{
    g_set_error_literal(error, PAYOPS_ERROR, PAYOPS_ERROR_INPUT, reason);
    return READ_BAD;
}

static Reading refuse_shape(GError **error)
{
    return refuse(error, _("This is not an amount. Write it in digits, as in 1280.50."));
}

Reading number_read_any(Span cell, NumberStyle *style, const Currency *currency, Decimal *number, GError **error)
{
    char text[SPAN_NARROW_SIZE];
    Dress dress = {0};
    int significant = 0;
    int exponent = 0;

    const char *at = span_narrow(cell, text) ? read_dress(text, style, currency, &dress) : NULL;
    if (!at)
        return refuse_shape(error);
    Span digits = take_digits(at);
    at += digits.length;
    gboolean has_exponent = take_exponent(&at, &exponent);
    at = read_dress(at, style, currency, &dress);
    if (!at || *at || dress.signs > 1 || dress.units > 1 || dress.opened != 0)
        return refuse_shape(error);
    if (dress.foreign)
        return refuse(error, _("The amount is marked with a currency that is not the line's. Correct one of them."));

    char shown = shown_mark(digits);
    if (shown == '?' && has_exponent)
        shown = digits.text[digits.length - 4];
    if (shown == '?' && !style->mark)
        return READ_AMBIGUOUS;
    char mark = (char)(shown == '.' || shown == ',' ? shown : style->mark);
    if (!read_digits(digits, mark, number, &significant))
        return significant > DECIMAL_MAX_DIGITS ? refuse(error, _("An amount may have at most 18 digits."))
                                                : refuse_shape(error);
    if (style->mark && mark != style->mark)
        return refuse(error, _("Its decimal mark differs from that of the other amounts. Use one mark throughout."));
    /* A spreadsheet shows 1234.50 as 1.23E+03, so digits that stop short of the minor unit cannot be trusted. */
    number->scale -= exponent;
    if (has_exponent && (number->scale < (currency ? currency->decimals : 2) || number->scale > DECIMAL_MAX_DIGITS))
        return refuse(error, _("With this exponent the amount may have been rounded. Write it out in full."));
    style->mark = mark;
    if (dress.negative)
        number->digits = -number->digits;
    return READ_OK;
}
