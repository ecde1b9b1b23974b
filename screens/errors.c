#include "payops/screen.h"
#include "payops/ticket_fields.h"

static const Column columns[] = {
    {"id", N_("Error"), COLUMN_WORD, 1},
    {"date", N_("Date"), COLUMN_DATE, 2},
    {"channel", N_("Channel"), COLUMN_WORD, 3, .link = "channels"},
    {"type", N_("Type"), COLUMN_CODE, 1,
     .values =
         WORDS("platform_missing", "channel_missing", "status_mismatch", "platform_amount_low", "platform_amount_high",
               "fee_mismatch", "currency_mismatch", "channel_mismatch", "duplicate", "repeated_line", "ledger_mismatch",
               "settlement", "channel_fee", "dispute", "other_movement", "recovery", "balance_mismatch")},
    {"kind", N_("Kind"), COLUMN_CODE, 6, .values = WORDS("payment", "refund", "payout", "line", "account")},
    {"ref", N_("Record"), COLUMN_WORD, 1, .link = "@screen"},
    {"platform_amount", N_("Platform"), COLUMN_FIGURE, 5},
    {"channel_amount", N_("Theirs"), COLUMN_FIGURE, 5},
    {"difference", N_("Difference"), COLUMN_AMOUNT, 1, .sorts_by = "difference"},
    {"currency", N_("Currency"), COLUMN_WORD},
    {"state", N_("State"), COLUMN_STATE, .values = WORDS("open", "closed")},
    {"stage", N_("Stage"), COLUMN_STATE, 1},
    {"proposed", N_("Proposed"), COLUMN_CODE, 5},
    {"ticket", N_("Ticket"), COLUMN_WORD, 4, .link = "tickets"},
    {"batch_id", N_("Batch"), COLUMN_WORD, .link = "batches"},
    {"line_id", N_("Line"), COLUMN_WORD, .link = "lines"},
    {"line_ref", N_("Item"), COLUMN_TEXT, 7},
    {"adjusted", N_("Adjusted"), COLUMN_FLAG},
    {"held", N_("Held open"), COLUMN_FLAG},
    {"opened_at", N_("Opened"), COLUMN_TIME},
    {"closed_at", N_("Closed"), COLUMN_TIME},
    {0},
};

static const Column adjustments[] = {
    {"created_at", N_("When"), COLUMN_TIME, 1},       {"ticket", N_("Ticket"), COLUMN_WORD, 1, .link = "tickets"},
    {"resolution", N_("Resolution"), COLUMN_CODE, 1}, {"covers", NC_("amount", "Covers"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), COLUMN_WORD},        {0},
};

static const Section sections[] = {
    {"sides", N_("The three sides now"), "select * from payops.error_sides($1)", columns_sides},
    {"schedule", N_("Fee schedule"), "select * from payops.error_arithmetic($1)",
     (const Column[]){{"says", "", COLUMN_MESSAGE, 1, .link = "fees", .link_id = "schedule_id"},
                      {"schedule_id", N_("Schedule"), COLUMN_WORD},
                      {0}}},
    {"adjustments", N_("Adjustments"), "select * from payops.error_adjustments where error_id = $1 order by id",
     adjustments},
    {0},
};

const Screen screen_errors = {
    .name = "errors",
    .title = N_("Errors"),
    .help = N_("Differences, settlements and disputes; a surplus is positive"),
    .group = GROUP_RECONCILING,
    .place = 2,
    .relation = "payops.errors",
    .columns = columns,
    .keys = WORDS("id"),
    .other_id = "ref",
    .empty = N_("No errors."),
    .has_pane = TRUE,
    .sections = sections,
    .actions =
        (const Action[]){
            {"propose", N_("Propose"), 'p', N_("Propose a resolution, for an approver to decide"), fields_proposal},
            {0},
        },
};
