-- Which repairs are automatic. An admin proposes a change, and someone else approves it.

create or replace function payops.repair_about(name text) returns jsonb
language sql stable
return case name
    when 'finish_decided' then pay_base.message(name, 'Finish a reservation whose outcome is decided')
    when 'cancel_expired' then pay_base.message(name, 'Cancel an expired reservation, never sent')
    when 'succeed_paid' then pay_base.message(name, 'Succeed what the channel answers is paid')
    when 'succeed_listed' then pay_base.message(name, 'Succeed what a fetched statement lists as paid')
    when 'fail_unpaid' then pay_base.message(name, 'Fail what the channel finally failed or closed')
    when 'close_unknown' then pay_base.message(name, 'Close an order that the channel has not seen')
    when 'resend_unknown' then pay_base.message(name, 'Resend a refund that the channel has not seen')
    when 'resend_payout' then pay_base.message(name, 'Resend a payout that the channel has not seen')
end;

create or replace function payops.mode_about(mode text) returns jsonb
language sql stable
return case mode
    when 'on' then pay_base.message('mode_on', 'The worker does it, whatever the amount.')
    when 'limited' then pay_base.message('mode_limited', 'The worker does it below the threshold for two approvers.')
    else pay_base.message('mode_off', 'It is left to on-call.')
end;

-- What a change would do to the table as it is now, as {entity, id, from, to}. Refuses a bad one.
create or replace function payops.repair_change(name text, mode text) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    current text := (select r.mode from payops.repair r where r.name = repair_change.name);
begin
    if current is null then
        perform pay_base.refuse('no_repair', 'There is no repair %s.', name);
    elsif coalesce(mode, '') not in ('on', 'limited', 'off') then
        perform pay_base.refuse('bad_mode', 'Choose a mode: on, limited or off.');
    elsif mode = current then
        perform pay_base.refuse('already', '%s is already %s.', name, mode);
    end if;
    return jsonb_build_object('entity', 'repairs', 'id', name, 'from', current, 'to', mode);
end $$;

create or replace function payops.preview_repair_change(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    refusal jsonb := payops.holds_refusal(payops.record_key('repairs', step.id));
begin
    if step.detail = 'offer' then
        return jsonb_build_object('refusal', refusal, 'choices', jsonb_build_object('mode', (
            select jsonb_agg(jsonb_build_object('value', m, 'recommended', false, 'about', payops.mode_about(m)))
            from payops.repair r, unnest('{on,limited,off}'::text[]) m where r.name = step.id and m <> r.mode)));
    end if;
    return jsonb_build_object('refusal', refusal,
        'changes', jsonb_build_array(payops.repair_change(step.id, step.args ->> 'mode')),
        'notes', jsonb_build_array(payops.approvals_note(1)));
end $$;

create or replace function payops.perform_repair_change(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    shown jsonb := payops.repair_change(step.id, step.args ->> 'mode');
begin
    return payops.opened(payops.open_ticket('repair', step.action, step.reason, shown,
        pay_base.message('change', 'Change %s from "%s" to "%s".', step.id, shown ->> 'from', shown ->> 'to'),
        ref => step.id, holds => payops.record_key('repairs', step.id)));
end $$;

create or replace function payops.preview_repair_ticket(step payops.step) returns jsonb
language sql stable
return jsonb_build_object('changes', jsonb_build_array(step.args),
    'notes', jsonb_build_array(payops.repair_about(step.args ->> 'id'), payops.mode_about(step.args ->> 'to')));

create or replace function payops.perform_repair_ticket(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    changed text := step.args ->> 'id';
begin
    update payops.repair r set mode = step.args ->> 'to' where r.name = changed and r.mode = step.args ->> 'from';
    if not found then
        return payops.effect('stale',
            pay_base.message('control_changed', '%s has changed meanwhile. Propose it again.', changed));
    end if;
    update payops.overdue o set weigh_at = pay_base.now()
    where step.args ->> 'to' <> 'off'
        and o.ctid = any (array(select x.ctid from payops.overdue x for no key update skip locked));
    return payops.effect('done', null, jsonb_build_object(changed, step.args -> 'from'),
        jsonb_build_object(changed, step.args -> 'to'));
end $$;

create or replace view payops.repairs as
select r.name as id, r.mode, payops.repair_about(r.name) as about, payops.mode_about(r.mode) as meaning, r.position
from payops.repair r;

call payops.register_ticket_type('repair', 'payops.preview_repair_ticket', 'payops.perform_repair_ticket');
call payops.register_action('repairs', 'set', '{admin}', 'payops.preview_repair_change',
    'payops.perform_repair_change');

grant select on payops.repairs to payops_viewer;
grant execute on function payops.repair_about(text), payops.mode_about(text) to payops_viewer;
