#include "payops/screen.h"

#define KINDS WORDS("account", "device", "ip")

static const Column columns[] = {
    {"id", N_("Id"), .type = COLUMN_WORD},
    {"kind", N_("Kind"), COLUMN_CODE, 1, .values = KINDS},
    {"value", N_("Value"), COLUMN_WORD, 1},
    {"created_at", N_("Added"), COLUMN_TIME, 2},
    {"added_by", N_("Added by"), COLUMN_WORD, 3},
    {"reason", N_("Reason"), COLUMN_TEXT, 1},
    {0},
};

const Screen screen_blacklist = {
    .name = "blacklist",
    .title = N_("Blacklist"),
    .help = N_("Accounts, devices and addresses for the risk rules"),
    .group = GROUP_RUNNING,
    .place = 6,
    .relation = "payops_source.blacklist",
    .columns = columns,
    .keys = WORDS("created_at", "id"),
    .other_id = "value",
    .empty = N_("The blacklist is empty."),
    .sections = (const Section[]){{"tickets", N_("Changes"), .screen = "tickets", .filter = "ref"}, {0}},
    .actions =
        (const Action[]){
            {"add", N_("Add"), 'a', N_("List an account, a device, an address or a network"),
             (const Field[]){{"kind", N_("Kind"), .values = KINDS}, {"value", N_("Value")}, {0}}, TRUE},
            {"remove", N_("Remove"), 'r', N_("Open a ticket to take it off the list")},
            {0},
        },
};
