-- Changes to the workflow, the thresholds and the settings. An admin proposes each, and someone else approves it.

create or replace function payops.transition_id(transition payops.transition) returns text
language sql immutable
return transition.from_state || '/' || transition.action;

-- The part of the workflow that nobody can change: a posting follows a proposal and an approver's approval.
create or replace function payops.transition_refusal(w payops.transition) returns jsonb
language sql stable
return case
    when exists (select from unnest(array[w.from_state, w.action, w.to_state]) n
        where (n collate "C" ~ '^[a-z][a-z_]{0,23}$') is not true) then
        pay_base.message('bad_step', 'Give from, action and to, each as up to 24 lower-case letters and _.')
    when (cardinality(w.roles) > 0 and w.roles <@ '{operator,oncall,approver,worker,proposer}') is not true then
        pay_base.message('bad_role', 'The role is one or more of operator, oncall, approver, worker and proposer.')
    when w.from_state in ('executing', 'adjusted', 'closed') or w.to_state in ('executing', 'closed') then
        pay_base.message('system_state', 'Only the system enters executing or closed, or leaves them or adjusted.')
    when w.action in ('list', 'show')
        or exists (select from payops.transition s where s.action = w.action and s.roles = '{system}')
        or exists (select from payops.action a
            where a.screen = 'tickets' and a.action = w.action and a.perform <> 'payops.perform_step') then
        pay_base.message('reserved_action', 'The action %s means something else already. Choose another name.',
            w.action)
    when (w.action = 'approve') <> (w.to_state = 'adjusted') or (w.action = 'approve' and w.roles <> '{approver}') then
        pay_base.message('only_approval',
            'Only approve leads to adjusted, it leads nowhere else, and it is the approver''s.')
    when (w.action = 'propose') <> (w.from_state in ('pending', 'rejected')) or (w.action = 'propose'
        and not (w.roles <@ '{operator,oncall}' and payops.under_review(w.to_state))) then
        pay_base.message('only_proposal',
            'Only propose leaves pending or rejected; it is for operator or oncall, and leads to a review.')
end;

-- A workflow in which a ticket can get stuck could not be mended, since mending it takes a ticket.
create or replace function payops.dead_end(workflow payops.transition[]) returns text
language sql stable
return (
    with recursive step as (
        select w.from_state, w.to_state from unnest(workflow) w where w.roles <> '{system}'
    ), reached (state) as (
        select unnest('{pending,rejected}'::text[])
        union
        select w.from_state from payops.transition w
        where payops.under_review(w.from_state) and exists (select from payops.ticket t where t.state = w.from_state)
        union
        select s.to_state from step s join reached r on r.state = s.from_state
    ), hopeful (state) as (
        select 'adjusted'
        union
        select s.from_state from step s join hopeful h on h.state = s.to_state
    )
    select min(r.state) from reached r where r.state not in (select h.state from hopeful h));

create or replace function payops.transition_text(w payops.transition) returns text
language sql stable
return coalesce(w.to_state || ' by ' || array_to_string(w.roles, ', '), '-');

-- The workflow after a change. `propose` changes for pending and rejected together, or a second proposal would skip
-- a review step.
create or replace function payops.changed_workflow(wanted payops.transition) returns payops.transition[]
language sql stable
return (
    with changed (from_state) as (
        select unnest(case wanted.action when 'propose' then '{pending,rejected}' else array[wanted.from_state] end)
    )
    select array(
        select w from payops.transition w
        where w.action <> wanted.action or w.from_state not in (select c.from_state from changed c)
        union all
        select row(c.from_state, wanted.action, wanted.to_state, wanted.roles)::payops.transition
        from changed c where wanted.to_state is not null));

-- `change` is {from_state, action, to_state, roles}; without to_state, the row is removed.
create or replace function payops.workflow_change(change jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    wanted payops.transition := jsonb_populate_record(null::payops.transition, change);
    current payops.transition := (
        select w from payops.transition w where (w.from_state, w.action) = (wanted.from_state, wanted.action));
    stuck text;
begin
    if change ? 'to_state' then
        perform pay_base.refuse(payops.transition_refusal(wanted));
    elsif current.action is null or current.roles = '{system}' then
        perform pay_base.refuse('fixed_step', 'There is no such step that can be removed.');
    end if;
    stuck := payops.dead_end(payops.changed_workflow(wanted));
    if stuck is not null then
        perform pay_base.refuse('dead_end',
            'A ticket in %s could then never be approved. Add the step out of it first.',
            stuck);
    end if;
    return jsonb_build_object('entity', 'workflow', 'id', payops.transition_id(wanted),
        'from', payops.transition_text(current), 'to', payops.transition_text(wanted));
end $$;

-- A new value must be of the kind of the old one, so that whatever reads it goes on working.
create or replace function payops.setting_change(change jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    current payops.setting := (select s from payops.setting s where s.name = change ->> 'name');
    wanted text := coalesce(change ->> 'value', '');
    shape text := (
        select p from unnest(array['^[0-9]{1,9}$', '^(true|false)$', '^(on|off)$',
            '^[0-9]{1,4} (second|minute|hour|day|week)s?$']) p
        where current.value ~ p and current.name <> 'environment');
begin
    if current.name is null then
        perform pay_base.refuse('no_setting', 'There is no setting %s.', change ->> 'name');
    elsif current.name = 'accounting_zone' and payops.closed_through() is not null then
        perform pay_base.refuse('zone_closed', 'A period has been closed in %s, so the accounting zone must stay.',
            current.value);
    elsif current.name like '%\_zone' and not exists (select from pg_timezone_names z where z.name = wanted) then
        perform pay_base.refuse('bad_zone', 'There is no time zone "%s". Give a name such as Asia/Shanghai.', wanted);
    elsif current.shape is not null then
        if wanted !~ current.shape or length(wanted) > 1000 then
            perform pay_base.refuse('bad_value', 'Give a value for %s such as "%s".', current.name, current.example);
        end if;
    elsif wanted !~ coalesce(shape, '^[^[:cntrl:]]{1,200}$') then
        perform pay_base.refuse('bad_value', 'Give a value for %s like the present one, "%s".', current.name,
            coalesce(current.value, ''));
    end if;
    return jsonb_build_object('entity', 'settings', 'id', current.name, 'from', coalesce(current.value, '-'),
        'to', wanted);
end $$;

create or replace function payops.threshold_change(change jsonb) returns jsonb
language sql stable
return jsonb_build_object('entity', 'settings', 'id', 'threshold.' || (change ->> 'currency'),
    'from', payops.threshold_of(change ->> 'currency')::text,
    -- The threshold for every other currency is in whole units, as the yen is.
    'to', payops.parse_amount(change ->> 'amount', replace(change ->> 'currency', '*', 'JPY'))::text);

-- What a change would do to things as they are now, as {entity, id, from, to}. Refuses a bad one.
create or replace function payops.control_change(change jsonb) returns jsonb
language sql stable
return case change ->> 'type'
    when 'workflow' then payops.workflow_change(change)
    when 'threshold' then payops.threshold_change(change)
    else payops.setting_change(change)
end;

create or replace function payops.change_asked(step payops.step) returns jsonb
language sql stable
return case
    when step.action = 'add' then jsonb_build_object('type', 'workflow', 'from_state', step.args -> 'from',
        'action', step.args -> 'action', 'to_state', step.args -> 'to',
        'roles', array_remove(regexp_split_to_array(step.args ->> 'role', '[, ]+'), ''))
    when step.action = 'remove' then jsonb_build_object('type', 'workflow', 'from_state', split_part(step.id, '/', 1),
        'action', split_part(step.id, '/', 2))
    when step.action = 'threshold'
        then jsonb_build_object('type', 'threshold', 'currency', upper(step.args ->> 'currency'),
        'amount', step.args -> 'amount')
    when step.id like 'threshold.%' then jsonb_build_object('type', 'threshold', 'currency', substr(step.id, 11),
        'amount', step.args -> 'value')
    else jsonb_build_object('type', 'setting', 'name', step.id, 'value', step.args -> 'value')
end;

-- Raising a threshold spares later tickets their second approver, so it needs one itself.
create or replace function payops.approvals_for_change(change jsonb, shown jsonb) returns integer
language plpgsql immutable set search_path = pg_catalog, pg_temp as $$
begin
    if change ->> 'type' = 'threshold' then
        return 1 + ((shown ->> 'to')::numeric > (shown ->> 'from')::numeric)::integer;
    end if;
    return 1;
end $$;

create or replace function payops.preview_change(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    change jsonb := payops.change_asked(step);
    shown jsonb;
begin
    if step.detail = 'offer' and step.action <> 'remove' then
        return '{}'::jsonb;
    end if;
    shown := payops.control_change(change);
    return jsonb_build_object('changes', jsonb_build_array(shown),
        'refusal', payops.holds_refusal(payops.record_key(shown ->> 'entity', shown ->> 'id')),
        'notes', jsonb_build_array(payops.approvals_note(payops.approvals_for_change(change, shown))));
end $$;

create or replace function payops.perform_change(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    change jsonb := payops.change_asked(step);
    shown jsonb := payops.control_change(change);
begin
    return payops.opened(payops.open_ticket(change ->> 'type', step.action, step.reason,
        change || jsonb_build_object('shown', shown),
        pay_base.message('change', 'Change %s from "%s" to "%s".', shown ->> 'id', shown ->> 'from', shown ->> 'to'),
        ref => shown ->> 'id', holds => payops.record_key(shown ->> 'entity', shown ->> 'id'),
        approvals_needed => payops.approvals_for_change(change, shown)));
end $$;

create or replace function payops.preview_control(step payops.step) returns jsonb
language sql stable
return jsonb_build_object('changes', jsonb_build_array(payops.control_change(step.args)));

create or replace function payops.perform_control(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    shown jsonb;
    workflow payops.transition[];
begin
    -- Two changes that are each sound may not be together, so one is judged at a time.
    lock table payops.transition in share row exclusive mode;
    shown := payops.control_change(step.args);
    if shown <> step.args -> 'shown' then
        return payops.effect('stale', pay_base.message('control_changed', '%s has changed meanwhile. Propose it again.',
            shown ->> 'id'));
    end if;

    case step.args ->> 'type'
    when 'workflow' then
        workflow := payops.changed_workflow(jsonb_populate_record(null::payops.transition, step.args));
        delete from payops.transition w where w <> all (workflow);
        insert into payops.transition select * from unnest(workflow) on conflict do nothing;
    when 'threshold' then
        insert into payops.threshold values (step.args ->> 'currency', (shown ->> 'to')::numeric)
        on conflict (currency) do update set amount = excluded.amount;
    else
        update payops.setting s set value = shown ->> 'to' where s.name = shown ->> 'id';
    end case;
    return payops.effect('done', null, jsonb_build_object(shown ->> 'id', shown -> 'from'),
        jsonb_build_object(shown ->> 'id', shown -> 'to'));
end $$;

create or replace view payops.workflow as
select w.from_state || '/' || w.action as id, w.from_state, w.action, w.to_state,
    array_to_string(w.roles, ', ') as role,
    row_number() over (order by w.roles = '{system}', w.action <> 'propose', w.from_state, w.action) as position
from payops.transition w;

create or replace view payops.settings as
select s.name as id, s.value, pay_base.message('setting', s.about) as about from payops.setting s
union all
select 'threshold.' || t.currency, t.amount::text,
    case t.currency when '*' then pay_base.message('threshold', 'Two approvers from this amount in any other currency')
        else pay_base.message('threshold', 'Two approvers from this amount in %s', t.currency) end
from payops.threshold t;

call payops.register_ticket_type('workflow', 'payops.preview_control', 'payops.perform_control');
call payops.register_ticket_type('threshold', 'payops.preview_control', 'payops.perform_control');
call payops.register_ticket_type('setting', 'payops.preview_control', 'payops.perform_control');

call payops.register_action('workflow', 'add', '{admin}', 'payops.preview_change', 'payops.perform_change',
    on_row => false);
call payops.register_action('workflow', 'remove', '{admin}', 'payops.preview_change', 'payops.perform_change');
call payops.register_action('settings', 'set', '{admin}', 'payops.preview_change', 'payops.perform_change');
call payops.register_action('settings', 'threshold', '{admin}', 'payops.preview_change', 'payops.perform_change',
    on_row => false);

grant select on payops.workflow, payops.settings to payops_viewer;
