-- What the worker repairs by itself, and when it next asks about or weighs each overdue record.

-- `limited` leaves to a person the amounts from which a ticket would need two approvers.
create table payops.repair (
    name text primary key,
    mode text not null check (mode in ('on', 'limited', 'off')),
    position integer not null
);
insert into payops.repair values
    ('finish_decided', 'on', 1),
    ('cancel_expired', 'on', 2),
    ('succeed_paid', 'limited', 3),
    ('succeed_listed', 'limited', 4),
    ('fail_unpaid', 'limited', 5),
    ('close_unknown', 'off', 6),
    ('resend_unknown', 'off', 7);

-- The worker's calendar for what `stuck` lists. It decides nothing: a lost row only makes the worker look sooner.
create table payops.overdue (
    entity text not null,
    ref text not null,
    channel text,
    since timestamptz not null,
    asks integer not null default 0,
    ask_at timestamptz, -- null for a reservation
    setbacks integer not null default 0,
    weigh_at timestamptz not null,
    primary key (ref, entity)
);
create index overdue_to_ask on payops.overdue (channel, ask_at, since) where ask_at is not null;
create index overdue_to_weigh on payops.overdue (weigh_at, since);

-- A channel's token bucket, shared by all workers, and how its gateway has been answering. Its times are the real ones.
create table payops.gateway (
    channel text primary key,
    turns double precision not null,
    filled_at timestamptz not null,
    silences integer not null default 0,
    rests_until timestamptz not null default '-infinity'
);

create index channel_answer_by_channel_ref on payops.channel_answer (channel_ref) where channel_ref is not null;

-- When the sweep last took over all of the source's conflicts.
create table payops.conflict_sweep (
    only_row boolean primary key default true check (only_row),
    swept_at timestamptz not null
);
insert into payops.conflict_sweep (swept_at) values ('-infinity');
