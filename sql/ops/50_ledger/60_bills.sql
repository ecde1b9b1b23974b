-- The bills screen: an account's statement for a period. A bill's id is ACCOUNT/PERIOD.

-- Its busy days come from the summaries, and the stretches between them from the flows.
create or replace function payops.account_totals(account text, first_day date, last_day date)
returns payops.flow_total[]
language sql stable set search_path = pg_catalog, pg_temp as $$
    with kept as materialized (
        select s.day, s.kind, s.flows, s.debits, s.credits, s.net from payops.account_sum s
        where s.account = $1 collate "C" and s.day between $2 and $3 and s.day < (select payops.summarised_before())
    )
    select array(
        select (null, null, null, t.kind, sum(t.flows), sum(t.debits), sum(t.credits), sum(t.net))::payops.flow_total
        from (
            select k.kind, k.flows, k.debits, k.credits, k.net from kept k
            union all
            select f.kind, f.flows, f.debits, f.credits, f.net
            from unnest(datemultirange(daterange($2, $3 + 1))
                    - (select coalesce(range_agg(daterange(k.day, k.day + 1)), '{}') from kept k)) gap,
                payops.flows_of_account(payops.books_start(lower(gap)), payops.books_start(upper(gap)), $1) f
        ) t
        group by t.kind)
$$;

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
language sql stable set search_path = pg_catalog, pg_temp as $$
    with total as (
        select t.*, t.kind in ('fee', 'merchant_fee') as is_fee, (t.debits + t.credits + t.net) / 2 as rises,
            (t.debits + t.credits - t.net) / 2 as falls
        from unnest(payops.account_totals((account).id, first_day, last_day)) t
    ), whole as (
        select coalesce(sum(t.flows), 0)::bigint as flows, coalesce(sum(t.net), 0) as net, array_agg(t.kind) as kinds,
            sum(t.rises) filter (where not t.is_fee) as rises, sum(t.falls) filter (where not t.is_fee) as falls,
            -sum(t.net) filter (where t.is_fee) as fees,
            array_agg(t.kind) filter (where not t.is_fee and t.rises > 0) as rising,
            array_agg(t.kind) filter (where not t.is_fee and t.falls > 0) as falling,
            array_agg(t.kind) filter (where t.is_fee) as charged
        from total t
    )
    select a.id || '/' || period, a.id, a.name, period, first_day, last_day, payops.accounting_zone(),
        payops.finality(last_day), a.currency, payops.figure(opening, a.currency), payops.figure(w.rises, a.currency),
        payops.figure(w.falls, a.currency),
        case when payops.source_has('flows', 'kind') then payops.figure(w.fees, a.currency) end,
        payops.figure(opening + w.net, a.currency), w.flows, 'flows', payops.balance_filter(scope, null, first_day - 1),
        scope || payops.kinds_filter(w.rising, w.kinds, 'payment') || ' amount>0 ' || days,
        scope || payops.kinds_filter(w.falling, w.kinds, 'refund') || ' amount<0 ' || days,
        scope || payops.kinds_filter(w.charged, w.kinds, 'fee') || ' ' || days,
        payops.balance_filter(scope, null, last_day), scope || ' ' || days
    from whole w, (select (account).*) a, payops.opening_balance(account, first_day) opening,
        payops.name_of_days(first_day, last_day) period, payops.account_scope(account) scope,
        payops.days_filter(first_day, last_day) days
$$;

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

-- Every month since the account's first flow.
create or replace function payops.bills_by_account(accounts text[]) returns setof payops.bill
language sql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
    select b.*
    from payops.accounts_by_id(accounts) a,
        payops.month_bounds((select payops.day_of(f.at, payops.accounting_zone())
            from payops.own_flow_from('-infinity', a.id) f)) bounds,
        generate_series(2, cardinality(bounds)) n, payops.bill_of(a, bounds[n - 1], bounds[n] - 1) b
$$;

create or replace function payops.bill_steps(id text) returns setof payops.roll_step
language sql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
    select s.*
    from payops.bill_named($1) n, payops.roll_forward(payops.account_totals((n.account).id, n.first_day, n.last_day),
        payops.opening_balance(n.account, n.first_day), (n.account).currency, payops.account_scope(n.account),
        n.first_day, n.last_day, null) s
$$;

-- All of a bill's flows, oldest first; or its `latest` ones, newest first.
create or replace function payops.bill_flows(bill text, latest integer default null)
returns table (id text, created_at timestamptz, kind text, ref text, amount numeric, currency text,
    balance_after numeric, memo text)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
    named record;
begin
    for named in select * from payops.bill_named(bill) where payops.has_flows() loop
        return query execute format(
            'select %s from payops_source.flows s where %s and %s order by s.account_id %4$s, s.created_at %4$s,
                s.id %4$s limit $4',
            (select string_agg(payops.source_expression('flows', c.name)
                    || case when c.name in ('id', 'kind', 'ref', 'memo') then ' collate "default"' else '' end,
                    ', ' order by c.place)
                from unnest('{id,created_at,kind,ref,amount,currency,balance_after,memo}'::text[])
                    with ordinality c (name, place)),
            payops.source_key_test('flows', 'account_id', '$1'), payops.within_day('flows', 's'),
            case when latest is null then 'asc' else 'desc' end)
        using array[(named.account).id], payops.books_start(named.first_day), payops.books_start(named.last_day + 1),
            latest;
    end loop;
end $$;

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
    payops.bill_flows(text, integer) to payops_viewer;
