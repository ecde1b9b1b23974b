/* Money, time, text and the conveyor. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "payops/conveyor.h"
#include "payops/error.h"
#include "payops/message.h"
#include "payops/money.h"
#include "payops/text.h"
#include "payops/time.h"

static void assert_text(char *got, const char *wanted)
{
    assert_string_equal(got, wanted);
    g_free(got);
}

static void minor_units_are_written_with_the_currencys_decimals(void **state G_GNUC_UNUSED)
{
    char text[MONEY_TEXT_SIZE];
    assert_string_equal(money_format(-5, currency_find("cny", -1), text), "-0.05");
    assert_string_equal(money_format(0, currency_find("JPY", -1), text), "0");
    assert_string_equal(money_format(1234, currency_find("KWD", -1), text), "1.234");
    assert_string_equal(money_format(G_MININT64, currency_find("USD", -1), text), "-92233720368547758.08");
    assert_null(currency_find("RMB", -1));
}

static void amounts_are_restyled_and_never_rounded(void **state G_GNUC_UNUSED)
{
    const Currency *yuan = currency_find("CNY", -1);
    assert_text(money_restyle("-1234567.5", yuan, TRUE), "-1,234,567.50");
    assert_text(money_restyle("12.3400000000", yuan, FALSE), "12.34");
    assert_text(money_restyle("0.005", yuan, FALSE), "0.005");
    assert_text(money_restyle("500.00", currency_find("JPY", -1), TRUE), "500");
    assert_text(money_restyle("NaN", yuan, TRUE), "NaN");
}

static void days_are_exact(void **state G_GNUC_UNUSED)
{
    char text[DAY_TEXT_SIZE];
    assert_int_equal(day_parse("1970-01-02"), 1);
    assert_string_equal(day_format(day_parse("2024-02-29"), text), "2024-02-29");
    assert_true(day_parse("2023-02-29") == DAY_NONE);
    assert_true(day_parse("2024-2-9") == DAY_NONE);
    assert_true(day_parse("2024-02-09x") == DAY_NONE);

    g_autoptr(GTimeZone) shanghai = zone_find("Asia/Shanghai", NULL);
    assert_int_equal(day_of(16L * 3600 - 1, shanghai), 0);
    assert_int_equal(day_of(16L * 3600, shanghai), 1);
    assert_int_equal(day_of(-9L * 3600, shanghai), -1);
    assert_null(zone_find("UTC+8", NULL));
}

static void the_servers_times_are_read(void **state G_GNUC_UNUSED)
{
    g_autoptr(GTimeZone) zone = zone_find("Asia/Kolkata", NULL);
    g_autoptr(GDateTime) time = time_parse("2026-12-31 14:00:00.25-10", zone);
    assert_text(g_date_time_format(time, "%F %T"), "2027-01-01 05:30:00");
    assert_text(g_date_time_format(time, "%:z"), "+05:30");
    assert_null(time_parse("2026-12-31 14:00:00", zone));
}

static void what_could_steer_a_terminal_is_spelled_out(void **state G_GNUC_UNUSED)
{
    assert_text(text_visible("a\033[2J\n\xe2\x80\xae\xc2\x9b\xff"), "a\\e[2J\\n<U+202E><U+009B>\xef\xbf\xbd");
}

static void text_is_fitted_by_columns(void **state G_GNUC_UNUSED)
{
    assert_text(text_fit("云南茶业", 6, FALSE), "云南… ");
    assert_text(text_fit("e\xcc\x81", 3, TRUE), "  e\xcc\x81");
    g_auto(GStrv) lines = text_wrap("one two 云南茶业行", 7);
    assert_text(g_strjoinv("|", lines), "one two|云南茶|业行");
    g_auto(GStrv) chinese = text_wrap("工单 T-1 已关闭，无需“再处理”。", 15);
    assert_text(g_strjoinv("|", chinese), "工单 T-1 已关|闭，无需“再处|理”。");
}

static void arguments_of_a_message_stay_text(void **state G_GNUC_UNUSED)
{
    assert_text(message_text("{\"template\": \"%s is 5%% of %s\", \"args\": [\"%s%n\", null]}"), "%s%n is 5% of ");
    assert_text(message_text("plain words"), "plain words");
}

static gboolean spell_until_x(void *letter, void *spelled, GError **error)
{
    g_string_append(spelled, letter);
    return *(char *)letter != 'x' || error_set(error, PAYOPS_ERROR_INPUT, "x");
}

static void a_conveyor_keeps_the_order_and_stops_at_a_failure(void **state G_GNUC_UNUSED)
{
    GString *spelled = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    Conveyor *conveyor = conveyor_new(spell_until_x, spelled);
    for (const char *letter = "abxc"; *letter; letter++)
        conveyor_push(conveyor, g_strndup(letter, 1));
    assert_text(conveyor_pop(conveyor, &error), "a");
    assert_text(conveyor_pop(conveyor, &error), "b");
    assert_null(conveyor_pop(conveyor, &error));
    assert_string_equal(error->message, "x");
    assert_int_equal(conveyor_length(conveyor), 2);
    conveyor_free(conveyor, g_free);
    assert_text(g_string_free(spelled, FALSE), "abx");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(minor_units_are_written_with_the_currencys_decimals),
        cmocka_unit_test(amounts_are_restyled_and_never_rounded),
        cmocka_unit_test(days_are_exact),
        cmocka_unit_test(the_servers_times_are_read),
        cmocka_unit_test(what_could_steer_a_terminal_is_spelled_out),
        cmocka_unit_test(text_is_fitted_by_columns),
        cmocka_unit_test(arguments_of_a_message_stay_text),
        cmocka_unit_test(a_conveyor_keeps_the_order_and_stops_at_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
