-- What receivables and bills share: the periods that people name, and the filters by which a figure opens its flows.

-- A year, a month, a day, or two days around ".." or "--". A filter would take the first for a range of its own.
create or replace function payops.days_named(period text, out first_day date, out last_day date)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    days constant text[] := regexp_match(period collate "C", '^(\d{4}-\d\d-\d\d)(?:(?:\.\.|--)(\d{4}-\d\d-\d\d))?$');
begin
    begin
        if period collate "C" ~ '^\d{4}(-\d\d)?$' then
            first_day := left(period || '-01-01', 10)::date;
            last_day := (first_day + case length(period) when 4 then interval '1 year' else '1 month' end)::date - 1;
        else
            first_day := days[1]::date;
            last_day := coalesce(days[2], days[1])::date;
        end if;
    exception when data_exception then
        first_day := null;
    end;
    if (first_day <= last_day) is not true then
        perform pay_base.refuse('bad_days',
            '"%s" is no period. Give a month such as 2026-12, a year, a day, or days such as 2026-12-01--2026-12-15.',
            left(period, 64));
    end if;
end $$;

create or replace function payops.name_of_days(first_day date, last_day date) returns text
language sql stable
return case
    when first_day = last_day then to_char(first_day, 'YYYY-MM-DD')
    when extract(day from first_day) = 1 and last_day = payops.month_end(first_day) then payops.period_of(first_day)
    when extract(doy from first_day) = 1 and last_day + 1 = first_day + interval '1 year'
        then to_char(first_day, 'YYYY')
    else to_char(first_day, 'YYYY-MM-DD') || '--' || to_char(last_day, 'YYYY-MM-DD')
end;

-- Lists of months go ten years back at most, so that one flow with a wrong year does not fill them.
create or replace function payops.listed_since() returns date
language sql stable
return payops.accounting_today() - 3653;

-- The first days of the months from that of `since` to the next one. It is the present month alone for null.
create or replace function payops.month_bounds(since date) returns date[]
language sql stable
return array(
    select m::date from generate_series(payops.month_start(least(since, payops.accounting_today()))::timestamp,
        payops.accounting_today() + interval '1 month', interval '1 month') m);

-- Null where the source cannot say that an ended period will stay as it is.
create or replace function payops.finality(last_day date) returns text
language sql stable
return case
    when last_day >= payops.accounting_today() then 'provisional'
    when not payops.ledger_can_seal() then null
    when last_day < payops.summarised_before() then 'final'
    else 'provisional'
end;

-- This and the next are PL/pgSQL, which keeps its plans: a bill has six filters.
create or replace function payops.filter_values(variadic words text[]) returns text
language plpgsql immutable set search_path = pg_catalog, pg_temp as $$
begin
    return (
        select string_agg(
            case when w collate "C" ~ '^[A-Za-z0-9_-]+$' then w else '"' || replace(w, '"', '""') || '"' end,
            ',' order by w collate "C")
        from (select distinct w from unnest(words) w) d);
end $$;

-- With its offset, so that it means the same in whatever zone the screen shows.
create or replace function payops.filter_time(moment timestamptz) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    wall constant timestamp := moment at time zone payops.accounting_zone();
    ahead constant interval := wall - (moment at time zone 'UTC');
begin
    return case when extract(second from ahead) = 0
        then to_char(wall, 'YYYY-MM-DD"T"HH24:MI:SS') || case when ahead < interval '0' then '-' else '+' end
            || to_char(greatest(ahead, -ahead), 'HH24:MI')
        else to_char(moment at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"') end;
end $$;

-- All days up to `last_day`, if `first_day` is null. A time in a filter covers its whole second.
create or replace function payops.days_filter(first_day date, last_day date) returns text
language sql stable
return case when first_day is null then 'created<' || payops.filter_time(payops.books_start(last_day + 1))
    else 'created:' || payops.filter_time(payops.books_start(first_day)) || '..'
        || payops.filter_time(payops.books_start(last_day + 1) - interval '1 second') end;

-- Picks the `wanted` kinds among those `present`, or else `usual`, which then finds nothing. Kinds are named one by
-- one, as an index serves each; only flows that have no kind must be found by leaving out the others.
create or replace function payops.kinds_filter(wanted text[], present text[], usual text) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if not payops.source_has('flows', 'kind') then
        return '';
    elsif '' = any (wanted) then
        return coalesce(' -kind:' || payops.filter_values(variadic array(
            select unnest(present) except select unnest(wanted))), '');
    end if;
    return ' kind:' || coalesce(payops.filter_values(variadic wanted), usual);
end $$;

-- The flows that make up a balance at the end of `day`. `kinds` are all that they have, or null for any.
create or replace function payops.balance_filter(scope text, kinds text[], day date) returns text
language sql stable
return scope || coalesce(payops.kinds_filter(kinds, kinds, null), '') || ' ' || payops.days_filter(null, day);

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
