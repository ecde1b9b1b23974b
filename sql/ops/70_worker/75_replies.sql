-- Which of a gateway's replies are evidence, and how one is stored. docs/repairs.md has the protocol.

-- Why a reply is no answer to this question, or null. It quotes nothing of the reply.
create or replace function payops.reply_fault(question jsonb, reply jsonb) returns text
language sql stable
return case
    when jsonb_typeof(reply) is distinct from 'object' then 'The reply is no JSON object.'
    when (reply -> 'entity', reply -> 'id', coalesce(reply -> 'channel', question -> 'channel'))
        is distinct from (question -> 'entity', question -> 'id', question -> 'channel')
        then 'The reply is about another record.'
    when reply -> 'request_id' is distinct from question -> 'request_id' then 'The reply is to another request.'
    when coalesce(reply ->> 'status', '') not in ('paid', 'failed', 'closed', 'pending', 'not_found')
        then 'The reply has no known status.'
    when exists (
        select from unnest('{amount,currency,fee,channel_ref,paid_at,detail}'::text[]) k
        where jsonb_typeof(reply -> k) not in ('string', 'null')) then 'A value in the reply is no string.'
    when reply ->> 'status' <> 'paid' then null
    when coalesce(reply ->> 'amount', '') collate "C" !~ '^[0-9]{1,15}(\.[0-9]{1,15})?$'
        or reply ->> 'fee' collate "C" !~ '^-?[0-9]{1,15}(\.[0-9]{1,15})?$' then 'The amount or fee is no decimal.'
    when reply ->> 'paid_at' collate "C"
        !~ '^2[0-9]{3}(-[0-9]{2}){2}T[0-9]{2}(:[0-9]{2}){2}(\.[0-9]{1,9})?(Z|[+-][0-9]{2}:[0-9]{2})$'
        then 'paid_at is no time with an offset.'
end;

-- The answer that a reply comes to. With `fault`, or with one of its own, that is `no_answer`.
create or replace function payops.answer_in(question jsonb, reply jsonb, fault text) returns payops.channel_answer
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    silence payops.channel_answer;
    a payops.channel_answer;
begin
    silence.request_id := (question ->> 'request_id')::uuid;
    silence.entity := question ->> 'entity';
    silence.ref := question ->> 'id';
    silence.channel := question ->> 'channel';
    silence.answer := 'no_answer';
    silence.detail := left(coalesce(fault, payops.reply_fault(question, reply)), 500);
    if silence.detail is not null then
        return silence;
    end if;

    a := silence;
    a.answer := reply ->> 'status';
    a.detail := nullif(left(reply ->> 'detail', 500), '');
    if a.answer = 'paid' then
        a.amount := (reply ->> 'amount')::numeric;
        a.currency := upper(reply ->> 'currency');
        a.fee := (reply ->> 'fee')::numeric;
        a.channel_ref := nullif(reply ->> 'channel_ref', '');
        begin
            a.paid_at := (reply ->> 'paid_at')::timestamptz;
        exception when data_exception then
            silence.detail := 'paid_at is no time with an offset.';
        end;
    end if;
    silence.detail := coalesce(silence.detail, pay_base.render(payops.answer_refusal(a)),
        case when a.paid_at > pay_base.now() + interval '1 day' then 'paid_at lies in the future.' end);
    return case when silence.detail is null then a else silence end;
end $$;

-- Why what is already known keeps a well-formed answer from being believed, or null. The caller holds the books.
create or replace function payops.disbelief(question jsonb, a payops.channel_answer) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if a.answer = 'paid' then
        -- It would be booked on a day that nobody reconciles any more.
        if a.paid_at < (payops.stuck_record_of(a.entity, a.ref)).created_at - interval '1 day' then
            return 'paid_at lies before the record was made.';
        -- Refunds may all quote their payment's reference.
        elsif a.entity <> 'refund' and a.channel_ref is not null and exists (
            select from payops.channel_answer c
            where c.channel_ref = a.channel_ref and (c.channel, c.entity) = (a.channel, a.entity) and c.ref <> a.ref
            union all
            select from payops.orders_by_channel_ref(array[a.channel_ref]) o
            where a.entity = 'order' and o.channel = a.channel and o.id <> a.ref
            union all
            select from payops.payouts_by_channel_ref(array[a.channel_ref]) p
            where a.entity = 'payout' and p.channel = a.channel and p.id <> a.ref)
        then
            return format('channel_ref belongs to another %s.', a.entity);
        end if;
    elsif a.answer <> 'no_answer' and question ->> 'action' = 'query' and exists (
        select from payops.channel_request q
        where q.ref = a.ref and q.entity = a.entity and q.action = 'resend' and q.state = 'queued'
            and q.claimed_until is not null
        union all
        select from payops.channel_answer c
        where c.ref = a.ref and c.entity = a.entity and c.asked = 'resend'
            and c.created_at > (question ->> 'asked_at')::timestamptz)
    then
        return format('The %s was resent while this query was under way.', a.entity);
    end if;
    return null;
end $$;

-- Stores what came of a question of payops.claim_questions: a `reply`, or the `fault` that kept it from coming.
-- Returns why it is no answer, or null if it is one.
create or replace function payops.record_reply(question jsonb, channel_request bigint, reply jsonb, fault text)
returns text language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
    a payops.channel_answer := payops.answer_in(question, reply, fault);
    silent boolean;
begin
    perform payops.require_worker();
    -- In the sweep's order. Were its hold on the record not waited out, it would not see this answer for a minute.
    perform from payops.overdue o where (o.ref, o.entity) = (a.ref, a.entity) for no key update;
    perform payops.lock_books_of(payops.stuck_record_of(a.entity, a.ref), a.channel);
    fault := payops.disbelief(question, a);
    if fault is not null then
        a := payops.answer_in(question, null, fault);
    end if;
    silent := a.answer = 'no_answer';
    -- Questions that were under way together count once.
    update payops.gateway g
    set silences = case when not silent then 0 when g.rests_until > now() then g.silences else g.silences + 1 end,
        rests_until = case when not silent then '-infinity' when g.rests_until > now() then g.rests_until
            else now() + payops.rest_after(g.silences + 1) end
    where g.channel = a.channel and (silent or g.silences > 0);
    update payops.overdue o
    set asks = o.asks + 1, ask_at = pay_base.now() + payops.back_off(o.asks),
        weigh_at = case when silent or a.answer = 'pending' then o.weigh_at else pay_base.now() end
    where o.ctid = (
        select x.ctid from payops.overdue x where (x.ref, x.entity) = (a.ref, a.entity) for no key update skip locked);
    perform payops.record_answer(a.request_id, a.entity, a.ref, a.channel, a.answer, a.amount, a.currency,
        a.channel_ref, a.fee, a.paid_at, a.detail, channel_request);
    return case when silent then a.detail end;
end $$;

grant execute on function payops.record_reply(jsonb, bigint, jsonb, text) to payops_worker;
