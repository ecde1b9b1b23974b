-- The workflow engine: takes a ticket along the rows of payops.transition.
-- `propose`, `approve`, `reject` and `withdraw` mean what they say; any other action only moves the ticket.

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
