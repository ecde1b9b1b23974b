-- Changes to rules, the blacklist and routes. One that only tightens is made at once; any other opens a ticket.
--
-- A change is {what, id, from, to}: `what` is 'rule', 'blacklist' or 'route', and either side may be missing.

create or replace function payops.lock_steering() returns void
language sql
return pg_advisory_xact_lock(hashtext('payops steering'));

create or replace function payops.changed_meanwhile(id text) returns payops.effect
language sql stable
return payops.effect('stale', pay_base.message('steering_changed', '%s has changed meanwhile. Look at it again.', id));

create or replace function payops.steering_now(what text, id text) returns jsonb
language sql stable set search_path = pg_catalog, pg_temp as $$
    select case what
        when 'rule' then (select to_jsonb(r) - '{changed_by,changed_at}'::text[] from payops.rule r where r.code = id)
        when 'blacklist' then payops.steered('blacklist', id) - '{id,created_at}'::text[]
        else (select jsonb_build_object('weight', h.weight, 'currencies', string_to_array(h.currencies, ','))
            from payops.channel_health h where h.channel = id)
    end
$$;

-- Refuses a bad one.
create or replace function payops.steering_asked(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    what constant text := case step.screen when 'rules' then 'rule' when 'channels' then 'route' else step.screen end;
    id text := step.id;
    earlier jsonb;
    wanted jsonb;
begin
    if what <> 'rule' and not payops.can_steer() then
        perform pay_base.refuse('needs_core', 'Only the bundled core has risk rules, a blacklist and routes.');
    elsif step.action = 'add' then
        id := case what when 'rule' then step.args ->> 'code'
            else payops.blacklist_id(step.args ->> 'kind', step.args ->> 'value') end;
    end if;
    earlier := payops.steering_now(what, id);
    if earlier is null and step.action not in ('add', 'route') then
        perform payops.refuse_missing(id, case what when 'route' then 'routes' else step.screen end);
    end if;
    wanted := case
        when what = 'rule' then payops.rule_asked(step, earlier)
        when what = 'route' then payops.route_asked(step, earlier)
        when step.action = 'add' then coalesce(earlier, jsonb_build_object('kind', step.args ->> 'kind',
            'value', substr(id, strpos(id, '/') + 1), 'added_by', session_user, 'reason', step.reason))
    end;
    return jsonb_build_object('what', what, 'id', id, 'screen', step.screen)
        || case when earlier is null then '{}' else jsonb_build_object('from', earlier) end
        || case when wanted is null then '{}' else jsonb_build_object('to', wanted) end;
end $$;

-- A route decides whose hands the money passes through, so every change to one is approved.
create or replace function payops.needs_approver(change jsonb) returns boolean
language sql immutable
return case change ->> 'what'
    when 'rule' then payops.rule_needs_approver(change -> 'from', change -> 'to')
    when 'blacklist' then not change ? 'to'
    else true
end;

create or replace function payops.steering_state(what text, side jsonb) returns text
language sql stable
return case
    when side is null then '-'
    when what = 'rule' then case when (side -> 'is_on')::boolean then 'on' else 'off' end
    when what = 'blacklist' then 'listed'
    else (side ->> 'weight') || ' ' || translate(side ->> 'currencies', '[]" ', '')
end;

-- A change as the one who asks for it and the one who approves it both see it.
create or replace function payops.steering_shown(change jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    what constant text := change ->> 'what';
    rule payops.rule;
    notes jsonb := '[]'::jsonb;
    trial jsonb;
begin
    if what = 'rule' then
        rule := jsonb_populate_record(null::payops.rule, coalesce(change -> 'to', change -> 'from'));
        trial := (select jsonb_agg(t) from payops.trial_of(rule) t);
        notes := to_jsonb(array(
            select pay_base.message('field_change', 'Change %s from "%s" to "%s".', f,
                coalesce(change -> 'from' ->> f, ''), change -> 'to' ->> f)
            from unnest('{condition,action,priority,about}'::text[]) f
            where change -> 'from' -> f <> change -> 'to' -> f))
            || pay_base.message('rule_reads', 'The rule: %s if %s', rule.action, rule.condition)
            || (trial -> 0 -> 'says');
    elsif what = 'blacklist' and not exists (
        select from payops.rule r where r.is_on and r."group" = 'risk' and r.condition ~ 'blacklist') then
        notes := notes || pay_base.message('list_unread', 'No risk rule that is on reads the blacklist.');
    end if;
    return jsonb_build_object('notes', notes, 'evidence', trial - 0, 'changes', array(
        select jsonb_build_object('entity', change -> 'screen', 'id', change -> 'id', 'from', was, 'to', becomes)
        from payops.steering_state(what, change -> 'from') was, payops.steering_state(what, change -> 'to') becomes
        where was <> becomes));
end $$;

-- The offers on a row, with the present values for the form to begin with.
create or replace function payops.steering_offer(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    earlier constant jsonb := payops.steering_now(case step.screen when 'rules' then 'rule' else 'route' end, step.id);
begin
    return case
        when step.screen <> 'rules' and not payops.can_steer() or step.action = 'unroute' and earlier is null
            or (step.action, earlier ->> 'is_on') in (('enable', 'true'), ('disable', 'false')) then null
        when step.action = 'edit' then jsonb_build_object('choices', jsonb_build_object(
            'condition', earlier -> 'condition', 'priority', earlier ->> 'priority', 'about', earlier -> 'about',
            'action', (select jsonb_agg(jsonb_build_object('value', a, 'recommended', a = earlier ->> 'action'))
                from unnest(payops.rule_actions(earlier ->> 'group')) a)))
        when step.action = 'route' then jsonb_build_object('choices', jsonb_build_object(
            'weight', earlier ->> 'weight', 'currencies', translate(earlier ->> 'currencies', '[]" ', '')))
        else '{}'::jsonb
    end;
end $$;

create or replace function payops.steering_token(change jsonb) returns text
language sql stable
return left(encode(sha256(convert_to(coalesce(change ->> 'from', ''), 'UTF8')), 'hex'), 12);

create or replace function payops.preview_steering(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    change jsonb;
    shown jsonb;
begin
    if step.detail = 'offer' then
        return payops.steering_offer(step);
    end if;
    change := payops.steering_asked(step);
    shown := jsonb_build_object('expected', payops.steering_token(change))
        || case when step.detail = 'full' then payops.steering_shown(change) else '{"notes": []}' end;
    if change -> 'from' = change -> 'to' then
        return shown || jsonb_build_object('refusal',
            pay_base.message('no_change', 'This would leave %s as it is.', change ->> 'id'));
    elsif payops.needs_approver(change) then
        return shown || jsonb_build_object('notes', (shown -> 'notes') || payops.approvals_note(1),
            'refusal', payops.holds_refusal(payops.record_key(step.screen, change ->> 'id')));
    end if;
    return shown;
end $$;

-- The caller holds the lock.
create or replace function payops.store_steering(change jsonb, actor text) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    if change ->> 'what' = 'rule' then
        perform payops.store_rule(change ->> 'id', change -> 'to', actor);
    else
        perform payops.steer(change ->> 'what', change ->> 'id', change -> 'to');
    end if;
    return payops.effect('done', null, (change -> 'from') - 'version', (change -> 'to') - 'version');
end $$;

create or replace function payops.perform_steering(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    change jsonb;
    effect payops.effect;
begin
    perform payops.lock_steering();
    change := payops.steering_asked(step);
    if change -> 'from' = change -> 'to' then
        return payops.effect('already');
    elsif step.action <> 'add' and payops.steering_token(change) is distinct from step.expected then
        return payops.changed_meanwhile(change ->> 'id');
    elsif payops.needs_approver(change) then
        return payops.opened(payops.open_ticket(change ->> 'what', step.action, step.reason, change, null,
            ref => change ->> 'id', holds => payops.record_key(step.screen, change ->> 'id')));
    end if;
    effect := payops.store_steering(change, session_user::text collate "default");
    effect.ref := change ->> 'id';
    return effect;
end $$;

create or replace function payops.preview_steering_ticket(step payops.step) returns jsonb
language sql stable
return payops.steering_shown(step.args);

create or replace function payops.perform_steering_ticket(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    perform payops.lock_steering();
    if payops.steering_now(step.args ->> 'what', step.args ->> 'id') is distinct from step.args -> 'from' then
        return payops.changed_meanwhile(step.args ->> 'id');
    elsif step.args ->> 'what' = 'route' and step.args ? 'to' then
        perform payops.require_in_use(step.args ->> 'id');
    end if;
    return payops.store_steering(step.args, (payops.proposal_of(step.id)).proposed_by);
end $$;

do $$
declare
    name text;
    known record;
begin
    foreach name in array '{rule,blacklist,route}'::text[] loop
        call payops.register_ticket_type(name, 'payops.preview_steering_ticket', 'payops.perform_steering_ticket');
    end loop;
    for known in select * from (values
        ('rules', '{add,edit,enable,disable,remove}'::text[], '{admin}'::text[]),
        ('blacklist', '{add,remove}', '{operator,oncall,admin}'),
        ('channels', '{route,unroute}', '{admin}')
    ) k (screen, actions, roles) loop
        foreach name in array known.actions loop
            call payops.register_action(known.screen, name, known.roles, 'payops.preview_steering',
                'payops.perform_steering', on_row => name <> 'add');
        end loop;
    end loop;
end $$;
