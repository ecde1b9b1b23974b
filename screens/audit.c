#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Row"), COLUMN_NUMBER, 3},
    {"created_at", N_("When"), COLUMN_TIME, 1},
    {"actor", N_("Who"), COLUMN_WORD, 1},
    {"action", N_("Did"), COLUMN_CODE, 1},
    {"screen", N_("Screen"), COLUMN_CODE, 4},
    {"ref", NC_("record", "To"), COLUMN_WORD, 1, .link = "@screen"},
    {"outcome", N_("Outcome"), COLUMN_STATE, 1, .values = WORDS("done", "already", "stale", "refused", "queued")},
    {"reason", N_("Reason"), COLUMN_TEXT, 2},
    {"fields", N_("Fields"), COLUMN_JSON},
    {"message", N_("Answer"), COLUMN_MESSAGE},
    {"before", N_("Before"), COLUMN_JSON},
    {"after", N_("After"), COLUMN_JSON},
    {"origin", NC_("origin", "From"), COLUMN_WORD, 6},
    {"application", N_("Program"), COLUMN_TEXT, RANK_MORE},
    {"request_id", N_("Request"), COLUMN_WORD, RANK_MORE},
    {"hash", N_("Hash"), COLUMN_WORD, RANK_MORE},
    {0},
};

const Screen screen_audit = {
    .name = "audit",
    .title = N_("Audit"),
    .help = N_("Every change, refusal and export: who, when and why"),
    .group = GROUP_SETUP,
    .place = 5,
    .relation = "payops.audit",
    .columns = columns,
    .keys = WORDS("id"),
    .empty = N_("Nobody has done anything yet."),
};
