#include "payops/fee_fields.h"

static const Column columns[] = {
    {"id", N_("Schedule"), COLUMN_WORD, 1},
    {"merchant", N_("Merchant"), COLUMN_TEXT, 1},
    {"account_id", N_("Account"), COLUMN_WORD, 5, .link = "accounts"},
    {"currency", N_("Cur."), COLUMN_WORD, 1},
    {"starts_at", N_("Since"), COLUMN_TIME, 4},
    {"ends_at", N_("Until"), COLUMN_TIME, 4},
    FEE_COLUMNS,
    {0},
};

static const Field add[] = {
    {"account", N_("Account"), TRUE, .hint = N_("a merchant's; empty for the currency's default")},
    {"currency", N_("Currency"), TRUE, .hint = N_("the account's if empty")},
    FEE_FIRST_DAY,
    {"rate", N_("Rate"), .hint = N_("a percentage, such as 0.6%")},
    FEE_FIELDS,
    {0},
};

static const Action actions[] = {
    {"add", N_("Add"), 'a', N_("Open a ticket to set an account's schedule, or the default"), add, TRUE},
    {"edit", N_("Edit"), 'e', N_("Open a ticket to change it from a day on"),
     (const Field[]){
         FEE_FIRST_DAY, {"rate", N_("Rate"), TRUE, .hint = N_("a percentage, such as 0.6%")}, FEE_FIELDS, {0}}},
    {"end", N_("End"), 'x', N_("Open a ticket to have no schedule from a day on"), (const Field[]){FEE_FIRST_DAY, {0}}},
    {0},
};

const Screen screen_merchant_fees = {
    .name = "merchant_fees",
    .title = N_("Merchant fees"),
    .help = N_("What merchants pay on each payment; * is the default"),
    .group = GROUP_BOOKS,
    .place = 5,
    .relation = "payops.merchant_fees",
    .columns = columns,
    .keys = WORDS("id"),
    .other_id = "account_id",
    .empty = N_("No schedules, so merchants pay no fee. An admin adds one."),
    .sections = (const Section[]){{"examples", N_("Examples"),
                                   "select * from payops.schedule_examples('merchant_fees', $1)", columns_fee_examples},
                                  {0}},
    .actions = actions,
};
