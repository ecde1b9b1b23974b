-- The books around a chunk of approvals: its errors are judged again before it, and closed after it.

-- Locks the books of the chunk's tickets, and judges their errors again: one that went away closes its ticket here.
create or replace function payops.prepare_books(step payops.step) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    errors bigint[] := array(
        select t.error_id from payops.tickets_named(step.ids) t
        where t.error_id is not null and payops.under_review(t.state));
begin
    perform payops.lock_books(array(
        select distinct c from payops.tickets_named(step.ids) t,
            unnest((select p.channels from payops.proposal p where p.id = t.proposal_id) || t.channel) c
        union
        -- Settling an overridden record raises errors at every channel that answered about it.
        select a.channel from payops.override_record o join payops.channel_answer a on a.ref = o.ref
        where o.ticket = any (step.ids)));
    if cardinality(errors) > 0 then
        perform payops.recheck_errors(errors);
    end if;
end $$;

-- Closes the errors of a chunk's adjusted tickets together, since judging a hundred costs little more than one.
create or replace function payops.settle_books(step payops.step) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    errors bigint[] := array(
        select t.error_id from payops.tickets_named(step.ids) t
        where t.state = 'adjusted'
            and (select not e.adjusted from payops.error e where e.id = t.error_id));
begin
    if cardinality(errors) > 0 then
        perform payops.settle_errors(errors);
    end if;
end $$;
