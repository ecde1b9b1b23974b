#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Bill"), COLUMN_WORD, RANK_MORE, .finder = "payops.bills_by_id"},
    {"account_id", N_("Account"), COLUMN_WORD, 5, .link = "accounts", .finder = "payops.bills_by_account"},
    {"name", N_("Name"), COLUMN_TEXT, 6, .name_of = "account_id"},
    {"period", N_("Period"), COLUMN_WORD, 1},
    {"state", N_("State"), COLUMN_STATE, 7, .values = WORDS("provisional", "final")},
    {"opening", N_("Opening"), COLUMN_FIGURE, 1, .link = "@screen"},
    {"money_in", N_("Money in"), COLUMN_FIGURE, 2, .link = "@screen"},
    {"money_out", N_("Money out"), COLUMN_FIGURE, 2, .link = "@screen"},
    {"fees", N_("Fees"), COLUMN_FIGURE, 3, .link = "@screen"},
    {"closing", N_("Closing"), COLUMN_AMOUNT, 1, .link = "@screen"},
    {"currency", N_("Currency"), COLUMN_WORD},
    {"flows", N_("Flows"), COLUMN_NUMBER, 4, .link = "@screen"},
    {"first_day", N_("First day"), COLUMN_DATE, RANK_MORE},
    {"last_day", N_("Last day"), COLUMN_DATE, RANK_MORE},
    {"zone", N_("Zone"), COLUMN_WORD, RANK_MORE},
    {0},
};

static const Column flows[] = {
    {"id", N_("Flow"), COLUMN_WORD, 5, .link = "flows"},
    {"created_at", N_("When"), COLUMN_TIME, 1},
    {"kind", N_("Kind"), COLUMN_CODE, 3},
    {"ref", N_("For"), COLUMN_WORD, 1, .link = LINK_ANYWHERE},
    {"merchant_order_no", N_("Shop's no."), COLUMN_WORD, 4},
    {"amount", N_("Amount"), COLUMN_FIGURE, 1},
    {"balance_after", N_("Balance"), COLUMN_FIGURE, 2},
    {"currency", N_("Currency"), COLUMN_WORD},
    {"memo", N_("Memo"), COLUMN_TEXT, 6},
    {0},
};

const Screen screen_bills = {
    .name = "bills",
    .title = N_("Bills"),
    .help = N_("A merchant's or any account's statement, for a month or days"),
    .group = GROUP_BOOKS,
    .place = 3,
    .relation = "payops.bills",
    .columns = columns,
    .keys = WORDS("first_day", "id"),
    .needs = WORDS("account_id", "id"),
    .picks_on = WORDS("accounts", "kind:merchant"),
    .empty = N_("There is no such account, or it had no flows by then."),
    .sections =
        (const Section[]){
            {"kinds", N_("By kind"), "select * from payops.bill_steps($1)", columns_roll_forward},
            {"latest", N_("Latest flows"), "select * from payops.bill_flows($1, 8)", flows, .unexported = TRUE},
            {"entries", N_("Flows"), "select * from payops.bill_flows($1, 0)", flows,
             .whole = "select * from payops.bill_flows($1)"},
            {0},
        },
    .is_report = TRUE,
    .zone_from = "zone",
};
