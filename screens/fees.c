#include "payops/fee_fields.h"

#define KINDS WORDS("payment", "refund", "payout")

static const Column columns[] = {
    {"id", N_("Schedule"), COLUMN_WORD, 1},
    {"channel", N_("Channel"), COLUMN_WORD, 1, .link = "channels"},
    {"kind", N_("Kind"), COLUMN_CODE, 1, .values = KINDS},
    {"currency", N_("Cur."), COLUMN_WORD, 1},
    {"starts_on", N_("First day"), COLUMN_DATE, 1},
    {"ends_on", N_("Last day"), COLUMN_DATE, 2},
    FEE_COLUMNS,
    {"tolerance", N_("Tolerance"), COLUMN_FIGURE, 5},
    {0},
};

const Column columns_fee_examples[] = {
    {"amount", N_("Amount"), COLUMN_AMOUNT, 2},
    {"fee", N_("Fee"), COLUMN_FIGURE, 1},
    {"arithmetic", N_("Arithmetic"), COLUMN_MESSAGE, 1},
    {"currency", N_("Currency"), COLUMN_WORD},
    {0},
};

static const Section sections[] = {
    {"examples", N_("Examples"), "select * from payops.schedule_examples('fees', $1)", columns_fee_examples},
    {"rechecks", N_("Days that need a recheck"),
     "select * from payops.fee_rechecks where schedule_id = $1 order by date limit 400",
     (const Column[]){{"date", N_("Date"), COLUMN_DATE, 1, .link = "batches", .link_id = "batch_id"},
                      {"batch_id", N_("Batch"), COLUMN_WORD, 1},
                      {0}}},
    {0},
};

static const Field add[] = {
    {"channel", N_("Channel")},
    {"kind", N_("Kind"), TRUE, KINDS, .hint = N_("payment if empty")},
    {"currency", N_("Currency"), TRUE, .hint = N_("the channel's if empty")},
    FEE_FIRST_DAY,
    {"rate", N_("Rate"), .hint = N_("a percentage, such as 0.6%")},
    FEE_FIELDS,
    {"tolerance", N_("Tolerance"), TRUE, .hint = N_("by how much a line's fee may differ")},
    {0},
};

static const Field edit[] = {
    FEE_FIRST_DAY, {"rate", N_("Rate"), TRUE, .hint = N_("a percentage, such as 0.6%")},
    FEE_FIELDS,    {"tolerance", N_("Tolerance"), TRUE, .hint = N_("by how much a line's fee may differ")},
    {0},
};

static const Action actions[] = {
    {"add", N_("Add"), 'a', N_("Open a ticket to give a channel a schedule"), add, TRUE},
    {"edit", N_("Edit"), 'e', N_("Open a ticket to change it from a day on"), edit},
    {"end", N_("End"), 'x', N_("Open a ticket to have no schedule from a day on"), (const Field[]){FEE_FIRST_DAY, {0}}},
    {0},
};

const Screen screen_fees = {
    .name = "fees",
    .title = N_("Channel fees"),
    .help = N_("What each channel may charge, and since when"),
    .group = GROUP_BOOKS,
    .place = 4,
    .relation = "payops.fees",
    .columns = columns,
    .keys = WORDS("id"),
    .other_id = "channel",
    .empty = N_("No schedules. An admin adds one, and the channel's fees are then checked against it."),
    .sections = sections,
    .actions = actions,
};
