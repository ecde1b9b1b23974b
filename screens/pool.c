#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Entry"), COLUMN_WORD},
    {"date", N_("Paid"), COLUMN_DATE, 1},
    {"channel", N_("Channel"), COLUMN_WORD, 1, .link = "channels"},
    {"kind", N_("Kind"), COLUMN_CODE, 1, .values = WORDS("payment", "refund", "payout")},
    {"ref", N_("Record"), COLUMN_WORD, 1, .link = "@screen"},
    {"amount", N_("Amount"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), COLUMN_WORD},
    {"waits_until", N_("Until"), COLUMN_DATE, 2},
    {"batch_id", N_("Batch"), COLUMN_WORD, 3, .link = "batches"},
    {0},
};

const Screen screen_pool = {
    .name = "pool",
    .title = N_("Pool"),
    .help = N_("Paid records that wait for a neighbouring day's statement"),
    .group = GROUP_RECONCILING,
    .place = 4,
    .relation = "payops.pool",
    .columns = columns,
    .keys = WORDS("date", "id"),
    .other_id = "ref",
    .empty = N_("Nothing waits for a line."),
};
