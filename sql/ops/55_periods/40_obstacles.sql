-- What stands in the way of closing a month. It `forbids` closing where the month's figures are not yet known, or
-- where somebody only has to decide. What is known and listed in the report is `carried` forward.

create or replace function payops.obstacle(
    obstacle text, forbids boolean, what jsonb, count bigint default null, amount numeric default null,
    currency text default null, screen text default null, filter text default null, link text default null)
returns payops.obstacle language sql stable
return (obstacle, case when forbids then 'forbids' else 'carried' end, what, count,
    case when amount is not null then payops.shown(amount, currency) end, currency, screen, filter,
    link)::payops.obstacle;

-- The first closing may pass over months in which payops reconciled nothing. They become its opening balances.
create or replace function payops.calendar_obstacles(month payops.month) returns setof payops.obstacle
language sql stable set search_path = pg_catalog, pg_temp as $$
    with next (first_day) as (
        select coalesce(payops.closed_through() + 1, payops.month_start((
            select min(b.date) from payops.batch b where b.date >= payops.books_first_day())), month.first_day)
    )
    select payops.obstacle('not_ended', true, pay_base.message('not_ended', 'The month has not ended'))
    where month.last_day >= payops.accounting_today()
    union all
    select payops.obstacle('earlier_open', true,
        pay_base.message('earlier_open', '%s is still open', payops.period_of(n.first_day)),
        screen => 'periods', link => payops.period_of(n.first_day))
    from next n where n.first_day < month.first_day
    union all
    select payops.obstacle('first_closing', false,
        pay_base.message('first_closing', 'Earlier months close with it, unreported'),
        screen => 'periods', filter => 'last_day<' || to_char(month.first_day, 'YYYY-MM-DD'))
    from next n
    where payops.closed_through() is null and n.first_day >= month.first_day
        and payops.books_first_day() < month.first_day
$$;

-- Whether a channel has gone out of use: its last statement is of a week or more before the month's end, or is the last
-- of a retired channel, and nothing in the month was paid through it since.
-- The summaries' days are not the channel's, so the first are read exactly.
create or replace function payops.is_idle(
    channel payops.channel, last_statement date, month payops.month, business payops.business_sum[])
returns boolean language sql stable set search_path = pg_catalog, pg_temp as $$
    select case
        when (last_statement > least(month.last_day, payops.accounting_today()) - 7
            and (last_statement >= ($1).retired_after) is not true) or exists (
            select from unnest(business) s
            where s.ref is null and s.channel = ($1).name and s.date > last_statement + 1) then false
        else not exists (
            select from payops.records_paid(
                greatest(payops.day_start(last_statement + 1, ($1).zone), payops.books_start(month.first_day)),
                payops.books_start(last_statement + 2), array[($1).name]) r
            where r.channel = ($1).name)
    end
$$;

-- A channel's days count from its first statement on, and must have ended where the channel is.
create or replace function payops.statement_obstacles(month payops.month, business payops.business_sum[])
returns setof payops.obstacle language sql stable set search_path = pg_catalog, pg_temp as $$
    with began as (select b.channel, min(b.date) as date, max(b.date) as last from payops.batch b group by b.channel),
    missing as (
        select c.name, d.date, d.date > f.last and i.idle as idle
        from payops.channel c
        join began f on f.channel = c.name
        cross join payops.is_idle(c, f.last, month, business) i (idle)
        cross join lateral (select month.first_day + n from generate_series(0, month.last_day - month.first_day) n)
            d (date)
        where d.date >= f.date
            and (i.idle and d.date > greatest(f.last, coalesce(c.retired_after, 'infinity'))) is not true
            and (month.last_day < payops.accounting_today() or d.date < payops.day_of(pay_base.now(), c.zone))
            and not exists (select from payops.batch b where (b.channel, b.date) = (c.name, d.date))
    )
    select payops.obstacle(case when m.idle then 'idle_days' else 'missing_days' end, not m.idle, case
            when m.idle then pay_base.message('idle_days', '%s: neither statements nor business, from %s', m.name,
                to_char(min(m.date), 'MM-DD'))
            when count(*) = 1
                then pay_base.message('missing_day', '%s: no statement of %s', m.name, to_char(min(m.date), 'MM-DD'))
            else pay_base.message('missing_days', '%s: days without a statement, from %s', m.name,
                to_char(min(m.date), 'MM-DD')) end,
        count(*), screen => 'channels', link => m.name)
    from missing m group by m.name, m.idle
    union all
    select payops.obstacle('unreconciled', false,
        pay_base.message('unreconciled', '%s: paid before its first statement', s.channel), sum(s.records)::bigint,
        sum(s.amount), s.currency, 'orders', concat_ws(' ', payops.value_term('channel', s.channel),
            payops.value_term('currency', s.currency),
            payops.days_term('paid', month.first_day, max(s.date))))
    from unnest(business) s left join began f on f.channel = s.channel
    where s.ref is null and s.item = 'payment' and s.date < coalesce(f.date, 'infinity')
    group by s.channel, s.currency
$$;

create or replace function payops.work_obstacles(month payops.month) returns setof payops.obstacle
language sql stable set search_path = pg_catalog, pg_temp as $$
    with upto (day) as (select to_char(month.last_day, 'YYYY-MM-DD'))
    select payops.obstacle(case when t.state = 'executing' then 'executing' else 'in_review' end, true,
        case when t.state = 'executing' then pay_base.message('tickets_executing', 'Tickets that wait for the source')
            else pay_base.message('tickets_in_review', 'Tickets in review') end,
        count(*), sum(t.amount), t.currency, 'tickets', concat_ws(' ', 'state:' || t.state, 'concerns<=' || u.day,
            coalesce(payops.value_term('currency', t.currency), '-currency:*')))
    from upto u, payops.ticket t join payops.proposal p on p.id = t.proposal_id
    where t.state = any (array(select w.from_state from payops.transition w where payops.under_review(w.from_state))
            || 'executing'::text)
        and p.concerns <= month.last_day
    group by t.state, t.currency, u.day
    union all
    select payops.obstacle('pool', false, pay_base.message('pool_waits', 'Records in the pool'), count(*),
        sum(abs(p.amount)), p.currency, 'pool', 'date<=' || u.day || ' ' || payops.value_term('currency', p.currency))
    from upto u, payops.pool p where p.date <= month.last_day group by p.currency, u.day
    union all
    select payops.obstacle('open_errors', false, pay_base.message('errors_open', 'Open errors'), count(*),
        sum(abs(e.difference)), e.currency, 'errors',
        'state:open date<=' || u.day || ' ' || payops.value_term('currency', e.currency))
    from upto u, payops.error e where e.state = 'open' and e.date <= month.last_day group by e.currency, u.day
    union all
    select payops.obstacle('unbooked_fees', false, pay_base.message('fees_unbooked', 'Days with fees not yet booked'),
        count(*), sum(abs(f.remaining)), f.currency, 'unbooked_fees',
        'state:open date<=' || u.day || ' ' || payops.value_term('currency', f.currency))
    from upto u, payops.unbooked_fees f where f.remaining <> 0 and f.date <= month.last_day group by f.currency, u.day
    union all
    select payops.obstacle('fee_rechecks', true,
        pay_base.message('fees_unchecked', '%s: days to recheck under a new fee schedule', r.channel),
        count(distinct r.date), screen => 'batches', filter => payops.value_term('channel', r.channel) || ' '
            || payops.dates_term('date', array_agg(r.date)))
    from payops.fee_rechecks r where r.date between month.first_day and month.last_day group by r.channel
    union all
    select payops.obstacle('changed_since', false,
        pay_base.message('days_changed', '%s: days to recheck, changed since their run', b.channel), count(*),
        sum(abs(s.amount)), s.currency, 'batches',
        payops.value_term('channel', b.channel) || ' ' || payops.dates_term('date', array_agg(b.date)))
    from payops.batch b, payops.batch_bridge(b.id) s
    where b.date between month.first_day and month.last_day and s.step = 'changed_since'
    group by b.channel, s.currency
$$;

-- A source that does not tell a flow's side may keep only its users' half of each journal, and never balance.
create or replace function payops.ledger_obstacles(month payops.month, business payops.business_sum[])
returns setof payops.obstacle language sql stable set search_path = pg_catalog, pg_temp as $$
    with balance as materialized (select * from payops.trial_balance(month.first_day, month.last_day))
    select payops.obstacle('unbalanced', payops.source_has('flows', 'side'),
        pay_base.message('unbalanced', 'The trial balance does not balance'), null,
        coalesce(nullif(sum(b.closing), 0), sum(b.debits - b.credits)), b.currency, 'flows',
        payops.days_filter(month.first_day, month.last_day) || ' ' || payops.value_term('currency', b.currency))
    from balance b group by b.currency having sum(b.closing) <> 0 and sum(b.debits) <> sum(b.credits)
    union all
    select payops.obstacle('opens_unbalanced', false,
        pay_base.message('opens_unbalanced', 'The opening balances do not balance'), null, sum(b.opening), b.currency)
    from balance b group by b.currency having sum(b.opening) <> 0
    union all
    select payops.obstacle('unexplained', false,
        pay_base.message('unexplained', 'The ledger differs from the business totals'), null, sum(abs(c.unexplained)),
        c.currency, 'errors', 'type:ledger_mismatch ' || payops.month_term('date', month))
    from payops.business_check(business, payops.ended_part(month)) c where c.unexplained <> 0 group by c.currency
    union all
    select payops.obstacle('backdated', false,
        pay_base.message('backdated', '%s has changed since it closed', p.id),
        screen => 'periods', link => p.id)
    from payops.closed_period p
    where p.last_day = month.first_day - 1 and (exists (select from payops.period_drift(p)) or exists (
        select from (
            select coalesce(nullif(b.account_kind, ''), 'unknown'), b.currency, b.opening from balance b
            union all
            select f.account, f.currency, -f.closing from payops.frozen_balance(p.id) f
        ) x (account, currency, amount)
        group by x.account, x.currency having sum(x.amount) <> 0))
$$;

create or replace function payops.report_obstacles(month payops.month) returns setof payops.obstacle
language sql stable set search_path = pg_catalog, pg_temp as $$
    select o.*
    from (select array(select b from payops.ended_part(month) m, payops.business_of(m.first_day, m.last_day) b)
        where not payops.day_is_closed(month.last_day) offset 0) b (business)
    cross join lateral (
        select * from payops.calendar_obstacles(month)
        union all select * from payops.statement_obstacles(month, b.business)
        union all select * from payops.work_obstacles(month)
        union all select * from payops.ledger_obstacles(month, b.business)
    ) o
    order by o.effect desc,
        array_position('{not_ended,earlier_open,unbalanced,missing_days,executing,in_review,open_errors,pool}',
            o.obstacle),
        o.obstacle collate "C", o.link collate "C", o.filter collate "C", o.currency collate "C"
$$;
