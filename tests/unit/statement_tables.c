/* Delimited files as people and spreadsheets save them, damaged ones, and the reader's own promises. */
#include "statement_support.h"

#define HEADER "kind,order_no,amount\n"
#define TWO_LINES "*payment A// 1.50 USD;*payment B// 2.00 USD;"

static void every_uniform_column(UNUSED_STATE)
{
    expect_csv("kind,order_no,refund_no,channel_ref,amount,currency,status,fee,fee_currency,settled_amount,"
               "settled_currency,occurred_at\n"
               ",A,,C1,500,jpy,,0.1,EUR,3.1,EUR,2026-03-04 10:00:00\n"
               "Refund,A,R,C2,1,,PENDING,-0.01,,,,\n"
               "reversal,A,,,-1,,failed,0,,,,\n"
               "payout,,,,-9,,,,,,,\n",
               "2 payment A//C1 500 JPY fee 0.10 EUR settled 3.10 EUR at 2026-03-04T10:00:00Z;"
               "3 refund pending A/R/C2 1.00 USD fee -0.01 USD;"
               "4 reversal failed A// -1.00 USD fee 0.00 USD;"
               "5 payout // -9.00 USD;");
    expect_csv(HEADER, "");
}

static void other_ways_to_save_the_same_table(UNUSED_STATE)
{
    static const char *const files[] = {
        "order_no,amount\rA,1.5\rB,2",
        "\xEF\xBB\xBForder_no,amount\r\nA,1.5\r\nB,2\r\n\r\n",
        "sep=;\nAmount;Order No.\n1,5;A\n2;B\n",
        "order_no\tnote\tamount\nA\t\t1.5\nB\t\"x\ty\"\t2\n",
        "order_no | amount\n A | 1.5\n B | 2\n",
        "\"order\nno\",\"AMOUNT\",\n\"A\",\"1.5\",\n,,\n   \n\"B\",\"2\",\n,,\n",
        "Report \"March\n\nAmount,3.50\nAccount,12\norder_no,amount\nA,1.5\nB,2\n",
        "order_no,amount\n,(USD)\nA,1.5\nB,2\n",
        "order_no,amount\nA,1.5\nB,2\nTotal,3.5\n",
        "kind,order_no,amount\npayment,A,1.5\npayment,B,2\n合计：,,3.5\nExported by finance\n",
        "order_no,amount\nA,1.5\norder_no,amount\nB,2\n",
        "merchant,kind,order_no,amount\nTotal,payment,A,1.5\nTotal,payment,B,2\n",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
        expect_csv(files[i], TWO_LINES);
        g_autofree char *outcome = outcome_of((Setup){0}, span_of(files[i]));
        assert_false(g_pattern_match_simple("*;*;*;", outcome));
    }
}

static void line_numbers_count_every_line_of_the_file(UNUSED_STATE)
{
    expect_csv("Title\r\n\r\norder_no,note,amount\r\nA,\"x\r\ny\",1\r\n\r\nB,,1\nC,,1\rD,,1", "4 *;7 *;8 *;9 *;");
}

static void nothing_is_dropped_silently(UNUSED_STATE)
{
    expect_csv(HEADER "payment,A,1\npayment,B", "refused*line 3: The header has 3 cells, and this row has 2*");
    expect_csv("order_no,amount,note\nA,1,234.50,\n", "refused*line 2: *this row has 4*");
    expect_csv(HEADER "payment,\"A,1\npayment,B,2\n", "refused*line 2: Cell 2 opens a double quote*");
    expect_csv(HEADER "payment,\"A\"x,1\npayment,\"B\",2\n", "refused*line 2: Cell 2 opens a double quote*");
    expect_csv("payment,A,1\n" HEADER "payment,B,2\n", "refused*line 1*above the header*");
    expect_csv("order_no,amount\nTotal,1\nB,2\n", "refused*line 3*follows the totals*");
    expect_csv("merchant,kind,order_no,amount\nTotal,payment,A,x\n", "refused*line 2*not an amount*");
    expect_csv(HEADER "sale,A,1\n", "refused*value \"sale\"*only these kinds: payment, refund*");
    expect_csv("order_no,amount,status\nA,1,done\n", "refused*value \"done\"*only these statuses*");
    expect_csv("order_no,refund_no,amount\nA,R,1\n", "refused*which rows are refunds*");
    expect_csv("kind,order_no,refund_no,amount\n,A,R,1\n", "refused*which rows are refunds*");
    expect_csv(HEADER "refund,A,1\n", "refused*line 2*A refund needs its own number*");
    expect_csv(HEADER "payment,A,-1\n", "refused*must come out positive*");
    expect_csv("order_no,amount,Amount\nA,1,2\n", "refused*Two columns are named \"amount\"*");
    expect_csv("order_no,total\nA,1\n", "refused*line 1: There is no column \"amount\"*");
    expect_csv("order_no,amount,currency\nA,1,dollar\n", "refused*value \"dollar\"*ISO 4217*");
    expect((Setup){.currency = ""}, HEADER "payment,A,1\n", "refused*--currency*");
    expect_csv("<html>Please log in</html>", "refused*starts with \"<html>Please log in</html>\"*--profile*");
    expect_csv("", "refused*is empty*");
    expect_csv("\xD0\xCF\x11\xE0\xA1\xB1", "refused*workbook*");
}

static void encodings(UNUSED_STATE)
{
    static const char *const names[] = {"GBK", "UTF-16", "UTF-16BE", "utf8"};
    g_autoptr(GString) text = g_string_new("order_no,amount\n");

    /* Enough rows for characters to straddle several chunks. */
    for (int row = 0; row < 30000; row++)
        g_string_append_printf(text, "錦盒订单%d,1\n", row);
    g_autofree char *expected = outcome_of((Setup){0}, span_of(text->str));
    assert_true(g_str_has_suffix(expected, "30001 payment 錦盒订单29999// 1.00 USD;"));
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        gsize length;
        g_autofree char *bytes = g_convert(text->str, -1, names[i], "UTF-8", NULL, &length, NULL);

        expect_bytes((Setup){.encoding = names[i]}, (Span){bytes, length}, expected);
    }
    g_string_append(text, "caf\xE9,1\n");
    expect_csv(text->str, "refused*line 30002*not UTF-8 text*--encoding*");
    expect_csv("order_no,amount\nA,1\n\xE8\xAE", "refused*line 3*--encoding*");
    expect_csv("order_no,r\xE9gion,amount\nA,,1\n", "refused*line 1*not UTF-8 text*");
    expect((Setup){.encoding = "CP1258"}, "amount,order_no\n1,ABC", "2 payment ABC//*");
    expect((Setup){.encoding = "UTF-8//IGNORE"}, HEADER, "refused*no encoding*");
}

static void expect_repeated(const char *start, const char *piece, gsize count, const char *end, const char *expected)
{
    g_autoptr(GString) text = g_string_new(start);

    for (gsize i = 0; i < count; i++)
        g_string_append(text, piece);
    expect_csv(g_string_append(text, end)->str, expected);
}

static void limits_are_exact(UNUSED_STATE)
{
    g_autofree char *field = g_strnfill(MAX_FIELD, 'x');
    g_autofree char *cell = g_strconcat(",", field, NULL);
    g_autofree char *commas = g_strnfill(MAX_COLUMNS - 2, ',');
    g_autofree char *widest = g_strdup_printf("order_no,amount%s\nA,1%s\n", commas, commas);
    const char *two = "order_no,amount\nA,1.5\nB,2\n";

    expect_repeated("order_no,amount,note\nA,1,\"", "x", MAX_FIELD, "\"\n", "2 payment A//*");
    expect_repeated("order_no,amount,note\nA,1,", "x", MAX_FIELD + 1, "\n", "refused*line 2*limit of 64 KiB*");
    expect_repeated("order_no,amount,note\nA,1,\"", "x\n", MAX_ROW, "", "refused*line 2*limit of 64 KiB*");
    expect_repeated("order_no,amount,,,,,,,,,,,,,,,\nA,1", cell, 15, "\n", "2 payment A//*");
    expect_repeated("order_no,amount,,,,,,,,,,,,,,,,\nA,1", cell, 16, "\n", "refused*line 2*limit of 1 MiB*");
    expect_csv(widest, "2 payment A//*");
    expect_repeated("order_no,amount", ",", MAX_COLUMNS - 1, "\n", "refused*limit of 512 columns*");
    expect_repeated("order_no,amount\nA,1", ",", MAX_COLUMNS, "\n", "refused*line 2*limit of 512 columns*");
    expect((Setup){.limits = &(Limits){2, strlen(two)}}, two, TWO_LINES);
    expect((Setup){.limits = &(Limits){1, MAX_BYTES}}, two, "refused*line 3*limit of 1 lines*");
    expect((Setup){.limits = &(Limits){2, strlen(two) - 1}}, two, "refused*limit of 25*bytes once unpacked*");
}

static GBytes *gzip(const char *text)
{
    g_autoptr(GZlibCompressor) compressor = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, -1);
    char packed[4096];
    gsize taken;
    gsize length;

    assert_int_equal(g_converter_convert(G_CONVERTER(compressor), text, strlen(text), packed, sizeof packed,
                                         G_CONVERTER_INPUT_AT_END, &taken, &length, NULL),
                     G_CONVERTER_FINISHED);
    return g_bytes_new(packed, length);
}

static void facts_and_unpacked_size(UNUSED_STATE)
{
    g_autofree char *blank = g_strnfill(100000, '\n');
    g_autofree char *text = g_strconcat("order_no,amount\nA,1.5\nB,2\n", blank, NULL);
    g_autoptr(GBytes) packed = gzip(text);
    Span bytes = {g_bytes_get_data(packed, NULL), g_bytes_get_size(packed)};
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[STATEMENT_SHA256_SIZE];
    StatementFacts facts = {0};

    expect_bytes((Setup){.facts = &facts}, bytes, TWO_LINES);
    g_checksum_update(checksum, (const guchar *)bytes.text, (gssize)bytes.length);
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    assert_memory_equal(facts.sha256, digest, sizeof digest);
    assert_int_equal(facts.lines, 2);
    assert_true(facts.covers_payments && facts.covers_refunds);
    expect_bytes((Setup){.limits = &(Limits){2, 100000}}, bytes, "refused*once unpacked*");
    for (bytes.length--; bytes.length > 0; bytes.length--)
        expect_bytes((Setup){0}, bytes, "refused*");
}

static void cancel_midway(G_GNUC_UNUSED const char *stage, double fraction, void *cancellable)
{
    assert_true(fraction > 0 && fraction <= 0.9);
    if (fraction > 0.5)
        g_cancellable_cancel(cancellable);
}

static void a_read_reports_and_can_be_cancelled(UNUSED_STATE)
{
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_autofree char *blank = g_strnfill(MAX_ROW, '\n');
    g_autofree char *text = g_strconcat(HEADER, blank, NULL);

    expect((Setup){.progress = &(Progress){cancel_midway, cancellable, cancellable}}, text, "refused*");
    assert_true(g_cancellable_is_cancelled(cancellable));
}

static void a_wechat_layout_says_what_it_covers(UNUSED_STATE)
{
    static const struct {
        const char *more;
        gboolean payments, refunds;
    } layouts[] = {{"", TRUE, FALSE}, {",商户退款单号", TRUE, TRUE}, {",商户退款单号,退款申请时间", FALSE, TRUE}};

    for (gsize i = 0; i < G_N_ELEMENTS(layouts); i++) {
        g_autofree char *text = g_strdup_printf(
            "交易时间,微信订单号,商户订单号,交易状态,订单金额,手续费%s\n总交易单数\n`0\n", layouts[i].more);
        StatementFacts facts = {0};

        expect((Setup){.profile = "wechat", .facts = &facts}, text, "");
        assert_int_equal(facts.covers_payments, layouts[i].payments);
        assert_int_equal(facts.covers_refunds, layouts[i].refunds);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_uniform_column),
        cmocka_unit_test(other_ways_to_save_the_same_table),
        cmocka_unit_test(line_numbers_count_every_line_of_the_file),
        cmocka_unit_test(nothing_is_dropped_silently),
        cmocka_unit_test(encodings),
        cmocka_unit_test(limits_are_exact),
        cmocka_unit_test(facts_and_unpacked_size),
        cmocka_unit_test(a_read_reports_and_can_be_cancelled),
        cmocka_unit_test(a_wechat_layout_says_what_it_covers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
