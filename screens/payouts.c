#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Payout"), COLUMN_WORD, 1, .sorts_by = "id"},
    {"created_at", N_("Created"), COLUMN_TIME, 1},
    {"state", N_("State"), COLUMN_STATE, 1, .values = WORDS("pending", "processing", "succeeded", "failed", "closed")},
    {"amount", N_("Amount"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), COLUMN_WORD},
    {"channel", N_("Channel"), COLUMN_WORD, 3},
    {"account_name", N_("Name"), COLUMN_TEXT, 2},
    {"account_id", N_("Account"), COLUMN_WORD, 6, .link = "accounts"},
    {"destination", N_("Destination"), COLUMN_TEXT, 4},
    {"period", N_("Period"), COLUMN_WORD, 5},
    {"cut_off", NC_("time", "Cut-off"), COLUMN_TIME},
    {"payout_no", N_("Payout no"), COLUMN_WORD},
    {"returned", N_("Returned"), COLUMN_AMOUNT},
    {"fee", N_("Fee"), COLUMN_FIGURE, 7, .currency = "fee_currency"},
    {"fee_currency", N_("Fee in"), COLUMN_WORD},
    {"sent_at", NC_("time", "Sent"), COLUMN_TIME},
    {"paid_at", NC_("time", "Paid"), COLUMN_TIME},
    {"memo", N_("Memo"), COLUMN_TEXT},
    {"channel_ref", N_("Channel ref"), COLUMN_WORD},
    {"linked_id", N_("Linked"), COLUMN_WORD, RANK_MORE},
    COLUMNS_OF_ANY_SOURCE,
    {0},
};

const Screen screen_payouts = {
    .name = "payouts",
    .title = N_("Payouts"),
    .help = N_("Withdrawals and merchants' settlements to a bank"),
    .group = GROUP_PAYMENTS,
    .place = 3,
    .relation = "payops_source.payouts",
    .columns = columns,
    .keys = WORDS("created_at", "id"),
    .found_by = WORDS("id", "channel_ref", "payout_no"),
    .sections =
        (const Section[]){
            {"story", N_("Story"), "select * from payops.story('payout', $1)", columns_story},
            {0},
        },
};
