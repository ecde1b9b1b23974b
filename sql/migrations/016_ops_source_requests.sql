-- What the source answered `queued` to, from then until its result is known.

-- `id` is the request id that the source's `act` got, and every call to its API carries. A request is `unknown` once a
-- call has brought no usable answer. With `by_record` no answer counts, and only the record shows the result.
create table payops.source_request (
    id uuid primary key,
    position bigint generated always as identity,
    created_at timestamptz not null,
    requested_by text not null,
    ticket text references payops.ticket,
    action text not null,
    entity text not null,
    ref text not null,
    expected jsonb,
    args jsonb not null,
    by_record boolean not null,
    state text not null default 'queued' check (state in ('queued', 'unknown', 'done', 'failed')),
    attempts integer not null default 0,
    next_at timestamptz,
    calling_until timestamptz,
    finished_at timestamptz,
    reference text,
    note jsonb,
    check ((finished_at is null) = (state in ('queued', 'unknown')))
);
create index source_request_time on payops.source_request (created_at, id);
create index source_request_state on payops.source_request (state, created_at, id);
create index source_request_record on payops.source_request (ref);
create index source_request_ticket on payops.source_request (ticket, position) where ticket is not null;
create index source_request_due on payops.source_request (next_at, position) where finished_at is null;
create index source_request_proof on payops.source_request ((args ->> 'channel_ref')) where finished_at is null;
