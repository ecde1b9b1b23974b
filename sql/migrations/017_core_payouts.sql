-- Payouts: money that leaves an account, through a channel, for one of its linked accounts.

insert into pay.transition values
    ('payouts', 'pending', 'processing', false, null),
    ('payouts', 'pending', 'closed', false, 'payout.closed'),
    ('payouts', 'processing', 'succeeded', false, 'payout.succeeded'),
    ('payouts', 'processing', 'failed', false, 'payout.failed'),
    ('payouts', 'failed', 'succeeded', true, 'payout.succeeded'),
    ('payouts', 'closed', 'succeeded', true, 'payout.succeeded');

-- There is one for each account in debt, whose id stands where a receivable has its channel.
insert into pay.platform_kind values ('owed', 'owed', 'owed', true, true);

alter table pay.setting add payout_timeout interval not null default '3 days' check (payout_timeout > '0'),
    add payout_doubt interval not null default '14 days' check (payout_doubt >= '0');

-- It lies in the shard of its account, which is also its owner's. It has either the caller's number, or the period,
-- cut-off and attempt of a settlement.
create table pay.payout (
    created_at timestamptz not null,
    updated_at timestamptz not null,
    sent_at timestamptz,
    paid_at timestamptz,
    cut_off timestamptz,
    version integer not null,
    attempt integer,
    shard smallint not null,
    id text collate "C" not null,
    status text collate "C" not null,
    amount numeric not null,
    currency text collate "C" not null,
    channel text collate "C" not null,
    channel_ref text collate "C",
    fee numeric,
    account_id text collate "C" not null,
    account_name text not null,
    owner text collate "C" not null,
    linked_id text collate "C" not null,
    destination text not null,
    payout_no text collate "C",
    period text collate "C",
    memo text,
    xid text collate "C" not null,
    adjusted numeric,
    returned numeric,
    primary key (id, shard),
    constraint payout_amount check (amount > 0 and amount < 'Infinity'),
    constraint payout_origin check (num_nulls(period, cut_off, attempt) = 3 * num_nonnulls(payout_no)),
    constraint payout_no_once unique (payout_no, owner, shard),
    constraint payout_attempt_once unique (account_id, period, attempt, shard)
);
comment on column pay.payout.xid is 'The global transaction that holds its amount.';
comment on column pay.payout.adjusted is 'What tickets booked as paid out by a channel while the payout was unpaid.';
comment on column pay.payout.returned is 'What tickets gave back after it was paid, less what they took.';
create index payout_newest on pay.payout (created_at, id);
create index payout_by_status on pay.payout (status, created_at, id);
create index payout_by_channel on pay.payout (channel, created_at, id);
create index payout_by_account on pay.payout (account_id, created_at, id);
create index payout_by_period on pay.payout (period, created_at, id) where period is not null;
create index payout_by_cut_off on pay.payout (account_id, cut_off) where cut_off is not null;
create index payout_by_paid_at on pay.payout (channel, paid_at) where paid_at is not null;
create index payout_by_channel_ref on pay.payout (channel_ref) where channel_ref is not null;

create index conflict_of_payout on pay.conflict (shard, created_at) where kind = 'payout';

alter table pay.reservation add payout_id text collate "C";
create index reservation_by_payout on pay.reservation (payout_id) where payout_id is not null;

alter type pay.plan add attribute payout pay.payout;

drop function if exists pay.add_branch(text, text, text, text, numeric, text, timestamptz, text);
