-- The bundled core's routes and breakers, as the channels screen shows them and on-call pins them.

-- A function, as Citus would check the reader's own rights on the plain tables that a view joins to one of its own.
create or replace function payops.routes_now()
returns table (channel text, breaker text, since timestamptz, pinned_until timestamptz, calls integer,
    failures integer, latency_ms integer, weight integer, share integer, currencies text)
language plpgsql stable security definer rows 10 set search_path = pg_catalog, pg_temp as $$
begin
    if payops.can_steer() then
        return query execute 'select id collate "default", breaker, since, pinned_until, calls, failures, latency_ms,
            weight, share, currencies from payops_source.routes';
    end if;
end $$;

create or replace view payops.channel_health as select * from payops.routes_now();
grant execute on function payops.routes_now() to payops_viewer;

do $$
begin
    -- The screen's own. It is made afresh, as it has the columns of health only where there is a core.
    drop view if exists payops.channels_shown;
    execute 'create view payops.channels_shown as select c.*' || case when payops.can_steer() then
        ', h.breaker, h.since, h.pinned_until, h.calls,
            round(100.0 * h.failures / nullif(h.calls, 0))::integer as failed,
            h.latency_ms, h.weight, h.share, h.currencies
        from payops.channels c left join payops.channel_health h on h.channel = c.id'
        else ' from payops.channels c' end;
end $$;

-- The route as an action would leave it, or null for one that goes.
create or replace function payops.route_asked(step payops.step, earlier jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    channel payops.channel := (select c from payops.channel c where c.name = step.id);
    currencies text[] := array(
        select upper(c) from regexp_split_to_table(step.args ->> 'currencies', '[, ]+') with ordinality t (c, n)
        where c <> '' group by 1 order by min(n));
begin
    if channel.name is null then
        perform payops.refuse_missing(step.id, 'channels');
    elsif step.action = 'unroute' then
        return null;
    end if;
    perform payops.require_in_use(channel.name);
    if currencies = '{}' then
        currencies := coalesce(nullif(array(select jsonb_array_elements_text(earlier -> 'currencies')), '{}'),
            array[channel.currency]);
    end if;
    if not currencies <@ array(select c.code collate "default" from pay_base.currency c) then
        perform pay_base.refuse('bad_currency', 'Give the currencies as ISO 4217 codes, such as CNY,USD.');
    end if;
    return jsonb_build_object('weight', payops.whole_number('weight', step.args ->> 'weight', 1000),
        'currencies', currencies);
end $$;

-- A pin always ends by itself, so that none is forgotten.
create or replace function payops.pin_asked(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    length constant interval := case when step.args ->> 'for' ~ '^[0-9]{1,5} ?(s|seconds?|m|min|minutes?|h|hours?)$'
        then (step.args ->> 'for')::interval end;
begin
    if step.action = 'unpin' then
        return null;
    elsif (step.args ->> 'to' in ('open', 'closed')) is not true then
        perform pay_base.refuse('bad_pin',
            'Choose open, which stops new payments, or closed, which lets them through.');
    elsif (length between '1 second' and '24 hours') is not true then
        perform pay_base.refuse('bad_length', 'Say for how long, such as 30m or 2h. The longest is 24h.');
    end if;
    return jsonb_build_object('pin', step.args ->> 'to', 'pinned_until', pay_base.now() + length);
end $$;

create or replace function payops.preview_pin(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    health payops.channel_health := (select h from payops.channel_health h where h.channel = step.id);
    expected constant text := coalesce(extract(epoch from health.pinned_until)::text || health.breaker, 'unpinned');
    wanted jsonb;
begin
    if not payops.can_steer() then
        return null;
    elsif health.channel is null then
        perform pay_base.refuse('no_route', '%s has no route, and so no breaker. An admin gives it one.', step.id);
    elsif step.action = 'unpin' and health.pinned_until is null then
        perform pay_base.refuse('not_pinned', 'The breaker of %s is not pinned.', step.id);
    elsif step.detail = 'offer' then
        return jsonb_build_object('choices', jsonb_build_object('to', jsonb_build_array(
            jsonb_build_object('value', 'open', 'about', pay_base.message('pin_open', 'No new payment is sent there.')),
            jsonb_build_object('value', 'closed',
                'about', pay_base.message('pin_closed', 'Payments are sent there, however many fail.')))));
    end if;
    wanted := payops.pin_asked(step);
    return jsonb_build_object('expected', expected,
        'changes', jsonb_build_array(jsonb_build_object('entity', 'channels', 'id', step.id, 'from', health.breaker,
            'to', coalesce(wanted ->> 'pin', 'automatic'), 'vocabulary', 'breaker')),
        'notes', array(
            select pay_base.message('last_route', 'No other channel can take payments in %s meanwhile.', c)
            from string_to_table(health.currencies, ',') c
            where wanted ->> 'pin' = 'open' and not exists (
                select from payops.channel_health o
                where o.channel <> step.id and o.breaker <> 'open' and o.weight > 0 and strpos(o.currencies, c) > 0)));
end $$;

create or replace function payops.perform_pin(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    seen jsonb;
begin
    perform payops.lock_steering();
    seen := payops.preview_pin(step);
    if seen is null then
        perform pay_base.refuse('needs_core', 'Only the bundled core has risk rules, a blacklist and routes.');
    elsif seen ->> 'expected' is distinct from step.expected then
        return payops.changed_meanwhile(step.id);
    end if;
    perform payops.steer('pin', step.id, payops.pin_asked(step));
    return payops.effect('done', null, jsonb_build_object('breaker', seen #> '{changes,0,from}'),
        payops.pin_asked(step));
end $$;

call payops.register_action('channels', 'pin', '{oncall}', 'payops.preview_pin', 'payops.perform_pin');
call payops.register_action('channels', 'unpin', '{oncall}', 'payops.preview_pin', 'payops.perform_pin');

grant select on payops.channel_health, payops.channels_shown to payops_viewer;
