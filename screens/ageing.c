#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Group"), COLUMN_WORD, RANK_MORE},
    {"days", N_("From day"), COLUMN_NUMBER, RANK_MORE},
    {"span", N_("Open for"), COLUMN_CODE, 1},
    {"state", N_("State"), COLUMN_STATE, 1},
    {"tickets", N_("Tickets"), COLUMN_NUMBER, 1, .link = "@screen"},
    {"amount", N_("At stake"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), COLUMN_WORD},
    {"oldest", N_("Oldest"), COLUMN_TIME, 2},
    {0},
};

const Screen screen_ageing = {
    .name = "ageing",
    .title = N_("Ageing"),
    .help = N_("Open tickets by age, state and currency"),
    .group = GROUP_WORK,
    .place = 7,
    .relation = "payops.ageing",
    .columns = columns,
    .keys = WORDS("days", "id"),
    .empty = N_("No ticket is open."),
};
