#include "payops/screen.h"
#include "payops/ticket_fields.h"

static const Column columns[] = {
    {"id", N_("Ticket"), COLUMN_WORD, 1},
    {"created_at", N_("Age"), COLUMN_AGE, 1},
    {"state", N_("State"), COLUMN_STATE, 1},
    {"type", N_("Type"), COLUMN_CODE, 1},
    {"amount", N_("Amount"), COLUMN_AMOUNT, 1, .sorts_by = "at_stake"},
    {"currency", N_("Currency"), COLUMN_WORD},
    {"difference", N_("Difference"), COLUMN_FIGURE},
    {"channel", N_("Channel"), COLUMN_WORD, 5},
    {"ref", NC_("record", "About"), COLUMN_WORD, 4, .link = "@screen"},
    {"error_id", N_("Error"), COLUMN_NUMBER, .link = "errors"},
    {"recommended", N_("Recommended"), COLUMN_CODE, 3, .is_slow = TRUE},
    {"resolution", N_("Resolution"), COLUMN_CODE, 2},
    {"summary", N_("Effect"), COLUMN_MESSAGE},
    {"proposed_by", N_("Proposer"), COLUMN_WORD, 6},
    {"reason", N_("Reason"), COLUMN_TEXT},
    {"approvals", N_("Approvals"), COLUMN_NUMBER},
    {"approvals_needed", N_("Needed"), COLUMN_NUMBER},
    {"assignee", N_("Assignee"), COLUMN_WORD, 7},
    {"mine", N_("Waits for me"), COLUMN_FLAG},
    {"open", N_("Open"), COLUMN_FLAG, RANK_MORE},
    {"overdue", N_("Overdue"), COLUMN_FLAG},
    {"reverses", N_("Reverses"), COLUMN_WORD, .link = "tickets"},
    {"corrects", N_("Corrects"), COLUMN_WORD, .link = "periods"},
    {"concerns", N_("Concerns"), COLUMN_DATE, RANK_MORE},
    {"done_at", NC_("time", "Booked"), COLUMN_TIME, RANK_MORE},
    {"reversed_by", N_("Reversed by"), COLUMN_WORD, .link = "tickets"},
    {0},
};

static const Column approvals[] = {
    {"created_at", N_("When"), COLUMN_TIME, 1},
    {"approver", N_("Approver"), COLUMN_WORD, 1},
    {"reason", N_("Reason"), COLUMN_TEXT, 1},
    {0},
};

static const Column history[] = {
    {"created_at", N_("When"), COLUMN_TIME, 1}, {"actor", N_("Who"), COLUMN_WORD, 1},
    {"action", N_("Did"), COLUMN_CODE, 1},      {"state", N_("State"), COLUMN_STATE, 2},
    {"remark", N_("Note"), COLUMN_MESSAGE, 1},  {0},
};

static const Section sections[] = {
    {"queued", N_("Queued actions"), .screen = "queued", .filter = "ticket"},
    {"sides", N_("Sides"), "select s.* from payops.tickets t, payops.error_sides(t.error_id) s where t.id = $1",
     columns_sides},
    {"postings", N_("Postings"), "select * from payops.ticket_postings where ticket = $1 order by position",
     columns_postings},
    {"approvers", N_("Approvals"), "select * from payops.ticket_approvals where ticket = $1 order by created_at",
     approvals},
    {"history", N_("History"), "select * from payops.ticket_history where ticket = $1 order by position", history},
    {0},
};

const Field fields_proposal[] = {
    {"resolution", N_("Resolution"), .is_code = TRUE},
    {"account", N_("Account"), .needed = WORDS("resolution", "credit_account", "claw_back"),
     .hint = N_("payee, payer or an account's id")},
    {"with", N_("Pair with"), .needed = WORDS("resolution", "link")},
    {0},
};

static const Field adjustment[] = {
    {"debit", N_("Debit"), .hint = N_("an account's id, or a role such as receivable or loss")},
    {"credit", N_("Credit"), .hint = N_("an account's id, or a role such as receivable or loss")},
    {"amount", N_("Amount")},
    {"currency", N_("Currency"), .hint = N_("such as CNY")},
    {"channel", N_("Channel"), TRUE, .hint = N_("whose receivable it is, if there is one")},
    {"corrects", N_("Corrects"), TRUE, .hint = N_("a closed period, such as 2026-12; or empty")},
    {0},
};

static const Action actions[] = {
    {"propose", N_("Propose"), 'p', N_("Propose a resolution, for an approver to decide"), fields_proposal},
    {"approve", N_("Approve"), 'a', N_("Approve the proposal; the last approval posts it")},
    {"reject", N_("Reject"), 'r', N_("Turn the proposal down; the error stays open")},
    {"withdraw", N_("Withdraw"), 'w', N_("Take back your own proposal")},
    {"assign", N_("Assign"), 's', N_("Hand the ticket to a login, or to nobody"),
     (const Field[]){{"to", NC_("assignee", "To"), TRUE, .hint = N_("a login; nobody if empty")}, {0}}},
    {"comment", N_("Comment"), 'c', N_("Add the reason to the ticket's history")},
    {"reverse", N_("Reverse"), 'v', N_("Open a ticket for the mirror of this one's journal")},
    {"record_done", N_("Record as done"), 'd', N_("Record that an executing ticket was carried out"),
     (const Field[]){{"reference", N_("Reference")}, {0}}},
    {"record_refused", N_("Record as refused"), 'f', N_("Record that an executing ticket was not carried out")},
    {"adjust", N_("Adjust"), 'm', N_("Open a ticket for a manual journal between two accounts"), adjustment, TRUE},
    {0},
};

const Screen screen_tickets = {
    .name = "tickets",
    .title = N_("Tickets"),
    .help = N_("Proposals, approvals and adjustments; mine:yes is your inbox"),
    .group = GROUP_WORK,
    .place = 3,
    .relation = "payops.tickets",
    .columns = columns,
    .keys = WORDS("created_at", "id"),
    .found_by = WORDS("id"),
    .has_pane = TRUE,
    .empty = N_("No tickets."),
    .sections = sections,
    .actions = actions,
};
