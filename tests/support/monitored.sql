-- A source of plain tables, with the indexes that docs/alerts.md asks for, into which a test writes what it needs.
create table payops_source.orders (
    id serial primary key, created_at timestamptz not null default pay_base.now(), status text not null,
    amount numeric not null default 10, currency text not null default 'CNY', channel text default 'bank',
    paid_at timestamptz, trace_id text
);
create index on payops_source.orders (created_at, id);
create index on payops_source.orders (status, created_at, id);
create index on payops_source.orders (channel, created_at, id);

create table payops_source.accounts (
    id text primary key, currency text not null default 'CNY', balance numeric not null, kind text default 'wallet'
);
create index on payops_source.accounts (kind);

create table payops_source.flows (
    id serial primary key, account_id text not null, created_at timestamptz not null default pay_base.now(),
    amount numeric not null, currency text not null default 'CNY'
);
create index on payops_source.flows (created_at, id);

create table payops_source.messages (
    id serial primary key, created_at timestamptz not null default pay_base.now(), status text not null
);
create index on payops_source.messages (status, created_at, id);

create table payops_source.conflicts (
    id serial primary key, created_at timestamptz not null default pay_base.now(), kind text not null default 'payment',
    ref text not null, channel text default 'bank', channel_ref text, amount numeric default 10,
    currency text default 'CNY'
);
create index on payops_source.conflicts (created_at, id);
