-- Risk rules: what is known of an order as it is created, and the decision on it.

-- An IPv4 address that a dual-stack socket wrapped in IPv6 is the same address.
create or replace function pay.checked_address(address text) returns inet
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    parsed inet;
begin
    parsed := nullif(address, '')::inet;
    if parsed <<= '::ffff:0:0/96' then
        return set_masklen('0.0.0.0'::inet + (parsed - '::ffff:0:0'), masklen(parsed) - 96);
    end if;
    return parsed;
exception when invalid_text_representation then
    perform pay_base.refuse('ip_invalid', '"%s" is not an IP address.', left(address, 64));
    return null;
end $$;

-- The order counts itself, whether or not it is stored yet.
create or replace function pay.risk_facts(payment pay.order, device text, address inet) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    since timestamptz := payment.created_at - interval '1 hour';
    -- An order that waited for its payer's lock began before some of those that went ahead of it.
    until timestamptz := case when payment.status is null then 'infinity' else payment.created_at end;
    keys text[] := array['account/' || payment.payer, 'account/' || payment.payee, 'device/' || device];
    others integer;
    listed text;
begin
    select count(*) into others from (
        select from pay.order o
        where o.payer = payment.payer and o.shard = payment.shard and o.created_at > since and o.created_at <= until
            and o.id <> payment.id
        limit 999
    ) recent;
    select min(b.kind) into listed from pay.blacklist b where b.id = any (keys) or b.network >>= address;
    return jsonb_build_object(
        'amount', payment.amount, 'charged', payment.charged, 'currency', payment.currency,
        'channel', coalesce(payment.channel, ''), 'payer', payment.payer, 'payee', payment.payee,
        'merchant_order_no', payment.merchant_order_no, 'orders_last_hour', others + 1,
        'device', coalesce(device, ''), 'ip', coalesce(host(address), ''),
        'blacklisted', listed is not null, 'blacklist', coalesce(listed, ''));
end $$;

-- Logs and returns `allow`, `flag` or `reject` for an order that is not stored yet. The strictest rule that holds
-- decides, so that a new rule can never shield an order from another.
create or replace function pay.judge_risk(payment pay.order, owner text, device text, address inet) returns text
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    facts jsonb;
    rule pay.risk_rule;
    holds boolean;
    decision text := 'allow';
    decider text;
    matched text[];
    unjudged text[];
begin
    -- Or a burst of orders would each count none of the others. This lock comes right after the request's.
    perform from pay.user u where u.id = owner and u.shard = payment.shard for no key update;
    facts := pay.risk_facts(payment, device, address);
    for rule in select * from pay.risk_rule r order by r.action = 'flag', r.priority, r.code loop
        holds := pay_base.holds(rule.condition, facts);
        if holds is null then
            unjudged := unjudged || rule.code;
        elsif holds then
            matched := matched || rule.code;
            if decider is null then
                decider := rule.code;
                decision := rule.action;
            end if;
        end if;
    end loop;
    insert into pay.risk_decision
        (id, shard, created_at, decision, rule, matched, unjudged, payer, merchant_order_no, facts)
    values (payment.id, payment.shard, payment.created_at, decision, decider, matched, unjudged, payment.payer,
        payment.merchant_order_no, facts);
    return decision;
end $$;

-- An entry as it is stored. A network is narrow enough that one entry cannot shut everybody out.
create or replace function pay.blacklist_entry(kind text, value text) returns pay.blacklist
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    entry pay.blacklist;
begin
    entry.kind := pay.checked_choice(kind, 'kind', 'account', 'device', 'ip');
    entry.value := pay.checked_text(btrim(value), 'value', 200);
    if kind = 'account' then
        perform pay.require_user_account(entry.value);
    elsif kind = 'ip' then
        entry.network := network(pay.checked_address(entry.value));
        entry.value := abbrev(entry.network);
        if masklen(entry.network) < (case family(entry.network) when 4 then 16 else 32 end) then
            perform pay_base.refuse('network_too_wide', '%s is too wide. The widest network is /16, or /32 in IPv6.',
                entry.value);
        end if;
    end if;
    entry.id := entry.kind || '/' || entry.value;
    return entry;
end $$;
