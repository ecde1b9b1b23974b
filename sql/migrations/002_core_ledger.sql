-- Users, accounts and the ledger.
--
-- Every growing table of the core has a `shard` column in each of its keys, and there are no triggers and no foreign
-- keys between shards, so that Citus can distribute the tables as they are. Indexed text is collated "C": it compares
-- fastest, and a plain index then serves prefixes too.

create table pay.setting (
    only_row boolean primary key default true check (only_row),
    amount_limit numeric not null default 1000000 check (amount_limit > 0 and amount_limit < 'Infinity'),
    reservation_timeout interval not null default '15 minutes' check (reservation_timeout > '0'),
    message_lease interval not null default '1 minute' check (message_lease > '0'),
    message_backoff interval not null default '45 seconds' check (message_backoff > '0'),
    message_attempts integer not null default 12 check (message_attempts between 1 and 30)
);
insert into pay.setting default values;

-- Sharded by the hash of the id, which must be unique everywhere.
create table pay.request (
    id uuid not null,
    created_at timestamptz not null,
    fingerprint bigint not null,
    shard smallint not null,
    result text,
    primary key (id, shard)
);

-- Ten digits follow the date in an id, so these may start again long before one could repeat on one day.
create sequence pay.record_number maxvalue 9999999999 cycle;
create sequence pay.order_number maxvalue 9999999999 cycle;
create sequence pay.user_number;
create sequence pay.account_number;
create sequence pay.journal_number maxvalue 99999999999999;
create sequence pay.flow_number maxvalue 99999999999999;

create table pay.user (
    id text collate "C" not null,
    shard smallint not null,
    name text not null,
    created_at timestamptz not null,
    primary key (id, shard)
);

-- The platform's accounts. `code` is the part of an account's id that tells its kind.
create table pay.platform_kind (
    kind text collate "C" primary key,
    code text collate "C" not null unique,
    name text not null,
    debit_normal boolean not null,
    per_channel boolean not null default false
);
insert into pay.platform_kind values
    ('receivable', 'at', 'receivable', true, true),
    ('fees', 'fees', 'Fee expense', true, false),
    ('loss', 'loss', 'Loss', true, false),
    ('refunds_payable', 'refunds', 'Refunds payable', false, false),
    ('other_income', 'income', 'Other income', false, false);

-- No index covers a column that a posting changes, and pages keep room, so a posting touches no index of this table.
create table pay.account (
    id text collate "C" not null,
    shard smallint not null,
    debit_normal boolean not null,
    may_pay boolean not null,
    may_pay_out boolean not null,
    status text collate "C" not null,
    currency text collate "C" not null,
    balance numeric not null,
    held numeric not null,
    moved_at timestamptz,
    owner text collate "C",
    kind text collate "C" not null,
    name text collate "C" not null,
    channel text collate "C",
    version integer not null,
    created_at timestamptz not null,
    updated_at timestamptz not null,
    primary key (id, shard)
) with (fillfactor = 70);
comment on column pay.account.owner is 'Null for an account of the platform.';
comment on column pay.account.balance is 'On the account''s normal side: a debit raises it if debit_normal.';
comment on column pay.account.moved_at is 'The time of the last flow.';
comment on column pay.account.version is 'Counts changes of the controls, not of the balance.';
create index account_newest on pay.account (created_at, id);
create index account_by_status on pay.account (status, created_at, id);
create index account_by_kind on pay.account (kind, created_at, id);
create index account_by_owner on pay.account (owner);
create index account_by_name on pay.account (name);

create table pay.linked_account (
    id text collate "C" not null,
    shard smallint not null,
    account_id text collate "C" not null,
    kind text not null check (kind in ('bank', 'channel')),
    provider text not null,
    last_digits text not null check (length(last_digits) <= 4),
    created_at timestamptz not null,
    primary key (id, shard)
);
create index linked_account_by_account on pay.linked_account (account_id);

-- A journal is the flows that share a journal_id. They lie in their accounts' shards, so it has no row of its own.
create table pay.flow (
    created_at timestamptz not null,
    journal_id bigint not null,
    shard smallint not null,
    debit boolean not null,
    id text collate "C" not null,
    account_id text collate "C" not null,
    kind text collate "C" not null,
    ref text collate "C" not null,
    currency text collate "C" not null,
    amount numeric not null,
    balance_after numeric not null,
    memo text,
    primary key (id, shard)
);
comment on column pay.flow.amount is 'The change of the account''s balance.';
create index flow_newest on pay.flow (created_at, id);
create index flow_by_account on pay.flow (account_id, created_at, id);
create index flow_by_ref on pay.flow (ref);

-- What a journal does to one account. `credit` is negative for a debit, and `hold` changes the held amount. `needs` is
-- 'pay', 'pay_out' or 'active' where something new is begun, and null where the account's controls have no more say.
create type pay.leg as (
    account_id text collate "C",
    currency text collate "C",
    credit numeric,
    hold numeric,
    kind text,
    ref text,
    needs text
);
