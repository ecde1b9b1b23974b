-- Keeps payops.volume up with the source's orders, which tell nobody when they change. Each count takes three kinds of
-- slice anew: those since the last count; those whose unpaid orders are no longer as many, which is how a late change
-- of state shows; and the next few of an endless round, for whatever else was changed or backdated.

create or replace function payops.time_bin(width interval, moment timestamptz) returns timestamptz
language sql immutable parallel safe
return date_bin(width, moment, timestamptz '2000-01-01 00:00+00');

create or replace function payops.slice_of(moment timestamptz) returns tstzrange
language sql stable
return tstzrange(payops.time_bin('15 minutes', moment), payops.time_bin('15 minutes', moment) + interval '15 minutes');

create or replace function payops.unpaid_states() returns text[]
language sql immutable
return array['pending', 'processing', 'failed', 'closed'];

-- Three readers of a period's orders, written to fit the source. They find nothing where it has no orders.
do $$
declare
    has_orders constant boolean := payops.source_has('orders', 'created_at');
    -- Spelled out, as a sharded source's nodes do not have our functions.
    slice constant text := format($sql$date_bin('15 minutes', %s, timestamptz '2000-01-01 00:00+00')$sql$,
                                  payops.source_expression('orders', 'created_at'));
    state constant text := format($sql$coalesce(%s, '')$sql$, payops.source_expression('orders', 'state'));
    within constant text := format('from payops_source.orders s where s.created_at >= %s and s.created_at < %s',
        payops.source_time('orders', 'created_at', '$1'), payops.source_time('orders', 'created_at', '$2'));
    reader record;
begin
    for reader in
        select * from (values
            ('source_volume', 'setof payops.volume', format(
                $sql$select %s, coalesce(%s, '') collate "default", coalesce(%s, '') collate "default",
                         %s collate "default", count(*), coalesce(sum(%s), 0) %s group by 1, 2, 3, 4$sql$,
                slice, payops.source_expression('orders', 'channel'), payops.source_expression('orders', 'currency'),
                state, payops.source_expression('orders', 'amount'), within)),
            ('source_unpaid', 'table (slice timestamptz, state text, orders bigint)', format(
                'select %s, %s collate "default", count(*) %s and %s group by 1, 2',
                slice, state, within, payops.source_state_test('orders', payops.unpaid_states()))),
            ('source_busyness', 'table (orders bigint)', format(
                'select count(*) from (select 1 %s order by s.created_at limit 500) few', within))
        ) r (name, result, query)
    loop
        execute format('create or replace function payops.%I(timestamptz, timestamptz) returns %s
                        language plpgsql stable
                        set search_path = pg_catalog, pg_temp set plan_cache_mode = force_custom_plan as %L',
                       reader.name, reader.result,
                       case when has_orders then format('begin return query %s; end', reader.query)
                            else 'begin perform $1, $2; end' end);
    end loop;
end
$$;

-- Writes only the rows that differ. `seen` is how many orders it read.
create or replace function payops.recount_volume(period tstzrange, out seen bigint, out changed boolean)
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    with fresh as materialized (
        select * from payops.source_volume(lower(period), upper(period)) f where f.slice <@ period
    ), kept as materialized (
        select * from payops.volume v where v.slice >= lower(period) and v.slice < upper(period)
    ), removed as (
        delete from payops.volume v
        using (select k.slice, k.channel, k.currency, k.state from kept k
               except select f.slice, f.channel, f.currency, f.state from fresh f) g
        where (v.slice, v.channel, v.currency, v.state) = (g.slice, g.channel, g.currency, g.state)
        returning 1
    ), written as (
        insert into payops.volume select * from fresh except select * from kept
        on conflict (slice, channel, currency, state) do update set orders = excluded.orders, amount = excluded.amount
        returning 1
    )
    select (select coalesce(sum(f.orders), 0) from fresh f),
        exists (select from removed) or exists (select from written)
    into seen, changed;
end
$$;

-- The slices in which the source has another number of orders in some unpaid state than we have.
create or replace function payops.unsettled_slices(period tstzrange, out seen bigint, out slices tstzmultirange)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    select coalesce(sum(s.orders), 0),
        coalesce(range_agg(payops.slice_of(slice)) filter (where s.orders is distinct from k.orders), '{}')
    into seen, slices
    from payops.source_unpaid(lower(period), upper(period)) s
    full join (
        select v.slice, v.state, sum(v.orders) as orders from payops.volume v
        where v.slice >= lower(period) and v.state = any (payops.unpaid_states())
        group by 1, 2
    ) k using (slice, state);
end
$$;

-- The round's next stretch: from `start` until about 2,000 orders have gone by.
create or replace function payops.sweep_from(start timestamptz, period tstzrange) returns tstzrange
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    start := case when start <@ period then start else lower(period) end;
    return period * tstzrange(start, (
        select upper(payops.slice_of(r.slice))
        from (select v.slice, sum(v.orders) over (order by v.slice) as so_far
              from payops.volume v where v.slice >= start) r
        where r.so_far >= 2000 order by r.slice limit 1));
end
$$;

-- Anyone may call it, as often as they like: it returns at once where it cannot write, while another call runs, and
-- while it rests. It starts no further stretch after `budget`. `changed` says that home would now look different, and
-- `behind` that another call has more to do.
create or replace function payops.count_volume(
    budget interval default '1 second', out changed boolean, out behind boolean)
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
    began constant timestamptz := clock_timestamp();
    at constant timestamptz := pay_base.now();
    progress payops.volume_progress;
    period tstzrange;
    stretch tstzrange;
    stride interval := interval '1 hour';
    seen bigint := 0;
    step record;
begin
    changed := false;
    behind := false;
    if current_setting('transaction_read_only')::boolean then
        return;
    end if;
    select * into progress from payops.volume_progress p
    where (began < p.rests_until) is not true for update skip locked;
    if not found then
        return;
    end if;
    -- A count that a crash loses is simply made again.
    perform set_config('synchronous_commit', 'off', true);

    -- Hours say little about a few orders a day. The gap between the two limits keeps the picture from flickering.
    progress.bar := case when (select b.orders from payops.source_busyness(at - interval '24 hours', at) b)
        >= case progress.bar when '1 hour' then 250 else 500 end then interval '1 hour' else interval '6 hours' end;
    period := tstzrange(payops.time_bin(progress.bar, at) - 23 * progress.bar, upper(payops.slice_of(at)));
    delete from payops.volume v where v.slice < lower(period) or v.slice >= upper(period);
    changed := found or (at - progress.counted_at between '0' and '1 minute') is not true
        or lower(period) is distinct from lower(progress.covered) or not isempty(progress.due);

    if isempty(progress.due) and period && progress.covered then
        select * into step from payops.unsettled_slices(period * progress.covered);
        seen := step.seen;
        stretch := payops.sweep_from(progress.swept_to, period);
        progress.swept_to := nullif(upper(stretch), upper(period));
        progress.due := step.slices + multirange(stretch);
    end if;
    -- An order is seen only once it is committed, which is a little after it was created.
    progress.due := multirange(period) * (progress.due + (multirange(period) - multirange(progress.covered))
        + multirange(tstzrange(lower(payops.slice_of(progress.counted_at - interval '1 minute')), null)));

    while not isempty(progress.due) loop
        stretch := (select r from unnest(progress.due) r order by r desc limit 1);
        stretch := stretch * tstzrange(upper(stretch) - stride, null);
        select * into step from payops.recount_volume(stretch);
        progress.due := progress.due - multirange(stretch);
        changed := changed or step.changed;
        seen := seen + step.seen;
        if step.seen < 2000 and upper(stretch) - lower(stretch) >= stride then
            stride := least(stride * 12, '144 hours');
        end if;
        exit when clock_timestamp() >= began + budget;
    end loop;
    behind := not isempty(progress.due);

    -- However many are looking, the source gives up some 5,000 orders a second, or a twentieth of its time.
    update payops.volume_progress
    set bar = progress.bar, covered = period, due = progress.due, swept_to = progress.swept_to, counted_at = at,
        rests_until = case when not behind then clock_timestamp() + interval '1 second' * least(60,
            greatest(seen / 5000, 10 * floor(2 * extract(epoch from clock_timestamp() - began)))) end;
end
$$;

-- The source may have been redefined.
update payops.volume_progress set covered = 'empty', due = '{}', counted_at = null, rests_until = null;

grant execute on function payops.count_volume(interval), payops.time_bin(interval, timestamptz), payops.unpaid_states()
    to payops_viewer;
