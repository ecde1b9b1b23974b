#include "pack.h"

#include "payops/error.h"
#include "payops/i18n.h"

enum {
    /* Enough for lz4 to gain from, and few enough that the pack then fits in a page and needs no TOAST table. */
    LINES_PER_PACK = 80,
    MAX_PARTITION_BITS = 24,
};

enum {
    FIELD_KEY,
    FIELD_CODE,
    FIELD_OTHER,
    FIELD_CHANNEL_REF,
    FIELD_AMOUNT,
    FIELD_CURRENCY,
    FIELD_FEE,
    FIELD_FEE_CURRENCY,
    FIELD_SETTLED,
    FIELD_SETTLED_CURRENCY,
    FIELD_TIME,
    FIELD_FILE,
    FIELD_NUMBER,
    FIELDS,
};

guint pack_partition_bits(guint64 lines)
{
    guint bits = PARTITION_BITS;
    while (bits < MAX_PARTITION_BITS && lines >> bits > LINES_PER_PACK)
        bits++;
    return bits;
}

/* money_format() does this through printf, which would take longer than the whole comparison. */
static char *write_decimal(char *to, guint64 size, int decimals)
{
    char digits[24];
    char *first = digits + sizeof digits;
    for (int i = 0; i < decimals; i++, size /= 10)
        *--first = (char)('0' + size % 10);
    if (decimals > 0)
        *--first = '.';
    do {
        *--first = (char)('0' + size % 10);
        size /= 10;
    } while (size > 0);
    while (first < digits + sizeof digits)
        *to++ = *first++;
    return to;
}

char *pack_write_number(char *to, guint64 number)
{
    return write_decimal(to, number, 0);
}

static char *write_signed(char *to, gint64 value, int decimals)
{
    if (value < 0)
        *to++ = '-';
    return write_decimal(to, value < 0 ? -(guint64)value : (guint64)value, decimals);
}

static char *write_span(char *to, Span span)
{
    memcpy(to, span.text, span.length);
    to[span.length] = '\t';
    return to + span.length + 1;
}

/* Two fields. The code is left out where it is `implied`. */
static char *write_money(char *to, gint64 minor, guint8 place, guint8 implied)
{
    const Currency *currency = entry_currency(place);
    if (currency)
        to = write_signed(to, minor, currency->decimals);
    *to++ = '\t';
    return write_span(to, currency && place != implied ? (Span){currency->code, 3} : (Span){"", 0});
}

char *pack_write_line(char *to, const LineEntry *line)
{
    *to++ = about_letter(line->about);
    to = write_span(to, entry_key(line));
    *to++ = (char)('0' + line->kind);
    *to++ = (char)('0' + line->status);
    if (line->unquoted)
        *to++ = 'c';
    *to++ = '\t';
    to = write_span(to, entry_other(line));
    to = write_span(to, entry_channel_ref(line));
    to = write_money(to, line->amount, line->currency, 0);
    to = write_money(to, line->fee, line->fee_currency, line->currency);
    to = write_money(to, line->settled_amount, line->settled_currency, 0);
    if (line->occurred_at != LINE_NO_TIME)
        to = write_signed(to, line->occurred_at, 0);
    *to++ = '\t';
    to = pack_write_number(to, line->file);
    *to++ = '\t';
    to = pack_write_number(to, line->number);
    *to++ = '\n';
    return to;
}

/* Reads exactly what write_signed() writes. */
static gboolean read_signed(Span field, int decimals, gint64 *value)
{
    gboolean negative = field.length > 0 && field.text[0] == '-';
    gint64 size = 0;
    if (field.length < (gsize)negative + 1 + (decimals ? decimals + 1 : 0))
        return FALSE;
    for (gsize i = negative; i < field.length; i++) {
        if (decimals > 0 && i == field.length - decimals - 1) {
            if (field.text[i] != '.')
                return FALSE;
        } else if (!g_ascii_isdigit(field.text[i]) || __builtin_mul_overflow(size, 10, &size) ||
                   __builtin_add_overflow(size, field.text[i] - '0', &size)) {
            return FALSE;
        }
    }
    *value = negative ? -size : size;
    return TRUE;
}

static gboolean read_money(const Span fields[2], const Currency *implied, gint64 *minor, const Currency **currency)
{
    if (fields[0].length == 0)
        return TRUE;
    *currency = fields[1].length ? currency_find(fields[1].text, (gssize)fields[1].length) : implied;
    return *currency && read_signed(fields[0], (*currency)->decimals, minor);
}

static gboolean read_line(const Span *fields, StatementLine *line, Span *key)
{
    Span code = fields[FIELD_CODE];
    if (fields[FIELD_KEY].length < 1 || fields[FIELD_KEY].length > LINE_MAX_ID + 1 || code.length < 2 ||
        fields[FIELD_OTHER].length > LINE_MAX_ID || fields[FIELD_CHANNEL_REF].length > LINE_MAX_ID ||
        (guint)(code.text[0] - '0') > LINE_BALANCE || (guint)(code.text[1] - '0') > LINE_PENDING)
        return FALSE;
    *key = (Span){fields[FIELD_KEY].text + 1, fields[FIELD_KEY].length - 1};
    *line = (StatementLine){.kind = code.text[0] - '0',
                            .status = code.text[1] - '0',
                            .channel_ref = fields[FIELD_CHANNEL_REF],
                            .occurred_at = LINE_NO_TIME};
    Span own = code.length == 2 ? *key : (Span){"", 0};
    line->order_no = line->kind == LINE_REFUND ? fields[FIELD_OTHER] : own;
    line->refund_no = line->kind == LINE_REFUND ? own : fields[FIELD_OTHER];
    return read_money(fields + FIELD_AMOUNT, NULL, &line->amount, &line->currency) && line->currency &&
           read_money(fields + FIELD_FEE, line->currency, &line->fee, &line->fee_currency) &&
           read_money(fields + FIELD_SETTLED, NULL, &line->settled_amount, &line->settled_currency) &&
           (fields[FIELD_TIME].length == 0 || read_signed(fields[FIELD_TIME], 0, &line->occurred_at));
}

static gboolean damaged(GError **error)
{
    return error_set(error, PAYOPS_ERROR_INPUT,
                     _("The stored lines of this day are damaged. Load its statement again with --replace."));
}

gboolean pack_read(Span pack, PackFunc func, void *data, GError **error)
{
    Span fields[FIELDS];
    guint count = 0;
    const char *start = pack.text;
    for (const char *at = pack.text; at < pack.text + pack.length; at++) {
        if (*at != '\t' && *at != '\n')
            continue;
        if ((*at == '\n') != (count == FIELDS - 1))
            return damaged(error);
        fields[count++] = (Span){start, (gsize)(at - start)};
        start = at + 1;
        if (count == FIELDS) {
            StatementLine line;
            Span key;
            if (!read_line(fields, &line, &key))
                return damaged(error);
            if (!func(&line, key, data, error))
                return FALSE;
            count = 0;
        }
    }
    return (count == 0 && start == pack.text + pack.length) || damaged(error);
}
