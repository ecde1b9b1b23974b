-- The worker: its processes, and the jobs that they share.

-- A worker's jobs are its own until `leased_till`, which each heartbeat moves on.
create table payops.worker (
    id uuid primary key,
    host text not null,
    pid integer not null,
    login text not null default session_user,
    once boolean not null,
    jobs text[] not null,
    started_at timestamptz not null,
    seen_at timestamptz not null,
    leased_till timestamptz not null,
    stopped boolean not null default false
) with (fillfactor = 20);

-- `turn` counts claims, so that a run which lost its claim cannot store its outcome.
create table payops.job (
    id text collate "C" primary key check (length(id) between 1 and 200),
    next_at timestamptz not null,
    held_by uuid,
    turn bigint not null default 0,
    started_at timestamptz,
    last_run_at timestamptz,
    took interval,
    failures integer not null default 0,
    last_error text,
    failed_at timestamptz,
    last_result text,
    result_at timestamptz,
    paused_by text,
    paused_at timestamptz
) with (fillfactor = 20);

-- Calls for a job to run at once. Apart from the job's row, so that callers wait neither for it nor for each other.
create table payops.job_wake (
    id bigint generated always as identity primary key,
    job text collate "C" not null
);

-- A job's latest runs that did something or failed.
create table payops.job_run (
    job text collate "C" not null references payops.job on delete cascade,
    turn bigint not null,
    started_at timestamptz not null,
    took interval not null,
    host text,
    result text,
    error text,
    primary key (job, turn)
);

-- When a daily job's days fall due, as the config last said. It is stored so that a day is missed even with no worker.
create table payops.schedule (
    job text collate "C" primary key references payops.job on delete cascade,
    kind text not null check (kind in ('statements', 'bills', 'balances')),
    channel text not null, -- empty for the ledger's own check
    lag interval not null check (lag between '1 day' and '32 days'), -- from the day's start, on the channel's clock
    since date not null check (isfinite(since)),
    catch_up integer not null check (catch_up between 1 and 366),
    patience interval not null
);

create table payops.schedule_day (
    job text collate "C" not null references payops.schedule on delete cascade,
    date date not null,
    attempts integer not null,
    tried_at timestamptz not null,
    error text, -- null once it is done
    primary key (job, date)
);
