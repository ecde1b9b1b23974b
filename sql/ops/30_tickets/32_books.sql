-- The books around a chunk of approvals: its errors are judged again before it, and closed after it.

-- Those of the errors that judging again could change. A cash line of which the source knows nothing changes only with
-- a statement or an adjustment, and each of those judges it. Such lines can share a `ref` by the thousand, and judging
-- one would judge them all.
create or replace function payops.errors_in_flux(error_ids bigint[]) returns bigint[]
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_seqscan = off
set plan_cache_mode = force_generic_plan as $$
declare
    flux bigint[] := '{}'::bigint[];
    shared record;
    keys text[];
begin
    for shared in
        select e.kind, array_agg(e.id) as ids, case when payops.cash_type(e.subject) is not null
            and (e.kind = 'line' or e.ref = payops.day_span(e.date, e.date)) then e.ref end as ref
        from payops.error e where e.id = any (error_ids) group by 1, 3
    loop
        keys := array[shared.ref collate "default"];
        if shared.ref is null then
            flux := flux || shared.ids;
        elsif shared.kind <> 'line' and (exists (select from payops.postings_by_ref(keys))
            or exists (select from payops.source_records(shared.kind, keys))
            or exists (select from payops.source_records(shared.kind, keys, true)))
        then
            flux := flux || shared.ids;
        end if;
    end loop;
    return flux;
end $$;

-- Closes errors for good, once their adjustments are stored, and raises what remains of them. Nothing does where an
-- error that still stood was booked in full, or dismissed.
create or replace function payops.settle_errors(error_ids bigint[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp set enable_seqscan = off as $$
declare
    unsure bigint[];
begin
    perform payops.lock_books(array(select distinct e.channel from payops.error e where e.id = any (error_ids)));
    unsure := payops.errors_in_flux(error_ids) || array(
        select e.id from payops.error e
        where e.id = any (error_ids) and (e.state = 'open' and e.held_by is null and (
            select sum(a.covers) = e.difference or bool_or(a.resolution = 'dismiss')
            from payops.adjustment a where a.ticket = e.ticket)) is not true);
    update payops.error e set state = 'closed', adjusted = true, closed_at = pay_base.now(), held_by = null
    where e.id = any (error_ids) and not e.adjusted;
    perform payops.recheck_errors(unsure);
end $$;

-- Locks the books of the chunk's tickets, and judges their errors again: one that went away closes its ticket here.
create or replace function payops.prepare_books(step payops.step) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    perform payops.lock_books(array(
        select distinct c from payops.tickets_named(step.ids) t,
            unnest((select p.channels from payops.proposal p where p.id = t.proposal_id) || t.channel) c
        union
        -- Settling an overridden record raises errors at every channel that answered about it.
        select a.channel from payops.override_record o join payops.channel_answer a on a.ref = o.ref
        where o.ticket = any (step.ids)));
    perform payops.recheck_errors(payops.errors_in_flux(array(
        select t.error_id from payops.tickets_named(step.ids) t
        where t.error_id is not null and payops.under_review(t.state))));
end $$;

-- Closes the errors of a chunk's adjusted tickets, and brings back those that its reversals have undone. Judging a
-- hundred together costs little more than one.
create or replace function payops.settle_books(step payops.step) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    errors bigint[] := array(
        select t.error_id from payops.tickets_named(step.ids) t
        where t.state = 'adjusted'
            and (select not e.adjusted from payops.error e where e.id = t.error_id));
    undone bigint[] := array(
        select (select min(a.error_id) from payops.adjustment a where a.ticket = t.id)
        from payops.tickets_named(step.ids) t where t.state = 'adjusted' and t.type = 'reversal');
begin
    if cardinality(errors) > 0 then
        perform payops.settle_errors(errors);
    end if;
    perform payops.recheck_errors(undone);
end $$;
