-- The contract's two outbox functions. The lease, the pauses and the number of attempts are pay.setting's.

create or replace function payops_source.claim_messages(most integer)
returns table (id text, topic text, created_at timestamptz, payload jsonb)
language plpgsql security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off
set plan_cache_mode = force_generic_plan as $$
declare
    at timestamptz := pay_base.now();
    taken text[];
begin
    -- An idle pass writes nothing.
    if exists (select 1 from pay.message m where m.next_at <= at) then
        taken := array(select t.id from pay.take_messages(gen_random_uuid(), most) t);
        return query
        select m.id collate "default", m.topic, m.created_at, m.payload from pay.message m where m.id = any (taken);
    end if;
end $$;

-- An error of null is a delivery. Returns the messages that have died.
create or replace function payops_source.report_messages(ids text[], errors text[]) returns setof text
language plpgsql security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off
set plan_cache_mode = force_generic_plan as $$
begin
    for n in 1 .. cardinality(ids) loop
        perform pay.lock_record('messages', ids[n]);
        if errors[n] is null then
            perform pay.apply(pay.plan_status(null, 'messages', ids[n], 'sent'));
        elsif (pay.record_state('messages', ids[n])).status = 'pending' then
            return query select ids[n] where pay.message_failed(gen_random_uuid(), ids[n], errors[n]) = 'dead';
        end if;
    end loop;
end $$;
