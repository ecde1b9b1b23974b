-- Keeps the daily summaries. A day is sealed and then counted once. Where the source cannot be sealed, days are also
-- counted again: the newest ones often, and all the others in an endless round.

create or replace function payops.ledger_zones() returns text
language sql stable
return payops.accounting_zone() || ' ' || payops.setting('source_zone');

-- The summaries hold every day before this one. They hold nothing once a zone has changed.
create or replace function payops.summarised_before() returns date
language sql stable
return (select case when p.zones = payops.ledger_zones() then p.next_day else '-infinity' end
    from payops.ledger_progress p);

-- One writer at a time, under zones that stay: days cut in one zone and filed under another would be wrong for good.
create or replace function payops.lock_summaries() returns void
language sql set search_path = pg_catalog, pg_temp as $$
    select from payops.ledger_progress for update;
    select from payops.setting s where s.name in ('accounting_zone', 'source_zone') for share;
$$;

create or replace function payops.books_start(day date) returns timestamptz
language sql stable
return payops.day_start(day, payops.accounting_zone());

-- The first day from `day` on that has a flow, or null.
create or replace function payops.next_flow_day(day date) returns date
language sql stable
return (select payops.day_of(f.at, payops.accounting_zone()) from payops.first_flow_from(payops.books_start(day)) f);

-- What the summaries should hold for a day: the rows of payops.account_sum, and with no account those of ledger_sum.
-- An account with fewer than 32 flows is read from the flows as quickly as from a summary.
create or replace function payops.counted_day(day date)
returns table (account text, account_kind text, channel text, currency text, kind text, flows bigint, debits numeric,
    credits numeric, net numeric)
language sql stable set search_path = pg_catalog, pg_temp set work_mem = '64MB' as $$
    with found as materialized (
        select f.*, sum(f.flows) over (partition by f.account collate "C") >= 32 as busy
        from payops.flows_by_account(payops.books_start(day), payops.books_start(day + 1)) f
    )
    select null, f.account_kind, f.channel, f.currency, f.kind, sum(f.flows)::bigint, sum(f.debits), sum(f.credits),
        sum(f.net)
    from found f group by f.account_kind, f.channel, f.currency, f.kind
    union all
    select f.account, null, null, null, f.kind, sum(f.flows)::bigint, sum(f.debits), sum(f.credits), sum(f.net)
    from found f where f.busy and f.account is not null group by f.account, f.kind
$$;

create or replace function payops.day_has_drifted(day date) returns boolean
language sql stable set search_path = pg_catalog, pg_temp as $$
    select exists (
        select from (
            select * from payops.counted_day($1)
            union all
            select null, s.account_kind, s.channel, s.currency, s.kind, s.flows, s.debits, s.credits, s.net
            from payops.ledger_sum s where s.day = $1
            union all
            select s.account collate "default", null, null, null, s.kind, s.flows, s.debits, s.credits, s.net
            from payops.account_sum s where s.day = $1
        ) b
        group by b.account, b.account_kind, b.channel, b.currency, b.kind, b.flows, b.debits, b.credits, b.net
        having count(*) <> 2)
$$;

create or replace function payops.store_day(day date) returns void
language sql set search_path = pg_catalog, pg_temp as $$
    delete from payops.ledger_sum s where s.day = $1;
    delete from payops.account_sum s where s.day = $1;
    with counted as materialized (select * from payops.counted_day($1)), whole as (
        insert into payops.ledger_sum
        select $1, c.account_kind, c.channel, c.currency, c.kind, c.flows, c.debits, c.credits, c.net
        from counted c where c.account is null
    )
    insert into payops.account_sum
    select c.account, $1, c.kind, c.flows, c.debits, c.credits, c.net from counted c where c.account is not null;
$$;

-- The first summarised day from `day` on that has a flow or a summary, or null.
create or replace function payops.next_summarised_day(day date) returns date
language sql stable set search_path = pg_catalog, pg_temp as $$
    select d from least(payops.next_flow_day($1), (select min(s.day) from payops.ledger_sum s where s.day >= $1),
        (select min(s.day) from payops.account_sum s where s.day >= $1)) d
    where d < payops.summarised_before()
$$;

-- The days whose summaries are not what the flows now come to. It reads all their flows.
create or replace function payops.ledger_drift(first_day date, last_day date) returns setof date
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    day date := payops.next_summarised_day(first_day);
begin
    while day <= last_day loop
        if payops.day_has_drifted(day) then
            return next day;
        end if;
        day := payops.next_summarised_day(day + 1);
    end loop;
end $$;

create or replace function payops.verify_summaries() returns table (invariant text, ref text, detail jsonb)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select 'daily_summaries', to_char(day, 'YYYY-MM-DD'),
        pay_base.message('summary_differs', 'the day''s summary is not what its flows come to')
    from payops.ledger_drift('-infinity', 'infinity') day
$$;

-- Seals the ledger to the end of `last_day`, and summarises the days up to it that are not yet. It starts no further
-- day after `budget`, and returns whether it got to the end.
create or replace function payops.summarise_ledger(last_day date, budget interval default null) returns boolean
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    began constant timestamptz := clock_timestamp();
    day date;
begin
    -- An older snapshot would miss the postings that the seal has waited for.
    perform payops.require_read_committed();
    perform payops.lock_summaries();
    if (last_day < payops.accounting_today()) is not true then
        perform pay_base.refuse('day_not_ended', 'The day %s has not ended.', to_char(last_day, 'YYYY-MM-DD'));
    end if;
    day := payops.summarised_before();
    if day > last_day then
        return true;
    elsif day = '-infinity' then
        delete from payops.ledger_sum;
        delete from payops.account_sum;
    end if;
    perform payops.source_seal(payops.books_start(last_day + 1));
    loop
        day := least(payops.next_flow_day(day), last_day + 1);
        exit when day > last_day;
        perform payops.store_day(day);
        day := day + 1;
        exit when clock_timestamp() > began + budget;
    end loop;
    update payops.ledger_progress set next_day = day, zones = payops.ledger_zones();
    return day > last_day;
end $$;

-- Returns how many days it has mended.
create or replace function payops.mend_summaries(first_day date, last_day date) returns integer
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    days date[];
begin
    perform payops.lock_summaries();
    days := array(select payops.ledger_drift(first_day, last_day));
    perform payops.store_day(day) from unnest(days) day;
    return cardinality(days);
end $$;

-- Makes the reports of these days final, as far as the source allows, and returns whether it is sealed.
create or replace function payops.settle_ledger(first_day date, last_day date) returns boolean
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    perform payops.summarise_ledger(last_day);
    if payops.source_seal(payops.books_start(last_day + 1)) then
        return true;
    end if;
    perform payops.mend_summaries(first_day, last_day);
    return false;
end $$;

-- Counts the last summarised day again, and the next one of the round. Then it rests, so that this takes a fiftieth of
-- the source's time at most.
create or replace function payops.recount_some_days() returns integer
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    began constant timestamptz := clock_timestamp();
    progress constant payops.ledger_progress := (select p from payops.ledger_progress p);
    day date;
    mended integer;
begin
    if began < progress.rests_until then
        return 0;
    end if;
    day := coalesce(payops.next_summarised_day(progress.recounted + 1), payops.next_summarised_day('-infinity'));
    mended := payops.mend_summaries(progress.next_day - 1, progress.next_day - 1) + payops.mend_summaries(day, day);
    update payops.ledger_progress
    set recounted = day, rests_until = clock_timestamp() + 50 * (clock_timestamp() - began);
    return mended;
end $$;

-- One pass of the worker. It leaves a day alone for five minutes, so that what began in it can still end in it.
create or replace function payops.worker_summarise(out behind boolean, out mended integer)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
    perform payops.require_role('worker');
    behind := false;
    mended := 0;
    perform from payops.ledger_progress where payops.has_flows() for update skip locked;
    if found then
        behind := not payops.summarise_ledger(
            payops.day_of(pay_base.now() - interval '5 minutes', payops.accounting_zone()) - 1, '1 second');
        mended := case when behind or payops.ledger_can_seal() then 0 else payops.recount_some_days() end;
    end if;
end $$;

-- All of the source's shape that the readers depend on.
create or replace function payops.ledger_reader() returns text
language sql stable
return concat(payops.flow_totals_query(true, false), payops.source_has('flows', 'balance_after'),
    payops.ledger_can_seal());

create or replace function payops.ledger_is_bound() returns boolean
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
    select p.reader = payops.ledger_reader() from payops.ledger_progress p
$$;

-- Summaries that were read from other columns, or without a seal that there now is, are made anew.
update payops.ledger_progress set next_day = '-infinity', reader = payops.ledger_reader()
where reader is distinct from payops.ledger_reader();

grant execute on function payops.worker_summarise() to payops_worker;
grant execute on function payops.ledger_is_bound() to payops_viewer;
