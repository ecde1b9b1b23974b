-- Asking a channel's gateway: whose turn it is, what is sent, and which replies are evidence. docs/repairs.md has the
-- protocol.

-- Fills the channel's bucket for the time that has passed, and holds it until commit. It holds a second's turns.
create or replace function payops.filled_gateway(channel text, rate double precision) returns payops.gateway
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    full_bucket constant double precision := greatest(rate, 2);
    gateway payops.gateway;
begin
    insert into payops.gateway as g (channel, turns, filled_at) values (channel, full_bucket, clock_timestamp())
    on conflict on constraint gateway_pkey do update
    set turns = least(full_bucket, g.turns + rate * greatest(extract(epoch from clock_timestamp() - g.filled_at), 0)),
        filled_at = clock_timestamp()
    returning * into gateway;
    return gateway;
end $$;

-- Leases the overdue records of a channel that are due for a query. One that the evidence settles needs none.
create or replace function payops.claim_overdue(channel text, most integer, lease interval)
returns setof payops.stuck_record language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    o payops.overdue;
    r payops.stuck_record;
    wanted boolean;
begin
    for n in 1 .. most + 200 loop
        exit when most < 1;
        select * into o from payops.overdue x where x.channel = claim_overdue.channel and x.ask_at <= pay_base.now()
        order by x.ask_at, x.since limit 1 for no key update skip locked;
        exit when not found;
        r := payops.stuck_record_of(o.entity, o.ref);
        wanted := r.state = 'processing' and r.channel = channel
            and not (payops.channel_ruling(r)).allowed && '{succeed,fail}'
            and not exists (
                select from payops.channel_request q
                where q.ref = r.ref and q.entity = r.entity and q.state = 'queued');
        update payops.overdue x set ask_at = pay_base.now() + case when wanted then lease else interval '5 minutes' end
        where (x.ref, x.entity) = (o.ref, o.entity);
        if wanted then
            most := most - 1;
            return next r;
        end if;
    end loop;
end $$;

-- Whether a claim would find anything, but for the rate limit. An idle pass ends here, having written nothing.
create or replace function payops.has_questions(channel text, own boolean) returns boolean
language plpgsql stable security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off as $$
#variable_conflict use_variable
begin
    if own then
        return exists (select from payops.overdue o where o.channel = channel and o.ask_at <= pay_base.now())
            and not exists (select from payops.gateway g where g.channel = channel and g.rests_until > now());
    end if;
    return exists (
        select from payops.channel_request q
        where q.state = 'queued' and q.channel = channel and (q.claimed_until > pay_base.now()) is not true);
end $$;

-- Hands out up to `most` questions for a channel, within `rate` a second among all workers: what people asked for, or
-- with `own` the worker's own queries. Those leave a turn in the bucket, so that a person never waits behind them, and
-- go one at a time to a gateway that has fallen silent.
create or replace function payops.claim_questions(
    channel text, own boolean, most integer, rate double precision, lease interval)
returns table (channel_request bigint, action text, entity text, id text, question jsonb)
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off set enable_seqscan = off as $$
declare
    gateway payops.gateway;
    claimed integer;
    probes boolean;
begin
    perform payops.require_worker();
    if (most between 1 and 1000 and rate > 0 and rate <= 10000 and lease > '0' and lease <= '1 hour') is not true then
        perform pay_base.refuse('bad_request', 'Claim 1 to 1,000 requests, for at most an hour.');
    end if;
    insert into payops.served_channel select channel
    where not exists (select from payops.served_channel s where s.name = claim_questions.channel)
    on conflict do nothing;
    if not payops.has_questions(channel, own) then
        return;
    end if;

    gateway := payops.filled_gateway(channel, rate);
    most := least(most, floor(gateway.turns) - own::integer, case when own and gateway.silences >= 5 then 1 end);
    if most < 1 or (own and gateway.rests_until > now()) then
        return;
    end if;
    return query
    select q.channel_request, q.action, q.entity, q.id,
        -- The amount goes only where it is needed, so that no gateway answers by repeating ours.
        jsonb_strip_nulls(jsonb_build_object('request_id', gen_random_uuid(), 'action', q.action,
            'asked_at', pay_base.now(), 'channel', claim_questions.channel, 'entity', q.entity, 'id', q.id,
            'order_id', q.order_id,
            'amount', case q.action when 'resend' then q.amount::text end,
            'currency', case q.action when 'resend' then q.currency end))
    from (
        select c.channel_request, c.action, c.entity, c.id, c.order_id, c.amount, c.currency
        from payops.claim_channel_requests(array[channel], most, lease) c where not own
        union all
        select null, 'query', r.entity, r.ref, r.order_id, null, null
        from payops.claim_overdue(channel, most, lease) r where own
    ) q;
    get diagnostics claimed = row_count;
    -- A probe counts as one more silence until it is answered.
    probes := own and gateway.silences >= 5 and claimed > 0;
    update payops.gateway g
    set turns = g.turns - claimed,
        silences = g.silences + probes::integer,
        rests_until = case when probes then now() + payops.rest_after(g.silences + 1) else g.rests_until end
    where g.channel = gateway.channel;
end $$;

-- How long the worker's own queries leave a gateway alone after so many silences in a row.
create or replace function payops.rest_after(silences integer) returns interval
language sql immutable
return case when silences < 5 then interval '0'
    else least(interval '5 seconds' * 2 ^ least(silences - 5, 10), interval '5 minutes') end;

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
create or replace function payops.answer_doubt(question jsonb, a payops.channel_answer) returns text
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
    -- The books are waited for with nothing else in hand, and the audit chain comes last.
    perform payops.lock_books(array[a.channel]);
    fault := payops.answer_doubt(question, a);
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

create or replace function payops.wake_for_request() returns trigger
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    perform payops.wake_job('requests:' || new.channel);
    return null;
end $$;

create or replace trigger wake after insert on payops.channel_request
for each row execute function payops.wake_for_request();

grant execute on function payops.has_questions(text, boolean) to payops_viewer;
grant execute on function payops.claim_questions(text, boolean, integer, double precision, interval),
    payops.record_reply(jsonb, bigint, jsonb, text) to payops_worker;
