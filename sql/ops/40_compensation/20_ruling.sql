-- The evidence table: what on-call may do to a record, what is recommended, and why. The offers, the previews,
-- the actions, an override's approval and the worker's queue all ask payops.ruling_on; the list shows its advice.

-- The first action allowed is the one recommended.
create or replace function payops.ruling(allowed text[], overrides text[], brief jsonb, why jsonb)
returns payops.ruling language sql immutable
return row(allowed, overrides, allowed[1], brief, why, null)::payops.ruling;

create or replace function payops.message_ruling(r payops.stuck_record) returns payops.ruling
language sql stable
return payops.ruling('{retry}', '{}',
    case when r.last_error is null then pay_base.message('dead', 'dead')
        else pay_base.message('dead_because', 'dead: %s', r.last_error) end,
    pay_base.message('may_retry', 'Delivery was given up. A retry sends it again under the same id.'));

-- Why resending a refund or payout could pay twice: a failed one of the same order or account may be paid. Or null.
create or replace function payops.rival_in_doubt(r payops.stuck_record) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (
        select pay_base.message('may_be_paid',
            'A channel says that it has paid %s, which had failed, so this could pay twice. Resolve that error first.',
            d.ref)
        from payops.doubt d
        where d.drawn_on = coalesce(r.account_id, r.order_id) and d.kind = r.entity
            and payops.action_reached('fail', (payops.stuck_record_of(d.kind, d.ref)).state)
        order by d.ref limit 1);
end $$;

-- What the channel's own words allow.
create or replace function payops.channel_ruling(r payops.stuck_record) returns payops.ruling
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    heard payops.hearing := payops.hear(r);
    paid payops.testimony := heard.paid;
    odd payops.testimony := heard.odd;
    failed payops.testimony := heard.failed;
    latest payops.testimony := heard.latest;
    loader text := (heard.by_hand).who;
    ruling payops.ruling;
begin
    if heard.conflict then
        return payops.ruling('{query}', '{succeed,fail}',
            pay_base.message('conflict', 'evidence in conflict'),
            pay_base.message('answers_conflict',
                'What the channel said does not agree. Ask again, or open an override.'));
    elsif odd.says is not null then
        return payops.ruling('{query}', '{succeed,fail}',
            case when odd.channel <> r.channel
                then pay_base.message('paid_elsewhere', 'paid at %s instead', odd.channel)
                else pay_base.message('paid_otherwise', 'paid %s instead', pay_base.money(odd.amount, odd.currency))
            end,
            pay_base.message('other_amount',
                '%s says that %s was paid, and the record has %s. Ask again, or open an override.',
                odd.channel, pay_base.money(odd.amount, odd.currency),
                concat_ws(' @ ', pay_base.money(r.charged, r.currency), nullif(r.channel, odd.channel))));
    elsif paid.says is not null then
        ruling := payops.ruling('{succeed,query}', '{}',
            pay_base.message('paid', '%s: paid', paid.channel),
            pay_base.message('may_succeed', '%s says that %s was paid, as on the record, so it can only succeed.',
                paid.channel, pay_base.money(paid.amount, paid.currency)));
        ruling.proof := jsonb_build_object('amount', paid.amount::text, 'currency', paid.currency,
            'channel', paid.channel, 'channel_ref', paid.channel_ref, 'fee', paid.fee::text, 'paid_at', paid.paid_at);
        return ruling;
    elsif failed.says is not null then
        return payops.ruling('{fail,query}', '{}',
            case failed.says when 'closed' then pay_base.message('closed', '%s: closed', failed.channel)
                else pay_base.message('failed', '%s: failed', failed.channel) end,
            pay_base.message('may_fail', '%s says that it was not paid and never will be, so it can only fail.',
                failed.channel));
    elsif latest.says = 'not_found' and r.entity = 'order' then
        return payops.ruling('{close,query}', '{}',
            pay_base.message('not_found', '%s: not found', latest.channel),
            pay_base.message('may_close', '%s has not seen it, but it may still arrive. Close it there first.',
                latest.channel));
    elsif latest.says = 'pending' and r.entity = 'payout' then
        return payops.ruling('{query}', '{succeed}',
            pay_base.message('pending', '%s: pending', latest.channel),
            pay_base.message('payout_pending', '%s is still at work on it, so it may yet arrive and cannot be failed.',
                latest.channel));
    elsif latest.says = 'not_found' and r.entity = 'payout' then
        return payops.unseen_payout_ruling(r, latest.channel);
    elsif latest.says = 'not_found' and payops.rival_in_doubt(r) is not null then
        return payops.ruling('{query}', '{fail}', pay_base.message('not_found', '%s: not found', latest.channel),
            payops.rival_in_doubt(r));
    elsif latest.says = 'not_found' then
        return payops.ruling('{resend,query}', '{}',
            pay_base.message('not_found', '%s: not found', latest.channel),
            pay_base.message('may_resend', '%s has not seen it, but it may still arrive. Resend it under its number.',
                latest.channel));
    elsif not payops.has_evidence_source(r.channel) then
        ruling := payops.ruling('{query}', '{succeed,fail}',
            case when loader is null then pay_base.message('no_source', 'no source of evidence')
                else pay_base.message('no_source', 'no source of evidence; a file from %s', loader) end,
            pay_base.message('no_source_at_all',
                'No worker asks its channel or fetches its statements. Check with the channel, and open an override.'));
        ruling.recommended := null;
        return ruling;
    elsif loader is not null then
        return payops.ruling('{query}', '{succeed,fail}',
            pay_base.message('by_hand', 'only a file from %s', loader),
            pay_base.message('only_by_hand',
                'A file that %s loaded moves no money without an approver. Ask the channel, or open an override.',
                loader));
    end if;
    return payops.ruling('{query}', '{succeed,fail}',
        case when latest.says = 'pending' then pay_base.message('pending', '%s: pending', latest.channel)
            when heard.silences > 1 then pay_base.message('silent', 'no answer, asked %s times', heard.silences::text)
            when heard.silences = 1 then pay_base.message('silent', 'no answer')
            else pay_base.message('not_asked', 'not asked yet') end,
        pay_base.message('no_final_answer',
            'The channel has given no final answer, and age proves nothing. Ask it, or open an override.'));
end $$;

-- The ticket whose adjustment stands for a record's money, or null. A line that quotes no number of ours is booked
-- under its channel reference, which the record learns only when it succeeds.
create or replace function payops.booked_by(r payops.stuck_record) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    its_kind text := payops.entity_kind(r.entity);
    refs text[] := array(
        select r.ref
        union select c.channel_ref from payops.channel_answer c where c.ref = r.ref and c.entity = r.entity
        union select c.channel_ref from payops.conflicts_by_ref(array[r.ref]) c where c.kind = its_kind
        union select l.channel_ref collate "default" from payops.line l
            where l.key = r.ref and l.record_kind = its_kind);
begin
    return (
        select max(a.ticket) from payops.adjustment a
        where a.ref = any (refs) and a.kind = its_kind and a.subject = 'gross'
            and (a.ref = r.ref or (a.channel = r.channel and payops.record_of(its_kind, a.ref) is null))
        group by a.ref, a.channel, a.currency having sum(a.covers) <> 0 limit 1);
end $$;

-- Why nothing, not even an approver, may take an order, refund or payout this way: {brief, why}, or null.
create or replace function payops.bar_against(r payops.stuck_record, action text) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    against text := case action when 'succeed' then 'cancel' else 'confirm' end;
    standing text;
begin
    -- A failed payout's hold is gone, and completing it takes the money anew.
    if exists (select from payops.branches_of(r) b where b.decision = against)
        and not (r.entity = 'payout' and payops.action_reached('fail', r.state))
    then
        return jsonb_build_object('brief', pay_base.message('decided_otherwise', 'but decided: %s', against),
            'why', pay_base.message('stored_decision',
                'The decision to %s its transaction is stored, and nothing can go against that.', against));
    elsif action = 'succeed' then
        standing := payops.booked_by(r);
        if standing is not null then
            return jsonb_build_object('brief', pay_base.message('adjusted', 'paid, already adjusted'),
                'why', pay_base.message('adjustment_stands',
                    'The ticket %s has booked this money, so it would be paid twice. Reverse that ticket first.',
                    standing));
        end if;
    elsif action = 'fail' and exists (
        select from payops.channel_request q
        where q.ref = r.ref and q.entity = r.entity and q.action = 'resend' and q.state = 'queued')
    then
        return jsonb_build_object('brief', pay_base.message('resend_queued', 'resend queued'),
            'why', pay_base.message('resend_under_way',
                'A resend is under way and may still pay it. Wait for its answer.'));
    end if;
    return null;
end $$;

create or replace function payops.payment_ruling(r payops.stuck_record) returns payops.ruling
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    ruling payops.ruling := payops.channel_ruling(r);
    bar jsonb;
begin
    -- Where the very action that the evidence calls for is barred, only an approver may take it the other way.
    if ruling.recommended in ('succeed', 'fail') then
        bar := payops.bar_against(r, ruling.recommended);
        if bar is not null then
            ruling := payops.ruling('{query}', '{succeed,fail}', bar -> 'brief', bar -> 'why');
            ruling.recommended := null;
        end if;
    end if;

    if exists (
        select from payops.channel_request q
        where q.ref = r.ref and q.entity = r.entity and q.action = ruling.recommended and q.state = 'queued')
    then
        ruling.brief := pay_base.message('queued', '%s queued', ruling.recommended);
        ruling.why := pay_base.message('worker_queued', 'A %s waits for the worker. Wait for its answer.',
            ruling.recommended);
        ruling.recommended := null;
    end if;
    return ruling;
end $$;

-- The ruling, but with overrides that may be barred. Sorting those out takes as long as all the rest.
create or replace function payops.advice_on(r payops.stuck_record) returns payops.ruling
language plpgsql stable set search_path = pg_catalog, pg_temp set plan_cache_mode = force_generic_plan as $$
declare
    ruling payops.ruling;
    request payops.source_request;
begin
    if r.state is distinct from payops.stuck_state(r.entity) then
        return payops.ruling('{}', '{}', null, pay_base.message('not_stuck', '%s is not stuck: it is %s.', r.ref,
            coalesce(r.state, r.status)));
    end if;
    ruling := case r.entity
        when 'message' then payops.message_ruling(r)
        when 'reservation' then payops.reservation_ruling(r)
        else payops.payment_ruling(r)
    end;

    -- However long it takes: the source may still do it, and nothing else may then have moved the same money.
    request := payops.unanswered_request(payops.entity_view(r.entity), r.ref);
    if request.id is not null then
        ruling := payops.ruling(array(select a from unnest(ruling.allowed) a where a = 'query'), '{}',
            payops.request_says(request), pay_base.message('source_queued',
                'The source was asked for a %s. Nothing else may move this money until the result is known.',
                request.action));
        ruling.recommended := null;
    end if;
    return ruling;
end $$;

create or replace function payops.ruling_on(r payops.stuck_record) returns payops.ruling
language plpgsql stable set search_path = pg_catalog, pg_temp set plan_cache_mode = force_generic_plan as $$
declare
    ruling payops.ruling := payops.advice_on(r);
begin
    if r.entity = any (payops.channel_entities()) then
        ruling.overrides := array(select a from unnest(ruling.overrides) a where payops.bar_against(r, a) is null);
    end if;
    return ruling;
end $$;

-- Why the ruling does not allow an action, or null where it does.
create or replace function payops.ruling_refusal(r payops.stuck_record, ruling payops.ruling, action text) returns jsonb
language sql stable
return case when action <> all (ruling.allowed) then
    coalesce(case when r.state = 'processing' and action in ('succeed', 'fail') then
        payops.bar_against(r, action) -> 'why' end, ruling.why)
end;

-- For the list, where a record with an override waits for an approver. The cost makes the planner run this after the
-- sort and the limit, on the rows that are shown.
create or replace function payops.ruling_of(entity text, ref text) returns payops.ruling
language plpgsql stable security definer cost 10000 set search_path = pg_catalog, pg_temp as $$
declare
    r payops.stuck_record := payops.stuck_record_of(entity, ref);
    ruling payops.ruling := payops.advice_on(r);
    ticket text := case when cardinality(ruling.overrides) > 0 then payops.live_override(r) end;
begin
    if ticket is not null then
        ruling.brief := pay_base.message('overridden', 'override %s', ticket);
        ruling.recommended := null;
    elsif ruling.recommended is not null then
        ruling.brief := coalesce((
            select case when q.state = 'failed' and q.action = ruling.recommended then payops.request_says(q) end
            from payops.source_request q where q.ref = r.ref and q.entity = payops.entity_view(r.entity)
            order by q.position desc limit 1), ruling.brief);
    end if;
    return ruling;
end $$;

create or replace function payops.stuck_why(id text) returns jsonb
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
    select (payops.ruling_on(payops.stuck_target(id, null))).why
$$;

grant execute on function payops.ruling_of(text, text), payops.stuck_why(text) to payops_viewer;
