-- Reconciliation: channels, their statements day by day, and what comparing them with the platform found.

-- A team's own statement formats. The built-in ones live in the program.
create table payops.profile (
    name text primary key,
    about text not null,
    definition text not null,
    added_by text not null default session_user,
    added_at timestamptz not null
);

create table payops.channel (
    name text primary key,
    profile text not null,
    zone text not null,
    currency text,
    buffer_days integer not null check (buffer_days between 0 and 90),
    added_by text not null default session_user,
    added_at timestamptz not null
);

-- One reconciliation, which is one transaction. It cannot commit until it has finished, which a dry run never does.
create table payops.run (
    id bigint generated always as identity primary key,
    channel text not null,
    first_date date not null,
    last_date date not null,
    mode text not null check (mode in ('load', 'add', 'replace')),
    dry boolean not null,
    reason text,
    run_by text not null default session_user,
    run_at timestamptz not null,
    finished boolean not null default false
);

-- The records that a run's client could not dismiss. No row outlives its run.
create unlogged table payops.run_key (
    run_id bigint not null,
    date date not null,
    kind text not null,
    ref text collate "C" not null
);

create table payops.batch (
    id bigint generated always as identity primary key,
    channel text not null references payops.channel,
    date date not null,
    revision integer not null default 1,
    -- The kinds of record for which the day is reconciled.
    kinds text[] not null default '{}',
    three_way boolean not null,
    -- The last run, and what it did.
    run_id bigint not null references payops.run,
    action text not null check (action in ('loaded', 'added', 'replaced', 'rechecked')),
    unique (channel, date)
);
create index on payops.batch (date, id);

-- Successful payments and refunds as each side had them when the batch was last run. The ledger names no currency
-- of its own, so postings without a record of that day have none.
create table payops.batch_total (
    batch_id bigint not null references payops.batch,
    side text not null check (side in ('platform', 'channel', 'ledger')),
    kind text not null check (kind in ('payment', 'refund')),
    currency text not null,
    count bigint not null,
    amount numeric not null,
    fee numeric not null,
    primary key (batch_id, side, kind, currency)
);

-- The files that one run brought to one batch. Its lines never change; a replacement only retires it. The batch's and
-- the run's facts are repeated here because every look-up of a line needs them.
create table payops.delivery (
    id bigint generated always as identity primary key,
    batch_id bigint not null references payops.batch,
    channel text not null,
    date date not null,
    revision integer not null,
    is_current boolean not null default false,
    run_id bigint not null references payops.run,
    loaded_by text not null,
    loaded_at timestamptz not null,
    fetched boolean not null,
    profile text not null,
    file_names text[] not null,
    format integer not null,
    partition_bits integer not null check (partition_bits between 1 and 24),
    lines bigint not null default 0
);
create index on payops.delivery (batch_id);
create index on payops.delivery (channel, date);
create index delivery_fetched on payops.delivery (channel) where fetched;

create table payops.statement_file (
    delivery_id bigint not null references payops.delivery,
    file integer not null, -- its place in the delivery's file_names
    sha256 bytea not null check (length(sha256) = 32),
    lines bigint not null,
    kinds text[] not null check (kinds <@ array['payment', 'refund']),
    primary key (delivery_id, file)
);
create index on payops.statement_file (sha256);

-- Every line of a delivery, spread by the hash of its key. A pack is small enough to stay in its page once compressed.
create table payops.pack (
    delivery_id bigint not null,
    batch_id bigint not null,
    partition integer not null,
    lines bytea compression lz4 not null,
    primary key (delivery_id, partition)
);
alter table payops.pack alter lines set storage main;
create index pack_of_batch on payops.pack (batch_id, (delivery_id * 16777216 + partition));
-- Statistics would say that the newest batch has one pack, and a page of its lines would then sort them all.
alter table payops.pack alter batch_id set statistics 0;
alter index payops.pack_of_batch alter 2 set statistics 0;

-- An indexed copy of each line that cannot be found from its record's day, or that the rules had to look at.
create table payops.line (
    delivery_id bigint not null,
    partition integer not null,
    place integer not null,
    file integer not null,
    number bigint not null,
    occurred_at timestamptz,
    -- The kind of record that it is about, if any, and the number under which it is packed.
    record_kind text,
    key text collate "C" not null,
    -- The record that it belongs to where that is not `key`: by a link, or by its channel reference.
    moved_to text collate "C",
    kind text not null,
    status text not null,
    order_no text,
    refund_no text,
    channel_ref text collate "C",
    amount numeric not null,
    currency text not null,
    fee numeric,
    fee_currency text,
    settled_amount numeric,
    settled_currency text,
    primary key (delivery_id, partition, place)
);
create index on payops.line (key);
create index line_unquoted on payops.line (key) where case kind when 'refund' then refund_no else order_no end is null;
create index on payops.line (moved_to) where moved_to is not null;

create table payops.error (
    id bigint generated always as identity primary key,
    channel text not null,
    date date not null,
    kind text not null check (kind in ('payment', 'refund', 'account')),
    ref text collate "C" not null,
    type text not null,
    -- Tells apart a record's further lines, disputes and recoveries; empty for every other type.
    line_ref text collate "C" not null default '',
    -- The pot of money: 'gross', 'fee', 'ledger', or 'line:' or 'dispute:' and the line_ref.
    subject text not null,
    state text not null default 'open' check (state in ('open', 'closed')),
    adjusted boolean not null default false check (not adjusted or state = 'closed'),
    -- What each side has of the subject: fees for 'fee'; for 'ledger', channel_amount is the sum of the postings.
    platform_amount numeric,
    channel_amount numeric,
    difference numeric not null,
    currency text not null,
    -- The statement line or the source's conflict behind it.
    line_id text,
    ticket text,
    -- The run whose replacement would have closed it. It stays open until an approver agrees.
    held_by bigint,
    opened_at timestamptz not null default pay_base.now(),
    closed_at timestamptz,
    unique (ref, channel, kind, type, line_ref)
);
create index on payops.error (channel, date, state, id);
create index on payops.error (difference, id);
create index error_open on payops.error (id) where state = 'open';
create index on payops.error (held_by) where held_by is not null;

-- What an approved ticket did about an error. `covers` is the signed part of the pot's difference that its journal
-- stands for: 0 where it changed the facts or nothing. A reversal is a further row with the opposite sign.
create table payops.adjustment (
    id bigint generated always as identity primary key,
    error_id bigint not null references payops.error,
    ticket text not null,
    channel text not null,
    kind text not null,
    ref text collate "C" not null,
    subject text not null,
    resolution text not null,
    covers numeric not null,
    currency text not null,
    reverses bigint unique references payops.adjustment,
    created_at timestamptz not null default pay_base.now()
);
create index on payops.adjustment (ref);
create index on payops.adjustment (error_id);
create index on payops.adjustment (ticket);

-- How a record makes a day's channel total differ from its platform total. The pool is the rows with that reason.
create table payops.bridge_item (
    id bigint generated always as identity primary key,
    channel text not null,
    date date not null,
    kind text not null,
    ref text collate "C" not null,
    reason text not null,
    amount numeric not null,
    currency text not null
);
create index on payops.bridge_item (ref);
create index on payops.bridge_item (channel, date);
create index bridge_item_pool on payops.bridge_item (date, id) where reason = 'pool';

-- Records of which more is known than one day's data shows, so that the client must not dismiss them when it runs
-- `date`. A record that is not paid could be paid on any day, and has 'infinity'.
create table payops.watch (
    id bigint generated always as identity primary key,
    channel text not null,
    date date not null,
    kind text not null,
    ref text collate "C" not null
);
create index on payops.watch (ref);
create index on payops.watch (date, channel);

-- Lines that quote `key` belong to the record `ref`.
create table payops.link (
    key text collate "C" not null,
    channel text not null,
    kind text not null,
    ref text collate "C" not null,
    ticket text not null,
    primary key (key, channel, kind)
);
create index on payops.link (ref);

-- The record belongs to this channel, whichever the source names.
create table payops.reclassification (
    ref text collate "C" not null,
    kind text not null,
    channel text not null,
    ticket text not null,
    primary key (ref, kind)
);

-- A result, outside any statement, that contradicted a record: a callback that the source kept, or a status answer.
create table payops.conflict (
    id bigint generated always as identity primary key,
    source_id text unique,
    channel text not null,
    kind text not null check (kind in ('payment', 'refund')),
    ref text collate "C" not null,
    channel_ref text collate "C",
    status text not null check (status in ('success', 'failed')),
    amount numeric not null,
    currency text not null,
    occurred_at timestamptz not null
);
create index on payops.conflict (ref);

-- What the platform and the ledger say of one number. `state` is null if there is no record.
create type payops.record_fact as (
    ref text collate "C",
    state text,
    paid boolean,
    channel text,
    source_channel text, -- differs from `channel` once the record is reclassified
    channel_ref text collate "C",
    amount numeric,
    currency text,
    fee numeric,
    fee_currency text,
    paid_at timestamptz,
    paid_on date,
    posted numeric,
    posted_on date[]
);

-- A statement's line about a record. A conflict takes the same shape, with the kind 'conflict'.
create type payops.record_line as (
    id text,
    channel text,
    date date,
    batch_id bigint,
    record_kind text,
    ref text collate "C",
    kind text,
    status text,
    channel_ref text collate "C",
    amount numeric,
    currency text,
    fee numeric,
    fee_currency text,
    occurred_at timestamptz,
    reversed boolean,
    fetched boolean,
    loaded_by text,
    loaded_at timestamptz,
    file_name text,
    number bigint
);

-- One conclusion of the rules: a row that should be in `error`, `bridge_item` (type is its reason) or `watch`.
create type payops.finding as (
    target text,
    ref text collate "C",
    date date,
    type text,
    difference numeric,
    currency text,
    line_ref text collate "C",
    subject text,
    platform_amount numeric,
    channel_amount numeric,
    line_id text
);

-- The errors that judging some records opened, closed, changed, or would have closed but held for an approver.
create type payops.verdict as (opened bigint[], closed bigint[], changed bigint[], held bigint[]);
