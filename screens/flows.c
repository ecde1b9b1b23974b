#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Flow"), COLUMN_WORD, 4},
    {"created_at", N_("When"), COLUMN_TIME, 1},
    {"account_id", N_("Account"), COLUMN_WORD, 1, .link = "accounts"},
    {"kind", N_("Kind"), COLUMN_CODE, 3},
    {"amount", N_("Amount"), COLUMN_AMOUNT, 1},
    {"balance_after", N_("Balance"), COLUMN_FIGURE, 2},
    {"currency", N_("Currency"), COLUMN_WORD},
    {"ref", N_("For"), COLUMN_WORD, 2, .link = LINK_ANYWHERE},
    {"side", NC_("ledger", "Side"), COLUMN_CODE, 6},
    {"account_kind", N_("Account kind"), COLUMN_CODE},
    {"channel", N_("Channel"), COLUMN_WORD, .link = "channels"},
    {"journal_id", N_("Journal"), COLUMN_WORD},
    {"memo", N_("Memo"), COLUMN_TEXT, 5},
    COLUMNS_OF_ANY_SOURCE,
    {0},
};

const Screen screen_flows = {
    .name = "flows",
    .title = N_("Flows"),
    .help = N_("Every change of an account's balance"),
    .group = GROUP_PAYMENTS,
    .place = 5,
    .relation = "payops_source.flows",
    .columns = columns,
    .keys = WORDS("created_at", "id"),
};
