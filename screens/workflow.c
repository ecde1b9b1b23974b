#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Step"), COLUMN_WORD},
    {"from_state", NC_("state", "From"), COLUMN_STATE, 1},
    {"action", N_("Action"), COLUMN_CODE, 1},
    {"to_state", NC_("state", "To"), COLUMN_STATE, 1},
    {"role", N_("Role"), COLUMN_TEXT, 1},
    {"position", N_("Position"), COLUMN_NUMBER},
    {0},
};

static const Field step[] = {
    {"from", NC_("state", "From"), .is_code = TRUE},
    {"action", N_("Action"), .is_code = TRUE},
    {"to", NC_("state", "To"), .is_code = TRUE},
    {"role", N_("Roles")},
    {0},
};

const Screen screen_workflow = {
    .name = "workflow",
    .title = N_("Workflow"),
    .help = N_("The steps that a ticket can take, and who takes them"),
    .group = GROUP_SETUP,
    .place = 3,
    .relation = "payops.workflow",
    .columns = columns,
    .keys = WORDS("position"),
    .ascending = TRUE,
    .actions =
        (const Action[]){
            {"add", N_("Add"), 'a', N_("Open a ticket to add a step, or to replace one"), step, TRUE},
            {"remove", N_("Remove"), 'r', N_("Open a ticket to remove this step")},
            {0},
        },
};
