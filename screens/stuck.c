/* What is overdue, with the evidence on it and the one thing that is safe to do. SQL decides which actions apply. */
#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Id"), COLUMN_WORD, .rank = RANK_MORE},
    {"ref", N_("Record"), COLUMN_WORD, 1, .link = "@screen"},
    {"entity", N_("Entity"), COLUMN_CODE, 2, .values = WORDS("order", "refund", "payout", "reservation", "message")},
    {"since", N_("Age"), COLUMN_AGE, .rank = 1},
    {"amount", N_("Amount"), COLUMN_AMOUNT, .rank = 1},
    {"currency", N_("Currency"), .type = COLUMN_WORD},
    {"channel", N_("Channel"), COLUMN_WORD, .rank = 3},
    {"evidence", N_("Evidence"), COLUMN_MESSAGE, .rank = 1, .is_slow = TRUE},
    {"recommended", N_("Do"), COLUMN_STATE, 1, .is_slow = TRUE,
     .values = WORDS("confirm", "cancel", "succeed", "fail", "retry", "query", "close", "resend")},
    {"screen", N_("Screen"), COLUMN_CODE, .rank = RANK_MORE},
    {0},
};

static const Column why_columns[] = {
    {"why", N_("Why"), COLUMN_MESSAGE, .rank = 1},
    {0},
};

static const Section sections[] = {
    {"heard", N_("What was heard"), .query = "select * from payops.stuck_evidence($1)", .columns = columns_evidence},
    {"advice", N_("What to do"), .query = "select payops.stuck_why($1) as why", .columns = why_columns},
    {0},
};

static const Field override_fields[] = {
    {"to", N_("Override to"), .values = WORDS("succeed", "fail", "confirm", "cancel")},
    {0},
};

/* "Cancel" and "Close" alone would read as the dialog's own buttons. */
static const Action actions[] = {
    {"confirm", N_("Confirm"), 'c', .help = N_("Post what every branch holds")},
    {"cancel", N_("Cancel hold"), 'x', .help = N_("Release what every branch holds")},
    {"succeed", N_("Succeed"), 's', .help = N_("Settle it as paid, as the channel says")},
    {"fail", N_("Fail"), 'f', .help = N_("End it as not paid, as the channel says")},
    {"retry", N_("Retry"), 'r', .help = N_("Deliver a dead message again")},
    {"query", N_("Query"), 'u', .help = N_("Have the worker ask the channel")},
    {"close", N_("Close at channel"), 'l', .help = N_("Have the worker close it at the channel")},
    {"resend", N_("Resend"), 'e', .help = N_("Have the worker send it again under the same number")},
    {"override", N_("Override"), 'o', N_("Open a ticket, for an approver to decide"), .fields = override_fields},
    {0},
};

const Screen screen_stuck = {
    .name = "stuck",
    .title = N_("Stuck"),
    .help = N_("Overdue payments, holds and messages, and what is safe to do"),
    .group = GROUP_WORK,
    .place = 4,
    .relation = "payops.stuck",
    .columns = columns,
    .keys = WORDS("since", "id"),
    .other_id = "ref",
    .empty = N_("Nothing is stuck."),
    .sections = sections,
    .has_pane = TRUE,
    .actions = actions,
};
