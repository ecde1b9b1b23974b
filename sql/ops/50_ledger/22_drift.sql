-- Summaries that are no longer what their flows come to: finding them, and mending them. Where the source cannot be
-- sealed, days are counted again: the newest ones often, and all the others in an endless round.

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

-- The first summarised day from `day` on that has a flow or a summary, or null.
create or replace function payops.next_summarised_day(day date) returns date
language sql stable set search_path = pg_catalog, pg_temp as $$
    select d from least(payops.next_flow_day($1), (select min(s.day) from payops.ledger_sum s where s.day >= $1),
        (select min(s.day) from payops.account_sum s where s.day >= $1)) d
    where payops.books_start(d) < payops.summarised_until()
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
