-- Try-confirm-cancel, and the plan: what one change to any of the core's records will do.

-- Lies, with its reservations, in the shard of its id; that of an order lies with the order.
create table pay.global_transaction (
    id text collate "C" not null,
    shard smallint not null,
    order_id text collate "C",
    decision text collate "C" check (decision in ('confirm', 'cancel')),
    created_at timestamptz not null,
    decided_at timestamptz,
    primary key (id, shard)
);

-- A row without an amount is the marker of a cancel that came before its try.
create table pay.reservation (
    created_at timestamptz not null,
    updated_at timestamptz not null,
    deadline timestamptz,
    version integer not null,
    shard smallint not null,
    id text collate "C" not null,
    xid text collate "C" not null,
    branch text collate "C" not null,
    status text collate "C" not null,
    order_id text collate "C",
    account_id text collate "C",
    payee text collate "C",
    amount numeric,
    currency text collate "C",
    primary key (id, shard),
    unique (xid, branch, shard),
    foreign key (xid, shard) references pay.global_transaction,
    constraint reservation_amount check (coalesce(amount > 0 and amount < 'Infinity', status = 'cancelled'))
);
create index reservation_newest on pay.reservation (created_at, id);
create index reservation_by_status on pay.reservation (status, created_at, id);
create index reservation_by_account on pay.reservation (account_id, created_at, id);
create index reservation_by_payee on pay.reservation (payee, created_at, id);
create index reservation_by_order on pay.reservation (order_id) where order_id is not null;

create type pay.change as (
    entity text collate "C",
    id text collate "C",
    from_status text collate "C",
    to_status text collate "C",
    topic text,
    detail text
);

-- `payment` and `refund` are the rows as they will be, with the version that was read. `xid` is to get `decision`.
create type pay.plan as (
    ticket text,
    changes pay.change[],
    legs pay.leg[],
    postings pay.posting[],
    memo text,
    payment pay.order,
    refund pay.refund,
    xid text collate "C",
    decision text
);
