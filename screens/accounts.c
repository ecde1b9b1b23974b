#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Account"), COLUMN_WORD, 1, .sorts_by = "id"},
    {"name", N_("Name"), COLUMN_TEXT, 1, .name_of = "id"},
    {"kind", N_("Kind"), COLUMN_CODE, 4},
    {"state", N_("State"), COLUMN_STATE, 2},
    {"balance", N_("Balance"), COLUMN_AMOUNT, 1},
    {"held", N_("Held"), COLUMN_FIGURE, 3},
    {"currency", N_("Currency"), COLUMN_WORD},
    {"owner", N_("Owner"), COLUMN_WORD, 5},
    {"channel", N_("Channel"), COLUMN_WORD},
    {"may_pay", N_("May pay"), COLUMN_FLAG},
    {"may_pay_out", N_("May pay out"), COLUMN_FLAG},
    {"linked", N_("Linked"), COLUMN_TEXT},
    {"created_at", N_("Opened"), COLUMN_TIME, 6},
    COLUMNS_OF_ANY_SOURCE,
    {0},
};

const Screen screen_accounts = {
    .name = "accounts",
    .title = N_("Accounts"),
    .help = N_("Wallets, merchants and the platform's own books"),
    .group = GROUP_PAYMENTS,
    .place = 4,
    .relation = "payops_source.accounts",
    .columns = columns,
    .keys = WORDS("created_at", "id"),
    .found_by = WORDS("id"),
    .sections =
        (const Section[]){
            {"flows", N_("Flows"), .screen = "flows", .filter = "account_id"},
            {"bills", N_("Bills"), .screen = "bills", .filter = "account_id"},
            {"reservations", N_("Reservations"), .screen = "reservations", .filter = "account_id"},
            {"orders", N_("Orders"), .screen = "orders", .filter = "payer"},
            {"payouts", N_("Payouts"), .screen = "payouts", .filter = "account_id"},
            {0},
        },
    .actions =
        (const Action[]){
            {"freeze", N_("Freeze"), 'f', N_("Stop the account from paying, at once")},
            {"unfreeze", N_("Unfreeze"), 'u', N_("Open a ticket that asks an approver to unfreeze it")},
            {0},
        },
};
