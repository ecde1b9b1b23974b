#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Setting"), COLUMN_WORD, 1},
    {"value", N_("Value"), COLUMN_TEXT, 1},
    {"about", N_("About"), COLUMN_MESSAGE, 1},
    {0},
};

const Screen screen_settings = {
    .name = "settings",
    .title = N_("Settings"),
    .help = N_("Settings, and the amounts from which two approvers are needed"),
    .group = GROUP_SETUP,
    .place = 1,
    .relation = "payops.settings",
    .columns = columns,
    .keys = WORDS("id"),
    .ascending = TRUE,
    .has_pane = TRUE,
    .sections = (const Section[]){{"tickets", N_("Changes"), .screen = "tickets", .filter = "ref"}, {0}},
    .actions =
        (const Action[]){
            {"set", N_("Set"), 's', N_("Open a ticket to change this value"),
             (const Field[]){{"value", N_("Value")}, {0}}},
            {"threshold", N_("Set a threshold"), 't', N_("Open a ticket to give a currency a threshold of its own"),
             (const Field[]){{"currency", N_("Currency")}, {"amount", N_("Amount")}, {0}}, TRUE},
            {0},
        },
};
