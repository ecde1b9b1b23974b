-- The list of what is overdue. Age only puts a record here; 20_ruling.sql says what may be done to it.

create or replace function payops.stuck_setting(entity text) returns text
language sql immutable
return case entity when 'payout' then 'payout_stuck_after' else 'stuck_after' end;

-- One entity's part of the list, in the source's own terms. `overdue` is a column and no WHERE clause, because only
-- then does the planner merge the parts in the order of the source's indexes, and stop at the end of a page.
-- `now` and `wait` are expressions.
create or replace function payops.stuck_part(entity text, now text, wait text) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    view_name constant text := payops.entity_view(entity);
    due constant text := format('%s - %s::interval', now, wait);
    overdue text := format('s.created_at <= (select %s)', payops.source_time(view_name, 'created_at', due));
begin
    if not (payops.source_has(view_name, 'status') and payops.source_has(view_name, 'created_at')) then
        return null;
    elsif entity = 'payout' and payops.source_has(view_name, 'sent_at') then
        overdue := format('%s and (s.sent_at > (select %s)) is not true', overdue,
            payops.source_time(view_name, 'sent_at', due));
    elsif entity = 'reservation' then
        overdue := format('(%1$s <= (select %4$s) or (%2$s and (%1$s is null or %3$s is not null)))',
            payops.source_expression(view_name, 'deadline'), overdue, payops.source_expression(view_name, 'decision'),
            now);
    end if;
    return format($sql$
        select %L::text, s.id::text collate "default", %s, %s, %s collate "default", %s collate "default", %s and %s
        from payops_source.%I s$sql$,
        entity, payops.source_expression(view_name, 'created_at'),
        case entity when 'message' then 'null::numeric' else payops.source_expression(view_name, 'amount') end,
        case entity when 'message' then 'null::text' else payops.source_expression(view_name, 'currency') end,
        payops.source_expression(view_name, 'channel'),
        payops.source_state_test(view_name, array[payops.stuck_state(entity)]), overdue, view_name);
end $$;

-- Citus cannot merge the parts in order, and would fetch their tables whole. So a cluster fetches what is overdue.
create or replace function payops.all_overdue()
returns table (entity text, ref text, since timestamptz, amount numeric, currency text, channel text, overdue boolean)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp set plan_cache_mode = auto as $$
declare
    part text;
begin
    for part in select payops.stuck_part(e, '$1', quote_literal(payops.setting(payops.stuck_setting(e))))
        from unnest(payops.stuck_entities()) e
    loop
        continue when part is null;
        return query execute format('select * from (%s) r (e, r, s, a, c, h, overdue) where overdue', part)
            using pay_base.now();
    end loop;
end $$;

do $$
begin
    execute format($sql$
        create or replace view payops.stuck as
        select payops.stuck_id(r.entity, r.ref) as id, r.entity, r.amount, r.currency, r.since,
            (payops.ruling_of(r.entity, r.ref)).brief as evidence,
            (payops.ruling_of(r.entity, r.ref)).recommended,
            payops.entity_view(r.entity) as screen, r.ref, r.channel
        from (%s) r (entity, ref, since, amount, currency, channel, overdue)
        where r.overdue$sql$,
        (select coalesce(case when payops.is_cluster() then 'select * from payops.all_overdue()' end,
            string_agg(payops.stuck_part(e, 'pay_base.now()', format('payops.setting(%L)', payops.stuck_setting(e))),
                ' union all '),
            'select null::text, null::text, null::timestamptz, null::numeric, null::text, null::text, false')
        from unnest(payops.stuck_entities()) e));
end $$;

grant select on payops.stuck to payops_viewer;
grant execute on function payops.stuck_id(text, text), payops.entity_view(text), payops.stuck_entities(),
    payops.all_overdue() to payops_viewer;
