-- A ticket's life: opening, moving, holding a proposal, and following its error.

create or replace function payops.ticket_prefix() returns text
language sql stable
return to_char(pay_base.now() at time zone coalesce(payops.setting('display_zone'), 'UTC'), '"T-"YYYYMMDD-');

-- Takes the prefix as an argument so that a million numbers read the clock and the zone once.
create or replace function payops.next_ticket(prefix text) returns text
language sql volatile
return prefix || to_char(nextval('payops.ticket_serial'), 'FM999999999990000');

-- A ticket that no error opened has nothing to propose again, so its rejection is final.
create or replace function payops.ticket_is_open(state text, error_id bigint) returns boolean
language sql immutable
return state not in ('adjusted', 'closed') and (state <> 'rejected' or error_id is not null);

-- True in every state of the workflow that lies between a proposal and its approval.
create or replace function payops.under_review(state text) returns boolean
language sql immutable
return state not in ('pending', 'rejected', 'executing', 'adjusted', 'closed');

-- An error with nothing to credit, such as a wrong channel, still concerns the whole payment.
create or replace function payops.at_stake(error payops.error) returns numeric
language sql immutable
return abs(coalesce(nullif(error.difference, 0), error.platform_amount, error.channel_amount, 0));

create or replace function payops.error_facts(error payops.error) returns jsonb
language sql stable
return jsonb_build_array(error.type, error.difference, error.currency, error.platform_amount, error.channel_amount);

create or replace function payops.approvals_for(totals jsonb) returns smallint
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return 1 + (exists (select from jsonb_each_text(totals) t
        where payops.reaches_threshold(t.value::numeric, t.key)))::integer;
end $$;

-- Apart from its callers, so that no other condition of theirs can tempt a planner away from the key.
create or replace function payops.tickets_named(ids text[]) returns setof payops.ticket
language plpgsql stable rows 10 set search_path = pg_catalog, pg_temp set jit = off set enable_seqscan = off as $$
begin
    return query select * from payops.ticket t where t.id = any (ids);
end $$;

create or replace function payops.ticket_named(id text) returns payops.ticket
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    ticket payops.ticket;
begin
    select * into ticket from payops.ticket t where t.id = ticket_named.id;
    if not found then
        perform pay_base.refuse('no_ticket', 'There is no ticket %s.', id);
    end if;
    return ticket;
end $$;

create or replace function payops.proposal_of(ticket text) returns payops.proposal
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (select p from payops.proposal p
        where p.id = (select t.proposal_id from payops.ticket t where t.id = proposal_of.ticket));
end $$;

create or replace function payops.error_of(ticket text) returns payops.error
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (select e from payops.error e
        where e.id = (select t.error_id from payops.ticket t where t.id = error_of.ticket));
end $$;

-- With no error behind it, a ticket that loses its proposal has nothing to wait for.
create or replace function payops.landing(state text, error_id bigint) returns text
language sql immutable
return case when state = 'pending' and error_id is null then 'closed' else state end;

-- The only way in which a ticket changes state. The caller holds the tickets' locks, or their channels' books.
-- session_user is no argument: its collation, "C", would pass to the others, and the ticket's index would not serve.
create or replace function payops.move_tickets(
    tickets text[], action text, to_state text, by_login boolean default false, reason text default null,
    detail text default null)
returns void language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    insert into payops.ticket_event
        (ticket, created_at, actor, action, from_state, to_state, proposal_id, reason, detail)
    select t.id, pay_base.now(), case when by_login then session_user end, action, t.state,
        payops.landing(to_state, t.error_id), t.proposal_id, reason, detail
    from payops.ticket t where t.id = any (tickets) for no key update;

    update payops.ticket t
    set state = payops.landing(to_state, t.error_id),
        version = t.version + (to_state <> t.state)::integer,
        proposal_id = case when payops.landing(to_state, t.error_id) <> 'pending' then t.proposal_id end,
        approvals_needed = case when to_state <> 'pending' then t.approvals_needed end,
        holds = case when payops.under_review(to_state) or to_state = 'executing' then t.holds end
    where t.id = any (tickets);
end $$;

create or replace function payops.system_moves(tickets text[], action text) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    if cardinality(tickets) > 0 then
        perform payops.move_tickets(tickets, action, (
            select w.to_state from payops.transition w where w.action = system_moves.action and w.roles = '{system}'));
    end if;
end $$;

-- Opens, closes or reopens the ticket of each error, and drops a proposal whose facts have changed. A ticket that is
-- executing stays so: the source may already have moved the money, and only its answer tells.
create or replace function payops.tickets_follow_errors(error_ids bigint[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp set jit = off set enable_seqscan = off as $$
declare
    prefix text := payops.ticket_prefix();
    opened timestamptz := pay_base.now();
    gone text[];
    back text[];
    changed text[];
    resized text[];
begin
    if coalesce(cardinality(error_ids), 0) = 0 then
        return;
    end if;

    update payops.error e set ticket = payops.next_ticket(prefix) where e.id = any (error_ids) and e.ticket is null;

    -- Every row is found by its key: a run calls this for a share of its errors at a time, with no statistics yet.
    with seen as materialized (
        select e.id as error_id, e.ticket, e.type, e.channel, e.ref, e.currency, e.state = 'open' as open,
            payops.at_stake(e) as amount, t.state,
            (t.amount, t.currency) is distinct from (payops.at_stake(e), e.currency) as resized,
            case when payops.under_review(t.state) then payops.error_facts(e)
                <> (select p.facts -> 'error' from payops.proposal p where p.id = t.proposal_id) end as outdated
        from payops.error e
        left join lateral (select * from payops.ticket t where t.id = e.ticket offset 0) t on true
        where e.id = any (error_ids)
    ), stored as (
        insert into payops.ticket (id, created_at, error_id, type, state, channel, ref, amount, currency)
        select s.ticket, opened, s.error_id, s.type, 'pending', s.channel, s.ref, s.amount, s.currency
        from seen s where s.open and s.state is null
    )
    select array_agg(s.ticket) filter (where not s.open and s.state not in ('executing', 'adjusted', 'closed')),
        array_agg(s.ticket) filter (where s.open and s.state = 'closed'),
        array_agg(s.ticket) filter (where s.open and s.outdated),
        array_agg(s.ticket) filter (where s.open and s.resized and s.state not in ('executing', 'adjusted'))
    into gone, back, changed, resized
    from seen s where s.state is not null;

    -- Asked for no key at all, the planner may read the whole of a partial index.
    if resized is not null then
        update payops.ticket t
        set (amount, currency) = (select payops.at_stake(e), e.currency from payops.error e where e.id = t.error_id),
            version = t.version + 1
        where t.id = any (resized);
    end if;
    perform payops.system_moves(gone, 'went_away');
    perform payops.system_moves(back, 'came_back');
    perform payops.system_moves(changed, 'facts_changed');
end $$;

create or replace function payops.holds_refusal(holds text) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (
        select pay_base.message('live_proposal',
            'The ticket %s already has a proposal for this record. Decide that one first.',
            t.id)
        from payops.ticket t where t.holds = holds_refusal.holds);
end $$;

-- Stores a proposal in the name of the login, and sends its ticket on to review.
create or replace function payops.submit_proposal(draft payops.proposal, holds text, approvals_needed smallint)
returns void language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    -- Asking first avoids a wait on the unique index, for an approval that may want a lock of ours.
    perform pay_base.refuse(payops.holds_refusal(holds));
    insert into payops.proposal (created_at, ticket, proposed_by, resolution, reason, args, summary, channels, totals,
        facts, acts, postings, concerns)
    values (pay_base.now(), draft.ticket, session_user, draft.resolution, draft.reason, coalesce(draft.args, '{}'),
        draft.summary, coalesce(draft.channels, '{}'), coalesce(draft.totals, '{}'), draft.facts, draft.acts,
        draft.postings, payops.day_concerned(draft))
    returning id into draft.id;

    update payops.ticket t
    set proposal_id = draft.id, holds = submit_proposal.holds,
        approvals_needed = greatest(submit_proposal.approvals_needed, payops.approvals_for(draft.totals))
    where t.id = draft.ticket;

    perform payops.move_tickets(array[t.id], 'propose', w.to_state, true, draft.reason, draft.resolution)
    from payops.ticket t join payops.transition w on w.from_state = t.state and w.action = 'propose'
    where t.id = draft.ticket;
exception when unique_violation then
    perform pay_base.refuse(payops.holds_refusal(holds));
    raise;
end $$;

-- Opens a ticket that no error stands behind, already proposed by the login. The caller checks the role and audits.
create or replace function payops.open_proposed(
    type text, ref text, draft payops.proposal, holds text default null, approvals_needed smallint default 1)
returns text language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    if not exists (select from payops.ticket_type k where k.type = open_proposed.type) then
        raise exception 'the ticket type % is not registered', type;
    end if;
    insert into payops.ticket (id, created_at, type, state, channel, ref, amount, currency)
    select payops.next_ticket(payops.ticket_prefix()), pay_base.now(), type, 'pending',
        case cardinality(draft.channels) when 1 then draft.channels[1] end, ref,
        case count(*) when 1 then min(t.value::numeric) end, case count(*) when 1 then min(t.key) end
    from jsonb_each_text(draft.totals) t
    returning id into draft.ticket;
    perform payops.submit_proposal(draft, holds, approvals_needed);
    return draft.ticket;
end $$;

create or replace function payops.open_ticket(
    type text, resolution text, reason text, args jsonb, summary jsonb, ref text default null,
    channels text[] default '{}', totals jsonb default '{}', holds text default null,
    approvals_needed integer default 1)
returns text language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    draft payops.proposal;
begin
    draft.resolution := resolution;
    draft.reason := reason;
    draft.args := args;
    draft.summary := summary;
    draft.channels := channels;
    draft.totals := totals;
    return payops.open_proposed(type, ref, draft, holds, approvals_needed::smallint);
end $$;

-- The effect of an action whose whole work is to open a ticket.
create or replace function payops.opened(ticket text) returns payops.effect
language sql stable
return payops.effect('done',
    pay_base.message('ticket_opened', 'Opened %s for approval.', ticket),
    null, jsonb_build_object('ticket', ticket), screen => 'tickets', ref => ticket);
