#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Period"), COLUMN_WORD, 1},
    {"state", N_("State"), COLUMN_STATE, 1, .values = WORDS("current", "ended", "in_review", "closed", "earlier"),
     .vocabulary = "period"},
    {"first_day", N_("First day"), COLUMN_DATE},
    {"last_day", N_("Last day"), COLUMN_DATE},
    {"zone", N_("Zone"), COLUMN_WORD},
    {"ticket", N_("Ticket"), COLUMN_WORD, 2, .link = "tickets"},
    {"proposed_by", N_("Proposer"), COLUMN_WORD, 1},
    {"proposed_at", N_("Proposed"), COLUMN_TIME, RANK_MORE},
    {"reason", N_("Reason"), COLUMN_TEXT, RANK_MORE},
    {"approved_by", N_("Approver"), COLUMN_WORD, 1},
    {"closed_at", NC_("period", "Closed"), COLUMN_TIME, 1},
    {"sealed", N_("Sealed"), COLUMN_FLAG, RANK_MORE},
    {"audit_rows", N_("Audit rows"), COLUMN_NUMBER, RANK_MORE},
    {"audit_head", N_("Audit head"), COLUMN_WORD, RANK_MORE},
    {"previous_hash", N_("Hash before"), COLUMN_WORD, RANK_MORE},
    {"hash", N_("Hash"), COLUMN_WORD, 3},
    {0},
};

const Column columns_obstacles[] = {
    {"what", NC_("period", "What"), COLUMN_MESSAGE, 1, .link = "@screen", .link_id = "link"},
    {"count", N_("Count"), COLUMN_NUMBER, 1},
    {"amount", N_("Amount"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), COLUMN_WORD},
    {"effect", NC_("period", "Closing"), COLUMN_STATE, 1},
    {"obstacle", N_("Kind"), COLUMN_CODE, .vocabulary = "obstacle"},
    {0},
};

static const Column backdated[] = {
    {"account", N_("Accounts"), COLUMN_CODE, 1, .link = "@screen"},
    {"currency", N_("Currency"), COLUMN_WORD, 1},
    {"flows", N_("Flows"), COLUMN_NUMBER, 1},
    {"opening", N_("Opening"), COLUMN_FIGURE, 1},
    {"debits", N_("Debits"), COLUMN_FIGURE, 1},
    {"credits", N_("Credits"), COLUMN_FIGURE, 1},
    {0},
};

static const Column left_out[] = {
    {"missing", N_("The source lacks"), COLUMN_WORD, 1},
    {"what", N_("Effect"), COLUMN_MESSAGE, 1},
    {0},
};

static const Column trial_balance[] = {
    {"account", N_("Accounts"), COLUMN_CODE, 1, .link = "@screen"},
    {"currency", N_("Cur."), COLUMN_WORD, 1},
    {"opening", N_("Opening"), COLUMN_FIGURE, 2},
    {"debits", N_("Debits"), COLUMN_FIGURE, 1},
    {"credits", N_("Credits"), COLUMN_FIGURE, 1},
    {"closing", N_("Closing"), COLUMN_FIGURE, 1},
    {"flows", N_("Flows"), COLUMN_NUMBER, 3},
    {0},
};

static const Column business[] = {
    {"item", N_("Item"), COLUMN_CODE, 1, .link = "@screen"},
    {"channel", N_("Channel"), COLUMN_WORD, 1},
    {"currency", N_("Cur."), COLUMN_WORD, 1},
    {"records", N_("Records"), COLUMN_NUMBER, 5},
    {"recorded", N_("Recorded"), COLUMN_FIGURE, 1},
    {"cut_off", N_("Cut-off"), COLUMN_FIGURE, 2},
    {"tickets", N_("Tickets"), COLUMN_FIGURE, 2},
    {"unexplained", N_("Unexplained"), COLUMN_FIGURE, 1},
    {"ledger", N_("Ledger"), COLUMN_FIGURE, 3},
    {0},
};

static const Column cut_off[] = {
    {"ref", N_("Record"), COLUMN_WORD, 1, .link = "@screen"},
    {"item", N_("Item"), COLUMN_CODE, 1},
    {"channel", N_("Channel"), COLUMN_WORD, 2},
    {"amount", N_("Amount"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), COLUMN_WORD},
    {"paid_on", N_("Paid"), COLUMN_DATE, 1},
    {"posted_on", N_("Posted"), COLUMN_DATE, 1},
    {"timing", N_("Timing"), COLUMN_CODE, 3},
    {0},
};

static const Column receivables[] = {
    {"channel", N_("Channel"), COLUMN_WORD, 1, .link = "@screen", .link_id = "link"},
    {"currency", N_("Cur."), COLUMN_WORD, 1},
    {"opening", N_("Opening"), COLUMN_FIGURE, 1},
    {"payments", N_("Payments"), COLUMN_FIGURE, 2},
    {"refunds", N_("Refunds"), COLUMN_FIGURE, 2},
    {"fees", N_("Fees"), COLUMN_FIGURE, 2},
    {"disputes", N_("Disputes"), COLUMN_FIGURE, 4},
    {"payouts", N_("Payouts"), COLUMN_FIGURE, 3},
    {"adjustments", NC_("amount", "Adjustments"), COLUMN_FIGURE, 4},
    {"closing", N_("Closing"), COLUMN_FIGURE, 1},
    {0},
};

static const Column bridges[] = {
    {"channel", N_("Channel"), COLUMN_WORD, 1}, {"step", NC_("bridge", "Step"), COLUMN_CODE, 1, .link = "@screen"},
    {"count", N_("Count"), COLUMN_NUMBER, 1},   {"amount", N_("Payments less refunds"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), COLUMN_WORD},  {0},
};

static const Column aged_errors[] = {
    {"days", N_("Days"), COLUMN_CODE, 1, .link = "@screen"},
    {"currency", N_("Currency"), COLUMN_WORD, 1},
    {"errors", N_("Errors"), COLUMN_NUMBER, 1},
    {"surplus", N_("Surplus"), COLUMN_FIGURE, 1},
    {"shortage", N_("Shortage"), COLUMN_FIGURE, 1},
    {0},
};

static const Column open_errors[] = {
    {"ticket", N_("Ticket"), COLUMN_WORD, 1, .link = "tickets"},
    {"date", N_("Date"), COLUMN_DATE, 1},
    {"days", N_("Days"), COLUMN_NUMBER, 3},
    {"channel", N_("Channel"), COLUMN_WORD, 2},
    {"type", N_("Type"), COLUMN_CODE, 1},
    {"ref", N_("Record"), COLUMN_WORD, 4},
    {"difference", N_("Difference"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), COLUMN_WORD},
    {0},
};

static const Column adjustment_totals[] = {
    {"resolution", N_("Resolution"), COLUMN_CODE, 1, .link = "@screen"},
    {"corrects", N_("Corrects"), COLUMN_WORD, 1, .link = "periods"},
    {"tickets", N_("Tickets"), COLUMN_NUMBER, 1},
    {"amount", N_("Amount"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), COLUMN_WORD},
    {0},
};

static const Column adjustments[] = {
    {"ticket", N_("Ticket"), COLUMN_WORD, 1, .link = "tickets"},
    {"done_at", NC_("time", "Booked"), COLUMN_TIME, 3},
    {"type", N_("Type"), COLUMN_CODE, 4},
    {"resolution", N_("Resolution"), COLUMN_CODE, 1},
    {"channel", N_("Channel"), COLUMN_WORD, 5},
    {"ref", N_("Record"), COLUMN_WORD},
    {"amount", N_("Amount"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), COLUMN_WORD},
    {"debit", N_("Debit"), COLUMN_TEXT},
    {"credit", N_("Credit"), COLUMN_TEXT},
    {"proposed_by", N_("Proposer"), COLUMN_WORD, 1},
    {"approved_by", N_("Approvers"), COLUMN_TEXT, 1},
    {"corrects", N_("Corrects"), COLUMN_WORD, 2, .link = "periods"},
    {"reverses", N_("Reverses"), COLUMN_WORD, 6, .link = "tickets"},
    {"reason", N_("Reason"), COLUMN_TEXT, 7},
    {0},
};

static const Column loaded_by_hand[] = {
    {"first_day", N_("First day"), COLUMN_DATE, 1, .link = "@screen"},
    {"last_day", N_("Last day"), COLUMN_DATE, 1},
    {"channel", N_("Channel"), COLUMN_WORD, 1},
    {"file", N_("File"), COLUMN_TEXT, 1},
    {"lines", N_("Lines"), COLUMN_NUMBER, 2},
    {"state", N_("State"), COLUMN_STATE, 3},
    {"loaded_by", N_("By"), COLUMN_WORD, 1},
    {"loaded_at", N_("Loaded"), COLUMN_TIME, 4},
    {"corrects", N_("Corrects"), COLUMN_WORD, 2, .link = "periods"},
    {"sha256", N_("SHA-256"), COLUMN_WORD, 5},
    {0},
};

#define PART(name, title, columns)                                                                                     \
    {                                                                                                                  \
        name, title, "select * from payops.period_part($1, '" name "')", columns, .gives_objects = TRUE                \
    }

/* The screen has its first rows, and an export all. */
#define LONG_PART(name, title, columns)                                                                                \
    {                                                                                                                  \
        name, title, "select * from payops.period_part($1, '" name "', 20)", columns,                                  \
            .whole = "select * from payops.period_part($1, '" name "')", .gives_objects = TRUE                         \
    }

static const Section sections[] = {
    {"backdated", N_("Dated into it since it closed"), "select * from payops.period_backdated($1)", backdated,
     .unexported = TRUE},
    PART("obstacles", N_("Open items"), columns_obstacles),
    PART("left_out", N_("Left out"), left_out),
    PART("trial_balance", N_("Trial balance"), trial_balance),
    PART("business", N_("Business totals"), business),
    LONG_PART("cut_off", N_("Cut-off"), cut_off),
    PART("receivables", N_("Receivables"), receivables),
    PART("bridges", N_("Bridges"), bridges),
    PART("aged_errors", N_("Aged open errors"), aged_errors),
    LONG_PART("open_errors", N_("Largest open errors"), open_errors),
    PART("adjustment_totals", N_("Adjustments in total"), adjustment_totals),
    LONG_PART("adjustments", N_("Adjustments"), adjustments),
    LONG_PART("loaded_by_hand", N_("Statements loaded by hand"), loaded_by_hand),
    {"corrections", N_("Corrected since"), .screen = "tickets", .filter = "corrects", .unexported = TRUE},
    {0},
};

const Screen screen_periods = {
    .name = "periods",
    .title = N_("Periods"),
    .help = N_("Month end: what stands in the way of closing, and the report"),
    .group = GROUP_BOOKS,
    .place = 1,
    .relation = "payops.periods",
    .columns = columns,
    .keys = WORDS("id"),
    .sections = sections,
    .actions =
        (const Action[]){
            {"close", N_("Close period"), 'c', N_("Open a ticket to close the month and freeze its report")},
            {0},
        },
    .is_report = TRUE,
    .frozen = "select line from payops.period_text($1)",
    .zone_from = "zone",
    .dated_by = "closed_at",
};
