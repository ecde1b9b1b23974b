#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Refund"), COLUMN_WORD, 1, .sorts_by = "id"},
    {"created_at", N_("Created"), COLUMN_TIME, 1},
    {"state", N_("State"), COLUMN_STATE, 1, .values = WORDS("processing", "succeeded", "failed")},
    {"amount", N_("Amount"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), COLUMN_WORD},
    {"channel", N_("Channel"), COLUMN_WORD, 2},
    {"order_id", N_("Order"), COLUMN_WORD, 3, .link = "orders"},
    {"payer", N_("Payer"), COLUMN_WORD, .link = "accounts"},
    {"payee", N_("Payee"), COLUMN_WORD, .link = "accounts"},
    {"charged", N_("Charged"), COLUMN_AMOUNT},
    {"fee", N_("Fee"), COLUMN_FIGURE, 5, .currency = "fee_currency"},
    {"fee_currency", N_("Fee in"), COLUMN_WORD},
    {"refunded_at", NC_("time", "Refunded"), COLUMN_TIME},
    {"reason", N_("Reason"), COLUMN_TEXT, 4},
    {"channel_ref", N_("Channel ref"), COLUMN_WORD, 6},
    COLUMNS_OF_ANY_SOURCE,
    {0},
};

const Screen screen_refunds = {
    .name = "refunds",
    .title = N_("Refunds"),
    .help = N_("Money on its way back to the payer"),
    .group = GROUP_PAYMENTS,
    .place = 2,
    .relation = "payops_source.refunds",
    .columns = columns,
    .keys = WORDS("created_at", "id"),
    .found_by = WORDS("id", "channel_ref"),
    .sections =
        (const Section[]){
            {"story", N_("Story"), "select * from payops.story('refund', $1)", columns_story},
            {0},
        },
};
