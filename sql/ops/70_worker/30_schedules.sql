-- The daily jobs: which days are due, and which batches are to be rechecked.

create or replace function payops.last_due_day(lag interval, zone text) returns date
language sql stable
return ((pay_base.now() at time zone zone) - lag)::date;

-- A job's days that are due and not done, within its reach. A statement or report that a person loaded is `by_hand`:
-- it is not missing, but it is no evidence either. Only what the worker has fetched ends such a day.
create or replace function payops.open_days(job text)
returns table (date date, due_at timestamptz, state text, attempts integer, last_error text)
language sql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
    select d.date, d.due_at,
        case
            when s.kind = 'statements'
                and exists (select from payops.batch b where b.channel = s.channel and b.date = d.date) then 'by_hand'
            when s.kind = 'balances' and exists (
                select from payops.account_report r where r.channel = s.channel and r.date = d.date and r.is_current)
                then 'by_hand'
            when d.due_at + s.patience <= pay_base.now() then 'missing'
            else 'pending'
        end,
        coalesce(t.attempts, 0), t.error
    from payops.schedule s
    cross join payops.channel_or_default(s.channel) c
    cross join payops.last_due_day(s.lag, c.zone) last
    cross join generate_series(0, least(s.catch_up - 1, last - s.since)) n
    cross join lateral (select last - n, (last - n + s.lag) at time zone c.zone) d (date, due_at)
    left join lateral (select * from payops.schedule_day t where t.job = s.job and t.date = d.date offset 0) t on true
    where s.job = open_days.job and (d.date > c.retired_after) is not true
        and (t.job is null or t.error is not null or s.kind = 'statements')
        and not case s.kind
            when 'statements' then exists (
                select from payops.delivery f where f.channel = s.channel and f.date = d.date and f.fetched offset 0)
            when 'balances' then exists (
                select from payops.account_report r
                where r.channel = s.channel and r.date = d.date and r.fetched offset 0)
            else false
        end
$$;

-- Stores a job's schedule, and gives its open days, then a row without a day for the next that will fall due. Without
-- `since`, a new schedule begins with the last day that is due, or for statements after the channel's last batch.
create or replace function payops.due_days(
    kind text, channel text, since date, lag interval, catch_up integer, patience interval)
returns table (day text, state text, due_in bigint)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    job constant text := concat_ws(':', kind, channel);
    books constant payops.channel := payops.channel_or_default(coalesce(channel, ''));
    last constant date := payops.last_due_day(lag, books.zone);
begin
    perform payops.require_worker();
    if channel is not null and books.profile is null then
        perform pay_base.refuse('no_channel', 'There is no channel %s. An admin registers it with payops channels add.',
            left(channel, 64));
    end if;
    -- The ledger's check is on by default, and a source need not have a ledger.
    if channel is not null or payops.check_refusal(books, last) is null then
        insert into payops.schedule as s
        values (job, kind, books.name, lag, coalesce(since, least(last, (
            select max(b.date) + 1 from payops.batch b where kind = 'statements' and b.channel = channel))),
            catch_up, patience)
        on conflict on constraint schedule_pkey do update
        set lag = excluded.lag, since = coalesce(since, s.since), catch_up = excluded.catch_up,
            patience = excluded.patience;
        return query select payops.day_span(d.date, d.date), d.state, 0::bigint
        from payops.open_days(job) d order by d.state = 'by_hand', d.attempts, d.date;
    end if;
    return query select null::text, null::text,
        ceil(extract(epoch from ((last + 1 + lag) at time zone books.zone) - pay_base.now()) * 1000)::bigint;
end $$;

-- Records an attempt at a day, which is done unless there is an error.
create or replace function payops.finish_day(kind text, channel text, day date, error text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
begin
    perform payops.require_worker();
    insert into payops.schedule_day as t
    values (concat_ws(':', kind, channel), day, 1, pay_base.now(), left(error, 2000))
    on conflict on constraint schedule_day_pkey do update
    set attempts = t.attempts + 1, tried_at = excluded.tried_at, error = excluded.error where t.error is not null;
end $$;

create or replace view payops.job_days as
select s.job, s.kind, s.channel, d.* from payops.schedule s, payops.open_days(s.job) d;

create or replace view payops.overdue_statements as
select d.channel, d.date, d.due_at, d.attempts, d.last_error
from payops.job_days d where d.kind = 'statements' and d.state = 'missing';

-- Batches whose buffer window has ended within the last 30 days, and that have not been run since.
create or replace view payops.due_rechecks as
select b.channel, b.date
from payops.channel c
cross join payops.day_of(pay_base.now(), c.zone) today
join payops.batch b on b.channel = c.name and b.date between today - c.buffer_days - 30 and today - c.buffer_days - 1
where payops.day_of((select r.run_at from payops.run r where r.id = b.run_id), c.zone) <= b.date + c.buffer_days;

grant select on payops.job_days, payops.overdue_statements, payops.due_rechecks to payops_viewer;
grant execute on function payops.open_days(text) to payops_viewer;
grant execute on function payops.due_days(text, text, date, interval, integer, interval),
    payops.finish_day(text, text, date, text) to payops_worker;
