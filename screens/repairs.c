#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Repair"), COLUMN_WORD, 1},
    {"mode", N_("Automatic"), COLUMN_STATE, 1, .values = WORDS("on", "limited", "off")},
    {"about", N_("About"), COLUMN_MESSAGE, 1},
    {"meaning", N_("Meaning"), COLUMN_MESSAGE, 2},
    {"position", N_("Position"), COLUMN_NUMBER, RANK_MORE},
    {0},
};

const Screen screen_repairs = {
    .name = "repairs",
    .title = N_("Repairs"),
    .help = N_("What the worker repairs by itself"),
    .group = GROUP_RUNNING,
    .place = 3,
    .relation = "payops.repairs",
    .columns = columns,
    .keys = WORDS("position"),
    .ascending = TRUE,
    .sections = (const Section[]){{"tickets", N_("Changes"), .screen = "tickets", .filter = "ref"}, {0}},
    .actions =
        (const Action[]){
            {"set", N_("Set"), 's', N_("Open a ticket to switch this repair on or off"),
             (const Field[]){{"mode", N_("Automatic"), .values = WORDS("on", "limited", "off")}, {0}}},
            {0},
        },
};
