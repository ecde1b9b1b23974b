#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Id"), COLUMN_WORD, RANK_MORE, .finder = "payops.receivables_by_id"},
    {"period", N_("Period"), COLUMN_WORD, 1, .finder = "payops.receivables_by_period"},
    {"channel", N_("Channel"), COLUMN_WORD, 1, .link = "channels"},
    {"opening", N_("Opening"), COLUMN_FIGURE, 1, .link = "@screen"},
    {"payments", N_("Payments"), COLUMN_FIGURE, 2, .link = "@screen"},
    {"refunds", N_("Refunds"), COLUMN_FIGURE, 4, .link = "@screen"},
    {"fees", N_("Fees"), COLUMN_FIGURE, 5, .link = "@screen"},
    {"disputes", N_("Disputes"), COLUMN_FIGURE, 6, .link = "@screen"},
    {"payouts", N_("Payouts"), COLUMN_FIGURE, 3, .link = "@screen"},
    {"adjustments", NC_("amount", "Adjustments"), COLUMN_FIGURE, 7, .link = "@screen"},
    {"closing", N_("Closing"), COLUMN_AMOUNT, 1, .link = "@screen"},
    {"currency", N_("Currency"), COLUMN_WORD},
    {"state", N_("State"), COLUMN_STATE, 8, .values = WORDS("provisional", "final")},
    {"first_day", N_("First day"), COLUMN_DATE, RANK_MORE},
    {"last_day", N_("Last day"), COLUMN_DATE, RANK_MORE},
    {"zone", N_("Zone"), COLUMN_WORD, RANK_MORE},
    {0},
};

static const Column gaps[] = {
    {"missing", N_("Missing"), COLUMN_WORD, 1},
    {"effect", N_("Effect"), COLUMN_MESSAGE, 1},
    {0},
};

const Screen screen_receivables = {
    .name = "receivables",
    .title = N_("Receivables"),
    .help = N_("What each channel owes, from opening to closing balance"),
    .group = GROUP_BOOKS,
    .place = 2,
    .relation = "payops.receivables",
    .columns = columns,
    .keys = WORDS("first_day", "id"),
    .empty = N_("No receivable has flows. It takes accounts of the kind receivable, each with a channel."),
    .sections =
        (const Section[]){
            {"kinds", N_("By kind"), "select * from payops.receivable_steps($1)", columns_roll_forward},
            {"gaps", N_("The source lacks"), "select * from payops.ledger_gaps() where $1::text is not null", gaps},
            {0},
        },
    .is_report = TRUE,
    .zone_from = "zone",
};
