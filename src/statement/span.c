#include "span.h"

#include "payops/error.h"
#include "payops/i18n.h"

#define SHOWN_CHARACTERS 60
#define BYTES(byte) (G_GUINT64_CONSTANT(0x0101010101010101) * (byte))

static gboolean is_padding(gunichar c)
{
    return c == 0 || c == 0xFEFF || c == 0x200B || g_unichar_isspace(c);
}

Span span_trim_padded(Span cell)
{
    const char *start = cell.text;
    const char *end = start + cell.length;

    while (start < end && (*start == ' ' || is_padding(g_utf8_get_char(start))))
        start = g_utf8_next_char(start);
    while (start < end && (end[-1] == ' ' || is_padding(g_utf8_get_char(g_utf8_prev_char(end)))))
        end = end[-1] == ' ' ? end - 1 : g_utf8_prev_char(end);
    if (end - start >= 3 && start[0] == '=' && start[1] == '"' && end[-1] == '"')
        return (Span){start + 2, (gsize)(end - start - 3)};
    return (Span){start, (gsize)(end - start)};
}

char *span_fold(Span cell)
{
    g_autofree char *valid = g_utf8_make_valid(cell.text, (gssize)MIN(cell.length, 1024));
    g_autofree char *normal = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKC);
    g_autofree char *lower = g_utf8_casefold(normal, -1);
    GString *folded = g_string_new(NULL);

    /* Symbols stay: "Fee %" and "Fee €" are not "Fee". */
    for (const char *at = lower; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);

        if (!is_padding(c) && !(c < 0x80 && strchr("_-.,:;/()[]\"'`*", (int)c)))
            g_string_append_unichar(folded, c);
    }
    return g_string_free(folded, FALSE);
}

gboolean span_narrow(Span cell, char narrow[SPAN_NARROW_SIZE])
{
    char *out = narrow;

    if (cell.length >= SPAN_NARROW_SIZE || memchr(cell.text, 0, cell.length))
        return FALSE;
    for (const char *at = cell.text; at < cell.text + cell.length; at = g_utf8_next_char(at)) {
        if ((gint8)*at >= ' ') {
            *out++ = *at;
            continue;
        }
        gunichar c = g_utf8_get_char(at);
        if (c >= 0xFF01 && c <= 0xFF5E)
            c -= 0xFEE0;
        else if (c == 0x2212)
            c = '-';
        else if (c == 0x2019)
            c = '\'';
        else if (is_padding(c))
            c = ' ';
        out += g_unichar_to_utf8(c, out);
    }
    *out = '\0';
    return TRUE;
}

/* Nearly every id is letters, digits, - and _, which eight bytes at a time can show. */
static gboolean is_plain(Span id)
{
    guint64 odd = 0;

    if (id.length < sizeof odd)
        return FALSE;
    for (gsize at = 0; at < id.length; at += sizeof odd) {
        guint64 word;

        memcpy(&word, id.text + MIN(at, id.length - sizeof word), sizeof word);
        odd |= word | (word + BYTES(1)) | (word - BYTES('-')) | ((word ^ BYTES('.')) - BYTES(1));
    }
    return (odd & BYTES(0x80)) == 0;
}

/* 4.2E+27, 1001.0 or 1,829,098: digits that went through a number and may have lost some of themselves. */
static gboolean was_a_number(Span id)
{
    static const char digits[] = "0123456789";
    char text[SPAN_NARROW_SIZE] = "";

    if (!g_ascii_isdigit(id.text[0]) || !span_narrow(id, text))
        return FALSE;
    gsize whole = strspn(text, digits);
    const char *rest = text + whole;
    gboolean marked = *rest == '.' || *rest == ',';
    const char *exponent = marked ? rest + 1 + strspn(rest + 1, digits) : rest;

    if (whole == 1 && g_ascii_toupper(*exponent) == 'E' && exponent[1] == '+')
        return TRUE;
    if (marked && (g_str_equal(rest + 1, "0") || g_str_equal(rest + 1, "00")))
        return TRUE;
    if (whole > 3 || text[0] == '0' || !(marked || *rest == ' '))
        return FALSE;
    for (char mark = *rest; *rest == mark && strspn(rest + 1, digits) == 3;)
        rest += 4;
    return *rest == '\0';
}

/* Mail and web pages turn spaces into ones that don't break, and look the same. */
static Span with_plain_spaces(Span id, char room[LINE_MAX_ID])
{
    gsize length = 0;

    for (const char *at = id.text; at < id.text + id.length; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);

        length += (gsize)g_unichar_to_utf8(c == 0xA0 || c == 0x202F ? ' ' : c, room + length);
    }
    return (Span){room, length};
}

gboolean span_read_id(Span *id, gboolean allow_numbers, char room[LINE_MAX_ID], GError **error)
{
    if (id->length > LINE_MAX_ID)
        return error_set(error, PAYOPS_ERROR_INPUT, _("An id may be at most %d bytes long."), LINE_MAX_ID);
    if (id->length == 0 || is_plain(*id))
        return TRUE;
    for (const char *at = id->text; at < id->text + id->length; at = g_utf8_next_char(at))
        if ((gint8)*at < ' ' || *at == 0x7F ? g_unichar_iscntrl(g_utf8_get_char(at)) : FALSE)
            return error_set(error, PAYOPS_ERROR_INPUT, _("An id cannot hold a control character. Remove it."));
    *id = with_plain_spaces(*id, room);
    if (id->length > 1 && id->text[0] == '\'' && strchr("0123456789=+-@", id->text[1]))
        *id = span_after(*id, 1);
    if (!allow_numbers && was_a_number(*id))
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("A spreadsheet has turned this id into a number, and digits may be lost. Load the file as "
                           "the channel sent it, or set any_id in the profile if ids do look like this."));
    return TRUE;
}

gboolean span_has_digit(Span cell)
{
    for (gsize i = 0; i < cell.length; i++)
        if (g_ascii_isdigit(cell.text[i]))
            return TRUE;
    return FALSE;
}

gboolean span_is_total(Span cell)
{
    static const char *const words[] = {"total", "totals", "grandtotal", "sum",  "summe", "gesamt",
                                        "合计",  "总计",   "合計",       "總計", "汇总",  NULL};

    /* Every id is asked this, and folding is slow. */
    if (cell.length < 3 || cell.length > 20 || !((gint8)cell.text[0] < 0 || strchr("TtSsGg", cell.text[0])) ||
        span_has_digit(cell))
        return FALSE;
    g_autofree char *folded = span_fold(cell);
    return g_strv_contains(words, folded);
}

char *span_show(Span cell)
{
    GString *shown = g_string_new(NULL);
    const char *at = cell.text;
    const char *end = at + cell.length;

    for (int count = 0; at < end && count < SHOWN_CHARACTERS; count++) {
        gunichar c = g_utf8_get_char_validated(at, end - at);

        if (g_unichar_validate(c) && g_unichar_isprint(c)) {
            g_string_append_unichar(shown, c);
            at = g_utf8_next_char(at);
        } else {
            g_string_append_printf(shown, "\\x%02X", (guint8)*at++);
        }
    }
    if (at < end)
        g_string_append(shown, "…");
    return g_string_free(shown, FALSE);
}
