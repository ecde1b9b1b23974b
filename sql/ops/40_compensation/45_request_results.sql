-- What follows from the result of a request that the source queued, and how a person sees and records one.

-- Takes the locks in an approval's order: the books, the ticket, the request.
create or replace function payops.locked_request(request uuid) returns payops.source_request
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    q payops.source_request;
    step payops.step;
begin
    select * into q from payops.source_request x where x.id = request;
    if q.ticket is null then
        perform payops.lock_books(array[(payops.stuck_record_of(payops.view_entity(q.entity), q.ref)).channel]);
    else
        step.ids := array[q.ticket];
        perform payops.prepare_books(step);
        perform from payops.ticket t where t.id = q.ticket for no key update;
    end if;
    select * into q from payops.source_request x where x.id = request for update;
    return q;
end $$;

create or replace function payops.end_request(q payops.source_request, done boolean, note jsonb, reference text)
returns void language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    update payops.source_request x
    set state = case when done then 'done' else 'failed' end, finished_at = pay_base.now(), next_at = null,
        calling_until = null, note = end_request.note, reference = end_request.reference
    where x.id = q.id;
    update payops.override_record o set outcome = case when done then 'done' else 'refused' end, message = note
    where o.ticket = q.ticket and o.ref = q.ref and o.entity = payops.view_entity(q.entity);
    if done and q.action in ('succeed', 'fail') and (payops.error_of(q.ticket)).id is null then
        perform payops.judge_settled(payops.stuck_record_of(payops.view_entity(q.entity), q.ref));
    end if;
end $$;

-- Ends a request that the caller has locked, and its ticket with the last one. An override's records stand alone, but
-- journals belong together: after a refusal the rest are not sent, and half of them done is for a person to mend.
create or replace function payops.finish_request(q payops.source_request, done boolean, note jsonb, reference text)
returns payops.effect language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    its_ticket payops.ticket;
    step payops.step;
    any_done boolean;
begin
    perform payops.end_request(q, done, note, reference);
    select * into its_ticket from payops.ticket t where t.id = q.ticket and t.state = 'executing';
    if not done and its_ticket.type <> 'override' then
        perform payops.end_request(x, false,
            pay_base.message('not_sent', 'Not sent, as the one before it failed.'), null)
        from payops.source_request x where x.ticket = q.ticket and x.finished_at is null and x.attempts = 0;
    end if;

    if its_ticket.id is not null
        and not exists (select from payops.source_request x where x.ticket = q.ticket and x.finished_at is null)
    then
        any_done := exists (select from payops.source_request x where x.ticket = q.ticket and x.state = 'done')
            or exists (select from payops.override_record o where o.ticket = q.ticket and o.outcome = 'done');
        if not any_done or its_ticket.type = 'override'
            or not exists (select from payops.source_request x where x.ticket = q.ticket and x.state = 'failed')
        then
            perform payops.finish_ticket(its_ticket, any_done, pay_base.render(note), reference);
            step.ids := array[q.ticket];
            perform payops.settle_books(step);
        else
            perform payops.move_tickets(array[q.ticket], 'comment', 'executing', false, pay_base.render(
                pay_base.message('half_done',
                    'The source did only a part of this. Do the rest there, then record it with record_done.')));
        end if;
    end if;
    return payops.effect(case when done then 'done' else 'refused' end, note, null,
        jsonb_strip_nulls(jsonb_build_object('request', q.id, 'action', q.action, 'reference', reference)),
        screen => case when q.ticket is null then q.entity else 'tickets' end, ref => coalesce(q.ticket, q.ref));
end $$;

create or replace view payops.queued as
select q.id, q.created_at, q.state, q.action, q.entity as screen, q.ref, q.ticket, q.requested_by, q.attempts,
    q.next_at, q.finished_at, q.reference, q.note, q.position
from payops.source_request q;

create or replace function payops.request_named(id text) returns payops.source_request
language sql stable
return payops.existing((
    select q from payops.source_request q
    where q.id = case when request_named.id ~ '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$'
        then request_named.id::uuid end),
    id, 'queued');

create or replace function payops.preview_request_result(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    q payops.source_request := payops.request_named(step.id);
begin
    return jsonb_build_object('notes', jsonb_build_array(payops.request_says(q), pay_base.message('check_first',
            'Check in the other system first. The worker stops asking, and this money can be moved again.')),
        'refusal', case when q.finished_at is not null then
            pay_base.message('request_ended', 'Its result is recorded already: %s.', q.state)
        else coalesce(payops.by_hand_refusal(q, step.action = 'record_done'), payops.reference_refusal(step)) end);
end $$;

create or replace function payops.perform_request_result(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    q payops.source_request := payops.locked_request((payops.request_named(step.id)).id);
    effect payops.effect;
begin
    perform pay_base.refuse(payops.preview_request_result(step) -> 'refusal');
    effect := payops.finish_request(q, step.action = 'record_done', to_jsonb(step.reason), step.args ->> 'reference');
    return payops.effect('done', null, null, effect.after, screen => effect.screen, ref => effect.ref);
end $$;

call payops.register_action('queued', 'record_done', '{approver}', 'payops.preview_request_result',
    'payops.perform_request_result');
call payops.register_action('queued', 'record_refused', '{approver}', 'payops.preview_request_result',
    'payops.perform_request_result');

grant select on payops.queued to payops_viewer;
