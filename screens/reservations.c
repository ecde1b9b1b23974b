#include "payops/screen.h"

static const Column columns[] = {
    {"id", N_("Reservation"), COLUMN_WORD, 1, .sorts_by = "id"},
    {"created_at", N_("Created"), COLUMN_TIME, 1},
    {"state", N_("State"), COLUMN_STATE, 1, .values = WORDS("try", "confirmed", "cancelled")},
    {"amount", N_("Amount"), COLUMN_AMOUNT, 1},
    {"currency", N_("Currency"), COLUMN_WORD},
    {"decision", N_("Decision"), COLUMN_CODE, 2, .values = WORDS("confirm", "cancel")},
    {"account_id", N_("Account"), COLUMN_WORD, 3, .link = "accounts"},
    {"payee", N_("Payee"), COLUMN_WORD, .link = "accounts"},
    {"order_id", N_("Order"), COLUMN_WORD, 4, .link = "orders"},
    {"payout_id", N_("Payout"), COLUMN_WORD, .link = "payouts"},
    {"deadline", N_("Deadline"), COLUMN_TIME, 5},
    {"xid", N_("Transaction"), COLUMN_WORD, 6},
    {"branch", N_("Branch"), COLUMN_WORD},
    COLUMNS_OF_ANY_SOURCE,
    {0},
};

const Screen screen_reservations = {
    .name = "reservations",
    .title = N_("Reservations"),
    .help = N_("Funds held by a TCC try, and how each hold ended"),
    .group = GROUP_PAYMENTS,
    .place = 6,
    .relation = "payops_source.reservations",
    .columns = columns,
    .keys = WORDS("created_at", "id"),
    .found_by = WORDS("id", "xid"),
    .sections =
        (const Section[]){
            {"evidence", N_("Evidence"), "select * from payops.evidence_of('reservation', $1)", columns_evidence},
            {"audit", N_("Audit"), .screen = "audit", .filter = "ref"},
            {0},
        },
};
