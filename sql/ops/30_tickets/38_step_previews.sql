-- What a person reads before taking a step of the workflow.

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
            'A later file closes or lowers this error. What is posted in excess will be a recovery.')) end
    from payops.error e where e.id = ticket.error_id), '[]');

-- What a bulk preview says in place of an error's heading and sides, where nobody has vouched for its statement. An
-- error without a line rests on all of its day's files.
create or replace function payops.caution_tallies(error_id bigint) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    error constant payops.error := (select e from payops.error e where e.id = error_id);
    loaders text;
begin
    if error.kind = 'account' then
        select r.loaded_by into loaders from payops.account_report r
        where r.channel = error.channel and r.date = error.date and r.is_current and not r.fetched;
    elsif error.line_id is null then
        select string_agg(distinct d.loaded_by, ', ') into loaders from payops.delivery d
        where d.channel = error.channel and d.date = error.date and d.is_current and not d.fetched;
    else
        select d.loaded_by into loaders from payops.line_address(error.line_id) a, payops.delivery d
        where d.id = a.delivery_id and not d.fetched;
    end if;
    return jsonb_build_array(
        case when loaders is not null then
            pay_base.message('by_hand_tally', '%s × from a file that %s loaded by hand.', '1', loaders) end,
        case when error.held_by is not null then pay_base.message('held_tally',
            '%s × closed or lowered by a later file. What is posted in excess will be a recovery.',
            '1') end);
end $$;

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
        elsif step.detail = 'brief' and ticket.error_id is not null and seen ? 'tally' then
            seen := jsonb_set(seen, '{tally}', (seen -> 'tally') || payops.caution_tallies(ticket.error_id));
        end if;
    end if;
    return seen || jsonb_build_object('expected', payops.ticket_token(ticket));
end $$;
