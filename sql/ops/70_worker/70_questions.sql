-- Asking a channel's gateway: whose turn it is, and what is sent. docs/repairs.md has the protocol.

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

create or replace function payops.wake_for_request() returns trigger
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    perform payops.wake_job('requests:' || new.channel);
    return null;
end $$;

create or replace trigger wake after insert on payops.channel_request
for each row execute function payops.wake_for_request();

grant execute on function payops.has_questions(text, boolean) to payops_viewer;
grant execute on function payops.claim_questions(text, boolean, integer, double precision, interval) to payops_worker;
