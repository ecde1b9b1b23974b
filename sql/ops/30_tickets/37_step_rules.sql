-- Which ticket a step of the workflow is about, who may take it, and how many approvers it needs.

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
