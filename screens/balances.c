#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Check"), COLUMN_WORD},
    {"date", N_("Date"), COLUMN_DATE, 1},
    {"account_id", N_("Account"), COLUMN_WORD, 1, .link = "accounts"},
    {"channel", N_("Channel"), COLUMN_WORD, 2, .link = "channels"},
    {"state", N_("State"), COLUMN_STATE, 1, .values = WORDS("clean", "errors")},
    {"opening", N_("Opening"), COLUMN_FIGURE, 4},
    {"flows", N_("Flows"), COLUMN_NUMBER, 5},
    {"net", N_("Net"), COLUMN_FIGURE, 4},
    {"closing", N_("Closing"), COLUMN_AMOUNT, 1},
    {"reported", N_("Theirs"), COLUMN_FIGURE, 3},
    {"currency", N_("Currency"), COLUMN_WORD},
    {"held", N_("Held"), COLUMN_FIGURE, 6},
    {"reserved", N_("Reserved"), COLUMN_FIGURE, 6},
    {"checked_at", N_("Checked"), COLUMN_TIME, 7},
    {"checked_by", N_("By"), COLUMN_WORD},
    {0},
};

static const Column errors[] = {
    {"id", N_("Error"), COLUMN_WORD, 1, .link = "errors"},
    {"date", N_("Date"), COLUMN_DATE, 2},
    {"line_ref", N_("Item"), COLUMN_TEXT, 1},
    {"difference", N_("Difference"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), COLUMN_WORD},
    {"state", N_("State"), COLUMN_STATE, 1},
    {"ticket", N_("Ticket"), COLUMN_WORD, 2, .link = "tickets"},
    {0},
};

const Column columns_balances_checked[] = {
    {"date", N_("Date"), COLUMN_DATE, 1},           {"channel", N_("Channel"), COLUMN_WORD, 2},
    {"action", N_("Action"), COLUMN_CODE, 2},       {"compared", N_("Compared"), COLUMN_CODE, 1},
    {"accounts", N_("Accounts"), COLUMN_NUMBER, 1}, {"errors", N_("Errors"), COLUMN_NUMBER, 1},
    {"opened", N_("Opened"), COLUMN_NUMBER, 2},     {"closed", N_("Closed"), COLUMN_NUMBER, 2},
    {"ticket", N_("Ticket"), COLUMN_WORD, 1},       {0},
};

const Screen screen_balances = {
    .name = "balances",
    .title = N_("Balances"),
    .help = N_("Each account's days, against its flows and a channel's report"),
    .group = GROUP_RECONCILING,
    .place = 5,
    .relation = "payops.balances",
    .columns = columns,
    .keys = WORDS("date", "id"),
    .other_id = "account_id",
    .empty = N_("No balances. Check a day with l, or with payops balances check."),
    .loads = LOADS_BALANCES,
    .sections =
        (const Section[]){
            {"errors", N_("Errors"), "select * from payops.balance_errors($1)", errors},
            {0},
        },
};
