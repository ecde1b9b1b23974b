-- How workers share jobs: heartbeats, claims and outcomes. Leases run on the server's own clock.

-- Refuses a login that may not be a worker.
create or replace function payops.worker_version() returns integer
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
    perform payops.require_worker();
    return (select i.version from payops.installation i);
end $$;

create or replace function payops.worker_lives(worker uuid) returns boolean
language sql stable security definer set search_path = pg_catalog, pg_temp
return exists (select from payops.worker w where w.id = worker and not w.stopped and w.leased_till > now());

-- Has a job, or every job of a kind, run as soon as this transaction commits, unless it is paused. It never waits.
create or replace function payops.wake_job(name text) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    woken text;
begin
    for woken in select j.id from payops.job j where name in (j.id, split_part(j.id, ':', 1)) loop
        -- A call that is already there serves us too, as our lock keeps it until we commit.
        perform from payops.job_wake w where w.job = woken limit 1 for key share skip locked;
        if not found then
            insert into payops.job_wake (job) values (woken);
        end if;
        perform pg_notify('payops_jobs', '');
    end loop;
end $$;

create or replace function payops.renew_worker(
    worker uuid, host text, once boolean, pid integer, lease interval, jobs text[])
returns void language plpgsql set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
begin
    -- A new worker may bring a new config, so its jobs do not wait for the times that the old one set.
    perform payops.wake_job(n) from unnest(jobs) n
    where not once and not exists (select from payops.worker w where w.id = worker);
    insert into payops.worker as w (id, host, pid, once, jobs, started_at, seen_at, leased_till)
    values (worker, left(host, 200), pid, once, jobs, now(), now(), now() + lease)
    on conflict on constraint worker_pkey do update set seen_at = excluded.seen_at, leased_till = excluded.leased_till;
    insert into payops.job (id, next_at)
    select n, now() from unnest(jobs) n where not exists (select from payops.job j where j.id = n collate "C")
    order by n on conflict do nothing;
    -- A dead worker stays in sight for a week, or until one on its host has taken its place.
    delete from payops.worker d where d.id in (
        select w.id from payops.worker w
        where (w.stopped or w.leased_till < now())
            and (w.seen_at < now() - interval '7 days' or w.host = host and (w.stopped or w.jobs && jobs))
        for update skip locked);
end $$;

-- Renews the worker's lease, and claims those of `idle` that are due; under `once`, due or not. A claimed job has a
-- `turn`, and one that waits has the milliseconds until it is due. A job that is still held by a dead worker, or by
-- this one although it is idle, was cut off, and is due.
create or replace function payops.worker_beat(
    worker uuid, host text, once boolean, pid integer, lease interval, jobs text[], idle text[])
returns table (job text, turn bigint, due_in bigint)
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
#variable_conflict use_variable
declare
    free payops.job;
begin
    perform payops.require_worker();
    perform payops.require_read_committed();
    if (lease between '1 second' and '1 hour') is not true then
        perform pay_base.refuse('bad_request', 'A lease lasts from a second to an hour.');
    end if;
    perform payops.renew_worker(worker, host, once, pid, lease, jobs);
    for job in select j.id from payops.job j where j.id = any (idle) and j.paused_at is null order by j.id loop
        -- Locking writes to the row, so only a job that looks due is locked.
        select * into free from payops.job j
        where j.id = job and j.paused_at is null and (j.held_by = worker or not payops.worker_lives(j.held_by))
            and (once or j.held_by is not null or j.next_at <= now()
                or exists (select from payops.job_wake w where w.job = j.id))
        for no key update skip locked;
        -- Asked again, as a worker that began and claimed it during that statement looked dead to it.
        if found and (free.held_by = worker or not payops.worker_lives(free.held_by)) then
            delete from payops.job_wake d
            where d.id in (select w.id from payops.job_wake w where w.job = job for update skip locked);
            if found or once or free.held_by is not null or free.next_at <= now() then
                update payops.job j set held_by = worker, turn = j.turn + 1, started_at = now() where j.id = job;
                return query select job, free.turn + 1, null::bigint;
                continue;
            end if;
        end if;
        return query select job, null::bigint, ceil(extract(epoch from j.next_at - now()) * 1000)::bigint
        from payops.job j where j.id = job and j.held_by is null and j.next_at > now();
    end loop;
end $$;

create or replace function payops.finish_job(job text, result text, error text, turn bigint, next_in interval)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    kept constant integer := 50;
    held payops.job;
begin
    perform payops.require_worker();
    select * into held from payops.job j where j.id = job and j.turn = turn and j.held_by is not null for no key update;
    if not found then
        return;
    end if;
    result := left(result, 2000);
    error := left(error, 2000);
    update payops.job j
    set held_by = null, next_at = now() + next_in, last_run_at = j.started_at, took = now() - j.started_at,
        failures = case when error is null then 0 else j.failures + 1 end,
        last_error = error, failed_at = case when error is not null then coalesce(j.failed_at, now()) end,
        last_result = coalesce(result, j.last_result),
        result_at = case when result is null then j.result_at else now() end
    where j.id = job;
    if result is not null or error is not null then
        insert into payops.job_run
        values (job, turn, held.started_at, now() - held.started_at,
            (select w.host from payops.worker w where w.id = held.held_by), result, error);
        delete from payops.job_run r where r.job = job and r.turn <= (
            select o.turn from payops.job_run o where o.job = job order by o.turn desc offset kept limit 1);
    end if;
end $$;

create or replace function payops.worker_stop(worker uuid) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
    perform payops.require_worker();
    update payops.worker w set stopped = true, seen_at = now() where w.id = worker;
    perform pg_notify('payops_jobs', '');
end $$;

create or replace view payops.workers as
select w.id, w.host, w.pid, w.login,
    case when w.stopped then 'stopped' when w.leased_till > now() then 'alive' else 'silent' end as state,
    w.once, w.jobs, w.started_at, w.seen_at
from payops.worker w;

-- A job is late when no worker has taken it a minute after it was due.
create or replace view payops.jobs as
select j.id, split_part(j.id, ':', 1) as kind, substring(j.id from ':(.*)') as instance,
    case
        when j.paused_at is not null then 'paused'
        when payops.worker_lives(j.held_by) then 'running'
        when j.failures > 0 then 'failing'
        when j.next_at < now() - interval '1 minute' then 'late'
        else 'idle'
    end as state,
    j.last_run_at, case when j.paused_at is null then j.next_at end as next_at, j.failures, j.last_error, j.failed_at,
    j.last_result, j.result_at, coalesce(j.last_error, j.last_result) as latest,
    round(extract(epoch from j.took), 3) as seconds, j.paused_by, j.paused_at
from payops.job j;

create or replace view payops.job_runs as
select r.job, r.turn, r.started_at, round(extract(epoch from r.took), 3) as seconds, r.host,
    case when r.error is null then 'done' else 'failed' end as state, concat_ws(' ', r.result, r.error) as result
from payops.job_run r;

grant select on payops.workers, payops.jobs, payops.job_runs to payops_viewer;
grant execute on function payops.worker_lives(uuid) to payops_viewer;
grant execute on function payops.worker_version(), payops.worker_stop(uuid),
    payops.worker_beat(uuid, text, boolean, integer, interval, text[], text[]),
    payops.finish_job(text, text, text, bigint, interval) to payops_worker;
