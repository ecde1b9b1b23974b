#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Id"), COLUMN_WORD, 4},
    {"created_at", N_("Created"), COLUMN_TIME, 1},
    {"decision", N_("Decision"), COLUMN_STATE, 1, .values = WORDS("allow", "flag", "reject")},
    {"rule", N_("Rule"), COLUMN_WORD, 1, .link = "rules"},
    {"amount", N_("Amount"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), .type = COLUMN_WORD},
    {"payer", N_("Payer"), COLUMN_WORD, 2, .link = "accounts"},
    {"payee", N_("Payee"), COLUMN_WORD, .link = "accounts"},
    {"order_id", N_("Order"), COLUMN_WORD, .link = "orders"},
    {"merchant_order_no", N_("Shop's no."), .type = COLUMN_WORD},
    {"orders_last_hour", N_("In the hour"), COLUMN_NUMBER, 5},
    {"device", N_("Device"), COLUMN_TEXT, 5},
    {"ip", N_("IP"), COLUMN_WORD, 3},
    {"blacklist", N_("Blacklist"), .type = COLUMN_CODE},
    {"matched", NC_("rules", "Matched"), .type = COLUMN_TEXT},
    {"unjudged", N_("Unjudged"), COLUMN_TEXT, 6},
    COLUMNS_OF_ANY_SOURCE,
    {0},
};

const Screen screen_risk = {
    .name = "risk",
    .title = N_("Risk decisions"),
    .help = N_("What the risk rules decided on each new order"),
    .group = GROUP_RUNNING,
    .place = 5,
    .relation = "payops_source.risk_decisions",
    .columns = columns,
    .keys = WORDS("created_at", "id"),
    .other_id = "merchant_order_no",
    .empty = N_("No decisions. They are logged while a risk rule is on."),
};
