-- The batches screen: a day's counts, its totals for each side, the bridge between them, and its files.

create or replace view payops.batches as
select b.id, b.channel, b.date,
    case when exists (select from payops.error e where (e.channel, e.date, e.state) = (b.channel, b.date, 'open'))
        then 'errors' else 'clean' end as state,
    (select sum(d.lines) from payops.delivery d where d.batch_id = b.id and d.is_current)::bigint as lines,
    (select count(*) from payops.error e where (e.channel, e.date, e.state) = (b.channel, b.date, 'open')) as errors,
    (select count(*) from payops.bridge_item i where (i.channel, i.date, i.reason) = (b.channel, b.date, 'pool'))
        as pooled,
    array_to_string(b.kinds, ', ') as covers, case when b.three_way then 'three-way' else 'two-way' end as compared,
    b.revision, r.run_by, r.run_at
from payops.batch b
left join payops.run r on r.id = b.run_id;

create or replace view payops.batch_totals as
select t.batch_id, t.side, t.kind, t.currency, t.count, t.amount, case when t.side <> 'ledger' then t.fee end as fee,
    row_number() over (partition by t.batch_id
        order by t.currency, t.kind = 'payout', t.kind, array_position('{platform,channel,ledger}', t.side))
        as position
from payops.batch_total t;

-- From the platform's payments less refunds and payouts to the channel's, in each currency. The steps are the rules'
-- and the totals are the last run's, so a step `changed_since` appears only if the platform has changed since then.
create or replace function payops.batch_bridge(batch_id bigint)
returns table (step text, count bigint, amount numeric, currency text, screen text, filter text)
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
    with side as (
        select t.side, t.currency, sum(t.count)::bigint as count,
            sum(payops.sign_of(t.kind) * t.amount) as amount
        from payops.batch b join payops.batch_total t on t.batch_id = b.id and t.kind = any (b.kinds)
        where b.id = batch_bridge.batch_id and t.side <> 'ledger' and t.count > 0
        group by 1, 2
    ), item as (
        select i.reason, i.currency, count(*) as count, sum(i.amount) as amount
        from payops.batch b join payops.bridge_item i on (i.channel, i.date) = (b.channel, b.date)
            and i.kind = any (b.kinds)
        where b.id = batch_bridge.batch_id
        group by 1, 2
    ), whole (position, step, count, amount, currency) as (
        select e.position, e.side, coalesce(s.count, 0), coalesce(s.amount, 0), c.currency
        from (select s.currency from side s union select i.currency from item i) c
        cross join (values (1, 'platform'), (5, 'channel')) e (position, side)
        left join side s on (s.side, s.currency) = (e.side, c.currency)
        union all
        select case when i.reason in ('pool', 'other_days') then 2 else 3 end, i.reason, i.count, i.amount, i.currency
        from item i
    )
    select w.step, w.count, payops.scaled(w.amount, c.decimals), w.currency, l.screen,
        case l.screen when 'errors' then format('batch:%s type:%s', batch_id, w.step) else 'batch:' || batch_id end
    from (
        select * from whole
        union all
        select 4, 'changed_since', null, sum(case w.step when 'channel' then w.amount else -w.amount end), w.currency
        from whole w group by w.currency having sum(case w.step when 'channel' then w.amount else -w.amount end) <> 0
    ) w
    left join pay_base.currency c on c.code = w.currency
    cross join lateral (select case
        when w.step = 'pool' then 'pool'
        when w.step = 'channel' then 'lines'
        when w.position = 3 and w.step not in ('reversed', 'pending', 'reclassified') then 'errors' end) l (screen)
    order by w.currency, w.position, w.step
$$;

create or replace view payops.batch_files as
select d.batch_id, d.id as delivery_id, f.file as position, d.file_names[f.file] as name, f.lines, d.revision,
    case when d.is_current then 'current' else 'replaced' end as state, d.loaded_by, d.loaded_at, d.fetched, d.profile,
    encode(f.sha256, 'hex') as sha256, 'lines' as screen, 'delivery:' || d.id as filter
from payops.delivery d join payops.statement_file f on f.delivery_id = d.id;

grant select on payops.batches, payops.batch_totals, payops.batch_files to payops_viewer;
grant execute on function payops.batch_bridge(bigint) to payops_viewer;
