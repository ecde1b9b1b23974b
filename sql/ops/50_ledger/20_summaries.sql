-- The daily summaries. A day is sealed and then counted.

create or replace function payops.ledger_zones() returns text
language sql stable
return payops.accounting_zone() || ' ' || payops.setting('source_zone');

create or replace function payops.books_start(day date) returns timestamptz
language sql stable
return payops.day_start(day, payops.accounting_zone());

-- The summaries hold every day before this one. They hold nothing once a zone has changed.
create or replace function payops.summarised_before() returns date
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (select case when p.zones = payops.ledger_zones() then p.next_day else '-infinity' end
        from payops.ledger_progress p);
end $$;

-- They also hold that day itself, up to this moment.
create or replace function payops.summarised_until() returns timestamptz
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    day constant date := payops.summarised_before();
begin
    return greatest(payops.books_start(day), (select p.summed_until from payops.ledger_progress p where isfinite(day)));
end $$;

-- One writer at a time, under zones that stay: days cut in one zone and filed under another would be wrong for good.
create or replace function payops.lock_summaries() returns void
language sql set search_path = pg_catalog, pg_temp as $$
    select from payops.ledger_progress for update;
    select from payops.setting s where s.name in ('accounting_zone', 'source_zone') for share;
$$;

-- The first day from `day` on that has a flow, or null.
create or replace function payops.next_flow_day(day date) returns date
language sql stable
return (select payops.day_of(f.at, payops.accounting_zone()) from payops.first_flow_from(payops.books_start(day)) f);

-- What the summaries should hold for a day: the rows of payops.account_sum, and with no account those of ledger_sum.
-- An account with fewer than 32 flows is read from the flows as quickly as from a summary. Of a day that they
-- hold in part it is that part, with the accounts that payops.extend_summaries has taken up.
create or replace function payops.counted_day(day date)
returns table (account text, account_kind text, channel text, currency text, kind text, flows bigint, debits numeric,
    credits numeric, net numeric)
language sql stable set search_path = pg_catalog, pg_temp set work_mem = '64MB' as $$
    with part as materialized (
        select payops.summarised_until() as until from payops.ledger_progress p
        where p.summed_until is not null and payops.summarised_before() = $1
    ), found as materialized (
        select f.*, case when exists (select from part)
            then f.account collate "C" in (select s.account from payops.account_sum s where s.day = $1)
            else sum(f.flows) over (partition by f.account collate "C") >= 32 end as busy
        from payops.flows_by_account(payops.books_start($1),
            coalesce((select p.until from part p), payops.books_start($1 + 1))) f
    )
    select null, f.account_kind, f.channel, f.currency, f.kind, sum(f.flows)::bigint, sum(f.debits), sum(f.credits),
        sum(f.net)
    from found f group by f.account_kind, f.channel, f.currency, f.kind
    union all
    select f.account, null, null, null, f.kind, sum(f.flows)::bigint, sum(f.debits), sum(f.credits), sum(f.net)
    from found f where f.busy and f.account is not null group by f.account, f.kind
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
    update payops.ledger_progress set summed_until = null;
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

grant execute on function payops.ledger_is_bound() to payops_viewer;
