-- Asking the source to act. What it only queues is kept as a request, which guards its money until the result is known.

-- An unanswered request on the same money as a record's: its own, its transaction's, or that of the order at the head
-- of its transaction. A line that quotes no number of ours goes by the channel reference that a `succeed` carries.
create or replace function payops.unanswered_request(entity text, ref text, but_ticket text default null)
returns payops.source_request language plpgsql stable set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
begin
    if not exists (select from payops.source_request q where q.finished_at is null) then
        return null;
    end if;
    return (
        select c.request from (
            select q as request
            from (
                select entity, ref collate "default"
                union
                select t.entity, t.ref
                from payops.branches_of(payops.stuck_record_of(payops.view_entity(entity), ref)) b,
                    lateral (values ('reservations', b.id), ('orders', b.order_id), ('payouts', b.payout_id))
                        t (entity, ref)
            ) tied (entity, ref)
            join payops.source_request q on q.ref = tied.ref and q.entity = tied.entity
            where q.finished_at is null and (q.entity, q.action) <> ('accounts', 'post')
            union all
            select q from payops.source_request q
            where q.finished_at is null and q.args ->> 'channel_ref' = ref collate "default" and q.entity = entity
        ) c
        where ((c.request).ticket = but_ticket) is not true
        order by (c.request).position limit 1);
end $$;

create or replace function payops.view_entity(view_name text) returns text
language sql immutable
return regexp_replace(view_name, 's$', '');

create or replace function payops.settling(ref text) returns jsonb
language sql stable
return pay_base.message('settling', 'The source has been asked to settle %s. Wait for its answer.', ref);

-- Journals between accounts are about no record, and so stand in no other's way.
create or replace function payops.rival_refusal(action text, entity text, ref text, ticket text) returns jsonb
language sql stable
return case when (entity, action) <> ('accounts', 'post')
    and (payops.unanswered_request(entity, ref, ticket)).id is not null then payops.settling(ref) end;

-- The only caller of the source's `act`.
create or replace function payops.ask_source(request_id uuid, action text, entity text, id text, expected jsonb,
    args jsonb, out outcome text, out message jsonb)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    its_ticket constant text := args ->> 'ticket';
    has_call boolean;
begin
    perform pay_base.refuse(payops.rival_refusal(action, entity, id, its_ticket));
    select a.outcome, a.message into outcome, message
    from payops.source_act(request_id, action, entity, id, expected, args) a;
    if outcome is distinct from 'queued' then
        return;
    end if;

    has_call := payops.source_preview(action, entity, id, args) ->> 'call' is not null;
    if has_call and action not in ('succeed', 'fail', 'confirm', 'cancel') then
        perform pay_base.refuse('call_unseen', 'The source gives a call for %s, whose result no record would show.',
            action);
    end if;

    -- A source that only queues holds no lock on the record, so two people may have come this far together.
    perform pg_advisory_xact_lock(hashtext('payops source requests'), hashtext(coalesce(
        (select min(coalesce(b.xid, b.order_id, b.payout_id))
        from payops.branches_of(payops.stuck_record_of(payops.view_entity(entity), id)) b), id)));
    perform pay_base.refuse(payops.rival_refusal(action, entity, id, its_ticket));
    insert into payops.source_request
        (id, created_at, requested_by, ticket, action, entity, ref, expected, args, by_record, next_at)
    values (request_id, pay_base.now(), session_user, its_ticket, action, entity, id, expected, args, has_call,
        pay_base.now());
    perform payops.wake_job('actions');
end $$;

create or replace function payops.request_says(q payops.source_request) returns jsonb
language sql stable
return case q.state
    when 'queued' then pay_base.message('queued', '%s queued', q.action)
    when 'unknown' then pay_base.message('request_unknown', '%s: result unknown', q.action)
    when 'done' then pay_base.message('request_done', '%s done', q.action)
    else pay_base.message('request_failed', '%s failed', q.action)
end;

-- Why a person cannot record a result for a request now.
create or replace function payops.by_hand_refusal(q payops.source_request, done boolean) returns jsonb
language sql stable
return case
    when q.finished_at is null and q.calling_until > pay_base.now() then
        pay_base.message('calling', 'The worker is calling the source about this now. Wait for that call to end.')
    when q.state = 'done' and not done then
        pay_base.message('partly_done', 'The source has done a part of this, so it cannot count as refused.')
end;

-- A person's word on a ticket goes for its unanswered requests too, which the worker then sends no more.
create or replace function payops.close_requests(ticket text, done boolean, reason text, reference text) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    q payops.source_request;
begin
    for q in select * from payops.source_request x where x.ticket = close_requests.ticket order by x.position for update
    loop
        perform pay_base.refuse(payops.by_hand_refusal(q, done));
        if q.finished_at is null then
            perform payops.end_request(q, done, to_jsonb(reason), reference);
        end if;
    end loop;
end $$;
