#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Batch"), COLUMN_WORD, 1},
    {"date", N_("Date"), COLUMN_DATE, 1},
    {"channel", N_("Channel"), COLUMN_WORD, 1, .link = "channels"},
    {"state", N_("State"), COLUMN_STATE, 1, .values = WORDS("clean", "errors")},
    {"lines", N_("Lines"), COLUMN_NUMBER, 1},
    {"errors", N_("Errors"), COLUMN_NUMBER, 1},
    {"pooled", N_("Pool"), COLUMN_NUMBER, 1},
    {"covers", N_("Covers"), COLUMN_CODE, 4},
    {"compared", N_("Compared"), COLUMN_CODE, 5, .values = WORDS("three-way", "two-way")},
    {"revision", N_("Revision"), COLUMN_NUMBER, 6},
    {"run_at", N_("Checked"), COLUMN_TIME, 2},
    {"run_by", N_("By"), COLUMN_WORD, 3},
    {0},
};

static const Column totals[] = {
    {"kind", N_("Kind"), COLUMN_CODE, 1},
    {"side", N_("Side"), COLUMN_CODE, 1},
    {"count", N_("Count"), COLUMN_NUMBER, 1},
    {"amount", N_("Amount"), COLUMN_AMOUNT, 1},
    {"fee", N_("Fees"), COLUMN_FIGURE, 1},
    {"currency", N_("Currency"), COLUMN_WORD},
    {0},
};

static const Column bridge[] = {
    {"step", NC_("bridge", "Step"), COLUMN_CODE, 1, .link = "@screen"},
    {"count", N_("Count"), COLUMN_NUMBER, 1},
    {"amount", N_("Net amount"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), COLUMN_WORD},
    {0},
};

static const Column files[] = {
    {"name", N_("File"), COLUMN_TEXT, 1, .link = "@screen"},
    {"lines", N_("Lines"), COLUMN_NUMBER, 1},
    {"state", N_("State"), COLUMN_STATE, 1},
    {"revision", N_("Revision"), COLUMN_NUMBER, 3},
    {"loaded_at", N_("Loaded"), COLUMN_TIME, 1},
    {"loaded_by", N_("By"), COLUMN_WORD, 1},
    {"fetched", N_("Fetched"), COLUMN_FLAG, 4},
    {"profile", N_("Profile"), COLUMN_WORD, 2},
    {"sha256", N_("SHA-256"), COLUMN_WORD, 5},
    {0},
};

static const Section sections[] = {
    {"findings", N_("Errors"), .screen = "errors", .filter = "batch_id"},
    {"unbooked_fees", N_("Unbooked fees"), .screen = "unbooked_fees", .filter = "batch_id"},
    {"totals", N_("Totals"), "select * from payops.batch_totals where batch_id = $1 order by position", totals},
    {"bridge", N_("Bridge from the platform to the channel"), "select * from payops.batch_bridge($1)", bridge},
    {"files", N_("Files"), "select * from payops.batch_files where batch_id = $1 order by delivery_id, position",
     files},
    {0},
};

const Screen screen_batches = {
    .name = "batches",
    .title = N_("Batches"),
    .help = N_("Each channel's days: the statement against the platform and the ledger"),
    .group = GROUP_RECONCILING,
    .place = 1,
    .relation = "payops.batches",
    .columns = columns,
    .keys = WORDS("date", "id"),
    .empty = N_("No batches. Press l to load a statement, or run payops reconcile."),
    .sections = sections,
    .loads = LOADS_STATEMENTS,
};
