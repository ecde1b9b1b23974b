-- The table by kind of flow, which receivables and bills share.

-- What raised the balances, and what lowered them.
create or replace function payops.rises(total payops.flow_total) returns numeric
language sql immutable
return ((total).debits + (total).credits + (total).net) / 2;

create or replace function payops.falls(total payops.flow_total) returns numeric
language sql immutable
return payops.rises(total) - (total).net;

-- From an opening balance through each kind of flow to the closing one. `scope` is the filter for these accounts.
create or replace function payops.roll_forward(
    totals payops.flow_total[], opening numeric, currency text, scope text, first_day date, last_day date, known text[])
returns setof payops.roll_step
language sql stable set search_path = pg_catalog, pg_temp as $$
    with moved as (
        select t.kind, t.flows, payops.rises(t) as rises, payops.falls(t) as falls, t.net,
            scope || payops.kinds_filter(array[t.kind], array_agg(t.kind) over (), null) || ' '
                || payops.days_filter(first_day, last_day) as filter
        from unnest(totals) t
    ), step as (
        select 0 as place, 'opening' as kind, null::bigint as flows, null::numeric as rises, null::numeric as falls,
            opening as net, payops.balance_filter(scope, known, first_day - 1) as filter
        union all
        select coalesce(array_position('{payment,refund,fee,merchant_fee,dispute,payout}', m.kind), 8), m.* from moved m
        union all
        select 9, 'closing', null, null, null, opening + (select coalesce(sum(m.net), 0) from moved m),
            payops.balance_filter(scope, known, last_day)
    )
    select coalesce(nullif(s.kind, ''), 'other'), s.flows,
        case when s.flows > 0 then payops.figure(s.rises, $3) end,
        case when s.flows > 0 then payops.figure(s.falls, $3) end, payops.figure(s.net, $3), $3, s.flows is null,
        case when s.filter is not null then 'flows' end, s.filter, s.filter || ' amount>0', s.filter || ' amount<0'
    from step s order by s.place, s.kind collate "C"
$$;
