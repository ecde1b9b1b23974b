/* What a profile can say, and how a wrong one is refused. */
#include "statement_support.h"

#define COLUMNS "[columns]\norder_no = Ref\namount = Sum\n"

static void expect_with(const char *profile, const char *content, const char *expected)
{
    expect((Setup){.profile = profile}, content, expected);
}

static void every_builtin_loads(UNUSED_STATE)
{
    g_auto(GStrv) names = profile_builtin_names();
    g_autofree char *list = g_strjoinv(" ", names);

    assert_string_equal(list, "adyen alipay balances csv stripe stripe-json unionpay wechat");
    for (char **name = names; *name; name++) {
        g_autoptr(Profile) profile = profile_load(*name, NULL);

        assert_non_null(profile);
        assert_string_equal(profile_name(profile), *name);
        assert_true(*profile_about(profile) && strstr(profile_text(profile), "[columns]"));
    }
}

static void mistakes_are_named(UNUSED_STATE)
{
    static const char *const cases[][2] = {
        {"amount = Sum\n", "*group*"},
        {"[columns]\norder_no = Ref\n", "*names no amount*"},
        {"[columns]\namount = Sum\n", "*names no id*"},
        {COLUMNS "ammount = X\n", "[columns] ammount: *Use one of: kind, *"},
        {COLUMNS "amount = X\n", "[columns] amount: It is given twice*"},
        {"[profile]\nextends = csv\nextends = csv\n", "[profile] extends: It is given twice*"},
        {COLUMNS "fee = A |\n", "[columns] fee: *name is missing*"},
        {COLUMNS "fee = \"A\" B\n", "*may follow the name \"A\"*"},
        {COLUMNS "status = A + B\n", "*Only amounts and times*"},
        {COLUMNS "[refunds]\namount = X\n", "[refunds] is no group*"},
        {COLUMNS "[refund]\nkind = X\n", "*belongs under [columns]*"},
        {COLUMNS "[kinds]\npayment = X\nrefund = x\n", "*another meaning*"},
        {COLUMNS "[zones]\nCET = +01:00\n", "[zones] CET: *"},
        {COLUMNS "[coverage]\nrefunds = no\n", "*always, never*"},
        {COLUMNS "[fields]\nRef = 0, 4\n", "*format = fixed*"},
        {COLUMNS "[total n]\nkinds = payment\n", "*needs a pattern*"},
        {COLUMNS "[total n]\npattern = (\n", "[total n] pattern: *"},
        {COLUMNS "[total n]\npattern = x\n", "*in (brackets)*"},
        {"[profile]\nformat = fixed\nrow_width = 5\n[fields]\nRef = 0, 4\n" COLUMNS, "*no field \"Sum\"*"},
        {"[profile]\nformat = fixed\nrow_width = 5\n[fields]\nRef = 2, 4\n" COLUMNS, "*fit the row*"},
        {"[profile]\nseperator = ;\n" COLUMNS, "[profile] seperator: *separator*"},
        {"[profile]\nencoding = Klingon\n" COLUMNS, "*no encoding*"},
        {"[profile]\nzone = Mars\n" COLUMNS, "*not a time zone*"},
        {"[profile]\ncurrency = RMB\n" COLUMNS, "*ISO 4217*"},
        {"[profile]\noptional = amount\n" COLUMNS, "*cannot be optional*"},
        {"[profile]\ntime_layout = hh:mm\n" COLUMNS, "*a month and a day*"},
        {"[profile]\nextends = ../sql/x\n", "*not built in*"},
        {"[profile]\nabout = caf\xE9\n" COLUMNS, "*UTF-8*"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *expected = g_strconcat("refused: Profile own: ", cases[i][1], NULL);

        expect_with(cases[i][0], "Ref,Sum\n", expected);
    }
    expect_with("wechta", "x", "refused: There is no profile \"wechta\"*wechat*");
}

static void formulas(UNUSED_STATE)
{
    const char *profile = "\xEF\xBB\xBF[columns]\r\norder_no = Ours | Theirs\r\namount = In - Out | Old\r\n"
                          "fee = -\"Fee - bank\" + Sub-fee\r\noccurred_at = Date + Time\r\n";

    expect_with(profile,
                "Ours,Theirs,In,Out,Old,Fee - bank,Sub-fee,Date,Time\n"
                "A,X,5,0.5,9,-0.1,0.02,2026-03-04,10:00\n,B,,,9,,,2026-03-04,\n",
                "2 payment A// 4.50 USD fee 0.12 USD at 2026-03-04T10:00:00Z;"
                "3 payment B// 9.00 USD at 2026-03-04T00:00:00Z;");
    expect_with(profile, "Ours,Old,Sub-fee,Date,Time\n", "refused*no column \"Fee - bank\"*reads as fee*");
}

static void a_kind_needs_its_columns_only_when_it_occurs(UNUSED_STATE)
{
    const char *profile = COLUMNS "kind = T\n[refund]\nrefund_no = Back\n[kinds]\npayment = +\nrefund = -\nother = *\n";

    expect_with(profile, "Ref,Sum,T\nA,1,+\nB,-1,?\n", "2 payment A// 1.00 USD;3 other B// -1.00 USD;");
    expect_with(profile, "Ref,Sum,T\nA,1,-\n", "refused*line 2: There is no column \"Back\"*");
    expect_with(profile, "Ref,Sum,T\nA,1,\n", "refused*column \"T\", value \"\"*");
}

static void extending(UNUSED_STATE)
{
    const char *profile = "[profile]\nextends = csv\ncurrency = EUR\n[columns]\nfee = Charge\nstatus =\n"
                          "[currencies]\nCNY = RMB, 156\n";

    expect_with(profile, "order_no,amount,charge,status,currency\nA,1,0.1,odd,\nB,1,,,rmb\n",
                "2 payment A// 1.00 EUR fee 0.10 EUR;3 payment B// 1.00 CNY;");
    expect_with(profile, "order_no,amount,fee\nA,1,0.1\n", "refused*no column \"Charge\"*");
    expect_with("[profile]\nextends = csv\n[kinds]\npayment = sale\n", "kind,order_no,amount\nsale,A,1\n",
                "2 payment*");
}

static void no_header_and_a_trailer(UNUSED_STATE)
{
    const char *profile = "[profile]\nheader = Type, Ref, Sum, At\nseparator = ^\nskip = H, T\nunits = minor\n"
                          "time_layout = DD/MM/YY\nzone = -03:00\n" COLUMNS "occurred_at = At\n"
                          "[total count]\npattern = ^H\\^(\\d+)\n[total sum]\npattern = ^T\\^(\\d+)\nsum = Sum\n";

    expect_with(profile, "H^1\nD^A^150^04/03/26\nT^150\n", "2 payment A// 1.50 USD at 2026-03-04T03:00:00Z;");
    expect_with(profile, "H^1\nD^A^150^04/03/26\nT^151\n",
                "refused*\"total sum\" should be 151, but the rows come to 150*");
    expect_with(profile, "H^1\nD^A^150^04/03/26\n", "refused*\"total sum\" is missing*");
}

static void a_time_without_a_year_is_near_the_day(UNUSED_STATE)
{
    const char *profile = "[profile]\ntime_layout = MMDD\n" COLUMNS "occurred_at = At\n";
    const char *content = "Ref,Sum,At\nA,1,1231\nB,1,0101\n";

    expect((Setup){.profile = profile, .date = "2026-01-01"}, content, "*2025-12-31T*2026-01-01T*");
    expect((Setup){.profile = profile, .date = "2025-12-31"}, content, "*2025-12-31T*2026-01-01T*");
    expect_with(profile, content, "refused*--date*");
}

static void fixed_width_counts_bytes(UNUSED_STATE)
{
    const char *profile = "[profile]\nformat = fixed\nrow_width = 12\nencoding = GBK\nminus = DR\nplus = CR\n"
                          "[fields]\nRef = 0, 6\nSum = 6, 6\n" COLUMNS;

    expect_with(profile,
                "\xB6\xA9\xB5\xA5"
                "1 1.5 CR\r\n\r\n",
                "1 payment 订单1// 1.50 USD;");
    expect_with(profile, "A     1.5 DR\n", "refused*come out positive*");
    expect_with(profile, "A     1.5\n", "refused*line 1: The row has 9 bytes*expects 12*");
    expect_with(profile, "ABCDE\xB6   1.5\n", "refused*line 1: column \"Ref\", value \"ABCDE\\xB6\"*--encoding*");
}

static void json_shapes(UNUSED_STATE)
{
    static const char *const same[] = {
        "{\"id\": \"A\", \"money\": {\"value\": 19.99}}",
        "[{\"id\": \"A\", \"money\": {\"value\": \"19.99\"}, \"note\": \"]}\\\"\\\\\"}]",
        "{\"x\": [1], \"result\": {\"items\" : [ {\"id\": \"A\", \"items\": [], \"money\": {\"value\": 19.99}} ]}}\n[]",
    };
    const char *profile =
        "[profile]\nformat = json\nrecords = result.items\n[columns]\norder_no = id\namount = money.value\n";

    for (gsize i = 0; i < G_N_ELEMENTS(same); i++) {
        expect_with(profile, same[i], "1 payment A// 19.99 USD;");
        for (gsize length = 1; same[i][length] && same[i][length] != '\n'; length++)
            expect_bytes((Setup){.profile = profile}, (Span){same[i], length}, "refused*");
    }
    expect_with(profile, "[1]", "refused*JSON object should start at \"1]\"*");
    expect_with(profile, "{\"id\": 1, \"id\": 2}", "refused*record 1: *duplicate*");
    expect_with(profile, "{\"id\": 1, \"money\": {\"value\": 12345678901234567.89}}", "refused*15 digits*");
    expect_with(profile, "{\"error\": \"no such key\"}", "refused*record 1*");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_builtin_loads),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(formulas),
        cmocka_unit_test(a_kind_needs_its_columns_only_when_it_occurs),
        cmocka_unit_test(extending),
        cmocka_unit_test(no_header_and_a_trailer),
        cmocka_unit_test(a_time_without_a_year_is_near_the_day),
        cmocka_unit_test(fixed_width_counts_bytes),
        cmocka_unit_test(json_shapes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
