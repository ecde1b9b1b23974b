-- What the bundled core's own screens show and change: risk rules, the blacklist, routes and breakers. None of it is
-- asked of another source.

create or replace view payops_source.risk_decisions as
select id, created_at, decision, rule, case when decision <> 'reject' then id end as order_id,
    (facts -> 'amount')::numeric as amount, facts ->> 'currency' as currency, payer, facts ->> 'payee' as payee,
    merchant_order_no, nullif(facts ->> 'device', '') as device, nullif(facts ->> 'ip', '') as ip,
    (facts -> 'orders_last_hour')::integer as orders_last_hour, nullif(facts ->> 'blacklist', '') as blacklist,
    array_to_string(matched, ', ') as matched, array_to_string(unjudged, ', ') as unjudged, shard
from pay.risk_decision;

create or replace view payops_source.blacklist as
select id, created_at, kind, value, added_by, reason from pay.blacklist;

-- `share` is the channel's percentage of the orders routed in its first currency.
create or replace view payops_source.routes as
select h.channel as id, h.breaker, h.since, h.pinned_until, h.calls, h.failures, h.latency_ms, h.weight,
    coalesce(round(100 * h.score / nullif((
        select sum(o.score) from pay.route_health o where h.currencies[1] = any (o.currencies)), 0)), 0)::integer
        as share,
    array_to_string(h.currencies, ',') as currencies
from pay.route_health h;

-- The facts of the newest orders, rejected ones included, as a rule would see them with today's blacklist.
create or replace function payops_source.risk_samples(most integer)
returns table (ref text, created_at timestamptz, facts jsonb)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
    payment pay.order;
    known jsonb;
    oldest timestamptz;
    seen integer := 0;
begin
    for payment in select * from pay.order o order by o.created_at desc, o.id desc limit most loop
        select d.facts into known from pay.risk_decision d where d.id = payment.id and d.shard = payment.shard;
        ref := payment.id;
        created_at := payment.created_at;
        facts := pay.risk_facts(payment, nullif(known ->> 'device', ''), nullif(known ->> 'ip', '')::inet);
        oldest := payment.created_at;
        seen := seen + 1;
        return next;
    end loop;
    oldest := case when seen < most then '-infinity' else oldest end;
    return query
    select d.id collate "default", d.created_at, d.facts from pay.risk_decision d
    where d.decision = 'reject' and d.created_at >= oldest order by d.created_at desc limit most;
end $$;

-- The id under which an entry would be listed. Refuses a bad one.
create or replace function payops_source.blacklist_id(kind text, value text) returns text
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
    return (pay.blacklist_entry(kind, value)).id;
end $$;

-- Stores a `rule`, `blacklist` entry, `route` or `pin`, or with no `wanted` removes it. The caller has checked it.
create or replace function payops_source.steer(what text, id text, wanted jsonb) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    at timestamptz := pay_base.now();
    rule pay.risk_rule := jsonb_populate_record(null::pay.risk_rule, wanted);
    route pay.route := jsonb_populate_record(null::pay.route, wanted);
    entry pay.blacklist;
begin
    case what
    when 'rule' then
        delete from pay.risk_rule r where r.code = id;
        if wanted is not null then
            insert into pay.risk_rule values (id, rule.priority, rule.action, rule.condition);
        end if;
    when 'blacklist' then
        delete from pay.blacklist b where b.id = id;
        if wanted is not null then
            entry := pay.blacklist_entry(wanted ->> 'kind', wanted ->> 'value');
            insert into pay.blacklist
            values (entry.id, at, entry.kind, entry.value, entry.network, wanted ->> 'added_by', wanted ->> 'reason');
        end if;
    when 'route' then
        if wanted is null then
            delete from pay.route r where r.channel = id;
            delete from pay.breaker b where b.channel = id;
        else
            insert into pay.route (channel, weight, currencies) values (id, route.weight, route.currencies)
            on conflict on constraint route_pkey
            do update set weight = excluded.weight, currencies = excluded.currencies;
            insert into pay.breaker (channel) values (id) on conflict do nothing;
        end if;
    when 'pin' then
        update pay.route r set pin = route.pin, pinned_at = at, pinned_until = route.pinned_until where r.channel = id;
    end case;
end $$;

grant execute on function payops_source.risk_samples, payops_source.blacklist_id, payops_source.steer to payops_owner;
