-- Home: is anything wrong, and what is mine?

-- Counting stops early, so that a bad day does not make the count slow.
create or replace function payops.capped(count bigint) returns text
language sql immutable
return case when count > 999 then '999+' else count::text end;

-- The end of a filter that leaves out the open settlements, if there are any.
create or replace function payops.but_settlements() returns text
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
    select case when exists (select from payops.error e where e.state = 'open' and e.type = 'settlement')
        then ' -type:settlement' else '' end
$$;

-- What waits, in groups, for each currency. A group is counted up to 1,000 records, and then `capped`. Surpluses and
-- shortages are both money at stake, so they add up and never cancel. A settlement is neither, and stands apart.
create or replace view payops.home as
select concat_ws('/', w.screen, w.label, w.currency) as id, w.screen, w.place, w.label, w.count, w.amount, w.currency,
    w.capped, w.filter
from (
    select 'tickets' as screen,
        coalesce(array_position('{pending,rejected,in_review,executing}', t.label), 5)
            + (t.label = 'settlement')::integer as place,
        t.label, count(*) as count, sum(abs(t.amount)) as amount,
        t.currency::text collate "default" as currency, sum(count(*)) over () >= 1000 as capped,
        'mine:yes ' || case t.label when 'settlement' then 'type:settlement'
            else 'state:' || t.label || payops.but_settlements() end as filter
    from (
        select case when type = 'settlement' then type else state end::text collate "default" as label, amount, currency
        from payops.tickets where mine limit 1000
    ) t
    group by t.label, t.currency
    union all
    select 'stuck', array_position(payops.stuck_entities(), s.entity), s.entity, count(*), sum(s.amount),
        s.currency, sum(count(*)) over () >= 1000, 'entity:' || s.entity
    from (select entity, amount, currency from payops.stuck limit 1000) s
    group by s.entity, s.currency
    union all
    select 'errors', a.place, a.label, count(*), sum(abs(e.difference)), e.currency,
        sum(count(*)) over (partition by a.place) >= 1000, 'state:open ' || a.filter || payops.but_settlements()
    from (values (1, '0-1d', 'age<1d', null, 1), (2, '1-3d', 'age>=1d age<3d', 1, 3),
                 (3, '3-7d', 'age>=3d age<7d', 3, 7), (4, '7d+', 'age>=7d', 7, null))
        a (place, label, filter, days, until),
    lateral (
        select e.difference, e.currency from payops.error e
        where e.state = 'open' and e.type <> 'settlement'
            and e.opened_at < coalesce(pay_base.now() - a.days * interval '24 hours', 'infinity')
            and e.opened_at >= coalesce(pay_base.now() - a.until * interval '24 hours', '-infinity')
        order by e.opened_at limit 1000
    ) e
    group by a.place, a.label, a.filter, e.currency
    union all
    select 'errors', 5, 'settlement', count(*), null, e.currency, sum(count(*)) over () >= 1000,
        'state:open type:settlement'
    from (select e.currency from payops.error e where e.state = 'open' and e.type = 'settlement' limit 1000) e
    group by e.currency
) w;

-- The 24 bars that end with the present one, and how old their figures are.
create or replace view payops.home_period as
select payops.time_bin(p.bar, pay_base.now()) - 23 * p.bar as since,
    (extract(epoch from p.bar) / 3600)::integer as bar_hours, p.counted_at,
    floor(extract(epoch from pay_base.now() - p.counted_at))::bigint as age_seconds,
    p.counted_at is not null and isempty(p.due) as complete,
    exists (select from pg_catalog.pg_attribute a
            where a.attrelid = to_regclass('payops_source.orders') and a.attname = 'created_at') as has_orders,
    exists (select from pg_catalog.pg_attribute a
            where a.attrelid = to_regclass('payops_source.orders') and a.attname = 'channel') as has_channels,
    payops.has_role('operator') or payops.has_role('worker') as may_load
from payops.volume_progress p;

-- Each channel's orders. The success rate is that of the orders which have ended: paid, or else failed or closed. A
-- channel that has fallen silent keeps its row.
create or replace view payops.home_channels as
with period as materialized (
    select p.since, p.bar_hours * interval '1 hour' as bar, p.has_channels from payops.home_period p where p.has_orders
), cell as materialized (
    select v.channel, payops.time_bin(p.bar, v.slice) as bar, v.currency, sum(v.orders) as orders,
        sum(v.orders) filter (where v.state = any (payops.paid_states())) as paid,
        sum(v.orders) filter (where v.state in ('failed', 'closed')) as failed,
        sum(v.amount) filter (where v.state = any (payops.paid_states())) as amount
    from period p join payops.volume v on v.slice >= p.since and v.slice < p.since + 24 * p.bar
    group by 1, 2, 3
), bar as (
    select c.channel, n, coalesce(sum(v.orders), 0) as orders, coalesce(sum(v.paid), 0) as paid,
        coalesce(sum(v.failed), 0) as failed
    from (select channel from cell union select name from payops.channel, period where has_channels) c (channel)
    cross join period p
    cross join generate_series(0, 23) n
    left join cell v on v.channel = c.channel and v.bar = p.since + n * p.bar
    group by 1, 2
)
select nullif(b.channel, '') as channel, sum(b.orders)::bigint as orders, sum(b.paid)::bigint as paid,
    sum(b.failed)::bigint as failed, trunc(100 * sum(b.paid) / nullif(sum(b.paid + b.failed), 0), 1) as success_rate,
    (select coalesce(jsonb_object_agg(m.currency, payops.scaled(m.amount, d.decimals)::text), '{}')
     from (select v.currency, sum(v.amount) as amount
           from cell v where v.channel = b.channel and v.paid > 0 group by 1) m
     left join pay_base.currency d on d.code = m.currency collate "C") as paid_amounts,
    jsonb_agg(b.orders order by b.n) as orders_by_bar, jsonb_agg(b.paid order by b.n) as paid_by_bar,
    jsonb_agg(b.failed order by b.n) as failed_by_bar
from bar b
group by b.channel;

-- Each channel's last 31 days that have ended in its zone. Open errors are counted up to 100 a day.
create or replace view payops.home_batches as
select c.name as channel, d.date,
    case when b.id is null then 'missing' when e.count > 0 then 'errors' else 'clean' end as state,
    e.count as errors, b.id as batch_id
from payops.channel c
cross join lateral (select min(b.date) from payops.batch b where b.channel = c.name) f (first_day)
cross join lateral (select payops.day_of(pay_base.now(), c.zone) - n, n from generate_series(0, 31) n) d (date, n)
left join lateral (select b.id from payops.batch b where (b.channel, b.date) = (c.name, d.date) limit 1) b on true
cross join lateral (
    select count(*) from (
        select from payops.error e
        where b.id is not null and (e.channel, e.date, e.state) = (c.name, d.date, 'open') order by e.id limit 100) few
) e
where d.date >= f.first_day and (b.id is not null or (d.n > 0 and (d.date > c.retired_after) is not true));

-- The statements that wait: each channel's latest missing day, and no day for a channel that has never had one.
create or replace view payops.home_statements as
select m.channel, max(m.date) as date, count(*) as days from payops.missing_batches m group by m.channel
union all
select c.name, null, null from payops.channel c
where c.retired_after is null and not exists (select from payops.batch b where b.channel = c.name);

grant select on payops.home, payops.home_period, payops.home_channels, payops.home_batches,
    payops.home_statements to payops_viewer;
grant execute on function payops.capped(bigint), payops.but_settlements(), payops.paid_states(),
    payops.scaled(numeric, integer) to payops_viewer;
