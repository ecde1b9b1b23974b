-- Tickets, their proposals and approvals, and the tables that steer them.

create sequence payops.ticket_serial;

-- One bad day opens a million of these, so the row is narrow and everything else waits for a proposal.
create table payops.ticket (
    created_at timestamptz not null,
    error_id bigint,
    proposal_id bigint, -- the live proposal, or the one that was approved
    version integer not null default 1, -- rises with every change that a decision must have seen
    approvals_needed smallint,
    id text primary key,
    type text not null,
    state text not null,
    channel text,
    ref text,
    amount numeric,
    currency text,
    assignee text,
    holds text, -- the record of a live proposal
    reversed_by text
);
create index ticket_time on payops.ticket (created_at, id);
create index ticket_state on payops.ticket (state, created_at, id);
create index ticket_at_stake on payops.ticket (coalesce(amount, 0), id);
create index ticket_ref on payops.ticket (ref);
create unique index ticket_one_live_proposal on payops.ticket (holds) where holds is not null;

create table payops.proposal (
    id bigint generated always as identity primary key,
    created_at timestamptz not null,
    ticket text not null references payops.ticket,
    proposed_by text not null,
    resolution text not null,
    reason text not null,
    args jsonb not null,
    summary jsonb, -- a message: what approval will do
    channels text[] not null, -- whose books approval locks
    totals jsonb not null, -- what is at stake, as {"CNY": 12.50}
    facts jsonb, -- the error, and whether its record was paid, as the proposer saw them
    acts jsonb, -- the calls to the source: [{action, entity, id, args}]
    postings jsonb -- what the source said that they would post
);

create table payops.approval (
    proposal_id bigint not null references payops.proposal,
    approver text not null,
    created_at timestamptz not null,
    reason text not null,
    primary key (proposal_id, approver)
);

create table payops.ticket_event (
    ticket text not null,
    id bigint generated always as identity,
    created_at timestamptz not null,
    actor text, -- null for the system
    action text not null,
    from_state text,
    to_state text not null,
    proposal_id bigint,
    reason text,
    detail text,
    run_id bigint, -- the run in which a person's file closed or changed the ticket's error
    primary key (ticket, id)
);
create index on payops.ticket_event (run_id) where run_id is not null;

-- What approval does for a ticket that no error opened; payops.register_ticket_type fills it.
create table payops.ticket_type (
    type text primary key,
    preview text not null,
    perform text not null
);

-- The workflow. payops.transition_refusal says which rows an admin may ask for.
create table payops.transition (
    from_state text not null,
    action text not null,
    to_state text not null,
    roles text[] not null,
    primary key (from_state, action)
);
insert into payops.transition values
    ('pending', 'propose', 'in_review', '{operator,oncall}'),
    ('rejected', 'propose', 'in_review', '{operator,oncall}'),
    ('in_review', 'approve', 'adjusted', '{approver}'),
    ('in_review', 'reject', 'rejected', '{approver}'),
    ('in_review', 'withdraw', 'pending', '{proposer}'),
    ('executing', 'source_done', 'adjusted', '{system}'),
    ('executing', 'source_refused', 'pending', '{system}'),
    ('*', 'facts_changed', 'pending', '{system}'),
    ('*', 'went_away', 'closed', '{system}'),
    ('closed', 'came_back', 'pending', '{system}');

-- A resolution with an account settles the difference between the channel's receivable and that account, which is a
-- role of the source, 'named' by the proposer, or the error's 'own'. `sign` and `pot` say which differences it is for;
-- null is any.
create table payops.resolution (
    name text primary key,
    position integer not null,
    sign smallint check (sign in (-1, 1)),
    pot text check (pot in ('cash', 'fee', 'ledger')),
    account text,
    journal text
);
insert into payops.resolution values
    ('complete', 1, null, 'cash', null, null),
    ('reverse', 2, null, null, null, null),
    ('book_fee', 3, null, 'fee', 'fees', 'adjustment'),
    ('repost', 4, null, 'ledger', 'counterparty', 'repost'),
    ('reclassify', 5, null, 'cash', null, null),
    ('hold_for_refund', 6, 1, 'cash', 'refunds_payable', 'adjustment'),
    ('credit_account', 7, 1, 'cash', 'named', 'adjustment'),
    ('take_as_income', 8, 1, 'cash', 'other_income', 'adjustment'),
    ('release_refund', 9, -1, 'cash', 'refunds_payable', 'adjustment'),
    ('claw_back', 10, -1, 'cash', 'named', 'claw_back'),
    ('write_off', 11, -1, 'cash', 'loss', 'adjustment'),
    ('link', 12, null, 'cash', null, null),
    ('correct_balance', 13, null, 'cash', 'own', 'adjustment'),
    ('dismiss', 14, null, null, null, null);

create index adjustment_held on payops.adjustment (channel, currency)
    where resolution in ('hold_for_refund', 'release_refund');

-- Which error type allows which resolution. The first advised one that fits an error is its recommendation.
create table payops.error_resolution (
    error_type text not null,
    resolution text not null references payops.resolution,
    advised boolean not null,
    primary key (error_type, resolution)
);
with cash (names) as (values ('{credit_account,hold_for_refund,take_as_income,claw_back,write_off}'::text[]))
insert into payops.error_resolution
select t.error_type, r.name, r.name = any (t.advised)
from cash, lateral (values
    ('repeated_line', '{}', '{dismiss}'::text[]),
    ('duplicate', cash.names || '{release_refund}', '{hold_for_refund}'),
    ('platform_missing', cash.names || '{release_refund,link}', '{hold_for_refund,release_refund}'),
    ('channel_missing', cash.names || '{link}', '{hold_for_refund,claw_back}'),
    ('channel_mismatch', '{reclassify}', '{reclassify}'),
    ('currency_mismatch', '{reclassify}', '{reclassify}'),
    ('status_mismatch', cash.names || '{complete}', '{complete,hold_for_refund,claw_back}'),
    ('platform_amount_low', cash.names || '{release_refund}', '{hold_for_refund,claw_back}'),
    ('platform_amount_high', cash.names, '{hold_for_refund,claw_back}'),
    ('fee_mismatch', '{book_fee}', '{book_fee}'),
    ('ledger_mismatch', '{repost}', '{repost}'),
    ('balance_mismatch', '{correct_balance}', '{}'),
    ('dispute', cash.names, '{credit_account,claw_back}'),
    ('recovery', cash.names || '{complete,reverse,release_refund,book_fee,repost}',
        '{complete,reverse,book_fee,repost}')
) t (error_type, allowed, advised)
join payops.resolution r on r.name = any (t.allowed) or r.name = 'dismiss';

insert into payops.setting (name, value, about)
values ('ticket_due', '3 days', 'How long a ticket may stay open before it counts as overdue');
