-- The parts of a report that come from the ledger, and what the source leaves out of it.
--
-- A part is a function payops.report_NAME(month). Its rows come in one fixed order, and its amounts are text, so that
-- the same books give the same bytes. A row opens the list `screen` under `filter`, or else its record `link`.

create or replace function payops.shown(amount numeric, currency text) returns text
language sql stable
return payops.figure(amount, currency)::text;

create or replace function payops.report_trial_balance(month payops.month)
returns table (account text, currency text, opening text, debits text, credits text, closing text, flows bigint,
    is_total boolean, screen text, filter text)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select coalesce(nullif(t.account_kind, ''), case grouping(t.account_kind) when 1 then 'total' else 'unknown' end),
        t.currency, payops.shown(sum(t.opening), t.currency), payops.shown(sum(t.debits), t.currency),
        payops.shown(sum(t.credits), t.currency), payops.shown(sum(t.closing), t.currency), sum(t.flows)::bigint,
        grouping(t.account_kind) = 1,
        case when grouping(t.account_kind) = 1 or payops.source_has('flows', 'account_kind') then 'flows' end,
        concat_ws(' ', payops.days_filter(month.first_day, month.last_day), payops.value_term('currency', t.currency),
            payops.value_term('account_kind', t.account_kind))
    from payops.trial_balance(month.first_day, month.last_day) t
    group by t.currency, rollup (t.account_kind)
    order by t.currency collate "C", t.account_kind collate "C"
$$;

create or replace function payops.report_receivables(month payops.month)
returns table (channel text, currency text, opening text, payments text, refunds text, fees text, disputes text,
    payouts text, adjustments text, closing text, is_total boolean, screen text, filter text, link text)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select coalesce(r.channel, 'total'), r.currency,
        payops.shown(sum(r.opening), r.currency), payops.shown(sum(r.payments), r.currency),
        payops.shown(sum(r.refunds), r.currency), payops.shown(sum(r.fees), r.currency),
        payops.shown(sum(r.disputes), r.currency), payops.shown(sum(r.payouts), r.currency),
        payops.shown(sum(r.adjustments), r.currency), payops.shown(sum(r.closing), r.currency), grouping(r.channel) = 1,
        'receivables',
        case when r.channel is null then 'period:' || month.id || ' ' || payops.value_term('currency', r.currency) end,
        concat_ws('/', r.channel, r.currency, month.id)
    from payops.receivable_report(month.first_day, month.last_day) r
    group by r.currency, rollup (r.channel)
    order by r.currency collate "C", r.channel collate "C"
$$;

create or replace function payops.report_left_out(month payops.month) returns table (missing text, what jsonb)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select * from (
        select 'flows', pay_base.message('no_flows', 'There is no trial balance, and no report of the receivables.')
        where not payops.has_flows() and month.id is not null
        union all
        select * from payops.ledger_gaps()
        union all
        select 'flows.ref', pay_base.message('no_flow_ref', 'Differences at the cut-off stay unexplained.')
        where payops.has_flows() and not payops.source_has('flows', 'ref')
        union all
        select v.view_name || case when not payops.source_has(v.view_name) then ''
                when payops.source_has(v.view_name, v.paid_at) then '.channel' else '.' || v.paid_at end,
            pay_base.message('no_business', 'The business totals have no %s.', v.view_name)
        from payops.business_views() v where not v.usable
        union all
        select 'orders.fee', pay_base.message('no_business_fees', 'Fees are not compared with the ledger.')
        where not payops.source_has('orders', 'fee')
    ) g (missing, what)
    order by g.missing collate "C"
$$;
