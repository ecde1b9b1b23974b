-- The workflow engine: takes a ticket along the rows of payops.transition.
-- `propose`, `approve`, `reject` and `withdraw` mean what they say; any other action only moves the ticket.

-- On the errors screen a step names an error, and means its ticket.
create or replace function payops.tickets_of(step payops.step) returns text[]
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    ids text[] := case when step.id is null then step.ids else array[step.id] end;
begin
    if step.screen = 'tickets' then
        return ids;
    end if;
    return array(select e.ticket from payops.error e
        where e.id = any (array(select payops.number_in(i) from unnest(ids) i)));
end $$;

create or replace function payops.ticket_of(step payops.step) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    ticket text := (payops.tickets_of(step))[1];
begin
    if ticket is null then
        perform pay_base.refuse('no_error', 'There is no error %s.', step.id);
    end if;
    return ticket;
end $$;

create or replace function payops.locked_ticket(step payops.step) returns payops.ticket
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    named text := payops.ticket_of(step);
begin
    perform from payops.ticket t where t.id = named for no key update;
    return payops.ticket_named(named);
end $$;

-- Names the proposal too, so that an approval is of what the approver read.
create or replace function payops.ticket_token(ticket payops.ticket) returns text
language sql stable
return ticket.version::text || '/' || coalesce(ticket.proposal_id, 0)::text;

create or replace function payops.ticket_snapshot(id text) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (
        select jsonb_strip_nulls(jsonb_build_object('state', t.state, 'assignee', t.assignee,
            'amount', t.amount::text, 'currency', t.currency, 'proposal', t.proposal_id,
            'resolution', (select p.resolution from payops.proposal p where p.id = t.proposal_id),
            'approvals', nullif((select count(*) from payops.approval a where a.proposal_id = t.proposal_id), 0)))
        from payops.ticket t where t.id = ticket_snapshot.id);
end $$;

create or replace function payops.transition_of(ticket payops.ticket, action text) returns payops.transition
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (
        select w from payops.transition w
        where w.from_state = ticket.state and w.action = transition_of.action and w.roles <> '{system}'
            and payops.ticket_is_open(ticket.state, ticket.error_id));
end $$;

create or replace function payops.has_approved(proposal_id bigint) returns boolean
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return exists (select from payops.approval a
        where a.proposal_id = has_approved.proposal_id and a.approver = session_user);
end $$;

-- Why this login cannot take this step now. Four eyes go by session_user, which no role or SET ROLE changes.
create or replace function payops.step_refusal(ticket payops.ticket, action text) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    transition payops.transition := payops.transition_of(ticket, action);
    proposer text;
begin
    if transition.action is null then
        return pay_base.message('wrong_state', 'The ticket %s is %s, which does not allow %s.', ticket.id, ticket.state,
            action);
    end if;
    if action <> 'propose' then
        proposer := (select p.proposed_by from payops.proposal p where p.id = ticket.proposal_id);
    end if;
    if proposer = session_user then
        return case when 'proposer' <> all (transition.roles) then
            pay_base.message('own_proposal', 'You proposed this, so someone else must decide it.') end;
    elsif transition.roles = '{proposer}' then
        return pay_base.message('not_proposer', 'Only %s, who proposed this, can %s it.', proposer, action);
    elsif action = 'approve' and payops.has_approved(ticket.proposal_id) then
        return pay_base.message('approved', 'You have approved this already. It waits for another approver.');
    end if;
    return payops.role_refusal(variadic array_remove(transition.roles, 'proposer'));
end $$;

-- A bulk preview shows totals and postings, and so neither an override's evidence nor a change to a control.
create or replace function payops.bulk_refusal(ticket payops.ticket, step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if step.detail = 'brief' and step.action = 'approve' and ticket.error_id is null then
        return (
            select pay_base.message('decide_alone',
                'The ticket %s has more to read than fits here. Approve it by itself.', ticket.id)
            from payops.proposal_of(ticket.id) p where p.acts is null);
    end if;
    return null;
end $$;

-- A bulk action is weighed as a whole, so that splitting an amount over many tickets saves no approver.
create or replace function payops.weigh_tickets(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_seqscan = off as $$
declare
    named text[] := payops.tickets_of(step);
begin
    return (
        select jsonb_object_agg(s.currency, s.amount)
        from (
            select part.key as currency, sum(part.value::numeric) as amount
            from payops.tickets_named(named) t, jsonb_each_text(coalesce(
                (select p.totals from payops.proposal p where p.id = t.proposal_id and step.action <> 'propose'),
                jsonb_build_object(coalesce(t.currency, ''), t.amount))) part
            where part.value is not null and (
                t.state in (select w.from_state from payops.transition w where w.action = step.action)
                or (t.state = 'adjusted' and step.action = 'reverse'))
            group by part.key
        ) s);
end $$;

create or replace function payops.approvals_due(ticket payops.ticket, step payops.step) returns smallint
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return greatest(ticket.approvals_needed, payops.approvals_for((payops.proposal_of(ticket.id)).totals),
        payops.approvals_for(step.totals));
end $$;

create or replace function payops.sides_of(ticket payops.ticket) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return jsonb_build_object('sides', (
        select jsonb_agg(to_jsonb(s) || jsonb_build_object('amount', s.amount::text, 'fee', s.fee::text))
        from payops.error_sides(ticket.error_id) s where ticket.error_id is not null));
end $$;

create or replace function payops.heading_of(ticket payops.ticket) returns jsonb
language sql stable
return coalesce((
    select jsonb_build_array(pay_base.message('error_heading', '%s on %s, %s %s', e.type, e.ref, e.channel,
        to_char(e.date, 'YYYY-MM-DD')))
        || case when e.held_by is null then '[]' else jsonb_build_array(pay_base.message('held_error',
            'The statement has been replaced by one without this error. What is posted now will be a recovery.')) end
    from payops.error e where e.id = ticket.error_id), '[]');

create or replace function payops.preview_proposal(ticket payops.ticket, step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    error payops.error := payops.error_of(ticket.id);
    holds text := payops.record_key(error);
    recommended text;
begin
    if step.detail <> 'offer' then
        return payops.preview_draft(payops.draft_resolution(error, payops.record_of(error.kind, error.ref),
            step.args ->> 'resolution', step.args), holds, step.totals);
    end if;
    recommended := payops.recommended_resolution(error.id);
    return jsonb_build_object('refusal', payops.holds_refusal(holds), 'recommended', true,
        'choices', jsonb_build_object('resolution', (
            select jsonb_agg(jsonb_build_object('value', f.name, 'about', payops.resolution_about(f.name),
                'recommended', f.name is not distinct from recommended) order by f.rank)
            from payops.resolutions_for(error) f)));
end $$;

-- What the live proposal would do if it were carried out now.
create or replace function payops.preview_review(ticket payops.ticket, decision payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    proposal payops.proposal := payops.proposal_of(ticket.id);
    step payops.step := decision;
    seen jsonb := '{}'::jsonb;
    notes jsonb;
    nth text;
    due text;
begin
    step.args := proposal.args;
    if step.action = 'approve' or step.detail = 'full' then
        seen := coalesce(payops.look(coalesce((
            select k.preview from payops.ticket_type k where k.type = ticket.type and ticket.error_id is null),
            'payops.preview_resolution'), step, ticket.id), '{}');
    end if;
    if step.action = 'approve' and step.detail <> 'offer' then
        nth := (select count(*) + 1 from payops.approval a where a.proposal_id = proposal.id)::text;
        due := payops.approvals_due(ticket, step)::text;
        seen := seen || jsonb_build_object('tally', case when payops.day_is_closed(proposal.concerns)
            then pay_base.message('correction_approval_tally',
                '%s × %s, correcting %s, proposed by %s: approval %s of %s.',
                '1', proposal.resolution, payops.period_of(proposal.concerns), proposal.proposed_by, nth, due)
            else pay_base.message('approval_tally', '%s × %s, proposed by %s: approval %s of %s.', '1',
                proposal.resolution, proposal.proposed_by, nth, due) end);
    end if;
    if step.detail = 'full' then
        notes := jsonb_build_array(pay_base.message('proposed', 'Proposed by %s: %s, "%s"', proposal.proposed_by,
            proposal.resolution, proposal.reason));
        notes := notes || case when proposal.summary is not null and (ticket.error_id is null or proposal.args <> '{}')
            then jsonb_build_array(proposal.summary) else '[]' end || payops.correction_notes(proposal.concerns);
        if step.action = 'approve' then
            notes := notes || pay_base.message('approval_count', 'Approval %s of %s.', nth, due);
        end if;
        seen := seen || jsonb_build_object('notes', notes || coalesce(nullif(seen -> 'notes', 'null'), '[]'));
    end if;
    -- What cannot be carried out can still be turned down.
    return (case step.action when 'approve' then seen else seen - 'refusal' end) - 'recommended'
        || payops.largest_total(proposal.totals);
end $$;

create or replace function payops.preview_step(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    ticket payops.ticket := payops.ticket_named(payops.ticket_of(step));
    seen jsonb := jsonb_build_object('refusal',
        coalesce(payops.step_refusal(ticket, step.action), payops.bulk_refusal(ticket, step)));
begin
    if step.detail = 'offer' and seen #>> '{refusal,code}' = 'wrong_state'
        and step.action not in ('propose', 'approve', 'reject', 'withdraw') then
        return null;
    elsif seen ->> 'refusal' is null then
        seen := case step.action when 'propose' then payops.preview_proposal(ticket, step)
            else payops.preview_review(ticket, step) end;
        if step.detail = 'full' then
            seen := payops.sides_of(ticket) || seen
                || jsonb_build_object('notes', payops.heading_of(ticket) || (seen -> 'notes'));
        end if;
    end if;
    return seen || jsonb_build_object('expected', payops.ticket_token(ticket));
end $$;

create or replace function payops.propose(ticket payops.ticket, step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    error payops.error := payops.error_of(ticket.id);
    draft payops.proposal := payops.tried(payops.draft_resolution(error, payops.record_of(error.kind, error.ref),
        step.args ->> 'resolution', step.args));
begin
    draft.reason := step.reason;
    perform payops.submit_proposal(draft, payops.record_key(error), payops.approvals_for(step.totals));
    return payops.effect('done');
end $$;

create or replace function payops.approve(ticket payops.ticket, step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    needed smallint := payops.approvals_due(ticket, step);
    given integer;
begin
    insert into payops.approval values (ticket.proposal_id, session_user, pay_base.now(), step.reason);
    given := (select count(*) from payops.approval a where a.proposal_id = ticket.proposal_id);
    update payops.ticket t set approvals_needed = needed where t.id = ticket.id and t.approvals_needed <> needed;
    if given >= needed then
        return payops.execute_ticket(ticket, step);
    end if;
    perform payops.move_tickets(array[ticket.id], 'approve', ticket.state, true, step.reason);
    return payops.effect('done', pay_base.message('approval_noted',
        'Approval %s of %s is noted. Nothing is posted until another approver agrees.', given::text, needed::text));
end $$;

-- True if the step has been taken already: by a second press of the key, or by another approver at the same moment.
create or replace function payops.taken_already(ticket payops.ticket, step payops.step) returns boolean
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return case step.action
        when 'approve' then ticket.state in ('executing', 'adjusted') and step.expected <> payops.ticket_token(ticket)
            and split_part(step.expected, '/', 2) = ticket.proposal_id::text
        when 'propose' then split_part(step.expected, '/', 1) = (ticket.version - 1)::text
            and payops.under_review(ticket.state)
            and exists (select from payops.proposal p where p.id = ticket.proposal_id and p.proposed_by = session_user
                and p.resolution = step.args ->> 'resolution' and p.reason = step.reason
                and p.args - 'reverses' <@ step.args)
    end;
end $$;

create or replace function payops.stale_ticket(ticket payops.ticket) returns payops.effect
language sql stable
return payops.effect('stale', case ticket.state
    when 'closed' then pay_base.message('went_away', 'The ticket %s has closed: nothing is left to decide.', ticket.id)
    else pay_base.message('ticket_changed', 'The ticket %s has changed since you read it, and is %s. Read it again.',
        ticket.id, ticket.state)
end);

create or replace function payops.perform_step(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    ticket payops.ticket := payops.locked_ticket(step);
    before jsonb := payops.ticket_snapshot(ticket.id);
    effect payops.effect := payops.effect('done');
begin
    if payops.taken_already(ticket, step) then
        return payops.effect('already', pay_base.message('ticket_already', 'The ticket %s is %s already.', ticket.id,
            ticket.state));
    elsif step.expected is distinct from payops.ticket_token(ticket) then
        return payops.stale_ticket(ticket);
    end if;
    perform pay_base.refuse(coalesce(payops.step_refusal(ticket, step.action), payops.bulk_refusal(ticket, step)));

    if step.action = 'propose' then
        effect := payops.propose(ticket, step);
    elsif step.action = 'approve' then
        effect := payops.approve(ticket, step);
    else
        perform payops.move_tickets(array[ticket.id], step.action, (payops.transition_of(ticket, step.action)).to_state,
            true, step.reason);
    end if;
    return payops.effect(effect.outcome, effect.message, before || coalesce(effect.before, '{}'),
        payops.ticket_snapshot(ticket.id) || coalesce(effect.after, '{}'), screen => 'tickets', ref => ticket.id);
end $$;

-- Locks the books of the chunk's tickets, and judges their errors again: one that went away closes its ticket here.
create or replace function payops.prepare_books(step payops.step) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    errors bigint[] := array(
        select t.error_id from payops.tickets_named(step.ids) t
        where t.error_id is not null and payops.under_review(t.state));
begin
    perform payops.lock_books(array(
        select distinct c from payops.tickets_named(step.ids) t,
            unnest((select p.channels from payops.proposal p where p.id = t.proposal_id) || t.channel) c
        union
        -- Settling an overridden record raises errors at every channel that answered about it.
        select a.channel from payops.override_record o join payops.channel_answer a on a.ref = o.ref
        where o.ticket = any (step.ids)));
    if cardinality(errors) > 0 then
        perform payops.recheck_errors(errors);
    end if;
end $$;

-- Makes the workflow's rows the actions of the tickets screen.
create or replace procedure payops.register_workflow()
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    step record;
begin
    delete from payops.action a
    where a.perform = 'payops.perform_step' and a.action not in (select w.action from payops.transition w);
    for step in
        select s.screen, w.action, array_agg(distinct replace(r, 'proposer', 'viewer')) as roles,
            w.action in ('propose', 'approve') as decides
        from payops.transition w, unnest(w.roles) r, unnest('{tickets,errors}'::text[]) s (screen)
        where r <> 'system' and (s.screen = 'tickets' or w.action = 'propose')
        group by 1, 2
        order by array_position('{propose,approve,reject,withdraw}', w.action), w.action
    loop
        call payops.register_action(step.screen, step.action, step.roles, 'payops.preview_step', 'payops.perform_step',
            prepare => case step.action when 'approve' then 'payops.prepare_books'::regproc end,
            finish => case step.action when 'approve' then 'payops.settle_books'::regproc end,
            weigh => case when step.decides then 'payops.weigh_tickets'::regproc end, confirms => step.decides);
    end loop;
end $$;

create or replace function payops.workflow_changed() returns trigger
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    call payops.register_workflow();
    return null;
end $$;

create or replace trigger workflow_changed after insert or update or delete on payops.transition
for each statement execute function payops.workflow_changed();

call payops.register_workflow();
call payops.register_action('tickets', 'reverse', '{operator,oncall}', 'payops.preview_reverse',
    'payops.perform_reverse', weigh => 'payops.weigh_tickets');
