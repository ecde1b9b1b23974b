#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Finding"), COLUMN_NUMBER, 3},
    {"created_at", N_("Found"), COLUMN_TIME, 2},
    {"rule", N_("Rule"), COLUMN_WORD, 1, .link = "rules"},
    {"ref", N_("Record"), COLUMN_WORD, 1, .link = "@screen"},
    {"state", N_("State"), COLUMN_STATE, 1, .values = WORDS("open", "reviewed")},
    {"amount", N_("Amount"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), .type = COLUMN_WORD},
    {"action", N_("Action"), COLUMN_CODE, 3, .values = WORDS("flag", "alert")},
    {"channel", N_("Channel"), COLUMN_WORD, 5},
    {"seen", N_("Seen"), COLUMN_TEXT, 4},
    {"condition", N_("Condition"), .type = COLUMN_TEXT},
    {"order_id", N_("Order"), COLUMN_WORD, .link = "orders"},
    {"reviewed_by", N_("Reviewed by"), .type = COLUMN_WORD},
    {"reviewed_at", N_("Reviewed"), .type = COLUMN_TIME},
    {"review", N_("Reason"), .type = COLUMN_TEXT},
    {"group", N_("Group"), COLUMN_CODE, RANK_MORE, .values = WORDS("format", "audit")},
    {"kind", N_("Kind"), COLUMN_CODE, RANK_MORE, .values = WORDS("payment", "refund")},
    {"screen", N_("Screen"), COLUMN_CODE, RANK_MORE},
    {"facts", N_("Fields"), COLUMN_JSON, RANK_MORE},
    {0},
};

const Screen screen_findings = {
    .name = "findings",
    .title = N_("Findings"),
    .help = N_("Payments and refunds that a format or audit rule matched"),
    .group = GROUP_WORK,
    .place = 5,
    .relation = "payops.findings",
    .columns = columns,
    .keys = WORDS("created_at", "id"),
    .other_id = "ref",
    .empty = N_("No findings."),
    .actions =
        (const Action[]){{"review", N_("Review"), 'r', N_("Note that it was looked into, and what came of it")}, {0}},
};
