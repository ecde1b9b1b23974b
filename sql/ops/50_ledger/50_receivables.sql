-- The receivables screen. A row's id is CHANNEL/CURRENCY/PERIOD.

-- The filter for the flows of a channel's receivable. Where the flows do not tell their account's kind and channel it
-- names the accounts, and is null if they are too many for that.
create or replace function payops.receivable_scope(channel text, currency text) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    accounts text[];
begin
    if payops.source_has('flows', 'account_kind') and payops.source_has('flows', 'channel') then
        return format('account_kind:receivable %s currency:%s',
            case channel when '' then '-channel:*' else 'channel:' || payops.filter_values(channel) end,
            payops.filter_values(currency));
    elsif payops.source_has('accounts', 'kind') and payops.source_has('accounts', 'channel') then
        execute $sql$select array(select s.id::text from payops_source.accounts s
            where s.kind::text = 'receivable' and coalesce(s.channel::text, '') = $1 limit 101)$sql$
        into accounts using channel;
    end if;
    return case when cardinality(accounts) <= 100 then
        'account:' || payops.filter_values(variadic accounts) || ' currency:' || payops.filter_values(currency) end;
end $$;

create or replace function payops.receivable_rows(bounds date[]) returns setof payops.receivable
language sql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
    select concat_ws('/', r.channel, r.currency, p.name), p.name, r.first_day, r.last_day, payops.accounting_zone(),
        payops.finality(r.last_day), r.channel, r.currency, r.opening, k.payments, k.refunds, k.fees, k.disputes,
        k.payouts, r.adjustments, r.closing, r.kinds, null, null, null, null, null, null, null, null, null
    from payops.receivable_periods(bounds) r
    cross join payops.name_of_days(r.first_day, r.last_day) p (name)
    left join lateral (
        select r.payments, r.refunds, r.fees, r.disputes, r.payouts where payops.source_has('flows', 'kind')) k on true
$$;

create or replace function payops.receivable_months() returns setof payops.receivable
language sql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
    select * from payops.receivable_rows(payops.month_bounds(payops.next_flow_day(payops.listed_since())))
$$;

create or replace function payops.receivables_by_period(periods text[]) returns setof payops.receivable
language sql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
    select r.*
    from (select distinct d.* from unnest(periods) p, payops.days_named(p) d) d,
        payops.receivable_rows(array[d.first_day, d.last_day + 1]) r
$$;

create or replace function payops.receivable_filter(r payops.receivable, scope text, figure text, usual text)
returns text
language sql stable
return scope || payops.kinds_filter(
    array(select k from unnest((r).kinds) k where payops.receivable_figure(k) = figure), (r).kinds, usual)
    || ' ' || payops.days_filter((r).first_day, (r).last_day);

-- Only these rows have their figures' filters.
create or replace function payops.receivables_by_id(ids text[]) returns setof payops.receivable
language plpgsql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
    r payops.receivable;
    scope text;
begin
    for r in
        select distinct p.* from unnest(ids) id, regexp_match(id, '^(.*)/([^/]*)/([^/]*)$') part,
            payops.receivables_by_period(array_remove(array[part[3]], null)) p
        where (p.channel, p.currency) = (part[1], upper(part[2]))
    loop
        scope := payops.receivable_scope(r.channel, r.currency);
        r.screen := case when scope is not null then 'flows' end;
        r.opening_filter := payops.balance_filter(scope, r.kinds, r.first_day - 1);
        r.payments_filter := payops.receivable_filter(r, scope, 'payments', 'payment');
        r.refunds_filter := payops.receivable_filter(r, scope, 'refunds', 'refund');
        r.fees_filter := payops.receivable_filter(r, scope, 'fees', 'fee');
        r.disputes_filter := payops.receivable_filter(r, scope, 'disputes', 'dispute');
        r.payouts_filter := payops.receivable_filter(r, scope, 'payouts', 'payout');
        r.adjustments_filter := payops.receivable_filter(r, scope, 'adjustments', 'adjustment');
        r.closing_filter := payops.balance_filter(scope, r.kinds, r.last_day);
        return next r;
    end loop;
end $$;

create or replace function payops.receivable_steps(id text) returns setof payops.roll_step
language sql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
    select s.*
    from payops.receivables_by_id(array[$1]) r, payops.roll_forward(
        array(select t from payops.ledger_totals(r.first_day, r.last_day) t
            where (t.account_kind, t.channel, t.currency) = ('receivable', r.channel, r.currency)),
        r.opening, r.currency, payops.receivable_scope(r.channel, r.currency), r.first_day, r.last_day, r.kinds) s
$$;

-- The screen hides where there are no flows. Where they cannot be told apart it stays, to say what is missing.
do $$
begin
    if payops.has_flows() then
        create or replace view payops.receivables as select * from payops.receivable_months();
        grant select on payops.receivables to payops_viewer;
    else
        drop view if exists payops.receivables;
    end if;
end
$$;

grant execute on function payops.receivable_months(), payops.receivables_by_period(text[]),
    payops.receivables_by_id(text[]), payops.receivable_steps(text) to payops_viewer;
