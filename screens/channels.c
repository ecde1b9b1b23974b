#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Channel"), COLUMN_WORD, 1},
    {"breaker", N_("Breaker"), COLUMN_STATE, 1, .values = WORDS("closed", "open", "half_open"),
     .vocabulary = "breaker"},
    {"since", N_("Since"), .type = COLUMN_TIME},
    {"pinned_until", N_("Pinned until"), COLUMN_TIME, 2},
    {"calls", N_("Calls"), COLUMN_NUMBER, 4},
    {"failed", N_("Fail %"), COLUMN_NUMBER, 1},
    {"latency_ms", N_("Latency ms"), COLUMN_NUMBER, 2},
    {"weight", N_("Weight"), COLUMN_NUMBER, 4},
    {"share", N_("Share %"), COLUMN_NUMBER, 2},
    {"currencies", N_("Routes"), COLUMN_WORD, 4},
    {"profile", N_("Profile"), COLUMN_WORD, 3},
    {"zone", N_("Zone"), COLUMN_WORD, 3},
    {"currency", N_("Currency"), COLUMN_WORD, 5},
    {"buffer_days", N_("Buffer days"), COLUMN_NUMBER, 5},
    {"last_batch", NC_("statement", "Last day"), COLUMN_DATE, 1},
    {"missing_days", N_("Days missing"), COLUMN_NUMBER, 1},
    {"retired_after", N_("Retired after"), COLUMN_DATE, 4},
    {"added_by", N_("Added by"), COLUMN_WORD, 6},
    {"added_at", N_("Added"), COLUMN_TIME, 6},
    {0},
};

static const Section sections[] = {
    {"missing", N_("Days without a statement"),
     "select date from payops.missing_batches where channel = $1 order by date desc limit 10",
     (const Column[]){{"date", N_("Date"), COLUMN_DATE, 1}, {0}}},
    {"batches", N_("Batches"), .screen = "batches", .filter = "channel"},
    {0},
};

static const Field pin[] = {
    {"to", N_("Breaker"), .values = WORDS("open", "closed"), .vocabulary = "breaker"},
    {"for", N_("How long"), .hint = N_("such as 30m or 2h")},
    {0},
};

static const Field route[] = {
    {"weight", N_("Weight"), .hint = N_("0 to 1000")},
    {"currencies", N_("Currencies"), TRUE, .hint = N_("such as CNY,USD")},
    {0},
};

static const Field retire[] = {
    {"after", N_("Last day"), TRUE, .hint = N_("by default, that of its last statement")},
    {0},
};

static const Action actions[] = {
    {"pin", N_("Pin"), 'p', N_("Hold the breaker open or closed for a time, such as 30m"), pin},
    {"unpin", N_("Unpin"), 'u', N_("Let the calls decide again")},
    {"route", N_("Route"), 'r', N_("Open a ticket to set its weight and currencies"), route},
    {"unroute", N_("Remove route"), 'x', N_("Open a ticket to remove its route and breaker")},
    {"retire", N_("Retire"), 't', N_("Await no statement for the days after its last"), retire},
    {"reinstate", N_("Reinstate"), 'i', N_("Await its statements again")},
    {0},
};

const Screen screen_channels = {
    .name = "channels",
    .title = N_("Channels"),
    .help = N_("Each channel's breaker, route and statement format"),
    .group = GROUP_RUNNING,
    .place = 1,
    .relation = "payops.channels_shown",
    .columns = columns,
    .keys = WORDS("id"),
    .ascending = TRUE,
    .empty = N_("No channels. An admin registers one with payops channels add."),
    .sections = sections,
    .actions = actions,
};
