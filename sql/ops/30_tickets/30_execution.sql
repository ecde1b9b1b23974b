-- What follows the last approval: the facts are checked again, the source acts, and the books take note.

-- What approving an error's proposal would do. Where the facts have changed, approving is how the ticket learns it.
create or replace function payops.preview_resolution(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    error payops.error;
    proposal payops.proposal;
    record jsonb;
begin
    if step.detail = 'full' and step.action = 'approve' then
        error := payops.error_of(step.id);
        proposal := payops.proposal_of(step.id);
        record := payops.record_of(error.kind, error.ref);
        if proposal.facts = payops.facts_of(error, record) then
            perform payops.draft_resolution(error, record, proposal.resolution, proposal.args);
        end if;
    end if;
    return payops.preview_proposed_acts(step);
end $$;

create or replace function payops.facts_changed() returns payops.effect
language sql stable
return payops.effect('stale',
    pay_base.message('facts_changed', 'The facts have changed since this was proposed. It needs a new proposal.'));

create or replace function payops.perform_resolution(step payops.step, proposal payops.proposal) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    error payops.error := payops.error_of(step.id);
    record jsonb := payops.record_of(error.kind, error.ref);
    draft payops.proposal;
    effect payops.effect;
begin
    if error.state = 'open' and payops.facts_of(error, record) = proposal.facts then
        draft := payops.draft_resolution(error, record, proposal.resolution, proposal.args);
    end if;
    if (draft.acts, draft.args) is distinct from (proposal.acts, proposal.args) then
        return payops.facts_changed();
    end if;
    -- The source compares this under the record's lock, which closes the gap since the record was read above.
    effect := payops.perform_acts(step, proposal.acts,
        case when record is not null
            then jsonb_build_object('status', record -> 'status', 'version', record -> 'version') end);
    perform payops.note_adjustment(error, proposal);
    return effect;
end $$;

-- The source has done what the ticket asked; the ticket is already `adjusted`.
create or replace function payops.after_done(ticket payops.ticket, proposal payops.proposal) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    error payops.error := payops.error_of(ticket.id);
begin
    perform payops.note_done(proposal);
    if proposal.resolution = 'reverse' then
        update payops.ticket t set reversed_by = ticket.id
        where t.id = proposal.args ->> 'reverses' and t.reversed_by is null;
        if not found then
            perform pay_base.refuse('reversed', 'The ticket %s has been reversed already.',
                proposal.args ->> 'reverses');
        end if;
        perform payops.cancel_adjustment(proposal.args ->> 'reverses', ticket);
    elsif proposal.resolution = 'link' and error.id is not null then
        perform payops.link_records(error.channel, error.kind, l.line_key, l.ref, ticket.id)
        from payops.link_ends(error, proposal.args ->> 'with') l;
    elsif proposal.resolution = 'reclassify' and error.type = 'channel_mismatch' then
        perform payops.reclassify_record(error.kind, error.ref collate "default", error.channel, ticket.id);
    end if;

    -- These two bear on other records, whose tickets may be next in the chunk. The rest wait for payops.settle_books.
    if proposal.resolution in ('link', 'reclassify') and error.id is not null then
        perform payops.settle_errors(array[error.id]);
    end if;
end $$;

-- Carries out a fully approved ticket, which the caller has locked, and moves it on.
create or replace function payops.execute_ticket(ticket payops.ticket, approval payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    proposal payops.proposal := payops.proposal_of(ticket.id);
    step payops.step := approval;
    effect payops.effect;
begin
    step.id := ticket.id;
    step.args := proposal.args;
    perform payops.hold_periods();
    update payops.proposal p set corrects = payops.period_of(p.concerns)
    where p.id = proposal.id and payops.day_is_closed(p.concerns);
    if ticket.error_id is not null then
        effect := payops.perform_resolution(step, proposal);
    else
        execute format('select * from %s($1)', (select k.perform from payops.ticket_type k where k.type = ticket.type))
        into effect using step;
    end if;

    case effect.outcome
    when 'done', 'already' then
        effect.outcome := 'done';
        perform payops.move_tickets(array[ticket.id], 'approve', 'adjusted', true, step.reason);
        perform payops.after_done(ticket, proposal);
    when 'queued' then
        perform payops.move_tickets(array[ticket.id], 'approve', 'executing', true, step.reason);
    when 'stale' then
        perform payops.system_moves(array[ticket.id], 'facts_changed');
    else
        perform pay_base.refuse(coalesce(effect.message,
            pay_base.message('refused', 'The ticket cannot be carried out.')));
    end case;
    return effect;
end $$;

-- Records what became of an executing ticket, which the caller has locked.
create or replace function payops.finish_ticket(ticket payops.ticket, done boolean, reason text, reference text)
returns void language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    proposal payops.proposal := payops.proposal_of(ticket.id);
begin
    perform payops.hold_periods();
    perform payops.close_requests(ticket.id, done, reason, reference);
    perform payops.move_tickets(array[ticket.id], w.action, w.to_state, true, reason, reference)
    from payops.transition w
    where w.from_state = 'executing' and w.action = case when done then 'source_done' else 'source_refused' end;
    if done then
        perform payops.after_done(ticket, proposal);
    elsif ticket.error_id is not null then
        perform payops.cancel_adjustment(ticket.id, ticket);
        perform payops.recheck_errors(payops.errors_in_flux(array[ticket.error_id]));
        perform payops.tickets_follow_errors(array[ticket.error_id]);
    end if;
end $$;
