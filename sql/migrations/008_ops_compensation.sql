-- Compensation: what channels told the worker, what on-call asked the worker to carry to them, and overrides.

-- A query, close or resend that waits for the worker. It is `dropped` when the evidence no longer allows it.
create table payops.channel_request (
    id bigint generated always as identity primary key,
    created_at timestamptz not null,
    requested_by text not null,
    action text not null check (action in ('query', 'close', 'resend')),
    entity text not null check (entity in ('order', 'refund')),
    ref text not null,
    channel text not null,
    state text not null default 'queued' check (state in ('queued', 'answered', 'dropped')),
    claimed_until timestamptz
);
create index channel_request_record on payops.channel_request (ref);
create index channel_request_queue on payops.channel_request (channel, id) where state = 'queued';
create unique index channel_request_once on payops.channel_request (ref, entity, action) where state = 'queued';

-- Never changed or deleted: an answer that a later one contradicts is how a conflict is known.
create table payops.channel_answer (
    id bigint generated always as identity primary key,
    request_id uuid not null unique,
    created_at timestamptz not null,
    recorded_by text not null,
    channel_request bigint references payops.channel_request,
    asked text not null,
    entity text not null check (entity in ('order', 'refund')),
    ref text not null,
    channel text not null,
    answer text not null check (answer in ('paid', 'failed', 'closed', 'pending', 'not_found', 'no_answer')),
    amount numeric,
    currency text,
    channel_ref text,
    fee numeric,
    paid_at timestamptz,
    detail text,
    check (answer <> 'paid' or (amount is not null and currency is not null))
);
create index channel_answer_record on payops.channel_answer (ref);

-- The channels that a worker can ask about a record.
create table payops.served_channel (name text primary key);

-- The records of an override's ticket, and what its approval did to each.
create table payops.override_record (
    ticket text not null references payops.ticket,
    position integer not null,
    entity text not null,
    ref text not null,
    stake jsonb not null, -- payops.stake_of the record when it was proposed
    outcome text,
    message jsonb,
    primary key (ticket, position)
);
create index override_record_ref on payops.override_record (ref);

-- An order, refund, reservation or message, as compensation needs it.
create type payops.stuck_record as (
    entity text,
    ref text,
    state text,
    status text,
    version text,
    created_at timestamptz,
    amount numeric,
    currency text,
    charged numeric,
    channel text,
    xid text,
    order_id text,
    deadline timestamptz,
    decision text,
    attempts text,
    last_error text
);

-- One thing that was heard about an order or refund. `origin` is answer, statement (fetched by the worker), file
-- (loaded by a person) or callback (the source's `conflicts`); `says` is one of a channel's answers.
create type payops.testimony as (
    at timestamptz,
    place bigint,
    origin text,
    who text,
    asked text,
    channel text,
    says text,
    amount numeric,
    currency text,
    channel_ref text,
    fee numeric,
    paid_at timestamptz,
    detail text
);

-- All the testimony on a record, summed up. `odd` is a payment of another amount, currency or channel, `latest` the
-- last word that told anything, and `by_hand` a line that a person loaded.
create type payops.hearing as (
    paid payops.testimony,
    odd payops.testimony,
    failed payops.testimony,
    latest payops.testimony,
    by_hand payops.testimony,
    silences integer,
    conflict boolean
);

-- What the evidence allows. `overrides` are the actions that an approver may allow instead, `brief` and `why` are
-- messages, and `proof` holds the arguments of `succeed`.
create type payops.ruling as (
    allowed text[],
    overrides text[],
    recommended text,
    brief jsonb,
    why jsonb,
    proof jsonb
);

insert into payops.setting (name, value, about)
values ('stuck_after', '15 minutes', 'How long a record may stay unfinished before it is listed as stuck');
