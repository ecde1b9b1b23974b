#include "payops/money.h"

#include <stdlib.h>
#include <string.h>

/* ISO 4217, with the codes lately withdrawn that old statements still quote. `db init` copies it to the database. */
static const Currency currencies[] = {
    {"AED", 2}, {"AFN", 2}, {"ALL", 2}, {"AMD", 2}, {"ANG", 2}, {"AOA", 2}, {"ARS", 2}, {"AUD", 2}, {"AWG", 2},
    {"AZN", 2}, {"BAM", 2}, {"BBD", 2}, {"BDT", 2}, {"BGN", 2}, {"BHD", 3}, {"BIF", 0}, {"BMD", 2}, {"BND", 2},
    {"BOB", 2}, {"BOV", 2}, {"BRL", 2}, {"BSD", 2}, {"BTN", 2}, {"BWP", 2}, {"BYN", 2}, {"BZD", 2}, {"CAD", 2},
    {"CDF", 2}, {"CHE", 2}, {"CHF", 2}, {"CHW", 2}, {"CLF", 4}, {"CLP", 0}, {"CNY", 2}, {"COP", 2}, {"COU", 2},
    {"CRC", 2}, {"CUC", 2}, {"CUP", 2}, {"CVE", 2}, {"CZK", 2}, {"DJF", 0}, {"DKK", 2}, {"DOP", 2}, {"DZD", 2},
    {"EGP", 2}, {"ERN", 2}, {"ETB", 2}, {"EUR", 2}, {"FJD", 2}, {"FKP", 2}, {"GBP", 2}, {"GEL", 2}, {"GHS", 2},
    {"GIP", 2}, {"GMD", 2}, {"GNF", 0}, {"GTQ", 2}, {"GYD", 2}, {"HKD", 2}, {"HNL", 2}, {"HRK", 2}, {"HTG", 2},
    {"HUF", 2}, {"IDR", 2}, {"ILS", 2}, {"INR", 2}, {"IQD", 3}, {"IRR", 2}, {"ISK", 0}, {"JMD", 2}, {"JOD", 3},
    {"JPY", 0}, {"KES", 2}, {"KGS", 2}, {"KHR", 2}, {"KMF", 0}, {"KPW", 2}, {"KRW", 0}, {"KWD", 3}, {"KYD", 2},
    {"KZT", 2}, {"LAK", 2}, {"LBP", 2}, {"LKR", 2}, {"LRD", 2}, {"LSL", 2}, {"LYD", 3}, {"MAD", 2}, {"MDL", 2},
    {"MGA", 2}, {"MKD", 2}, {"MMK", 2}, {"MNT", 2}, {"MOP", 2}, {"MRU", 2}, {"MUR", 2}, {"MVR", 2}, {"MWK", 2},
    {"MXN", 2}, {"MXV", 2}, {"MYR", 2}, {"MZN", 2}, {"NAD", 2}, {"NGN", 2}, {"NIO", 2}, {"NOK", 2}, {"NPR", 2},
    {"NZD", 2}, {"OMR", 3}, {"PAB", 2}, {"PEN", 2}, {"PGK", 2}, {"PHP", 2}, {"PKR", 2}, {"PLN", 2}, {"PYG", 0},
    {"QAR", 2}, {"RON", 2}, {"RSD", 2}, {"RUB", 2}, {"RWF", 0}, {"SAR", 2}, {"SBD", 2}, {"SCR", 2}, {"SDG", 2},
    {"SEK", 2}, {"SGD", 2}, {"SHP", 2}, {"SLE", 2}, {"SLL", 2}, {"SOS", 2}, {"SRD", 2}, {"SSP", 2}, {"STN", 2},
    {"SVC", 2}, {"SYP", 2}, {"SZL", 2}, {"THB", 2}, {"TJS", 2}, {"TMT", 2}, {"TND", 3}, {"TOP", 2}, {"TRY", 2},
    {"TTD", 2}, {"TWD", 2}, {"TZS", 2}, {"UAH", 2}, {"UGX", 0}, {"USD", 2}, {"USN", 2}, {"UYI", 0}, {"UYU", 2},
    {"UYW", 4}, {"UZS", 2}, {"VED", 2}, {"VES", 2}, {"VND", 0}, {"VUV", 0}, {"WST", 2}, {"XAF", 0}, {"XCD", 2},
    {"XCG", 2}, {"XOF", 0}, {"XPF", 0}, {"YER", 2}, {"ZAR", 2}, {"ZMW", 2}, {"ZWG", 2}, {"ZWL", 2},
};

static int compare_code(const void *code, const void *currency)
{
    return memcmp(code, ((const Currency *)currency)->code, 3);
}

const Currency *currency_find(const char *code, gssize length)
{
    if (!code || (length < 0 ? strlen(code) : (gsize)length) != 3)
        return NULL;
    const char upper[3] = {g_ascii_toupper(code[0]), g_ascii_toupper(code[1]), g_ascii_toupper(code[2])};
    return bsearch(upper, currencies, G_N_ELEMENTS(currencies), sizeof *currencies, compare_code);
}

const Currency *currency_all(gsize *count)
{
    *count = G_N_ELEMENTS(currencies);
    return currencies;
}

char *money_format(gint64 minor, const Currency *currency, char text[MONEY_TEXT_SIZE])
{
    char reversed[MONEY_TEXT_SIZE];
    guint64 rest = minor < 0 ? -(guint64)minor : (guint64)minor;
    int length = 0;
    for (int digits = 0; rest || digits <= currency->decimals; digits++, rest /= 10) {
        if (digits && digits == currency->decimals)
            reversed[length++] = '.';
        reversed[length++] = (char)('0' + rest % 10);
    }
    if (minor < 0)
        reversed[length++] = '-';
    for (int i = 0; i < length; i++)
        text[i] = reversed[length - 1 - i];
    text[length] = '\0';
    return text;
}

char *money_restyle(const char *decimal, const Currency *currency, gboolean grouped)
{
    const char *whole = decimal + (*decimal == '-');
    gsize digits = strspn(whole, "0123456789");
    const char *fraction = whole + digits + (whole[digits] == '.');
    gsize places = strspn(fraction, "0123456789");
    if (!digits || fraction[places])
        return g_strdup(decimal);

    GString *text = g_string_new_len(decimal, whole - decimal);
    for (gsize i = 0; i < digits; i++) {
        if (grouped && i && (digits - i) % 3 == 0)
            g_string_append_c(text, ',');
        g_string_append_c(text, whole[i]);
    }
    gsize wanted = currency ? (gsize)currency->decimals : MIN(places, 2);
    while (places > wanted && fraction[places - 1] == '0')
        places--;
    for (gsize i = 0; i < MAX(places, wanted); i++) {
        if (i == 0)
            g_string_append_c(text, '.');
        g_string_append_c(text, i < places ? fraction[i] : '0');
    }
    return g_string_free(text, FALSE);
}
