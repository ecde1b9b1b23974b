/* Its sections are what JSON shows; src/format/home.c draws them. */
#include "payops/screen.h"

static const Column columns[] = {
    {"screen", N_("Among"), COLUMN_CODE, 1},   {"label", N_("Group"), COLUMN_CODE, 1},
    {"count", N_("Count"), COLUMN_NUMBER, 1},  {"amount", N_("Amount"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), COLUMN_WORD}, {"capped", N_("Or more"), COLUMN_FLAG, 2},
    {"filter", N_("Filter"), COLUMN_TEXT, 2},  {0},
};

static const Column period[] = {
    {"since", "", COLUMN_TIME},         {"bar_hours", "", COLUMN_NUMBER}, {"counted_at", "", COLUMN_TIME},
    {"age_seconds", "", COLUMN_NUMBER}, {"complete", "", COLUMN_FLAG},    {0},
};

static const Column channels[] = {
    {"channel", "", COLUMN_WORD},         {"orders", "", COLUMN_NUMBER},
    {"paid", "", COLUMN_NUMBER},          {"failed", "", COLUMN_NUMBER},
    {"success_rate", "", COLUMN_DECIMAL}, {"paid_amounts", "", COLUMN_JSON},
    {"orders_by_bar", "", COLUMN_JSON},   {"paid_by_bar", "", COLUMN_JSON},
    {"failed_by_bar", "", COLUMN_JSON},   {0},
};

static const Column batches[] = {
    {"channel", "", COLUMN_WORD},  {"date", "", COLUMN_DATE},     {"state", "", COLUMN_STATE},
    {"errors", "", COLUMN_NUMBER}, {"batch_id", "", COLUMN_WORD}, {0},
};

static const Column statements[] = {
    {"channel", "", COLUMN_WORD},
    {"date", "", COLUMN_DATE},
    {"days", "", COLUMN_NUMBER},
    {0},
};

static const Column alerts[] = {
    {"id", "", COLUMN_WORD},
    {"state", "", COLUMN_STATE},
    {"summary", "", COLUMN_MESSAGE},
    {"alerts", "", COLUMN_NUMBER},
    {0},
};

static const Section sections[] = {
    {"alerts", NULL, "select * from payops.home_alerts", alerts},
    {"waiting", NULL, "select * from payops.home order by screen, place, id", columns},
    {"statements", NULL, "select * from payops.home_statements order by date desc nulls last, channel", statements},
    {"volume", NULL, "select * from payops.home_period", period},
    {"channels", NULL, "select * from payops.home_channels order by channel", channels},
    {"batches", NULL, "select * from payops.home_batches order by channel, date", batches},
    {"orders", N_("Latest orders"), .screen = "orders"},
    {0},
};

const Screen screen_home = {
    .name = "home",
    .title = N_("Home"),
    .help = N_("What is wrong, and what waits for you"),
    .group = GROUP_WORK,
    .place = 1,
    .relation = "payops.home",
    .columns = columns,
    .keys = WORDS("screen", "place", "id"),
    .ascending = TRUE,
    .is_overview = TRUE,
    .loads = LOADS_STATEMENTS,
    .sections = sections,
};
