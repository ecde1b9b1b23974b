#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Id"), COLUMN_WORD, 1},
    {"date", N_("Date"), COLUMN_DATE, 1},
    {"channel", N_("Channel"), COLUMN_WORD, 1, .link = "channels"},
    {"state", N_("State"), COLUMN_STATE, 1, .values = WORDS("open", "booked")},
    {"charged", N_("Taken"), COLUMN_FIGURE, 2},
    {"booked", N_("Booked"), COLUMN_FIGURE, 2},
    {"remaining", N_("To book"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), COLUMN_WORD},
    {"batch_id", N_("Batch"), COLUMN_WORD, .link = "batches"},
    {0},
};

const Screen screen_unbooked_fees = {
    .name = "unbooked_fees",
    .title = N_("Unbooked fees"),
    .help = N_("Each day's fees that a statement shows and no record carries"),
    .group = GROUP_RECONCILING,
    .place = 6,
    .relation = "payops.unbooked_fees",
    .columns = columns,
    .keys = WORDS("date", "id"),
    .empty = N_("Every fee on the statements belongs to a record that has one."),
    .sections = (const Section[]){{"tickets", N_("Tickets"), .screen = "tickets", .filter = "ref"}, {0}},
    .actions = (const Action[]){{"book", N_("Book"), 'b', N_("Open a ticket to book what the channel took")}, {0}},
};
