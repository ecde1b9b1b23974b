-- The business totals: what the source's orders, refunds and payouts come to each day, whatever the ledger says. The
-- flows are read only to learn which records were posted on another day than they were paid.

create or replace function payops.business_views()
returns table (kind text, view_name text, paid_at text, usable boolean)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select v.*, payops.source_has(v.view_name, v.paid_at) and payops.source_has(v.view_name, 'channel')
    from (values ('payment', 'orders', 'paid_at'), ('refund', 'refunds', 'refunded_at'),
        ('payout', 'payouts', 'paid_at')) v (kind, view_name, paid_at)
$$;

-- A query for the paid records of every kind: those named in $1, or else those paid from $1 up to $2 at one of the
-- channels $3 or at none.
create or replace function payops.paid_records_query(by_id boolean) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
    select string_agg(format($sql$
        select %L, %s collate "default", %s, coalesce(%s, '') collate "default", coalesce(%s, '') collate "default",
            %s, %s, %s, coalesce(%s, '') collate "default", %s::numeric
        from payops_source.%I s where %s and %s$sql$,
        v.kind, payops.source_expression(v.view_name, 'id'), payops.source_expression(v.view_name, v.paid_at),
        payops.source_expression(v.view_name, 'channel'), payops.source_expression(v.view_name, 'currency'),
        payops.source_expression(v.view_name, 'amount'), payops.source_expression(v.view_name, 'charged'),
        payops.source_expression(v.view_name, 'fee'), payops.source_expression(v.view_name, 'fee_currency'),
        payops.source_expression(v.view_name, case v.kind when 'payment' then 'merchant_fee' else 'none' end),
        v.view_name, payops.source_state_test(v.view_name, payops.paid_states()),
        case when by_id then payops.source_key_test(v.view_name, 'id', '$1')
        else format('s.%1$I >= %2$s and s.%1$I < %3$s and (%4$s or s.channel is null)', v.paid_at,
            payops.source_time(v.view_name, v.paid_at, '$1'), payops.source_time(v.view_name, v.paid_at, '$2'),
            payops.source_key_test(v.view_name, 'channel', '$3')) end), ' union all ')
    from payops.business_views() v where v.usable
$$;

-- A query for when each record was last posted: those named in $1, or else those posted from $1 up to $2. A refund
-- has an earlier journal too, which touches no receivable.
create or replace function payops.posted_records_query(by_ref boolean) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
    select format($sql$
        select s.kind::text collate "default", s.ref::text collate "default", max(%s) from payops_source.flows s
        where (s.kind::text = 'payment' or s.kind::text in ('refund', 'payout') and %s) and %s
        group by s.kind, s.ref$sql$,
        payops.source_expression('flows', 'created_at'),
        case when payops.source_has('flows', 'account_kind') then $sql$s.account_kind::text = 'receivable'$sql$
            else 'true' end,
        case when by_ref then payops.source_key_test('flows', 'ref', '$1')
        else format('s.created_at >= %s and s.created_at < %s', payops.source_time('flows', 'created_at', '$1'),
            payops.source_time('flows', 'created_at', '$2')) end)
    where payops.has_flows() and payops.source_has('flows', 'kind') and payops.source_has('flows', 'ref')
$$;

-- A query for the merchants' fees that were charged again from $1 up to $2, as the refunds that returned them failed
-- or the claw-backs were undone. They are no payment's, so they are taken off the ledger's side.
create or replace function payops.fees_again_query() returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
    select format($sql$
        select r.currency collate "default", sum(r.amount) from (
            select %1$s as currency, sum(s.amount::numeric) filter (where s.kind::text = 'merchant_fee') as amount
            from payops_source.flows s
            where s.created_at >= %2$s and s.created_at < %3$s and (
                s.kind::text in ('refund', 'dispute', 'claw_back', 'adjustment')
                or s.kind::text = 'merchant_fee' and s.account_kind::text = 'fee_income' and s.amount > 0)
            group by s.journal_id, 1 having bool_or(s.kind::text <> 'merchant_fee')
        ) r where r.amount > 0 group by 1$sql$,
        payops.source_expression('flows', 'currency'), payops.source_time('flows', 'created_at', '$1'),
        payops.source_time('flows', 'created_at', '$2'))
    where payops.posted_records_query(false) is not null and payops.source_has('flows', 'account_kind')
        and payops.source_has('flows', 'journal_id') and payops.source_has('orders', 'merchant_fee')
$$;

do $$
declare
    posted constant text := 'table (kind text, ref text, posted_at timestamptz)';
    reader record;
begin
    for reader in
        select * from (values
            ('records_paid', 'timestamptz, timestamptz, text[]', 'setof payops.paid_record',
                payops.paid_records_query(false)),
            ('records_paid_of', 'text[]', 'setof payops.paid_record', payops.paid_records_query(true)),
            ('records_posted', 'timestamptz, timestamptz', posted, payops.posted_records_query(false)),
            ('records_posted_of', 'text[]', posted, payops.posted_records_query(true)),
            ('fees_charged_again', 'timestamptz, timestamptz', 'table (currency text, amount numeric)',
                payops.fees_again_query())
        ) r (name, arguments, result, query)
    loop
        -- What was read from other views is counted anew.
        if payops.write_reader(reader.name, reader.arguments, reader.result, reader.query, 10000) then
            delete from payops.business_day;
        end if;
    end loop;
end
$$;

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
