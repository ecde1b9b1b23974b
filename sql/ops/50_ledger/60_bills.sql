-- The bills screen: an account's statement for a period. A bill's id is ACCOUNT/PERIOD.

create or replace function payops.moments_of(first_day date, last_day date, zone text) returns tstzrange
language sql stable
return tstzrange(payops.day_start(first_day, zone), payops.day_start(last_day + 1, zone));

-- Its busy days come from the summaries, and the stretches between them from the flows.
create or replace function payops.account_totals(account text, first_day date, last_day date)
returns payops.flow_total[]
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    zone constant text := payops.accounting_zone();
    summed_day constant date := payops.summarised_before();
    summed constant tstzrange := tstzrange(null, payops.summarised_until());
begin
    return array(
        with kept as materialized (
            select s.day, s.kind, s.flows, s.debits, s.credits, s.net from payops.account_sum s
            where s.account = $1 collate "C" and s.day between first_day and least(last_day, summed_day)
        )
        select (null, null, null, t.kind, sum(t.flows), sum(t.debits), sum(t.credits), sum(t.net))::payops.flow_total
        from (
            select k.kind, k.flows, k.debits, k.credits, k.net from kept k
            union all
            select f.kind, f.flows, f.debits, f.credits, f.net
            from unnest(multirange(payops.moments_of(first_day, last_day, zone)) - (
                    select coalesce(range_agg(payops.moments_of(k.day, k.day, zone) * summed), '{}') from kept k)) gap,
                payops.flows_of_account(lower(gap), upper(gap), $1) f
        ) t
        group by t.kind);
end $$;

-- Without balance_after it is reckoned back from the balance now, which holds even if the oldest flows are gone.
create or replace function payops.opening_balance(account payops.source_accounts, day date) returns numeric
language sql stable
return coalesce(
    case when payops.source_has('flows', 'balance_after') then coalesce(
        (select f.balance_after from payops.own_flow_before(payops.books_start(day), (account).id) f),
        (select f.balance_before from payops.own_flow_from(payops.books_start(day), (account).id) f)) end,
    (account).balance
        - (select coalesce(sum(t.net), 0) from unnest(payops.account_totals((account).id, day, 'infinity')) t));

-- The core has an index for a merchant's transfers that only such a filter can use.
create or replace function payops.account_scope(account payops.source_accounts) returns text
language sql stable
return 'account:' || payops.filter_values((account).id) || case
    when (account).kind = 'merchant' and payops.source_has('flows', 'account_kind') then ' account_kind:merchant'
    else '' end;

-- opening + money_in - money_out - fees = closing
create or replace function payops.bill_of(account payops.source_accounts, first_day date, last_day date)
returns payops.bill
language plpgsql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
    period constant text := payops.name_of_days(first_day, last_day);
    totals constant payops.flow_total[] := payops.account_totals(account.id, first_day, last_day);
    opening constant numeric := payops.opening_balance(account, first_day);
    scope constant text := payops.account_scope(account);
    days constant text := payops.days_filter(first_day, last_day);
    bill payops.bill;
begin
    with total as (
        select t.*, t.kind in ('fee', 'merchant_fee') as is_fee, payops.rises(t) as rises, payops.falls(t) as falls
        from unnest(totals) t
    ), whole as (
        select coalesce(sum(t.flows), 0)::bigint as flows, coalesce(sum(t.net), 0) as net, array_agg(t.kind) as kinds,
            sum(t.rises) filter (where not t.is_fee) as rises, sum(t.falls) filter (where not t.is_fee) as falls,
            -sum(t.net) filter (where t.is_fee) as fees,
            array_agg(t.kind) filter (where not t.is_fee and t.rises > 0) as rising,
            array_agg(t.kind) filter (where not t.is_fee and t.falls > 0) as falling,
            array_agg(t.kind) filter (where t.is_fee) as charged
        from total t
    )
    select account.id || '/' || period, account.id, account.name, period, first_day, last_day, payops.accounting_zone(),
        payops.finality(last_day), account.currency, payops.figure(opening, account.currency),
        payops.figure(w.rises, account.currency), payops.figure(w.falls, account.currency),
        case when payops.source_has('flows', 'kind') then payops.figure(w.fees, account.currency) end,
        payops.figure(opening + w.net, account.currency), w.flows, 'flows',
        payops.balance_filter(scope, null, first_day - 1),
        scope || payops.kinds_filter(w.rising, w.kinds, 'payment') || ' amount>0 ' || days,
        scope || payops.kinds_filter(w.falling, w.kinds, 'refund') || ' amount<0 ' || days,
        scope || payops.kinds_filter(w.charged, w.kinds, 'fee') || ' ' || days,
        payops.balance_filter(scope, null, last_day), scope || ' ' || days
    into bill from whole w;
    return bill;
end $$;

-- An account's id alone is its present month. There is no row for an unknown account.
create or replace function payops.bill_named(id text)
returns table (account payops.source_accounts, first_day date, last_day date)
language plpgsql stable rows 1 set search_path = pg_catalog, pg_temp as $$
declare
    part constant text[] := regexp_match(id, '^(.*)/([^/]*)$');
begin
    return query
    select a, d.first_day, d.last_day
    from payops.accounts_by_id(array[id]) a, payops.days_named(payops.period_of(payops.accounting_today())) d;
    if not found and part is not null then
        return query
        select a, d.first_day, d.last_day from payops.days_named(part[2]) d, payops.accounts_by_id(part[1:1]) a;
    end if;
end $$;

create or replace function payops.bills_by_id(ids text[]) returns setof payops.bill
language sql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
    select distinct b.*
    from unnest(ids) id, payops.bill_named(id) n, payops.bill_of(n.account, n.first_day, n.last_day) b
$$;

-- Every month since each account's first flow.
create or replace function payops.months_billed(accounts text[])
returns table (id text, first_day date, account payops.source_accounts)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
begin
    return query
    select a.id || '/' || payops.period_of(m.first_day), m.first_day, a
    from payops.accounts_by_id(accounts) a,
        payops.month_bounds((select payops.day_of(f.at, payops.accounting_zone())
            from payops.own_flow_from('-infinity', a.id) f)) bounds,
        unnest(trim_array(bounds, 1)) m (first_day);
end $$;

-- It is inlined, and the list's keys come from the months, so only the bills that a page shows are worked out.
create or replace function payops.bills_by_account(accounts text[]) returns setof payops.bill
language sql stable
begin atomic
    select m.id, b.account_id, b.name, b.period, m.first_day, b.last_day, b.zone, b.state, b.currency, b.opening,
        b.money_in, b.money_out, b.fees, b.closing, b.flows, b.screen, b.opening_filter, b.money_in_filter,
        b.money_out_filter, b.fees_filter, b.closing_filter, b.flows_filter
    from (select * from payops.months_billed(accounts) order by first_day desc, id desc) m,
        payops.bill_of(m.account, m.first_day, payops.month_end(m.first_day)) b;
end;

create or replace function payops.bill_steps(id text) returns setof payops.roll_step
language sql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
    select s.*
    from payops.bill_named($1) n, payops.roll_forward(payops.account_totals((n.account).id, n.first_day, n.last_day),
        payops.opening_balance(n.account, n.first_day), (n.account).currency, payops.account_scope(n.account),
        n.first_day, n.last_day, null) s
$$;

-- Bills are only ever found, by account or by id. The view gives the screen its columns.
do $$
begin
    if payops.has_flows() and payops.source_has('accounts', 'id') then
        create or replace view payops.bills as select * from payops.bills_by_id('{}');
        grant select on payops.bills to payops_viewer;
    else
        drop view if exists payops.bills;
    end if;
end
$$;

grant execute on function payops.bills_by_id(text[]), payops.bills_by_account(text[]), payops.bill_steps(text),
    payops.months_billed(text[]), payops.bill_of(payops.source_accounts, date, date), payops.month_end(date)
    to payops_viewer;
