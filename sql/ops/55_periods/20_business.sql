-- The business totals: what the source's orders, refunds and payouts come to each day, whatever the ledger says. The
-- flows are read only to learn which records were posted on another day than they were paid.

-- The figures in which a record counts. What never passes a channel has none.
create or replace function payops.business_items(r payops.paid_record)
returns table (item text, channel text, currency text, amount numeric)
language sql immutable
begin atomic
    select * from (values
        (r.kind, r.channel, r.currency, r.charged),
        ('fee', r.channel, r.fee_currency, r.fee),
        ('wallet_payment', '', r.currency, case r.kind when 'payment' then r.amount - r.charged end),
        ('merchant_fee', '', r.currency, r.merchant_fee)
    ) i (item, channel, currency, amount)
    where i.amount <> 0;
end;

-- Records are indexed by channel and time, so they are asked for by channel. One may be posted long after it was paid.
create or replace function payops.business_channels(day date) returns text[]
language sql stable set search_path = pg_catalog, pg_temp as $$
    select array(
        select c.name from payops.channel c
        union
        select s.channel from payops.ledger_sum s where s.channel <> ''
        union
        select t.channel from payops.ledger_totals(day - 1, day + 1) t where t.channel <> '')
$$;

-- What the summaries should hold for a day. Records are added up before they are taken apart into figures, and those
-- of a group have the same figures, as their amounts have the same signs. A merge join would sort by the locale.
create or replace function payops.counted_business(day date) returns setof payops.business_sum
language plpgsql stable
set search_path = pg_catalog, pg_temp set work_mem = '64MB' set jit = off set enable_mergejoin = off as $$
declare
    zone constant text := payops.accounting_zone();
    since constant timestamptz := payops.books_start(day);
    until constant timestamptz := payops.books_start(day + 1);
    knows_postings constant boolean := payops.source_has('flows', 'kind') and payops.source_has('flows', 'ref');
begin
    return query
    with paid as materialized (
        select * from payops.records_paid(since, until, payops.business_channels(day))
    ), odd as materialized (
        select array_agg(coalesce(p.ref, f.ref)) as refs
        from paid p full join payops.records_posted(since, until) f on f.ref = p.ref and f.kind = p.kind
        where (p.ref is null or f.ref is null) and knows_postings
        having count(*) > 0
    ), alike as materialized (
        select count(*) as records, (p.kind, null, null, p.channel, p.currency, sum(p.amount), sum(p.charged),
            sum(p.fee), p.fee_currency, sum(p.merchant_fee))::payops.paid_record as total
        from paid p
        group by p.kind, p.channel, p.currency, p.fee_currency, sign(p.charged), sign(p.fee),
            sign(p.amount - p.charged), sign(p.merchant_fee)
    )
    select day, i.item, i.channel, i.currency, sum(a.records)::bigint, sum(i.amount), null, null, null::date, null::date
    from alike a, payops.business_items(a.total) i
    group by i.item, i.channel, i.currency
    union all
    select day, 'fee_charged_again', '', a.currency, 0, a.amount, null, null, null, null
    from payops.fees_charged_again(since, until) a
    union all
    select day, i.item, i.channel, i.currency, 1, i.amount, r.kind, r.ref, d.paid_on, d.posted_on
    from (select r.* from odd, payops.records_paid_of(odd.refs) r) r
    left join (select f.* from odd, payops.records_posted_of(odd.refs) f) f on f.ref = r.ref and f.kind = r.kind
    cross join lateral (select payops.day_of(r.paid_at, zone), payops.day_of(f.posted_at, zone)) d (paid_on, posted_on)
    cross join payops.business_items(r::payops.paid_record) i
    where day in (d.paid_on, d.posted_on) and d.paid_on is distinct from d.posted_on and d.paid_on is not null;
end $$;

-- The days of a range that the summaries lack.
create or replace function payops.uncounted_days(first_day date, last_day date) returns setof date
language sql stable set search_path = pg_catalog, pg_temp as $$
    select first_day + n from generate_series(0, last_day - first_day) n
    except
    select d.date from payops.business_day d where d.zones = payops.ledger_zones()
$$;

-- A month's days, from the summaries or else from the source, and what other days know of its records.
create or replace function payops.business_of(first_day date, last_day date) returns setof payops.business_sum
language sql stable set search_path = pg_catalog, pg_temp as $$
    select s.* from payops.business_sum s join payops.business_day d on d.date = s.date
    where (s.date between first_day and last_day or s.paid_on between first_day and last_day)
        and d.zones = payops.ledger_zones()
    union all
    select s.* from payops.uncounted_days(first_day, last_day) day, payops.counted_business(day) s
$$;

-- A record that is settled late is paid on a day that may have been summarised without it.
create or replace function payops.forget_days_behind(seen payops.business_sum[]) returns void
language sql set search_path = pg_catalog, pg_temp as $$
    delete from payops.business_day d
    where d.date in (
        select s.paid_on from unnest(seen) s
        where s.paid_on < s.date and not exists (
            select from payops.business_sum k
            where (k.paid_on, k.date, k.kind, k.ref, k.posted_on) = (s.paid_on, s.paid_on, s.kind, s.ref, s.posted_on)))
$$;

-- Summarises the days of a range that are not yet, the newest first. It starts no further day after `budget`, and
-- returns whether it got to the end.
create or replace function payops.summarise_business(first_day date, last_day date, budget interval default null)
returns boolean language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    began constant timestamptz := clock_timestamp();
    day date;
    counted payops.business_sum[];
begin
    perform payops.lock_summaries();
    delete from payops.business_day d where d.zones <> payops.ledger_zones();
    loop
        day := (select max(u) from payops.uncounted_days(first_day, last_day) u);
        exit when day is null or clock_timestamp() > began + budget;
        counted := array(select s from payops.counted_business(day) s);
        insert into payops.business_day values (day, payops.ledger_zones());
        insert into payops.business_sum select * from unnest(counted);
        perform payops.forget_days_behind(counted);
    end loop;
    return day is null;
end $$;

create or replace function payops.forget_business(month payops.month) returns void
language sql set search_path = pg_catalog, pg_temp as $$
    select payops.lock_summaries();
    delete from payops.business_day d where d.date between month.first_day and month.last_day;
$$;

-- Brings a month's summaries up to this moment. Without a seal, any of its records may have changed unseen.
create or replace function payops.settle_business(month payops.month, sealed boolean) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    perform payops.lock_summaries();
    if sealed then
        perform payops.forget_days_behind(array(
            select s from payops.uncounted_days(month.last_day + 1, payops.accounting_today()) day,
                payops.counted_business(day) s));
    else
        perform payops.forget_business(month);
    end if;
    perform payops.summarise_business(month.first_day, month.last_day);
end $$;

-- One pass of the worker, over the days that the ledger's summaries hold. Returns whether there is more to do.
create or replace function payops.worker_summarise_business() returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    before date;
begin
    perform payops.require_role('worker');
    perform from payops.ledger_progress for update skip locked;
    before := case when payops.has_flows() then payops.summarised_before()
        else payops.accounting_today() end;
    return found and isfinite(before)
        and not payops.summarise_business(payops.books_first_day(), before - 1, '1 second');
end $$;

grant execute on function payops.worker_summarise_business() to payops_worker;
