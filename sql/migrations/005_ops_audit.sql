-- The audit chain, and the requests that pass through the action gate.

-- Ids have no gaps, and each hash covers the row and the hash before it.
create table payops.audit_entry (
    id bigint primary key,
    created_at timestamptz not null,
    actor text not null,
    origin text not null,
    application text,
    request_id uuid,
    action text not null,
    screen text,
    ref text,
    outcome text not null,
    reason text,
    fields jsonb,
    message jsonb,
    before jsonb,
    after jsonb,
    hash bytea not null
);
create index audit_entry_time on payops.audit_entry (created_at, id);
create index audit_entry_actor on payops.audit_entry (actor, id);
create index audit_entry_request on payops.audit_entry (request_id) where request_id is not null;
create index audit_entry_ref on payops.audit_entry (ref) where ref is not null;

-- The chain's last link. Its row lock is the chain's lock, and a writer with an old snapshot fails on it
-- instead of forking the chain.
create table payops.audit_head (
    only_row boolean primary key default true check (only_row),
    id bigint not null,
    hash bytea not null
) with (fillfactor = 10);
insert into payops.audit_head (id, hash) values (0, '');

-- What a handler is given, and what it answers; sql/ops/15_gate/20_actions.sql describes both.
create type payops.step as (
    screen text,
    action text,
    id text,
    expected text,
    args jsonb,
    reason text,
    request_id uuid,
    detail text,
    ids text[],
    expecteds text[],
    totals jsonb
);

create type payops.effect as (
    outcome text,
    message jsonb,
    before jsonb,
    after jsonb,
    id text,
    screen text,
    ref text
);

-- Handlers are named as text because a regproc column would stop pg_upgrade.
create table payops.action (
    screen text not null,
    action text not null,
    position integer generated always as identity,
    roles text[] not null,
    preview text not null,
    perform text not null,
    prepare text,
    finish text,
    weigh text,
    on_row boolean not null,
    at_once boolean not null,
    confirms boolean not null,
    primary key (screen, action)
);

create table payops.request (
    id uuid primary key,
    created_at timestamptz not null,
    actor text not null,
    screen text not null,
    action text not null,
    args jsonb not null,
    digest bytea not null,
    totals jsonb,
    records integer not null,
    finished integer not null default 0,
    pace integer not null default 100 -- how many records the next chunk takes on
);

create table payops.request_record (
    request_id uuid not null,
    position integer not null,
    id text not null,
    expected text,
    primary key (request_id, position)
);

create table payops.request_outcome (
    request_id uuid not null,
    position integer not null,
    id text not null,
    outcome text not null check (outcome in ('done', 'already', 'stale', 'refused', 'queued')),
    message jsonb,
    primary key (request_id, position)
);

-- From this amount, two approvers are needed and the amount must be typed. '*' is every other currency.
create table payops.threshold (
    currency text primary key,
    amount numeric not null check (amount >= 0 and amount < 'infinity')
);
insert into payops.threshold values ('*', 10000);
