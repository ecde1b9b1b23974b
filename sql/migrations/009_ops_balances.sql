-- Account reconciliation: what channels report of the accounts that they keep, and each account's checked days.

-- One channel's files for one day. A replacement retires it, and its lines stay.
create table payops.account_report (
    id bigint generated always as identity primary key,
    channel text not null references payops.channel,
    date date not null,
    is_current boolean not null default true,
    has_balances boolean not null default false,
    has_transactions boolean not null default false,
    files jsonb not null, -- their names, by SHA-256
    digest bytea not null, -- of the lines as they were read
    loaded_by text not null default session_user,
    loaded_at timestamptz not null,
    fetched boolean not null default false -- the worker got these very lines from the channel
);
create unique index on payops.account_report (channel, date) where is_current;
create index on payops.account_report (channel, date) where fetched;
create index on payops.account_report (digest);

-- An end-of-day balance, or with a `ref` a transaction, which is signed as the change of the balance.
create table payops.reported (
    report_id bigint not null,
    channel text not null,
    date date not null,
    is_current boolean not null default true,
    account text not null,
    ref text,
    amount numeric not null check (abs(amount) < 'Infinity'),
    currency text not null
);
create index on payops.reported (report_id);
create index on payops.reported (channel, account, date);
create index on payops.reported (ref, account) where ref is not null;

-- An account's day as it was last checked. `channel` is empty for the check of the ledger against itself.
create table payops.balance (
    id bigint generated always as identity primary key,
    date date not null,
    channel text not null,
    account text not null,
    state text not null check (state in ('clean', 'errors')),
    currency text,
    opening numeric,
    flows bigint,
    net numeric,
    closing numeric,
    reported numeric,
    held numeric,
    reserved numeric,
    checked_by text not null default session_user,
    checked_at timestamptz not null,
    unique (account, date, channel)
);
create index on payops.balance (date, id);
create index on payops.balance (channel, date, id);
create index on payops.balance (state, date, id);

-- What the source says of an account and one day. `balance`, `held`, `reserved` and `latest`, the balance that its last
-- flow left, are as they are now. What the source cannot tell is null.
create type payops.account_day as (
    account text,
    currency text,
    balance numeric,
    held numeric,
    reserved numeric,
    latest numeric,
    opening numeric,
    flows bigint,
    net numeric,
    closing numeric
);
