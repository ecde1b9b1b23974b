-- A breaker for each routed channel, judged by the calls to it. Each call has a row in its order's shard, so payments
-- share no counter.

-- Whether a breaker's row can be asked for without waiting. Only a cluster ever says no: see sql/cluster/core.sql.
create or replace function pay.breakers_are_free() returns boolean
language sql
return true;

-- `score` is the weight as the latest calls adjust it.
create or replace view pay.route_health as
select h.*,
    -- Ten imagined successes keep a first failure from starving a channel, and the floor lets a poor one recover.
    case when h.breaker = 'open' then 0 else h.weight * greatest(0.05,
        ((h.calls - h.failures + 10)::float8 / (h.calls + 10)) ^ 2
        * coalesce((1000 + min(h.latency_ms) over (partition by h.currencies))::float8 / (1000 + h.latency_ms), 1))
    end as score
from (
    select r.channel, r.weight, r.currencies, b.calls, b.failures, b.latency_ms,
        case when r.pinned_until > c.at then r.pin
            when not b.is_open then 'closed'
            when c.at < b.since + s.breaker_pause then 'open'
            else 'half_open' end as breaker,
        case when r.pinned_until > c.at then r.pinned_at else nullif(b.since, '-infinity') end as since,
        case when r.pinned_until > c.at then r.pinned_until end as pinned_until
    from pay.route r join pay.breaker b using (channel), pay.setting s, pay_base.now() c (at)
) h;

-- A half-open breaker lets some calls through, and as many again after each pause in which they decided nothing.
create or replace function pay.take_trial(channel text) returns boolean
language plpgsql set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    at timestamptz := pay_base.now();
    setting pay.setting;
    lapsed timestamptz;
begin
    select * into setting from pay.setting;
    lapsed := at - setting.breaker_pause;
    -- An order that waited for one breaker while it held another could deadlock.
    if not pay.breakers_are_free() then
        return false;
    end if;
    perform from pay.breaker b
    where b.channel = channel and (not b.is_open
        or b.since <= lapsed and (b.trials < setting.breaker_trials or b.trials_since <= lapsed))
    for no key update skip locked;
    if found then
        update pay.breaker b
        set trials = case when b.trials_since <= lapsed then 1 else b.trials + 1 end,
            trials_since = case when b.trials_since <= lapsed then at else b.trials_since end
        where b.channel = channel;
    end if;
    return found;
end $$;

-- Begins a call for a locked order, or goes on with the one that it has. False if the breaker forbids it.
create or replace function pay.begin_call(payment pay.order, channel text) returns boolean
language plpgsql set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    at timestamptz := pay_base.now();
    state text;
    since timestamptz;
    last pay.channel_call;
begin
    select h.breaker, h.since into state, since from pay.route_health h where h.channel = channel;
    if state = 'open' then
        return false;
    end if;
    select * into last from pay.channel_call c where c.order_id = payment.id and c.shard = payment.shard
    order by c.attempt desc limit 1;
    if last.channel = channel and last.ok is null and last.began_at >= coalesce(since, '-infinity') then
        return true;
    elsif state = 'half_open' and not pay.take_trial(channel) then
        return false;
    end if;
    insert into pay.channel_call (order_id, shard, attempt, channel, began_at)
    values (payment.id, payment.shard, coalesce(last.attempt, 0) + 1, channel, at);
    return true;
end $$;

-- After a call has ended. Only calls that began since the breaker last changed count, so a straggler decides nothing.
create or replace function pay.judge_breaker(channel text, ok boolean) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    at timestamptz := pay_base.now();
    setting pay.setting;
    breaker pay.breaker;
    outdated boolean;
    size integer;
    limit_of_failures integer;
    seen record;
    opens boolean;
    closes boolean;
begin
    select * into breaker from pay.breaker b where b.channel = channel;
    select * into setting from pay.setting;
    outdated := not breaker.is_open and breaker.summed_at <= at - interval '1 second';
    -- A success cannot open a breaker whose window is full.
    if breaker.channel is null
        or ok and not outdated and not breaker.is_open and breaker.calls >= setting.breaker_calls then
        return;
    end if;
    size := case when breaker.is_open then setting.breaker_trials else setting.breaker_calls end;
    limit_of_failures := ceil(size * setting.breaker_failure_percent / 100.0);
    select count(*) as calls, count(*) filter (where not c.ok) as failures,
        percentile_disc(0.5) within group (order by c.latency_ms) as latency_ms
    into seen
    from (
        select c.ok, c.latency_ms from pay.channel_call c
        where c.channel = channel and c.ended_at > breaker.since and c.began_at > breaker.since
        order by c.ended_at desc limit size
    ) c;
    opens := seen.failures >= limit_of_failures and (breaker.is_open or seen.calls = size);
    closes := breaker.is_open and seen.calls - seen.failures > size - limit_of_failures;
    if not (opens or closes or outdated) then
        return;
    elsif not pay.breakers_are_free() then
        return;
    end if;

    -- No result waits here: whoever holds the row has seen nearly the same calls, and the next call judges again.
    perform from pay.breaker b where b.channel = channel and b.since = breaker.since for no key update skip locked;
    if found then
        update pay.breaker b
        set calls = seen.calls, failures = seen.failures, latency_ms = seen.latency_ms, summed_at = at,
            is_open = opens, since = case when opens or closes then at else b.since end, trials = 0
        where b.channel = channel;
    end if;
end $$;

-- Ends the call that a locked order has under way at its channel. The first word on a call stands.
create or replace function pay.end_call(payment pay.order, ok boolean, latency_ms integer default null) returns boolean
language plpgsql set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    at timestamptz := pay_base.now();
    last pay.channel_call;
begin
    select * into last from pay.channel_call c where c.order_id = payment.id and c.shard = payment.shard
    order by c.attempt desc limit 1;
    if last.ok is not null or (last.channel = payment.channel) is not true then
        return false;
    end if;
    latency_ms := coalesce(latency_ms, least(greatest(extract(epoch from at - last.began_at) * 1000, 0), 86400000));
    update pay.channel_call c set ok = ok, ended_at = at, latency_ms = latency_ms
    where c.order_id = payment.id and c.attempt = last.attempt and c.shard = payment.shard;
    perform pay.judge_breaker(payment.channel, ok);
    return true;
end $$;
