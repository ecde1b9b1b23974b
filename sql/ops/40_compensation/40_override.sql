-- Overrides: where the evidence decides nothing, on-call proposes an action and an approver decides.

-- With `action` null, why no override at all is possible.
create or replace function payops.override_refusal(r payops.stuck_record, ruling payops.ruling, action text)
returns jsonb language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    ticket text := payops.live_override(r);
begin
    return case
        when action not in ('confirm', 'cancel', 'succeed', 'fail') then case r.entity
            when 'reservation' then
                pay_base.message('bad_override', 'Choose what to override it to: confirm or cancel.')
            else pay_base.message('bad_override', 'Choose what to override it to: succeed or fail.') end
        when r.entity <> all (payops.action_entities(coalesce(action, 'override'))) then
            payops.not_applicable(coalesce(action, 'override'))
        when action = any (ruling.allowed) then
            pay_base.message('no_override_needed', 'The evidence allows %s, so it needs no override.', action)
        when cardinality(ruling.overrides) = 0 or action <> all (ruling.overrides) then
            payops.ruling_refusal(r, ruling, coalesce(action, ''))
        when ticket is not null then pay_base.message('live_proposal',
            'The ticket %s already has a proposal for this record. Decide that one first.', ticket)
    end;
end $$;

create or replace function payops.override_acts(r payops.stuck_record, ruling payops.ruling, action text, reason text)
returns jsonb language sql stable
return jsonb_build_array(jsonb_build_object('action', action, 'entity', payops.entity_view(r.entity), 'id', r.ref,
    'args', payops.compensation_args(r, ruling, action, coalesce(reason, 'preview'))));

create or replace function payops.override_warnings(r payops.stuck_record, action text) returns jsonb
language sql stable
return case when payops.risks_paying_twice(r, action) then jsonb_build_array(pay_base.message('may_pay_twice',
    'Its money can then be paid out again, though this payout may still arrive. That takes two approvers.'))
else '[]' end;

create or replace function payops.preview_override(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    r payops.stuck_record := payops.step_record(step);
    action text := case when step.detail <> 'offer' then coalesce(step.args ->> 'to', '') end;
    ruling payops.ruling;
    seen jsonb;
    refusal jsonb;
begin
    if r.entity <> all (payops.action_entities('override')) then
        return null;
    end if;
    ruling := payops.ruling_on(r);
    seen := payops.stuck_preview(r, ruling, step.detail);
    refusal := payops.override_refusal(r, ruling, action);
    if refusal is not null then
        return seen - 'notes' || jsonb_build_object('refusal', refusal);
    elsif step.detail = 'offer' then
        return jsonb_build_object('choices', jsonb_build_object('to', (
            select jsonb_agg(jsonb_build_object('value', o, 'recommended', false, 'about', case o
                when 'succeed' then pay_base.message('about_succeed', 'treat it as paid')
                when 'fail' then pay_base.message('about_fail', 'treat it as not paid')
                when 'confirm' then pay_base.message('about_confirm', 'post what every branch holds')
                else pay_base.message('about_cancel', 'release what every branch holds') end))
            from unnest(ruling.overrides) o)));
    end if;
    return seen || payops.preview_acts(payops.override_acts(r, ruling, action, step.reason), 'new ticket')
        || jsonb_build_object('notes', jsonb_build_array(pay_base.message('only_a_ticket',
            'This only opens a ticket. Nothing below happens until it is approved.'))
            || payops.override_warnings(r, action));
end $$;

-- What the records put at stake, as {"CNY": 12.50}. A reservation takes its siblings with it.
create or replace function payops.override_totals(records payops.stuck_record[]) returns jsonb
language sql stable
return (
    select coalesce(jsonb_object_agg(t.currency, t.amount), '{}') from (
        select s.currency, sum(s.amount) as amount from (
            select r.entity, r.ref, r.amount, r.currency from unnest(records) r
            union
            select r.entity, b.id, b.amount, b.currency from unnest(records) r, payops.branches_of(r) b
            where r.entity = 'reservation' and b.state = 'try'
        ) s where s.currency is not null and s.amount is not null group by s.currency
    ) t);

-- The money that a record takes with it, whatever state it is in.
create or replace function payops.stake_of(r payops.stuck_record) returns jsonb
language sql stable
return jsonb_build_array(r.amount, r.currency, (
    select jsonb_agg(jsonb_build_array(b.id, b.amount, b.currency) order by b.id collate "C")
    from payops.branches_of(r) b where b.amount is not null));

-- Opens one ticket for all the records that may be overridden; each of the others has its own outcome.
create or replace function payops.perform_override(step payops.step) returns setof payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    action text := coalesce(step.args ->> 'to', '');
    one payops.step := payops.step(step.screen, step.action, step.args);
    r payops.stuck_record;
    named text[] := step.ids; -- a local array is indexed in constant time, and a field is not
    expecteds text[] := step.expecteds;
    records payops.stuck_record[];
    stakes jsonb[];
    ids text[];
    seen jsonb;
    effect payops.effect;
    opened payops.effect;
    totals jsonb;
    ticket text;
begin
    -- So that two people cannot each open a ticket for one record. Approval judges the records again under the books.
    perform pg_advisory_xact_lock(hashtext('payops overrides'), 0);
    one.detail := 'brief';
    for n in 1 .. cardinality(named) loop
        one.id := named[n];
        seen := coalesce(payops.look('payops.preview_override', one, one.id),
            jsonb_build_object('refusal', payops.not_applicable(step.action)));
        r := case when seen ? 'expected' then payops.step_record(one) end;
        if seen ->> 'refusal' is not null then
            effect := payops.stuck_effect(r, 'refused', seen -> 'refusal');
        elsif expecteds[n] <> seen ->> 'expected' then
            effect := payops.stuck_effect(r, 'stale', payops.stale_message(r));
        else
            records := records || r;
            stakes := array_append(stakes, payops.stake_of(r));
            ids := ids || one.id;
            continue;
        end if;
        effect.id := one.id;
        return next effect;
    end loop;
    if ids is null then
        return;
    end if;

    r := records[1];
    totals := payops.override_totals(records);
    ticket := payops.open_ticket('override', action, step.reason, jsonb_build_object('to', action),
        case cardinality(ids)
            when 1 then pay_base.message('override_one',
                'Override to %s %s, which the evidence does not decide.', action, r.ref)
            else pay_base.message('override_many',
                'Override to %s %s records, which the evidence does not decide.', action, cardinality(ids)::text)
        end,
        ref => case cardinality(ids) when 1 then r.ref end,
        channels => array(select distinct u.channel from unnest(records) u where u.channel is not null),
        totals => totals,
        -- An amount that the source does not show may be any amount.
        approvals_needed => case when exists (
            select from unnest(records) u where u.amount is null or payops.risks_paying_twice(u, action))
        then 2 else 1 end);
    insert into payops.override_record (ticket, position, entity, ref, stake)
    select distinct on (u.entity, u.ref) ticket, u.ordinality, u.entity, u.ref, u.stake
    from (select x.*, s.stake from unnest(records) with ordinality x
        join unnest(stakes) with ordinality s (stake, ordinality) using (ordinality)) u
    order by u.entity, u.ref, u.ordinality;

    opened := payops.opened(ticket);
    for n in 1 .. cardinality(ids) loop
        effect := payops.stuck_effect(records[n], opened.outcome, opened.message, opened.after);
        effect.id := ids[n];
        return next effect;
    end loop;
end $$;

-- An undecided transaction can take new branches, which nobody has approved.
create or replace function payops.outgrown(o payops.override_record, r payops.stuck_record) returns jsonb
language sql stable
return case when payops.stake_of(r) <> o.stake then pay_base.message('outgrown',
    '%s now carries other money than when this was proposed. Reject this, and open another override.', r.ref) end;

-- Why an approved override may no longer be done to a record: evidence or a decision has come that stands against it.
create or replace function payops.overtaken(
    o payops.override_record, r payops.stuck_record, ruling payops.ruling, action text)
returns jsonb language sql stable
return coalesce(case when action <> all (ruling.overrides) then payops.ruling_refusal(r, ruling, action) end,
    payops.outgrown(o, r));

create or replace function payops.preview_override_ticket(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    action text := step.args ->> 'to';
    whole jsonb;
begin
    if step.detail = 'offer' then
        return '{}'::jsonb;
    end if;
    with part as materialized (
        select o.position, r as record, ruling.brief, ruling.why,
            r.state is not distinct from payops.stuck_state(o.entity) as stuck,
            case when payops.overtaken(o, r, ruling, action) is null
                then payops.preview_acts(payops.override_acts(r, ruling, action, null), step.id)
                else jsonb_build_object('refusal', payops.overtaken(o, r, ruling, action)) end as seen
        from payops.override_record o, payops.stuck_record_of(o.entity, o.ref) r, payops.ruling_on(r) ruling
        where o.ticket = step.id
    ), doable as materialized (
        -- Siblings share their changes, which must count once.
        select distinct on (coalesce('x' || (p.record).xid, p.position::text)) p.* from part p
        where p.seen ->> 'refusal' is null order by coalesce('x' || (p.record).xid, p.position::text), p.position
    ), tally as (
        select count(*) as records, count(*) filter (where p.stuck) as stuck, count(p.seen ->> 'refusal') as left_out
        from part p
    )
    select case
        when t.stuck = 0 then jsonb_build_object('notes', jsonb_build_array(pay_base.message('nothing_left',
            'None of its records is stuck any more. Approving only closes the ticket.')))
        when t.left_out = t.records then (select p.seen from part p where p.stuck order by p.position limit 1)
        when t.records = 1 then (
            select p.seen || jsonb_build_object('notes', payops.override_warnings(p.record, action), 'evidence',
                (select jsonb_agg(e) from payops.evidence_of((p.record).entity, (p.record).ref) e))
            from part p)
        else jsonb_build_object(
            'notes', case when t.left_out > 0 then jsonb_build_array(pay_base.message('override_tally',
                'It leaves out %s of its %s records: they are settled, or the evidence now stands against it.',
                t.left_out::text, t.records::text)) end,
            'evidence', (
                select jsonb_agg(jsonb_build_object('at', (p.record).created_at, 'source', (p.record).ref,
                    'says', coalesce(p.brief, p.why)) order by p.position)
                from part p),
            'changes', (
                select jsonb_agg(c order by d.position) from doable d, jsonb_array_elements(d.seen -> 'changes') c),
            'postings', (
                select jsonb_agg(s order by s.currency, s.side desc, s.name) from (
                    select coalesce(p.name, p.account) as name, p.side, p.currency, sum(p.amount)::text as amount
                    from doable d, jsonb_to_recordset(d.seen -> 'postings')
                        p (account text, name text, side text, amount numeric, currency text)
                    group by 1, 2, 3) s))
    end into whole from tally t;
    return whole;
end $$;

create or replace function payops.override_one(step payops.step, o payops.override_record) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    action text := step.args ->> 'to';
    r payops.stuck_record := payops.stuck_record_of(o.entity, o.ref);
    ruling payops.ruling := payops.ruling_on(r);
    effect payops.effect;
    refusal text;
begin
    if r.state is distinct from payops.stuck_state(o.entity) then
        return payops.effect(case when payops.action_reached(action, r.state) then 'already' else 'stale' end,
            ruling.why);
    end if;
    perform pay_base.refuse(payops.overtaken(o, r, ruling, action));
    step.request_id := payops.derived_request(step.request_id, o.position::text);
    effect := payops.perform_acts(step, payops.override_acts(r, ruling, action, (payops.proposal_of(step.id)).reason),
        jsonb_build_object('status', r.status, 'version', r.version));
    -- Only now is its transaction locked against another try.
    r := payops.stuck_record_of(o.entity, o.ref);
    perform pay_base.refuse(payops.outgrown(o, r));
    perform payops.judge_settled(r);
    return effect;
exception when sqlstate 'PY001' then
    get stacked diagnostics refusal = pg_exception_detail;
    return payops.effect('refused', refusal::jsonb);
end $$;

-- An approval is one transaction, so it holds each record's accounts while it takes the next one's, in no fixed order.
-- Waiting then could deadlock with a payment: a record that is busy is left stuck instead, and says so. As in
-- payops.attempt_each, a lock timeout can come as a cancel.
create or replace function payops.perform_override_ticket(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    patience text := current_setting('lock_timeout');
    holding timestamptz;
    o payops.override_record;
    effect payops.effect;
    refusal jsonb;
    queued jsonb;
    records integer := 0;
    acted integer := 0;
begin
    for o in select * from payops.override_record x where x.ticket = step.id order by x.position loop
        begin
            effect := payops.override_one(step, o);
        exception when lock_not_available or deadlock_detected or query_canceled then
            if holding is null then
                raise;
            end if;
            effect := payops.effect('refused', pay_base.message('busy',
                'A payment was using its accounts when the override was approved. Open another override for it.'));
        end;
        update payops.override_record x set outcome = effect.outcome, message = effect.message
        where x.ticket = o.ticket and x.position = o.position;

        records := records + 1;
        if effect.outcome = 'refused' then
            refusal := coalesce(refusal, effect.message);
        elsif effect.outcome in ('done', 'queued') then
            acted := acted + 1;
            queued := case effect.outcome when 'queued' then coalesce(effect.message, 'null') else queued end;
            holding := coalesce(holding, clock_timestamp());
            -- A payment that waits for us looks for a deadlock after a second, and must not find us waiting for it.
            perform set_config('lock_timeout',
                case when clock_timestamp() - holding < '500 ms' then '300ms' else '1ms' end, true);
        end if;
    end loop;
    perform set_config('lock_timeout', patience, true);

    if acted = 0 then
        perform pay_base.refuse(refusal);
        return payops.effect('stale', pay_base.message('none_stuck', 'None of its records is stuck any more.'));
    end if;
    return payops.effect(case when queued is null then 'done' else 'queued' end,
        coalesce(nullif(queued, 'null'), case when acted < records then pay_base.message('override_partly',
            'It acted on %s of its %s records. The others were settled already, or are still in stuck with the reason.',
            acted::text, records::text) end),
        null, jsonb_build_object('records', records, 'acted_on', acted));
end $$;

call payops.register_action('stuck', 'override', array['oncall'], preview => 'payops.preview_override',
    perform => 'payops.perform_override', at_once => true);
call payops.register_ticket_type('override', preview => 'payops.preview_override_ticket',
    perform => 'payops.perform_override_ticket');
