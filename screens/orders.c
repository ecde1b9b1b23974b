#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Order"), COLUMN_WORD, 1, .sorts_by = "id"},
    {"created_at", N_("Created"), COLUMN_TIME, 1},
    {"state", N_("State"), COLUMN_STATE, 1,
     .values = WORDS("pending", "processing", "succeeded", "failed", "closed", "refund_pending", "refunded")},
    {"amount", N_("Amount"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), COLUMN_WORD},
    {"payer_name", NC_("party", "From"), COLUMN_TEXT, 3},
    {"payer", N_("Payer"), COLUMN_WORD, 6, .link = "accounts"},
    {"payee_name", NC_("party", "To"), COLUMN_TEXT, 3},
    {"payee", N_("Payee"), COLUMN_WORD, .link = "accounts"},
    {"channel", N_("Channel"), COLUMN_WORD, 2},
    {"subject", NC_("goods", "For"), COLUMN_TEXT, 4},
    {"charged", N_("Charged"), COLUMN_AMOUNT, RANK_MORE},
    {"paid_at", N_("Paid"), COLUMN_TIME, RANK_MORE},
    {"fee", N_("Fee"), COLUMN_AMOUNT, RANK_MORE, .currency = "fee_currency"},
    {"fee_currency", N_("Fee in"), COLUMN_WORD, RANK_MORE},
    {"merchant_fee", N_("Merchant's fee"), COLUMN_AMOUNT, RANK_MORE},
    {"refunded", N_("Refunded"), COLUMN_AMOUNT, RANK_MORE},
    {"clawed_back", N_("Clawed back"), COLUMN_AMOUNT, RANK_MORE},
    {"merchant_order_no", N_("Shop's no."), COLUMN_WORD, RANK_MORE},
    {"channel_ref", N_("Channel ref"), COLUMN_WORD, RANK_MORE},
    {"trace_id", N_("Trace"), COLUMN_WORD, RANK_MORE},
    COLUMNS_OF_ANY_SOURCE,
    {0},
};

const Screen screen_orders = {
    .name = "orders",
    .title = N_("Orders"),
    .help = N_("Payments, each with its whole story"),
    .group = GROUP_PAYMENTS,
    .place = 1,
    .relation = "payops_source.orders",
    .columns = columns,
    .keys = WORDS("created_at", "id"),
    .found_by = WORDS("id", "channel_ref", "trace_id", "merchant_order_no"),
    .sections =
        (const Section[]){
            {"story", N_("Story"), "select * from payops.story('payment', $1)", columns_story},
            {"trace", N_("Trace"), "select * from payops.trace_link($1)",
             (const Column[]){{"url", "", COLUMN_TEXT, 1}, {0}}},
            {"refunds", N_("Refunds"), .screen = "refunds", .filter = "order_id"},
            {0},
        },
};
