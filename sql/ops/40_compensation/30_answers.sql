-- How the worker records what a channel said, and how an answer that contradicts the record becomes an error.

-- The books of a record's channel, of each that has answered about it, and of one that is `answering`. Any of them may
-- get an error when it is settled, and they must be taken together, before the source's rows.
create or replace function payops.lock_books_of(r payops.stuck_record, answering text default null) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    perform payops.lock_books(array[r.channel, answering]
        || array(select c.channel from payops.channel_answer c where c.ref = r.ref and c.entity = r.entity));
end $$;

-- Raises the errors for what the channel last said of a record that has come out otherwise. Recording an answer
-- changes no record: that is for on-call, or for a ticket. The caller holds the books of the channels concerned.
create or replace function payops.raise_contradictions(r payops.stuck_record) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    paid boolean := payops.action_reached('succeed', r.state);
    a payops.channel_answer;
begin
    for a in
        select distinct on (c.channel) * from payops.channel_answer c
        where c.ref = r.ref and c.entity = r.entity
            and (c.answer = 'paid' or (paid and c.answer in ('failed', 'closed')))
        order by c.channel, c.id desc
    loop
        if a.answer <> 'paid' then
            continue when a.channel <> r.channel;
            perform payops.raise_conflict(a.channel, payops.entity_kind(r.entity), r.ref, a.channel_ref, 'failed',
                r.charged, r.currency, a.created_at);
        elsif not payops.paid_as_charged(r, a.channel, a.amount, a.currency) or not (paid or r.state = 'processing')
        then
            perform payops.raise_conflict(a.channel, payops.entity_kind(r.entity), r.ref, a.channel_ref, 'success',
                a.amount, a.currency, coalesce(a.paid_at, a.created_at));
        elsif r.entity <> 'order' then
            -- No error yet, but the source may still fail it without asking us.
            perform payops.store_doubts(a.channel, r.entity, array[r.ref]);
            perform payops.tell_doubts(a.channel);
        end if;
    end loop;
end $$;

create or replace function payops.answer_refusal(a payops.channel_answer) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    decimals integer := (select c.decimals from pay_base.currency c where c.code = a.currency);
begin
    return case
        when a.request_id is null then pay_base.message('bad_request', 'An answer needs a request id.')
        when coalesce(a.entity, '') <> all (payops.channel_entities()) then
            pay_base.message('bad_answer', 'An answer is about an order, a refund or a payout.')
        when coalesce(a.answer, '') not in ('paid', 'failed', 'closed', 'pending', 'not_found', 'no_answer') then
            pay_base.message('bad_answer', 'An answer is paid, failed, closed, pending, not_found or no_answer.')
        when coalesce(length(a.channel), 0) not between 1 and 200 or length(a.channel_ref) > 200 then
            pay_base.message('bad_answer', 'An answer needs a channel. It and channel_ref have at most 200 characters.')
        when (a.answer = 'paid' or a.amount is not null or a.fee is not null) and decimals is null then
            pay_base.message('bad_answer', 'An answer with an amount needs an ISO 4217 currency.')
        when (a.answer = 'paid' and a.amount is null)
            or not (a.amount > 0 and a.amount < 1e15 and min_scale(a.amount) <= decimals)
            or not (abs(a.fee) < 1e15 and min_scale(a.fee) <= decimals)
        then pay_base.message('bad_answer',
            'The amount must be positive. It and the fee have at most %s decimals in %s.', decimals::text, a.currency)
        when not isfinite(a.paid_at) then pay_base.message('bad_answer', 'The time of payment must be finite.')
        else payops.text_refusal('detail', a.detail)
    end;
end $$;

-- Returns the answer's id. `amount` is what went through the channel. `channel_request` names the claimed request that
-- this answers; without it the answer is to a query of the worker's own.
create or replace function payops.record_answer(
    request_id uuid, entity text, id text, channel text, answer text, amount numeric default null,
    currency text default null, channel_ref text default null, fee numeric default null,
    paid_at timestamptz default null, detail text default null, channel_request bigint default null)
returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    a payops.channel_answer := row(null, request_id, pay_base.now(), session_user, channel_request, 'query', entity, id,
        channel, answer, amount, upper(currency), channel_ref, fee, paid_at, detail);
    earlier payops.channel_answer;
    r payops.stuck_record;
begin
    perform payops.require_worker();
    perform payops.require_read_committed();
    perform pay_base.refuse(payops.answer_refusal(a));
    r := payops.stuck_record_of(a.entity, a.ref);
    if r.ref is null then
        perform payops.refuse_missing(left(a.ref, 200), payops.entity_view(a.entity));
    end if;
    perform payops.lock_books_of(r, a.channel);

    if a.channel_request is not null then
        update payops.channel_request q set state = 'answered'
        where q.id = a.channel_request and (q.entity, q.ref, q.channel) = (a.entity, a.ref, a.channel)
        returning q.action into a.asked;
        if not found then
            perform pay_base.refuse('bad_answer', 'The request %s is not about this record and channel.',
                a.channel_request::text);
        end if;
    end if;

    insert into payops.channel_answer (request_id, created_at, recorded_by, channel_request, asked, entity, ref,
        channel, answer, amount, currency, channel_ref, fee, paid_at, detail)
    values (a.request_id, a.created_at, a.recorded_by, a.channel_request, a.asked, a.entity, a.ref, a.channel, a.answer,
        a.amount, a.currency, a.channel_ref, a.fee, a.paid_at, a.detail)
    on conflict on constraint channel_answer_request_id_key do nothing
    returning channel_answer.id into a.id;
    if not found then
        select * into strict earlier from payops.channel_answer c where c.request_id = a.request_id;
        a.id := earlier.id;
        a.created_at := earlier.created_at;
        if a is distinct from earlier then
            perform pay_base.refuse('request_conflict', 'The request id %s was used for something else. Use a new one.',
                a.request_id::text);
        end if;
        return a.id;
    end if;

    insert into payops.served_channel values (a.channel) on conflict do nothing;
    perform payops.raise_contradictions(payops.stuck_record_of(a.entity, a.ref));
    perform payops.audit_log('record_answer', payops.entity_view(a.entity), a.ref, a.detail, null,
        jsonb_strip_nulls(to_jsonb(a) - array['request_id', 'created_at', 'recorded_by', 'ref', 'detail']),
        a.request_id);
    return a.id;
end $$;

-- Hands the worker the oldest requests for `channels`, each until its lease ends; a request that is not answered by
-- then is handed out again. One that the evidence no longer allows is dropped, so that nothing is resent after it
-- has been failed. A payout's resend is handed out only once: another takes a fresh "not found".
create or replace function payops.claim_channel_requests(
    channels text[], max_count integer default 100, lease interval default '1 minute')
returns table (channel_request bigint, action text, entity text, id text, channel text, amount numeric, currency text,
    order_id text)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    q payops.channel_request;
    r payops.stuck_record;
    wanted boolean;
    effects payops.effect[] := array[]::payops.effect[];
begin
    perform payops.require_worker();
    perform payops.require_read_committed();
    if (max_count between 1 and 1000 and lease > '0' and lease <= '1 hour') is not true then
        perform pay_base.refuse('bad_request', 'Claim 1 to 1,000 requests, for at most an hour.');
    end if;
    insert into payops.served_channel select distinct c from unnest(channels) c where c is not null order by c
    on conflict do nothing;

    for q in
        select * from payops.channel_request c
        where c.state = 'queued' and c.channel = any (channels) and (c.claimed_until > pay_base.now()) is not true
        order by c.id limit max_count for update skip locked
    loop
        r := payops.stuck_record_of(q.entity, q.ref);
        wanted := r.ref is not null and q.action = any ((payops.ruling_on(r)).allowed)
            and not (q.entity = 'payout' and q.action = 'resend' and q.claimed_until is not null);
        update payops.channel_request c
        set state = case when wanted then 'queued' else 'dropped' end, claimed_until = pay_base.now() + lease
        where c.id = q.id;
        effects := effects || payops.effect('done', null, null,
            jsonb_build_object(case when wanted then 'claimed' else 'dropped' end, q.action, 'channel_request', q.id),
            screen => payops.entity_view(q.entity), ref => q.ref);
        if wanted then
            return query select q.id, q.action, q.entity, q.ref, q.channel, r.charged, r.currency, r.order_id;
        elsif q.claimed_until is not null then
            -- The worker that held it before may have sent it.
            insert into payops.channel_answer (request_id, created_at, recorded_by, channel_request, asked, entity, ref,
                channel, answer)
            values (gen_random_uuid(), pay_base.now(), session_user, q.id, q.action, q.entity, q.ref, q.channel,
                'no_answer');
        end if;
    end loop;
    if cardinality(effects) > 0 then
        perform payops.audit_append(payops.step('stuck', 'claim', null), effects);
    end if;
end $$;

grant execute on function payops.claim_channel_requests(text[], integer, interval),
    payops.record_answer(uuid, text, text, text, text, numeric, text, text, numeric, timestamptz, text, bigint)
to payops_worker;
