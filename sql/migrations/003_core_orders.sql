-- Orders, refunds, what they posted against a channel, their history, and the outbox.

-- The only ways in which a status may change. `topic` names the message that announces the change.
create table pay.transition (
    entity text collate "C" not null,
    from_status text collate "C" not null,
    to_status text collate "C" not null,
    needs_ticket boolean not null,
    topic text,
    primary key (entity, from_status, to_status)
);
insert into pay.transition values
    ('orders', 'pending', 'processing', false, null),
    ('orders', 'pending', 'closed', false, 'order.closed'),
    ('orders', 'processing', 'succeeded', false, 'order.succeeded'),
    ('orders', 'processing', 'failed', false, 'order.failed'),
    ('orders', 'failed', 'succeeded', true, 'order.succeeded'),
    ('orders', 'closed', 'succeeded', true, 'order.succeeded'),
    ('orders', 'succeeded', 'refund_pending', false, null),
    ('orders', 'refund_pending', 'refunded', false, null),
    ('orders', 'refund_pending', 'succeeded', false, null),
    ('refunds', 'processing', 'succeeded', false, 'refund.succeeded'),
    ('refunds', 'processing', 'failed', false, 'refund.failed'),
    ('refunds', 'failed', 'succeeded', true, 'refund.succeeded'),
    ('reservations', 'try', 'confirmed', false, null),
    ('reservations', 'try', 'cancelled', false, null),
    ('messages', 'pending', 'sent', false, null),
    ('messages', 'pending', 'dead', false, null),
    ('messages', 'dead', 'pending', false, null),
    ('messages', 'dead', 'sent', false, null),
    ('accounts', 'active', 'frozen', false, null),
    ('accounts', 'frozen', 'active', false, null);

create sequence pay.history_number;
create table pay.history (
    id bigint not null,
    created_at timestamptz not null,
    shard smallint not null,
    ref text collate "C" not null,
    entity text collate "C" not null,
    event text not null,
    detail text,
    primary key (ref, id, shard)
);

-- The names are copied in because the payee's account lies in another shard.
create table pay.order (
    created_at timestamptz not null,
    updated_at timestamptz not null,
    paid_at timestamptz,
    version integer not null,
    shard smallint not null,
    id text collate "C" not null,
    status text collate "C" not null,
    amount numeric not null,
    charged numeric not null,
    currency text collate "C" not null,
    channel text collate "C",
    channel_ref text collate "C",
    fee numeric,
    refunded numeric not null,
    clawed_back numeric not null,
    payer text collate "C" not null,
    payee text collate "C" not null,
    payer_name text not null,
    payee_name text not null,
    merchant_order_no text collate "C" not null,
    subject text,
    trace_id text collate "C",
    xid text collate "C",
    adjusted numeric,
    primary key (id, shard),
    constraint order_amount check (amount > 0 and amount < 'Infinity' and charged between 0 and amount),
    constraint order_refund_cap check (refunded >= 0 and clawed_back >= 0 and refunded + clawed_back <= amount)
);
comment on column pay.order.charged is 'The part that goes through the channel. The payer''s wallet pays the rest.';
comment on column pay.order.refunded is 'The sum of the refunds that succeeded or are under way.';
comment on column pay.order.xid is 'The global transaction that holds the wallet''s part, if there is one.';
comment on column pay.order.adjusted is 'What tickets booked as received from a channel while the order was unpaid.';
create index order_newest on pay.order (created_at, id);
create index order_by_status on pay.order (status, created_at, id);
create index order_by_channel on pay.order (channel, created_at, id);
create index order_by_payer on pay.order (payer, created_at, id);
create index order_by_payee on pay.order (payee, created_at, id);
create index order_by_merchant_order_no on pay.order (merchant_order_no);
create index order_by_paid_at on pay.order (channel, paid_at) where paid_at is not null;
create index order_by_channel_ref on pay.order (channel_ref) where channel_ref is not null;
create index order_by_trace_id on pay.order (trace_id) where trace_id is not null;

-- Sharded by the hash of the merchant's number, which must be unique whoever pays.
create table pay.order_claim (
    shard smallint not null,
    merchant text collate "C" not null,
    merchant_order_no text collate "C" not null,
    order_id text collate "C" not null,
    primary key (merchant, merchant_order_no, shard)
);

-- `payer` and `payee` are the order's.
create table pay.refund (
    created_at timestamptz not null,
    updated_at timestamptz not null,
    refunded_at timestamptz,
    version integer not null,
    shard smallint not null,
    id text collate "C" not null,
    order_id text collate "C" not null,
    status text collate "C" not null,
    amount numeric not null,
    charged numeric not null,
    currency text collate "C" not null,
    channel text collate "C",
    channel_ref text collate "C",
    fee numeric,
    payer text collate "C" not null,
    payee text collate "C" not null,
    reason text,
    adjusted numeric,
    overpaid numeric,
    primary key (id, shard),
    foreign key (order_id, shard) references pay.order,
    constraint refund_amount check (amount > 0 and amount < 'Infinity' and charged between 0 and amount)
);
comment on column pay.refund.adjusted is 'What tickets booked as paid out by a channel while the refund was unpaid.';
comment on column pay.refund.overpaid is 'What tickets wrote off or clawed back of it, less the surpluses credited.';
create index refund_newest on pay.refund (created_at, id);
create index refund_by_status on pay.refund (status, created_at, id);
create index refund_by_channel on pay.refund (channel, created_at, id);
create index refund_by_payer on pay.refund (payer, created_at, id);
create index refund_by_payee on pay.refund (payee, created_at, id);
create index refund_by_order on pay.refund (order_id);
create index refund_by_refunded_at on pay.refund (channel, refunded_at) where refunded_at is not null;
create index refund_by_channel_ref on pay.refund (channel_ref) where channel_ref is not null;

-- The gross that a journal booked on a channel's receivable for a payment or refund. It repeats those flows in a narrow
-- table so that reconciliation reads a day of them without the rest of the ledger; `violations` ties the two together.
create table pay.posting (
    posted_at timestamptz not null,
    journal_id bigint not null,
    shard smallint not null,
    ref text collate "C" not null,
    kind text collate "C" not null,
    channel text collate "C" not null,
    currency text collate "C" not null,
    amount numeric not null,
    primary key (ref, journal_id, channel, shard)
);
create index posting_by_posted_at on pay.posting (channel, posted_at);

-- A channel's result that could not be applied. It lies in the shard of `ref`, which may name no record.
create table pay.conflict (
    id text collate "C" not null,
    shard smallint not null,
    created_at timestamptz not null,
    kind text collate "C" not null,
    ref text collate "C" not null,
    result text not null check (result in ('success', 'failed')),
    channel text collate "C" not null,
    channel_ref text collate "C",
    amount numeric not null,
    currency text collate "C" not null,
    fee numeric,
    occurred_at timestamptz not null,
    detail text not null,
    primary key (id, shard),
    constraint conflict_once
        unique nulls not distinct (ref, kind, result, channel, channel_ref, amount, currency, shard)
);
create index conflict_newest on pay.conflict (created_at, id);

create table pay.message (
    created_at timestamptz not null,
    updated_at timestamptz not null,
    next_at timestamptz,
    version integer not null,
    attempts integer not null,
    shard smallint not null,
    id text collate "C" not null,
    status text collate "C" not null,
    ref text collate "C" not null,
    topic text not null,
    payload jsonb not null,
    last_error text,
    primary key (id, shard),
    constraint message_due check ((status = 'pending') = (next_at is not null))
);
create index message_newest on pay.message (created_at, id);
create index message_by_status on pay.message (status, created_at, id);
create index message_by_ref on pay.message (ref);
create index message_by_next_at on pay.message (next_at) where next_at is not null;

-- What a channel says of a payment or refund that succeeded.
create type pay.result as (
    channel text collate "C",
    channel_ref text collate "C",
    amount numeric,
    currency text collate "C",
    fee numeric,
    paid_at timestamptz
);
