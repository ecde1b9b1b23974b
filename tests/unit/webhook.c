/* Standard Webhooks' signatures. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "payops/webhook.h"

/* The vector that the reference libraries of Standard Webhooks are tested with. */
static void the_reference_vector_is_signed_alike(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(keys, webhook_key("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"));
    g_autofree char *signature =
        webhook_sign(keys, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, "{\"test\": 2432232314}");
    assert_string_equal(signature, "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
}

static void a_damaged_or_short_secret_is_no_key(void **state G_GNUC_UNUSED)
{
    static const char *const BAD[] = {"", "whsec_", "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "whsec_MfKQ9r8GKYqrTwjU",
                                      "whsec_MfKQ9r8GKYqr-TwjUPD8ILPZIo2LaLaSw"};
    for (gsize i = 0; i < G_N_ELEMENTS(BAD); i++)
        assert_null(webhook_key(BAD[i]));
}

static void an_id_holds_no_full_stop_or_line_break(void **state G_GNUC_UNUSED)
{
    g_autofree char *id = webhook_id("M_1-a.b%2E\r\nx");
    assert_string_equal(id, "M_1-a%2Eb%252E%0D%0Ax");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_vector_is_signed_alike),
        cmocka_unit_test(a_damaged_or_short_secret_is_no_key),
        cmocka_unit_test(an_id_holds_no_full_stop_or_line_break),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
