#include "payops/screen.h"

const Column columns_sides[] = {
    {"side", N_("Side"), COLUMN_CODE, 1},
    {"state", N_("State"), COLUMN_STATE, 1},
    {"amount", N_("Amount"), COLUMN_AMOUNT, 1},
    {"fee", N_("Fee"), COLUMN_FIGURE, 1},
    {"note", "", COLUMN_MESSAGE, 1},
    {"currency", N_("Currency"), COLUMN_WORD, 0},
    {"differs", N_("Differs"), COLUMN_CODE, 0},
    {0},
};

const Column columns_evidence[] = {
    {"at", N_("When"), COLUMN_TIME, 1},
    {"source", N_("Source"), COLUMN_WORD, 1},
    {"says", N_("Says"), COLUMN_MESSAGE, 1},
    {0},
};

const Column columns_changes[] = {
    {"id", N_("Record"), COLUMN_WORD, 1, .link = "@entity"},
    {"entity", N_("Among"), COLUMN_CODE, 2},
    {"from", N_("From"), COLUMN_STATE, 1},
    {"to", N_("To"), COLUMN_STATE, 1},
    {0},
};

const Column columns_postings[] = {
    {"side", NC_("ledger", "Side"), COLUMN_CODE, 1},
    {"name", N_("Account"), COLUMN_TEXT, 1, .link = "accounts", .link_id = "account", .name_of = "account"},
    {"account", N_("Id"), COLUMN_WORD, 3},
    {"amount", N_("Amount"), COLUMN_AMOUNT, 1},
    {"before", N_("Before"), COLUMN_FIGURE, 2},
    {"after", N_("After"), COLUMN_FIGURE, 2},
    {"currency", N_("Currency"), COLUMN_WORD, 0},
    {0},
};

const Column columns_story[] = {
    {"at", N_("When"), COLUMN_TIME, 1},
    {"subject", N_("What"), COLUMN_CODE, 1, .link = "@screen", .link_id = "ref"},
    {"event", N_("Happened"), COLUMN_MESSAGE, 1},
    {"ref", N_("Record"), COLUMN_WORD, 2},
    {"screen", N_("Screen"), COLUMN_CODE, 0},
    {0},
};

const Column columns_roll_forward[] = {
    {"step", N_("Kind"), COLUMN_CODE, 1, .vocabulary = "balance"},
    {"flows", N_("Flows"), COLUMN_NUMBER, 2},
    {"money_in", N_("Money in"), COLUMN_FIGURE, 3, .link = "@screen"},
    {"money_out", N_("Money out"), COLUMN_FIGURE, 3, .link = "@screen"},
    {"amount", N_("Amount"), COLUMN_AMOUNT, 1, .link = "@screen"},
    {"currency", N_("Currency"), COLUMN_WORD},
    {0},
};
