#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Message"), COLUMN_WORD, 1, .sorts_by = "id"},
    {"created_at", N_("Created"), COLUMN_TIME, 1},
    {"state", N_("State"), COLUMN_STATE, 1, .values = WORDS("pending", "sent", "dead")},
    {"topic", N_("Topic"), COLUMN_WORD, 2},
    {"attempts", N_("Tries"), COLUMN_NUMBER, 2},
    {"ref", NC_("record", "About"), COLUMN_WORD, 3, .link = LINK_ANYWHERE},
    {"next_at", N_("Next try"), COLUMN_TIME, 5},
    {"last_error", N_("Last error"), COLUMN_TEXT, 4},
    {"payload", N_("Payload"), COLUMN_JSON},
    COLUMNS_OF_ANY_SOURCE,
    {0},
};

const Screen screen_messages = {
    .name = "messages",
    .title = N_("Messages"),
    .help = N_("Webhooks and the outbox: what was sent, and whether it arrived"),
    .group = GROUP_PAYMENTS,
    .place = 7,
    .relation = "payops_source.messages",
    .columns = columns,
    .keys = WORDS("created_at", "id"),
    .found_by = WORDS("id"),
    .sections =
        (const Section[]){
            {"audit", N_("Audit"), .screen = "audit", .filter = "ref"},
            {0},
        },
    .actions =
        (const Action[]){
            {"retry", N_("Retry"), 'r', N_("Put a dead message back in the outbox")},
            {0},
        },
};
