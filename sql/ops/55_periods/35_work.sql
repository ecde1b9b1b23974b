-- The parts of a report that come from reconciliation and tickets. 30_figures.sql says what a part is.

-- The sum of the month's daily bridges.
create or replace function payops.report_bridges(month payops.month)
returns table (channel text, currency text, step text, count bigint, amount text, is_total boolean, screen text,
    filter text)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select b.channel, s.currency, s.step, sum(s.count)::bigint, payops.shown(sum(s.amount), s.currency),
        s.step = 'channel', case when min(s.screen) in ('errors', 'pool') then min(s.screen) else 'batches' end,
        concat_ws(' ', payops.value_term('channel', b.channel), payops.month_term('date', month),
            case min(s.screen) when 'errors' then 'type:' || s.step end)
    from payops.batch b, payops.batch_bridge(b.id) s
    where b.date between month.first_day and month.last_day
    group by b.channel, s.currency, s.step
    order by b.channel collate "C", s.currency collate "C", s.step <> 'platform', s.step = 'channel', s.step collate "C"
$$;

-- Errors of this month and earlier ones, by their age on its last day. Surpluses and shortages are never netted.
create or replace function payops.report_aged_errors(month payops.month)
returns table (days text, currency text, errors bigint, surplus text, shortage text, is_total boolean, screen text,
    filter text)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select coalesce(a.span, 'total'), e.currency, count(*), payops.shown(sum(greatest(e.difference, 0)), e.currency),
        payops.shown(sum(greatest(-e.difference, 0)), e.currency), a.span is null, 'errors',
        concat_ws(' ', 'state:open', payops.value_term('currency', e.currency),
            payops.days_term('date', min(e.date), max(e.date)))
    from payops.error e
    cross join lateral (select ('{0-7,8-30,31-60,61-90,91+}'::text[])[
        width_bucket(month.last_day - e.date, '{0,8,31,61,91}'::integer[])]) a (span)
    where e.state = 'open' and e.date <= month.last_day
    group by e.currency, rollup (a.span)
    order by e.currency collate "C", a.span is null, max(e.date) desc
$$;

-- One bad day can open a million, which the aged totals count.
create or replace function payops.report_open_errors(month payops.month)
returns table (ticket text, date date, days integer, channel text, type text, ref text, difference text, currency text)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select e.ticket, e.date, month.last_day - e.date, e.channel, e.type, e.ref, payops.shown(e.difference, e.currency),
        e.currency
    from (
        select * from payops.error e where e.state = 'open' and e.date <= month.last_day
        order by abs(e.difference) desc, e.id limit 10000
    ) e
    order by abs(e.difference) desc, e.id
$$;

-- The tickets about money that were carried out in the month. `corrects` also names a month that had not closed yet.
create or replace function payops.month_adjustments(month payops.month)
returns table (done_at timestamptz, ticket payops.ticket, proposal payops.proposal, corrects text)
language sql stable
begin atomic
    select p.done_at, t, p,
        case when p.concerns < month.first_day then payops.period_of(p.concerns) end
    from payops.proposal p join payops.ticket t on t.id = p.ticket
    where p.done_at >= payops.books_start(month.first_day) and p.done_at < payops.books_start(month.last_day + 1)
        and p.concerns is not null;
end;

create or replace function payops.report_adjustment_totals(month payops.month)
returns table (resolution text, corrects text, tickets bigint, amount text, currency text, is_total boolean,
    screen text, filter text)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select coalesce(a.resolution, 'total'), a.corrects, count(*),
        case when a.currency is not null then payops.shown(sum(a.amount), a.currency) end, a.currency,
        a.resolution is null, 'tickets',
        concat_ws(' ', replace(payops.days_filter(month.first_day, month.last_day), 'created:', 'done:'),
            'resolution:' || a.resolution,
            coalesce(payops.value_term('currency', a.currency), '-currency:*'),
            payops.days_term('concerns', min(a.concerns), max(a.concerns)))
    from (
        select (m.proposal).resolution, (m.proposal).concerns, m.corrects, (m.ticket).amount, (m.ticket).currency
        from payops.month_adjustments(month) m
    ) a
    group by a.currency, rollup ((a.resolution, a.corrects))
    order by a.currency collate "C", a.resolution collate "C", a.corrects collate "C" nulls first
$$;

create or replace function payops.posting_names(postings jsonb, side text) returns text
language sql stable
return (
    select string_agg(coalesce(l.posting ->> 'name', l.posting ->> 'account'), ', ' order by l.n)
    from jsonb_array_elements(postings) with ordinality l (posting, n) where l.posting ->> 'side' = side);

create or replace function payops.approvers_of(proposal_id bigint) returns text
language sql stable
return (
    select string_agg(a.approver, ', ' order by a.created_at, a.approver collate "C")
    from payops.approval a where a.proposal_id = approvers_of.proposal_id);

-- Its SQL-standard body is inlined, so that a screen's first rows cost no more than they should.
create or replace function payops.report_adjustments(month payops.month)
returns table (ticket text, done_at timestamptz, type text, resolution text, channel text, ref text, amount text,
    currency text, debit text, credit text, proposed_by text, approved_by text, corrects text, reverses text,
    reason text)
language sql stable
begin atomic
    select (a.ticket).id, a.done_at, (a.ticket).type, (a.proposal).resolution, (a.ticket).channel, (a.ticket).ref,
        case when (a.ticket).amount is not null then payops.shown((a.ticket).amount, (a.ticket).currency) end,
        (a.ticket).currency, payops.posting_names((a.proposal).postings, 'debit'),
        payops.posting_names((a.proposal).postings, 'credit'), (a.proposal).proposed_by,
        payops.approvers_of((a.proposal).id), a.corrects, (a.proposal).args ->> 'reverses', (a.proposal).reason
    from payops.month_adjustments(month) a
    order by a.done_at, (a.proposal).id;
end;

-- The month's, and for the next month to close also those that came too late for the reports before it.
create or replace function payops.report_loaded_by_hand(month payops.month)
returns table (first_day date, last_day date, channel text, file text, lines bigint, state text, loaded_by text,
    loaded_at timestamptz, corrects text, sha256 text, screen text, filter text)
language sql stable set search_path = pg_catalog, pg_temp as $$
    with reported as (
        select r.* from payops.closed_period p, payops.frozen_rows(p.id, 'loaded_by_hand') j,
            jsonb_to_record(j) r (first_day date, last_day date, channel text, sha256 text, loaded_at timestamptz)
    )
    select min(d.date), max(d.date), d.channel, f.name, max(f.lines), f.state, f.loaded_by, f.loaded_at,
        case when min(d.date) < month.first_day then payops.period_of(min(d.date)) end, f.sha256, 'batches',
        payops.value_term('channel', d.channel) || ' ' || payops.days_term('date', min(d.date), max(d.date))
    from payops.delivery d join payops.batch_files f on f.delivery_id = d.id
    where not d.fetched and d.date <= month.last_day and (d.date >= month.first_day
        or month.first_day - 1 = (select payops.closed_through()) and not exists (
            select from reported r
            where (r.channel, r.sha256, r.loaded_at) = (d.channel, f.sha256, f.loaded_at)
                and d.date between r.first_day and r.last_day))
    group by payops.period_of(d.date), d.run_id, d.channel, f.position, f.name, f.sha256, f.state, f.loaded_by,
        f.loaded_at
    order by min(d.date), d.channel collate "C", d.run_id, f.position
$$;
