/* Amounts, times and ids, in the spellings that must be read and those that must be refused. */
#include "statement_support.h"

typedef struct {
    const char *written;
    const char *expected;
} Case;

static void expect_each(Setup setup, const char *file, const char *line, const Case *cases, gsize count)
{
    for (gsize i = 0; i < count; i++) {
        gboolean refused = g_str_has_prefix(cases[i].expected, "refused");
        g_autofree char *content = g_strdup_printf(file, cases[i].written);
        g_autofree char *expected = refused ? g_strdup(cases[i].expected) : g_strdup_printf(line, cases[i].expected);

        expect(setup, content, expected);
    }
}

static void amounts(UNUSED_STATE)
{
    static const Case cases[] = {
        {"75", "75.00"},
        {"26.2", "26.20"},
        {".11", "0.11"},
        {"0.54000", "0.54"},
        {"0,500", "0.50"},
        {"12,5", "12.50"},
        {"1,234.50", "1234.50"},
        {"1.234,50", "1234.50"},
        {"1 234,50", "1234.50"},
        {"1\u00A0234,50", "1234.50"},
        {"1'234.50", "1234.50"},
        {"1,234,567", "1234567.00"},
        {"12,34,567.00", "1234567.00"},
        {"+5", "5.00"},
        {"-5.10", "-5.10"},
        {"(5.10)", "-5.10"},
        {"5.10-", "-5.10"},
        {"−5.10", "-5.10"},
        {"-$5.10", "-5.10"},
        {"5.10 usd", "5.10"},
        {"１２．５", "12.50"},
        {"9999999999999999.99", "9999999999999999.99"},
        {"99999999999999999999", "refused*at most 18 digits*"},
        {"999999999999999999", "refused*at most 18 digits*"},
        {"0.005", "refused*USD has 2 decimals*never rounded*"},
        {"1,234", "refused*/bill, line 2: column \"amount\", value \"1,234\": *thousands or decimals*"},
        {"1.234", "refused*thousands or decimals*"},
        {"1.2E+7", "refused*exponent*"},
        {"1.23E+02", "refused*exponent*"},
        {"3.145E+01", "31.45"},
        {"5e-2", "0.05"},
        {"€5.10", "refused*currency that is not the line's*"},
        {"5.10 EUR", "refused*currency that is not the line's*"},
        {"", "refused*needs an amount*"},
        {"NaN", "refused*not an amount*"},
        {"-", "refused*not an amount*"},
        {"--5", "refused*not an amount*"},
        {"(5", "refused*not an amount*"},
        {"1,23.00", "refused*not an amount*"},
        {"1.2.3", "refused*not an amount*"},
        {"12 34", "refused*not an amount*"},
        {"5 CR", "refused*not an amount*"},
        {"about 5", "refused*not an amount*"},
        {"5\x1B[2J", "refused*value \"5\\x1B[2J\"*"},
    };

    expect_each((Setup){0}, "kind;amount\nfee;%s\n", "2 fee // %s USD;", cases, G_N_ELEMENTS(cases));
}

static void the_rest_of_the_file_settles_a_mark(UNUSED_STATE)
{
    expect_csv("order_no;amount\nA;1,234\nB;2.5\n", "2 payment A// 1234.00 USD;3 payment B// 2.50 USD;");
    expect_csv("order_no;amount\nA;1,230\nB;2,5\n", "2 payment A// 1.23 USD;3 payment B// 2.50 USD;");
    expect_csv("order_no;amount;fee\nA;1.234;0,5\n", "2 payment A// 1234.00 USD fee 0.50 USD;");
    expect_csv("order_no;amount\nA;1.5\nB;2,5\n", "refused*line 3*decimal mark differs*");
    expect_csv("order_no;amount\nA;1,234\nB;x\nC;2.5\n", "refused: /*/bill, line 3: column \"amount\", value \"x\"*");
    expect((Setup){.currency = "KWD"}, "order_no;amount\nA;1.250\n", "2 payment A// 1.250 KWD;");
    expect((Setup){.currency = "KWD"}, "order_no;amount\nA;1,250\n", "refused*thousands or decimals*");
    expect((Setup){.currency = "JPY"}, "order_no;amount\nA;1,250\n", "2 payment A// 1250 JPY;");
}

/* Whatever way a file groups and marks its amounts, they are read back to the cent. */
static void any_amount_in_any_style(UNUSED_STATE)
{
    static const char *const styles[][2] = {{"", "."}, {"", ","}, {",", "."}, {".", ","}, {" ", ","}, {"'", "."}};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (gsize style = 0; style < G_N_ELEMENTS(styles); style++) {
        g_autoptr(GString) file = g_string_new("kind;amount\n");
        g_autoptr(GString) expected = g_string_new(NULL);

        for (int row = 2; row < 300; row++) {
            g_autofree char *whole = g_strdup_printf("%u", g_rand_int(random) >> g_rand_int_range(random, 0, 32));
            int cents = row > 100 ? g_rand_int_range(random, 1, 100) : 0;

            g_string_append(file, "fee;");
            for (const char *digit = whole; *digit; digit++)
                g_string_append_printf(file, "%s%c", digit > whole && strlen(digit) % 3 == 0 ? styles[style][0] : "",
                                       *digit);
            g_string_append_printf(file, cents ? "%s%02d\n" : "\n", styles[style][1], cents);
            g_string_append_printf(expected, "%d fee // %s.%02d USD;", row, whole, cents);
        }
        expect_csv(file->str, expected->str);
    }
}

static void times(UNUSED_STATE)
{
    static const Case cases[] = {
        {"2026-03-14 15:30:05", "14T07:30:05"},
        {"2026-03-14T15:30:05.123456", "14T07:30:05"},
        {"2026-03-14T15:30:05Z", "14T15:30:05"},
        {"2026-03-14 15:30:05+02", "14T13:30:05"},
        {"2026-03-14 15:30:05 -0330", "14T19:00:05"},
        {"2026-03-14 15:30:05 UTC+01:00", "14T14:30:05"},
        {"2026-03-14 15:30:05 CST", "14T07:30:05"},
        {"2026-03-14 15：30：05", "14T07:30:05"},
        {"2026/3/14 9:30", "14T01:30:00"},
        {"2026年3月14日 15:30:05", "14T07:30:05"},
        {"20260314153005", "14T07:30:05"},
        {"20260314", "13T16:00:00"},
        {"14/03/2026 15:30", "14T07:30:00"},
        {"3/14/2026 3:30:05 PM", "14T07:30:05"},
        {"3/14/2026 12:30 AM", "13T16:30:00"},
        {"03/03/2026 08:00", "03T00:00:00"},
        {"04.03.2026 08:00", "04T00:00:00"},
        {"4 Mar 2026 08:00", "04T00:00:00"},
        {"March 4, 2026, 08:00", "04T00:00:00"},
        {"1773502205", "14T15:30:05"},
        {"1773502205999", "14T15:30:05"},
        {"46095.645891", "14T07:30:05"},
        {"03/04/2026", "refused*line 2: column \"occurred_at\", value \"03/04/2026\": Either number*"},
        {"2026-02-30 10:00:00", "refused*not a time*"},
        {"2026-03-14 24:00:00", "refused*not a time*"},
        {"2026-03-14 15:30:05 XYZ", "refused*[zones]*"},
        {"14/03/26", "refused*not a time*"},
        {"15:30:05", "refused*not a time*"},
        {"yesterday", "refused*not a time*"},
    };

    expect_each((Setup){.zone = "Asia/Shanghai"}, "order_no;amount;occurred_at\nA;1;%s\n", "* at 2026-03-%sZ;", cases,
                G_N_ELEMENTS(cases));
}

static void the_rest_of_the_file_or_the_day_settles_an_order(UNUSED_STATE)
{
    const char *alone = "order_no,amount,occurred_at\nA,1,03/04/2026\n";

    expect_csv("order_no,amount,occurred_at\nA,1,03/04/2026\nB,1,13/04/2026\n", "* at 2026-04-03T*2026-04-13T*");
    expect_csv("order_no,amount,occurred_at\nA,1,03/04/2026\nB,1,03/14/2026\n", "* at 2026-03-04T*2026-03-14T*");
    expect_csv("order_no,amount,occurred_at\nA,1,13/04/2026\nB,1,04/13/2026\n", "refused*line 3*order of the other*");
    expect_csv("order_no,amount,occurred_at\nA,1,03.04.2026\nB,1,03.14.2026\n", "* at 2026-03-04T*2026-03-14T*");
    expect((Setup){.date = "2026-04-03"}, alone, "* at 2026-04-03T*");
    expect((Setup){.date = "2026-03-05"}, alone, "* at 2026-03-04T*");
    expect((Setup){.date = "2026-03-20"}, alone, "refused*Either number*");
}

static void clocks_change(UNUSED_STATE)
{
    static const Case cases[] = {
        {"2026-03-29 01:59:59", "03-29T00:59:59"},     {"2026-03-29 02:30:00", "03-29T01:30:00"},
        {"2026-03-29 03:00:00", "03-29T01:00:00"},     {"2026-10-25 02:30:00", "10-25T00:30:00"},
        {"2026-10-25 02:30:00 CET", "10-25T01:30:00"}, {"2026-10-25 03:00:00", "10-25T02:00:00"},
    };

    expect_each((Setup){.zone = "Europe/Berlin"}, "order_no;amount;occurred_at\nA;1;%s\n", "* at 2026-%sZ;", cases,
                G_N_ELEMENTS(cases));
}

/* The clock remembers offsets, and must still agree with GLib at any time and in any order. */
static void the_clock_agrees_with_glib(UNUSED_STATE)
{
    static const char *const zones[] = {"America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu"};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);

    for (gsize i = 0; i < G_N_ELEMENTS(zones); i++) {
        g_autoptr(GTimeZone) zone = zone_find(zones[i], NULL);
        Clock clock = {.zone = zone};

        for (int round = 0; round < 30000; round++) {
            gint64 time = 1760000000 + g_rand_int_range(random, 0, 400 * SECONDS_PER_DAY);
            gint64 wall =
                time + g_time_zone_get_offset(zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time));
            gint64 found = clock_to_unix(&clock, wall);

            assert_true(found <= time);
            assert_int_equal(
                found + g_time_zone_get_offset(zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, found)),
                wall);
        }
    }
}

static void ids(UNUSED_STATE)
{
    static const Case cases[] = {
        {"007", "007"},
        {" \u00A0A1\u3000\t", "A1"},
        {"=\"00123\"", "00123"},
        {"'00123", "00123"},
        {"12\" pizza", "12\" pizza"},
        {"订单-2026.03.04/7", "订单-2026.03.04/7"},
        {"INV\u00A02026\u202F7", "INV 2026 7"},
        {"4E27", "4E27"},
        {"1001.1", "1001.1"},
        {"4.2E+27", "refused*line 2: column \"order_no\", value \"4.2E+27\": A spreadsheet*"},
        {"4,20000012E+27", "refused*A spreadsheet*"},
        {"4e+27", "refused*A spreadsheet*"},
        {"182909802481.0", "refused*A spreadsheet*"},
        {"1,829,098,024", "refused*A spreadsheet*"},
        {"\"long-id\nbroken\"", "refused*control character*"},
        {"long-id-\x7F-here", "refused*control character*"},
        {"long-id-\xC2\x9B-here", "refused*control character*"},
        {"", "refused*needs an order number*"},
    };
    g_autofree char *longest = g_strnfill(LINE_MAX_ID, 'x');
    const Case lengths[] = {{longest, longest}};

    expect_each((Setup){0}, "order_no;amount\n%s;1\n", "2 payment %s// 1.00 USD;", cases, G_N_ELEMENTS(cases));
    expect_each((Setup){0}, "order_no;amount\n%s;1\n", "2 payment %s// 1.00 USD;", lengths, 1);
    expect_each((Setup){0}, "order_no;amount\n%sx;1\n", "", &(Case){longest, "refused*at most 255 bytes*"}, 1);
    expect((Setup){.profile = "[profile]\nextends=csv\nany_id=true"}, "order_no;amount\n1.0;1\n", "2 payment 1.0//*");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amounts),
        cmocka_unit_test(the_rest_of_the_file_settles_a_mark),
        cmocka_unit_test(any_amount_in_any_style),
        cmocka_unit_test(times),
        cmocka_unit_test(the_rest_of_the_file_or_the_day_settles_an_order),
        cmocka_unit_test(clocks_change),
        cmocka_unit_test(the_clock_agrees_with_glib),
        cmocka_unit_test(ids),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
