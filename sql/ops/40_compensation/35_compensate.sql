-- The actions that the evidence allows on-call: confirm, cancel, succeed, fail and retry, which the source does, and
-- query, close and resend, which wait for the worker.

create or replace function payops.step_record(step payops.step) returns payops.stuck_record
language sql stable
return payops.stuck_target(case step.screen when 'messages' then payops.stuck_id('message', step.id) else step.id end,
    step.action);

create or replace function payops.compensation_refusal(r payops.stuck_record, ruling payops.ruling, action text)
returns jsonb language sql stable
return case
    when r.entity <> all (payops.action_entities(action)) then payops.not_applicable(action)
    when payops.for_the_worker(action) and r.channel is null and r.state = 'processing' then
        pay_base.message('no_channel', 'The source does not say which channel has %s, so it cannot be asked.', r.ref)
    else payops.ruling_refusal(r, ruling, action)
end;

-- What the source is told. Only an override settles without proof, and it settles the record's own amount.
create or replace function payops.compensation_args(
    r payops.stuck_record, ruling payops.ruling, action text, reason text)
returns jsonb language sql stable
return jsonb_strip_nulls(case action
    when 'succeed' then coalesce(ruling.proof,
        jsonb_build_object('amount', r.charged::text, 'currency', r.currency, 'channel', r.channel))
    when 'fail' then jsonb_build_object('reason', reason)
    else '{}'
end);

-- The parts of a preview that every action on a stuck record has.
create or replace function payops.stuck_preview(r payops.stuck_record, ruling payops.ruling, detail text) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    seen jsonb := jsonb_build_object('expected', payops.stuck_expected(r),
        'amount', r.amount::text, 'currency', r.currency);
begin
    if detail = 'full' then
        seen := seen || jsonb_build_object('evidence', (select jsonb_agg(e) from payops.evidence_of(r.entity, r.ref) e),
            'notes', case when r.state = payops.stuck_state(r.entity) then jsonb_build_array(ruling.why) else '[]' end);
        if r.entity = 'reservation' then
            -- One branch takes all the others with it.
            seen := seen || jsonb_build_object('amount', (
                select sum(b.amount)::text from payops.branches_of(r) b
                where b.state = 'try' and b.currency = r.currency));
        end if;
    end if;
    return seen;
end $$;

create or replace function payops.preview_compensation(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    r payops.stuck_record := payops.step_record(step);
    ruling payops.ruling;
    seen jsonb;
    refusal jsonb;
begin
    if r.entity <> all (payops.action_entities(step.action)) then
        return null;
    end if;
    ruling := payops.ruling_on(r);
    seen := payops.stuck_preview(r, ruling, step.detail)
        || jsonb_build_object('recommended', ruling.recommended is not distinct from step.action);
    refusal := payops.compensation_refusal(r, ruling, step.action);
    if refusal is not null then
        return seen - 'notes' || jsonb_build_object('refusal', refusal);
    elsif payops.for_the_worker(step.action) and step.detail = 'brief' then
        return seen || jsonb_build_object('tally', pay_base.message('worker_tally',
            '%s × %s, which the worker will carry to %s. Nothing is settled until it answers.', '1', step.action,
            r.channel));
    elsif payops.for_the_worker(step.action) then
        return jsonb_insert(seen, '{notes,-1}', pay_base.message('worker_carries',
            'The worker will carry this to %s. Nothing is settled until it answers.', r.channel), true);
    end if;
    return seen || payops.source_preview(step.action, payops.entity_view(r.entity), r.ref,
        payops.compensation_args(r, ruling, step.action, coalesce(step.reason, 'preview')));
end $$;

-- What every settlement ends with: an error about the record may have gone away, or come to be.
create or replace function payops.judge_settled(r payops.stuck_record) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    if r.entity <> all (payops.channel_entities()) then
        return;
    end if;
    perform payops.judge_records(r.channel, array[payops.entity_kind(r.entity)], array[r.ref])
    where r.channel is not null
        and (payops.has_indexed_line(r.ref) or exists (select from payops.error e where e.ref = r.ref collate "C"));
    perform payops.raise_contradictions(r);
end $$;

-- An effect that the audit files under the record's own number, where its story looks.
create or replace function payops.stuck_effect(
    r payops.stuck_record, outcome text, message jsonb, after jsonb default null)
returns payops.effect language sql stable
return payops.effect(outcome, message, jsonb_build_object('entity', r.entity, 'status', r.status), after,
    screen => payops.entity_view(r.entity), ref => r.ref);

create or replace function payops.stale_message(r payops.stuck_record) returns jsonb
language sql stable
return pay_base.message('stale', '%s has changed since you saw it, and is now %s. Look at it again.', r.ref,
    coalesce(r.state, r.status));

create or replace function payops.ask_worker(r payops.stuck_record, action text) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    insert into payops.channel_request (created_at, requested_by, action, entity, ref, channel)
    values (pay_base.now(), session_user, action, r.entity, r.ref, r.channel)
    on conflict do nothing;
    return payops.stuck_effect(r, 'queued', case
        when exists (select from payops.served_channel s where s.name = r.channel) then
            pay_base.message('queued_for_worker', 'It waits for the worker, and for %s to answer.', r.channel)
        else pay_base.message('queued_for_nobody', 'It waits for a worker, but none has ever served %s.', r.channel)
    end);
end $$;

create or replace function payops.perform_compensation(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    r payops.stuck_record := payops.step_record(step);
    settled payops.stuck_record;
    ruling payops.ruling;
    refusal jsonb;
    answer record;
begin
    -- With the books held, no answer, statement or adjustment can arrive between the ruling and the deed. The record
    -- itself can still change, which the source notices by `expected`.
    perform payops.lock_books_of(r);
    r := payops.stuck_record_of(r.entity, r.ref);
    ruling := payops.ruling_on(r);
    refusal := payops.compensation_refusal(r, ruling, step.action);

    if r.entity <> all (payops.action_entities(step.action)) then
        return payops.stuck_effect(r, 'refused', refusal);
    elsif payops.action_reached(step.action, r.state) then
        return payops.stuck_effect(r, 'already', pay_base.message('already', '%s is already %s.', r.ref, r.state));
    elsif step.expected <> payops.stuck_expected(r) then
        return payops.stuck_effect(r, 'stale', payops.stale_message(r));
    elsif refusal is not null then
        return payops.stuck_effect(r, 'refused', refusal);
    elsif payops.for_the_worker(step.action) then
        return payops.ask_worker(r, step.action);
    end if;

    select * into answer from payops.ask_source(step.request_id, step.action, payops.entity_view(r.entity), r.ref,
        jsonb_build_object('status', r.status, 'version', r.version),
        payops.compensation_args(r, ruling, step.action, step.reason));
    if answer.outcome <> 'done' then
        return payops.stuck_effect(r, answer.outcome, answer.message);
    end if;
    settled := payops.stuck_record_of(r.entity, r.ref);
    perform payops.judge_settled(settled);
    return payops.stuck_effect(r, 'done', answer.message,
        jsonb_build_object('status', settled.status, 'evidence', pay_base.render(ruling.why)));
end $$;

do $$
declare
    action text;
begin
    foreach action in array '{confirm,cancel,succeed,fail,retry,query,close,resend}'::text[] loop
        call payops.register_action('stuck', action, array['oncall'], preview => 'payops.preview_compensation',
            perform => 'payops.perform_compensation', confirms => not payops.for_the_worker(action));
    end loop;
end $$;

call payops.register_action('messages', 'retry', array['oncall'], preview => 'payops.preview_compensation',
    perform => 'payops.perform_compensation');
