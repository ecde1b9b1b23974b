-- The list of what is overdue. Age only puts a record here; 20_ruling.sql says what may be done to it.

-- One entity's part of the list, in the source's own terms. `overdue` is a column and no WHERE clause, because only
-- then does the planner merge the parts in the order of the source's indexes, and stop at the end of a page.
create or replace function payops.stuck_part(entity text) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    view_name constant text := payops.entity_view(entity);
    due constant text := format('pay_base.now() - payops.setting(%L)::interval',
        case entity when 'payout' then 'payout_stuck_after' else 'stuck_after' end);
    overdue text := format('s.created_at <= (select %s)', payops.source_time(view_name, 'created_at', due));
begin
    if not (payops.source_has(view_name, 'status') and payops.source_has(view_name, 'created_at')) then
        return null;
    elsif entity = 'payout' and payops.source_has(view_name, 'sent_at') then
        overdue := format('%s and (s.sent_at > (select %s)) is not true', overdue,
            payops.source_time(view_name, 'sent_at', due));
    elsif entity = 'reservation' then
        overdue := format('(%1$s <= (select pay_base.now()) or (%2$s and (%1$s is null or %3$s is not null)))',
            payops.source_expression(view_name, 'deadline'), overdue, payops.source_expression(view_name, 'decision'));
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
        (select coalesce(string_agg(payops.stuck_part(e), ' union all '),
            'select null::text, null::text, null::timestamptz, null::numeric, null::text, null::text, false')
        from unnest(payops.stuck_entities()) e));
end $$;

grant select on payops.stuck to payops_viewer;
grant execute on function payops.stuck_id(text, text), payops.entity_view(text), payops.stuck_entities()
to payops_viewer;
