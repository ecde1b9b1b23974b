-- The sweep's other half: errors for what a channel said and the source has contradicted.

-- payops.raise_conflicts reads all of the source's conflicts, so this first looks for a new one among the recent. The
-- hour is for a transaction that committed late.
create or replace function payops.sweep_conflicts() returns integer
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
    has_new boolean;
begin
    perform payops.require_worker();
    if not payops.source_has('conflicts') then
        return 0;
    end if;
    execute format($sql$
        with recent as materialized (select s.id from payops_source.conflicts s where s.created_at >= %s)
        select count(*) > 0 from recent s
        where not exists (select from payops.conflict c where c.source_id = s.id::text)$sql$,
        payops.source_time('conflicts', 'created_at', '$1'))
    into has_new using (select w.swept_at - interval '1 hour' from payops.conflict_sweep w);
    if not has_new then
        return 0;
    end if;
    perform set_config('lock_timeout', '500ms', true);
    update payops.conflict_sweep set swept_at = pay_base.now();
    return payops.raise_conflicts();
exception when lock_not_available then
    return 0;
end $$;

-- A refund or payout that was answered as paid, and that the source has since settled by itself, ends its doubt or gets
-- its error. Takes up to 100, and returns how many.
create or replace function payops.sweep_doubts() returns integer
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off set lock_timeout = '500ms' as $$
declare
    settled payops.doubt[];
    d payops.doubt;
begin
    perform payops.require_worker();
    settled := array(
        select w from payops.doubt w
        where w.awaits_record and (w.kind, w.ref) in (
            select k.kind, r.id collate "C"
            from (select x.kind, array_agg(x.ref) as refs from payops.doubt x where x.awaits_record group by 1) k,
                payops.source_records(k.kind, k.refs) r
            where r.state in ('succeeded', 'failed', 'closed'))
        limit 100);
    perform payops.lock_books(array(
        select s.channel from unnest(settled) s
        union
        select a.channel from unnest(settled) s join payops.channel_answer a on a.ref = s.ref collate "default"));
    foreach d in array settled loop
        perform payops.raise_contradictions(payops.stuck_record_of(d.kind, d.ref));
    end loop;
    if cardinality(settled) > 0 then
        perform payops.judge_untold(s.channel, array_agg(s.kind), array_agg(s.ref collate "default"))
        from unnest(settled) s group by s.channel;
        perform payops.tell_doubts(variadic array(select distinct s.channel from unnest(settled) s));
        perform payops.audit_log('raise_conflicts', 'errors', null, null, null,
            jsonb_build_object('answers', cardinality(settled)));
    end if;
    return cardinality(settled);
exception when lock_not_available then
    return 0;
end $$;

grant execute on function payops.sweep_conflicts(), payops.sweep_doubts() to payops_worker;
