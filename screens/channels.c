#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Channel"), COLUMN_WORD, 1},
    {"profile", N_("Profile"), COLUMN_WORD, 1},
    {"zone", N_("Zone"), COLUMN_WORD, 1},
    {"currency", N_("Currency"), COLUMN_WORD, 2},
    {"buffer_days", N_("Buffer"), COLUMN_NUMBER, 2},
    {"last_batch", N_("Last day"), COLUMN_DATE, 1},
    {"missing_days", N_("Missing"), COLUMN_NUMBER, 1},
    {"added_by", N_("Added by"), COLUMN_WORD, 3},
    {"added_at", N_("Added"), COLUMN_TIME, 3},
    {0},
};

static const Section sections[] = {
    {"missing", N_("Days without a statement"),
     "select date from payops.missing_batches where channel = $1 order by date desc limit 10",
     (const Column[]){{"date", N_("Date"), COLUMN_DATE, 1}, {0}}},
    {"batches", N_("Batches"), .screen = "batches", .filter = "channel"},
    {0},
};

const Screen screen_channels = {
    .name = "channels",
    .title = N_("Channels"),
    .help = N_("Whose statements are reconciled, in which format and time zone"),
    .place = 40,
    .relation = "payops.channels",
    .columns = columns,
    .keys = WORDS("id"),
    .ascending = TRUE,
    .empty = N_("No channels. An admin registers one with payops channels add."),
    .sections = sections,
};
