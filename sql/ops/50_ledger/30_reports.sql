-- The reports on the whole ledger. Each takes what the summaries hold from them and the rest from the flows, so it
-- is right however far the summaries have come. Both days of a range belong to it.

create or replace function payops.ledger_totals(first_day date, last_day date) returns setof payops.flow_total
language plpgsql stable rows 50 set search_path = pg_catalog, pg_temp as $$
declare
    summed_day constant date := payops.summarised_before();
    live_from constant timestamptz := greatest(payops.summarised_until(), payops.books_start(first_day));
    live_until constant timestamptz := payops.books_start(last_day + 1);
    live payops.flow_total[];
begin
    if live_from < live_until then
        live := array(
            select (f.account_kind, f.channel, f.currency, f.kind, f.flows, f.debits, f.credits,
                f.net)::payops.flow_total
            from payops.flows_by_kind(live_from, live_until) f);
    end if;
    return query
    select t.account_kind, t.channel, t.currency, t.kind, sum(t.flows)::bigint, sum(t.debits), sum(t.credits),
        sum(t.net)
    from (
        select s.account_kind, s.channel, s.currency, s.kind, s.flows, s.debits, s.credits, s.net
        from payops.ledger_sum s where s.day between first_day and least(last_day, summed_day)
        union all
        select * from unnest(live)
    ) t
    group by 1, 2, 3, 4;
end $$;

-- With the currency's decimals, and 0 for null.
create or replace function payops.figure(amount numeric, currency text) returns numeric
language sql stable
return payops.scaled(coalesce(amount, 0), coalesce(payops.decimals_of(currency), 2));

-- `opening` and `closing` are debits less credits, so each sums to zero in a currency.
create or replace function payops.trial_balance(first_day date, last_day date)
returns table (account_kind text, currency text, opening numeric, debits numeric, credits numeric, closing numeric,
    flows bigint)
language sql stable strict security definer set search_path = pg_catalog, pg_temp set jit = off as $$
    select t.account_kind, t.currency, payops.figure(sum(t.debits - t.credits) filter (where not t.within), t.currency),
        payops.figure(sum(t.debits) filter (where t.within), t.currency),
        payops.figure(sum(t.credits) filter (where t.within), t.currency),
        payops.figure(sum(t.debits - t.credits), t.currency), coalesce(sum(t.flows) filter (where t.within), 0)::bigint
    from (
        select false as within, * from payops.ledger_totals('-infinity', first_day - 1)
        union all
        select true, * from payops.ledger_totals(first_day, last_day)
    ) t
    group by t.account_kind, t.currency
    order by t.currency collate "C", t.account_kind collate "C"
$$;

-- The figure of the receivable report in which a kind of flow counts.
create or replace function payops.receivable_figure(kind text) returns text
language sql immutable
return case when kind in ('payment', 'refund', 'fee', 'dispute', 'payout') then kind || 's' else 'adjustments' end;

-- The receivables in consecutive periods, each from one of `bounds` up to the next. What lowers a receivable is
-- positive in refunds, fees, disputes and payouts. `kinds` are those that it has had so far.
create or replace function payops.receivable_periods(bounds date[])
returns table (first_day date, last_day date, channel text, currency text, opening numeric, payments numeric,
    refunds numeric, fees numeric, disputes numeric, payouts numeric, adjustments numeric, closing numeric,
    kinds text[])
language sql stable set search_path = pg_catalog, pg_temp as $$
    with period as (
        select coalesce(bounds[n - 1], '-infinity') as first_day, bounds[n] - 1 as last_day
        from generate_subscripts(bounds, 1) n
    ), total as materialized (
        select p.first_day, t.channel, t.currency, t.kind, t.net, payops.receivable_figure(t.kind) as figure
        from period p, payops.ledger_totals(p.first_day, p.last_day) t
        where t.account_kind = 'receivable'
    ), book as (
        select t.channel, t.currency, min(t.first_day) as since, array_agg(distinct t.kind) as kinds
        from total t group by 1, 2
    ), line as (
        select p.first_day, p.last_day, b.channel, b.currency, b.kinds, coalesce(sum(t.net), 0) as net,
            sum(t.net) filter (where t.figure = 'payments') as payments,
            -sum(t.net) filter (where t.figure = 'refunds') as refunds,
            -sum(t.net) filter (where t.figure = 'fees') as fees,
            -sum(t.net) filter (where t.figure = 'disputes') as disputes,
            -sum(t.net) filter (where t.figure = 'payouts') as payouts,
            sum(t.net) filter (where t.figure = 'adjustments') as adjustments,
            sum(sum(t.net)) over (partition by b.channel, b.currency order by p.first_day) as closing
        from book b
        join period p on p.first_day >= b.since
        left join total t on (t.first_day, t.channel, t.currency) = (p.first_day, b.channel, b.currency)
        group by 1, 2, 3, 4, 5
    )
    select l.first_day, l.last_day, l.channel, l.currency, payops.figure(l.closing - l.net, l.currency),
        payops.figure(l.payments, l.currency), payops.figure(l.refunds, l.currency), payops.figure(l.fees, l.currency),
        payops.figure(l.disputes, l.currency), payops.figure(l.payouts, l.currency),
        payops.figure(l.adjustments, l.currency), payops.figure(l.closing, l.currency), l.kinds
    from line l where l.first_day > '-infinity'
$$;

create or replace function payops.receivable_report(first_day date, last_day date)
returns table (channel text, currency text, opening numeric, payments numeric, refunds numeric, fees numeric,
    disputes numeric, payouts numeric, adjustments numeric, closing numeric)
language sql stable strict security definer set search_path = pg_catalog, pg_temp set jit = off as $$
    select r.channel, r.currency, r.opening, r.payments, r.refunds, r.fees, r.disputes, r.payouts, r.adjustments,
        r.closing
    from payops.receivable_periods(array[$1, $2 + 1]) r
    order by r.channel collate "C", r.currency collate "C"
$$;

grant execute on function payops.trial_balance(date, date), payops.receivable_report(date, date) to payops_viewer;
