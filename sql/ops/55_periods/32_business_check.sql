-- The parts of a report that compare the business totals with the ledger. 30_figures.sql says what a part is.

-- A day that has not ended is left out of the business totals, as its records and its flows are still coming in.
create or replace function payops.ended_part(month payops.month) returns payops.month
language sql stable
return (month.id, month.first_day, least(month.last_day, payops.accounting_today() - 1))::payops.month;

-- The records that belong to this month on one side only. Both of a record's days may know of it.
create or replace function payops.cut_off(business payops.business_sum[], month payops.month)
returns table (timing text, kind text, ref text, item text, channel text, currency text, amount numeric, paid_on date,
    posted_on date)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select case when s.posted_on is null then 'not_posted'
            when s.posted_on between month.first_day and month.last_day then 'paid_outside' else 'posted_outside' end,
        s.kind, s.ref, s.item, s.channel, s.currency, s.amount, s.paid_on, s.posted_on
    from (
        select distinct on (b.kind, b.ref, b.item) b.* from unnest(business) b where b.ref is not null
        order by b.kind, b.ref, b.item, b.posted_on desc nulls last
    ) s
    where (s.paid_on between month.first_day and month.last_day)
        <> coalesce(s.posted_on between month.first_day and month.last_day, false)
$$;

create or replace function payops.report_cut_off(month payops.month)
returns table (ref text, item text, channel text, amount text, currency text, paid_on date, posted_on date, timing text,
    screen text)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select c.ref, c.item, nullif(c.channel, ''), payops.shown(c.amount, c.currency), c.currency, c.paid_on, c.posted_on,
        c.timing, (select v.view_name from payops.business_views() v where v.kind = c.kind)
    from payops.ended_part(month) m,
        payops.cut_off(array(select b from payops.business_of(m.first_day, m.last_day) b), m) c
    order by c.paid_on, c.ref collate "C", c.item collate "C"
$$;

-- What the month's tickets have taken out of the receivables as fees and payouts, by their proposals.
create or replace function payops.booked_by_tickets(month payops.month)
returns table (item text, channel text, currency text, amount numeric)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select a #>> '{args,flow_kind}', coalesce(l.channel, a #>> '{args,channel}'), a #>> '{args,currency}',
        case l.side when 'credit' then l.amount else -l.amount end
    from payops.proposal p, jsonb_array_elements(p.acts) a,
        jsonb_to_recordset(a #> '{args,legs}') l (role text, channel text, side text, amount numeric)
    where p.done_at >= payops.books_start(month.first_day) and p.done_at < payops.books_start(month.last_day + 1)
        and a #>> '{args,flow_kind}' in ('fee', 'payout') and l.role = 'receivable'
$$;

-- The ledger's side of each figure of payops.business_items that the source's records can give.
create or replace function payops.ledger_items(month payops.month)
returns table (item text, channel text, currency text, amount numeric)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select i.item, t.channel, t.currency, i.amount
    from payops.ledger_totals(month.first_day, month.last_day) t
    cross join lateral (values
        ('payment', t.account_kind = 'receivable' and t.kind = 'payment', t.net),
        (t.kind, t.account_kind = 'receivable' and t.kind in ('refund', 'payout', 'fee'), -t.net),
        ('wallet_payment', t.account_kind <> 'receivable' and t.kind = 'payment'
            and payops.source_has('orders', 'charged'), t.debits),
        ('merchant_fee', t.account_kind = 'fee_income' and t.kind = 'merchant_fee'
            and payops.source_has('orders', 'merchant_fee'), t.credits)
    ) i (item, counts, amount)
    where i.counts and i.amount <> 0
$$;

create or replace function payops.ledger_has_items() returns boolean
language sql stable
return payops.has_receivables() and payops.source_has('flows', 'kind');

-- recorded + cut_off + tickets + unexplained = ledger
create or replace function payops.business_check(business payops.business_sum[], month payops.month)
returns table (item text, channel text, currency text, records bigint, recorded numeric, cut_off numeric,
    tickets numeric, ledger numeric, unexplained numeric)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select s.item, s.channel, s.currency, sum(s.records)::bigint, sum(s.recorded), sum(s.cut_off), sum(s.tickets),
        sum(s.ledger) filter (where s.compared),
        sum(s.ledger - s.recorded - s.cut_off - s.tickets) filter (where s.compared)
    from (
        select x.*, (select payops.ledger_has_items()) and x.item <> all (array(
            select v.kind from payops.business_views() v where not v.usable
            union all
            select 'fee' where not payops.source_has('orders', 'fee'))) as compared
        from (
            select b.item, b.channel, b.currency, b.records, b.amount, 0::numeric, 0::numeric, 0::numeric
            from unnest(business) b where b.ref is null and b.item <> 'fee_charged_again'
            union all
            select 'merchant_fee', b.channel, b.currency, 0, 0, 0, 0, -b.amount
            from unnest(business) b where b.item = 'fee_charged_again'
            union all
            select c.item, c.channel, c.currency, 0, 0,
                case c.timing when 'paid_outside' then c.amount when 'posted_outside' then -c.amount else 0 end, 0, 0
            from payops.cut_off(business, month) c
            union all
            select t.item, t.channel, t.currency, 0, 0, 0, t.amount, 0 from payops.booked_by_tickets(month) t
            union all
            select l.item, l.channel, l.currency, 0, 0, 0, 0, l.amount from payops.ledger_items(month) l
        ) x (item, channel, currency, records, recorded, cut_off, tickets, ledger)
    ) s
    group by s.item, s.channel, s.currency
$$;

create or replace function payops.report_business(month payops.month)
returns table (item text, channel text, currency text, records bigint, recorded text, cut_off text, tickets text,
    ledger text, unexplained text, screen text, filter text)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select c.item, nullif(c.channel, ''), c.currency, c.records, payops.shown(c.recorded, c.currency),
        payops.shown(c.cut_off, c.currency), payops.shown(c.tickets, c.currency),
        case when c.ledger is not null then payops.shown(c.ledger, c.currency) end,
        case when c.ledger is not null then payops.shown(c.unexplained, c.currency) end,
        case when c.ledger is not null and payops.source_has('flows', 'channel')
            and payops.source_has('flows', 'account_kind') then 'flows' end,
        concat_ws(' ', payops.days_filter(m.first_day, m.last_day), payops.value_term('currency', c.currency),
            case c.item
                when 'wallet_payment' then '-account_kind:receivable kind:payment side:debit'
                when 'merchant_fee' then 'account_kind:fee_income kind:merchant_fee side:credit'
                else concat_ws(' ', 'account_kind:receivable', 'kind:' || c.item,
                    payops.value_term('channel', nullif(c.channel, ''))) end)
    from payops.ended_part(month) m,
        payops.business_check(array(select b from payops.business_of(m.first_day, m.last_day) b), m) c
    order by c.currency collate "C",
        array_position('{payment,wallet_payment,refund,payout,fee,merchant_fee}', c.item), c.channel collate "C"
$$;
