/* What is overdue, with the evidence on it and the one thing that is safe to do. SQL decides which actions apply. */
#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Id"), .type = COLUMN_WORD},
    {"ref", N_("Record"), COLUMN_WORD, 1, .link = "@screen"},
    {"entity", N_("Entity"), COLUMN_WORD, 2, .values = WORDS("order", "refund", "reservation", "message")},
    {"since", N_("Age"), COLUMN_AGE, .rank = 1},
    {"amount", N_("Amount"), COLUMN_AMOUNT, .rank = 1},
    {"currency", N_("Currency"), .type = COLUMN_WORD},
    {"channel", N_("Channel"), COLUMN_WORD, .rank = 3},
    {"evidence", N_("Evidence"), COLUMN_MESSAGE, .rank = 1},
    {"recommended", N_("Do"), COLUMN_STATE, 1,
     .values = WORDS("confirm", "cancel", "succeed", "fail", "retry", "query", "close", "resend")},
    {"screen", N_("Screen"), .type = COLUMN_WORD},
    {0},
};

static const Column why_columns[] = {
    {"why", N_("Why"), COLUMN_MESSAGE, .rank = 1},
    {0},
};

static const Section sections[] = {
    {"advice", N_("What to do"), .query = "select payops.stuck_why($1) as why", .columns = why_columns},
    {"heard", N_("What was heard"), .query = "select * from payops.stuck_evidence($1)", .columns = columns_evidence},
    {0},
};

static const Field override_fields[] = {
    {"to", N_("Override to"), .values = WORDS("succeed", "fail", "confirm", "cancel")},
    {0},
};

static const Action actions[] = {
    {"confirm", N_("Confirm"), 'c', .help = N_("Post what every branch of a confirmed transaction holds")},
    {"cancel", N_("Release"), 'x', .help = N_("Cancel the transaction, and release what every branch holds")},
    {"succeed", N_("Succeed"), 's', .help = N_("Settle an order or refund that the channel says was paid")},
    {"fail", N_("Fail"), 'f', .help = N_("End an order or refund that the channel has finally failed or closed")},
    {"retry", N_("Retry"), 'r', .help = N_("Deliver a dead message again")},
    {"query", N_("Ask"), 'u', .help = N_("Have the worker ask the channel what became of it")},
    {"close", N_("Close it"), 'l', .help = N_("Have the worker close an order that the channel has not seen")},
    {"resend", N_("Resend"), 'e', .help = N_("Have the worker send a refund again, under its own number")},
    {"override", N_("Open ticket"), 'o', N_("Ask an approver for what the evidence does not decide"),
     .fields = override_fields},
    {0},
};

const Screen screen_stuck = {
    .name = "stuck",
    .title = N_("Stuck"),
    .help = N_("Overdue orders, refunds, reservations and messages, with what is safe to do"),
    .place = 31,
    .relation = "payops.stuck",
    .columns = columns,
    .keys = WORDS("since", "id"),
    .other_id = "ref",
    .empty = N_("Nothing is stuck."),
    .sections = sections,
    .has_pane = TRUE,
    .actions = actions,
};
