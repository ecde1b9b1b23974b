-- What an approval asks of the source: a list of acts, [{action, entity, id, args}], fixed when it is proposed.

-- A negative amount swaps the sides.
create or replace function payops.journal_act(entity text, id text, kind text, channel text, currency text,
    amount numeric, debit jsonb, credit jsonb)
returns jsonb language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    size jsonb := jsonb_build_object('amount', abs(amount)::text);
begin
    return jsonb_build_object('action', 'post', 'entity', entity, 'id', id, 'args', jsonb_strip_nulls(
        jsonb_build_object('kind', kind, 'channel', channel, 'currency', currency, 'legs', jsonb_build_array(
            (case when amount > 0 then debit else credit end) || size || '{"side": "debit"}',
            (case when amount > 0 then credit else debit end) || size || '{"side": "credit"}'))));
end $$;

create or replace function payops.mirror_acts(acts jsonb) returns jsonb
language sql stable
return (
    select jsonb_agg(jsonb_set(a.act, '{args,legs}', (
        select jsonb_agg(
            l.leg || jsonb_build_object('side', case l.leg ->> 'side' when 'debit' then 'credit' else 'debit' end)
            order by l.n desc)
        from jsonb_array_elements(a.act #> '{args,legs}') with ordinality l (leg, n))) order by a.n desc)
    from jsonb_array_elements(acts) with ordinality a (act, n));

-- The changes and postings that the acts would make, or the first refusal. A read-only source cannot say, so there
-- the legs stand as they were written, for whoever has to post them elsewhere.
create or replace function payops.preview_acts(acts jsonb, ticket text) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    writable boolean := payops.source_writable();
    act jsonb;
    seen jsonb;
    changes jsonb := '[]'::jsonb;
    postings jsonb := '[]'::jsonb;
begin
    for act in select jsonb_array_elements(acts) loop
        if writable then
            seen := payops.source_preview(act ->> 'action', act ->> 'entity', act ->> 'id',
                (act -> 'args') || jsonb_build_object('ticket', ticket));
            if seen ->> 'refusal' is not null then
                return jsonb_build_object('refusal', seen -> 'refusal');
            end if;
        else
            select jsonb_build_object('postings', jsonb_agg(jsonb_build_object('account', l.account,
                'name', coalesce(l.account, case l.role when 'receivable' then
                    coalesce(l.channel, act #>> '{args,channel}') || ' ' else '' end || l.role),
                'side', l.side, 'amount', l.amount, 'currency', act #> '{args,currency}')))
            into seen
            from jsonb_to_recordset(act #> '{args,legs}')
                l (account text, role text, channel text, side text, amount text);
        end if;
        changes := changes || coalesce(nullif(seen -> 'changes', 'null'), '[]');
        postings := postings || coalesce(nullif(seen -> 'postings', 'null'), '[]');
    end loop;
    return jsonb_build_object('changes', changes, 'postings', postings, 'notes', case when not writable and acts <> '[]'
        then jsonb_build_array(pay_base.message('read_only_ticket',
            'The source is read-only: once approved, do this elsewhere and record its reference here.')) end);
end $$;

-- Answers done or queued, or refuses. `expected` guards the record that the acts are about.
create or replace function payops.perform_acts(step payops.step, acts jsonb, expected jsonb default null)
returns payops.effect language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    effect payops.effect := payops.effect('done');
    act record;
    answer record;
    done bigint[];
    named constant jsonb := jsonb_strip_nulls(
        jsonb_build_object('ticket', step.id, 'corrects', (payops.proposal_of(step.id)).corrects));
begin
    if acts <> '[]' and not payops.source_writable() then
        return payops.effect('queued', pay_base.message('execute_elsewhere',
            'Approved. The source is read-only: do it elsewhere, then record its reference with record_done.'));
    end if;
    for act in select * from rows from (jsonb_to_recordset(acts) as (action text, entity text, id text, args jsonb))
        with ordinality a (action, entity, id, args, n)
    loop
        select * into answer from payops.ask_source(payops.derived_request(step.request_id, act.n::text), act.action,
            act.entity, act.id, expected, act.args || named);
        if answer.outcome = 'queued' then
            effect := payops.effect('queued', answer.message);
        elsif answer.outcome in ('done', 'already') then
            done := done || act.n;
        else
            perform pay_base.refuse(case when jsonb_typeof(answer.message) = 'object' then answer.message else
                pay_base.message('source_refused', 'The source answered: %s',
                    coalesce(answer.message #>> '{}', answer.outcome, 'nothing')) end);
        end if;
    end loop;
    if effect.outcome = 'queued' then
        -- So that a refusal of the rest is not taken for a refusal of the whole.
        insert into payops.source_request
            (id, created_at, requested_by, ticket, action, entity, ref, args, by_record, state, finished_at)
        select payops.derived_request(step.request_id, d.n::text), pay_base.now(), session_user, step.id,
            d.one ->> 'action', d.one ->> 'entity', d.one ->> 'id', d.one -> 'args', false, 'done', pay_base.now()
        from jsonb_array_elements(acts) with ordinality d (one, n) where d.n = any (done);
    end if;
    return effect;
end $$;

-- The preview and perform of every ticket type that is no more than its acts.
create or replace function payops.preview_proposed_acts(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return payops.preview_acts((payops.proposal_of(step.id)).acts, step.id);
end $$;

create or replace function payops.perform_proposed_acts(step payops.step) returns payops.effect
language sql volatile
return payops.perform_acts(step, (payops.proposal_of(step.id)).acts);

create or replace function payops.largest_total(totals jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return coalesce((
        select jsonb_build_object('currency', t.key, 'amount', t.value) from jsonb_each_text(totals) t
        order by t.value::numeric desc limit 1), '{}');
end $$;

create or replace function payops.approvals_note(needed integer) returns jsonb
language sql stable
return case needed
    when 1 then pay_base.message('needs_one', 'Nothing changes until an approver agrees.')
    else pay_base.message('needs_two', 'Nothing changes until two approvers agree.')
end;

-- What a draft would do, shaped for the gate.
create or replace function payops.preview_draft(draft payops.proposal, holds text, request_totals jsonb default null)
returns jsonb language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    seen jsonb := payops.preview_acts(coalesce(draft.acts, '[]'), coalesce(draft.ticket, 'new ticket'));
    needed smallint := greatest(payops.approvals_for(draft.totals), payops.approvals_for(request_totals));
    concerns date := payops.day_concerned(draft);
begin
    return seen
        || payops.largest_total(draft.totals)
        || jsonb_build_object(
            'refusal', coalesce(payops.holds_refusal(holds), seen -> 'refusal'),
            'tally', case when payops.day_is_closed(concerns)
                then pay_base.message('correction_tally', '%s × %s, correcting %s. Approvers needed: %s.', '1',
                    draft.resolution, payops.period_of(concerns), needed::text)
                else pay_base.message('proposal_tally', '%s × %s. Approvers needed: %s.', '1', draft.resolution,
                    needed::text) end,
            'notes', jsonb_build_array(draft.summary) || payops.correction_notes(concerns)
                || payops.approvals_note(needed)
                || coalesce(nullif(seen -> 'notes', 'null'), '[]'));
end $$;

-- Refuses a draft that the source would refuse, and notes in it what the source would post.
create or replace function payops.tried(draft payops.proposal) returns payops.proposal
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    seen jsonb := payops.preview_acts(draft.acts, coalesce(draft.ticket, 'new ticket'));
begin
    if seen ->> 'refusal' is not null then
        perform pay_base.refuse(seen -> 'refusal');
    end if;
    -- The balances will have moved on by the time of approval, but not the way in which each one changes.
    draft.postings := (
        select jsonb_agg(p - 'before' - 'after'
            || jsonb_build_object('change', (p ->> 'after')::numeric - (p ->> 'before')::numeric))
        from jsonb_array_elements(seen -> 'postings') p);
    return draft;
end $$;
