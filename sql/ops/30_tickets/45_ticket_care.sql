-- Actions on a ticket that decide nothing: assigning, commenting, and recording what the source did.

create or replace function payops.care_refusal(ticket payops.ticket, step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    assignee text := nullif(step.args ->> 'to', '');
begin
    if not payops.ticket_is_open(ticket.state, ticket.error_id) then
        return pay_base.message('not_open', 'The ticket %s is %s, and no longer open.', ticket.id, ticket.state);
    elsif step.action = 'assign' and assignee is not null
        and not exists (select from payops.access a where a.id = assignee
            and pg_has_role(a.id::name, 'payops_viewer', 'member')) then
        return pay_base.message('no_login', 'No login %s holds a payops role. See the access screen.', assignee);
    end if;
    return null;
end $$;

create or replace function payops.preview_care(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    ticket payops.ticket := payops.ticket_named(step.id);
begin
    return jsonb_build_object('refusal', payops.care_refusal(ticket, step), 'changes',
        case step.action when 'assign' then jsonb_build_array(jsonb_build_object('entity', 'tickets', 'id', ticket.id,
            'from', coalesce(ticket.assignee, '-'), 'to', coalesce(nullif(step.args ->> 'to', ''), '-'))) end);
end $$;

-- A comment's text is its reason. Assigning to nobody hands the ticket back to everyone.
create or replace function payops.perform_care(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    ticket payops.ticket := payops.locked_ticket(step);
    before jsonb := payops.ticket_snapshot(ticket.id);
    login text := case step.action when 'assign' then nullif(step.args ->> 'to', '') end;
begin
    perform pay_base.refuse(payops.care_refusal(ticket, step));
    update payops.ticket t set assignee = login where t.id = ticket.id and step.action = 'assign';
    perform payops.move_tickets(array[ticket.id], step.action, ticket.state, true, step.reason, login);
    return payops.effect('done', null, before, payops.ticket_snapshot(ticket.id));
end $$;

-- Work done by hand on a read-only source is recorded by whoever did it. A queue's answer comes from the worker, or
-- from an approver, because a false refusal would let the same money be posted again.
create or replace function payops.outcome_roles() returns text[]
language sql stable
return case when payops.source_writable() then '{worker,approver}' else '{operator,oncall,approver,worker}' end::text[];

create or replace function payops.reference_refusal(step payops.step) returns jsonb
language sql stable
return case when step.action = 'record_done' and step.detail <> 'offer' and coalesce(step.args ->> 'reference', '') = ''
    then pay_base.message('no_reference', 'Give the reference under which it was done.')
    else payops.text_refusal('reference', step.args ->> 'reference') end;

create or replace function payops.preview_outcome(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    ticket payops.ticket := payops.ticket_named(step.id);
    proposal payops.proposal := payops.proposal_of(step.id);
begin
    if ticket.state <> 'executing' then
        return null;
    end if;
    return jsonb_build_object('expected', payops.ticket_token(ticket), 'amount', ticket.amount::text,
        'currency', ticket.currency, 'postings', proposal.postings,
        'notes', payops.heading_of(ticket) || coalesce(proposal.summary, '[]'),
        'refusal', coalesce(payops.role_refusal(variadic payops.outcome_roles()), payops.reference_refusal(step)));
end $$;

create or replace function payops.perform_outcome(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    ticket payops.ticket := payops.locked_ticket(step);
    before jsonb := payops.ticket_snapshot(ticket.id);
begin
    if ticket.state <> 'executing' or step.expected is distinct from payops.ticket_token(ticket) then
        return payops.stale_ticket(ticket);
    end if;
    perform pay_base.refuse(nullif(payops.preview_outcome(step) -> 'refusal', 'null'));
    perform payops.finish_ticket(ticket, step.action = 'record_done', step.reason, step.args ->> 'reference');
    return payops.effect('done', null, before, payops.ticket_snapshot(ticket.id));
end $$;

call payops.register_action('tickets', 'record_done', '{operator,oncall,approver,worker}', 'payops.preview_outcome',
    'payops.perform_outcome', 'payops.prepare_books', finish => 'payops.settle_books', confirms => false);
call payops.register_action('tickets', 'record_refused', '{operator,oncall,approver,worker}', 'payops.preview_outcome',
    'payops.perform_outcome', 'payops.prepare_books', confirms => false);
call payops.register_action('tickets', 'assign', '{operator,oncall,approver,admin}', 'payops.preview_care',
    'payops.perform_care');
call payops.register_action('tickets', 'comment', '{operator,oncall,approver,admin}', 'payops.preview_care',
    'payops.perform_care');
