-- Everything that was heard about a record, and who it was heard from. 20_ruling.sql rules on it.

-- Only a paid record's line can be packed away, so one probe shows that no statement has a record in `processing`.
create or replace function payops.has_indexed_line(ref text) returns boolean
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return exists (select from payops.line l where l.key = ref)
        or exists (select from payops.line l where l.moved_to = ref);
end $$;

-- The lines about a record as the worker fetched them, given those on `current` statements. What a person loads neither
-- reverses one of them, nor takes a reversal upon itself, nor replaces one.
create or replace function payops.fetched_lines(kind text, ref text, current payops.record_line[])
returns payops.record_line[] language plpgsql stable set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
begin
    return payops.with_reversals(array(
        select jsonb_populate_record(l, '{"reversed": false}') from unnest(current) l where l.fetched
        union all
        select payops.as_record_line(l, d)
        from payops.line l, lateral (select * from payops.delivery d where d.id = l.delivery_id offset 0) d
        where ((l.key = ref and l.moved_to is null) or l.moved_to = ref) and l.record_kind = kind
            and d.fetched and not d.is_current and not exists (
                select from payops.delivery later join payops.run u on u.id = later.run_id
                where later.batch_id = d.batch_id and later.revision > d.revision and later.fetched
                    and u.mode = 'replace')));
end $$;

create or replace function payops.testimony_of(r payops.stuck_record) returns setof payops.testimony
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    its_kind text := payops.entity_kind(r.entity);
    lines payops.record_line[];
begin
    if r.entity <> all (payops.channel_entities()) then
        return;
    elsif r.state is distinct from 'processing' or payops.has_indexed_line(r.ref) then
        lines := array(select l from payops.lines_of(its_kind, r.ref) l);
        lines := payops.fetched_lines(its_kind, r.ref, lines)
            || array(select l from unnest(lines) l where not l.fetched);
    end if;
    return query
    select a.created_at, a.id, 'answer', a.recorded_by, a.asked, a.channel, a.answer, a.amount, a.currency,
        a.channel_ref, a.fee, a.paid_at, a.detail
    from payops.channel_answer a where a.ref = r.ref and a.entity = r.entity
    union all
    select l.loaded_at, null, case when l.fetched then 'statement' else 'file' end, l.loaded_by, null, l.channel,
        case when l.kind = 'reversal' then 'failed' when l.status <> 'success' then l.status
            when l.reversed and l.fetched then 'failed' else 'paid' end,
        l.amount, l.currency, l.channel_ref collate "default",
        case when coalesce(l.fee_currency, l.currency) = l.currency then l.fee end, l.occurred_at, l.file_name
    from unnest(lines) l
    -- A reversal that the worker fetched shows in the line that it reverses, if it fetched that too.
    where l.kind = its_kind or (l.kind = 'reversal' and l.status = 'success' and not (l.fetched and exists (
        select from unnest(lines) o where o.fetched and o.reversed and o.status = 'success' and o.channel = l.channel)))
    union all
    select c.created_at, null, 'callback', null, null, c.channel, case c.amount when 0 then 'failed' else 'paid' end,
        c.amount, c.currency, c.channel_ref, null, null, null
    from payops.conflicts_by_ref(array[r.ref]) c where c.kind = its_kind
    order by 1, 2, 12, 10;
end $$;

-- Whether a "paid" is about this record's own money.
create or replace function payops.paid_as_charged(r payops.stuck_record, channel text, amount numeric, currency text)
returns boolean language sql immutable
return (amount, currency, channel) is not distinct from (r.charged, r.currency, coalesce(r.channel, channel));

-- A final word stands for good, so that a later one can only put it in conflict.
create or replace function payops.hear(r payops.stuck_record) returns payops.hearing
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    t payops.testimony;
    heard payops.hearing;
    failed_line payops.testimony;
    line_paid boolean := false;
    noticed boolean := false;
begin
    heard.silences := 0;
    for t in select * from payops.testimony_of(r) loop
        if t.origin = 'file' then
            heard.by_hand := t;
        elsif t.says = 'paid' then
            line_paid := line_paid or t.origin = 'statement';
            if not payops.paid_as_charged(r, t.channel, t.amount, t.currency) then
                heard.odd := t;
            elsif t.origin = 'callback' then
                noticed := true;
            else
                heard.paid := case when (heard.paid).says is null then t else heard.paid end;
                heard.latest := t;
            end if;
        elsif t.channel <> r.channel or t.origin = 'callback' then
            null; -- that another channel has not been paid says nothing about this one
        elsif t.origin = 'statement' then
            -- It is never the latest word: a statement tells of a day that ended before it was fetched.
            failed_line := case t.says when 'failed' then t else failed_line end;
        else
            heard.silences := heard.silences + (t.says = 'no_answer')::integer;
            heard.failed := case when t.says in ('failed', 'closed') then t else heard.failed end;
            -- An unanswered close or resend may have arrived, so what was known before it is out of date.
            heard.latest := case when (t.says, t.asked) = ('no_answer', 'query') then heard.latest else t end;
        end if;
    end loop;
    -- A statement lists a failed attempt beside the one that went through.
    if (heard.failed).says is null and not line_paid then
        heard.failed := failed_line;
    end if;

    t := heard.latest;
    heard.conflict := case
        when (heard.paid).says is not null then
            (heard.failed).says is not null or (heard.odd).says is not null or t.says in ('pending', 'not_found')
        when (heard.failed).says is not null then
            noticed or (heard.odd).says is not null or t.says = 'pending' or (t.says, t.asked) = ('no_answer', 'resend')
    end;
    return heard;
end $$;

create or replace function payops.has_evidence_source(channel text) returns boolean
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return exists (select from payops.served_channel s where s.name = channel or channel is null)
        or exists (select from payops.delivery d where d.channel = has_evidence_source.channel and d.fetched);
end $$;

-- The override that waits for an approver, or for the source, if there is one.
create or replace function payops.live_override(r payops.stuck_record) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (
        select t.id from payops.override_record o join payops.ticket t on t.id = o.ticket
        where o.ref = r.ref and o.entity = r.entity and payops.ticket_is_open(t.state, t.error_id)
        limit 1);
end $$;

create or replace function payops.testimony_says(t payops.testimony) returns jsonb
language sql stable
return case
    when t.origin = 'file' then case t.says
        when 'paid' then pay_base.message('file_paid', 'paid %s, in %s, loaded by %s: not evidence',
            pay_base.money(t.amount, t.currency), t.detail, t.who)
        when 'failed' then pay_base.message('file_failed', 'failed, in %s, loaded by %s: not evidence', t.detail, t.who)
        else pay_base.message('file_pending', 'pending, in %s, loaded by %s: not evidence', t.detail, t.who) end
    when t.origin = 'statement' then case t.says
        when 'paid' then pay_base.message('line_paid', 'paid %s, in %s, fetched by the worker',
            pay_base.money(t.amount, t.currency), t.detail)
        when 'failed' then pay_base.message('line_failed', 'failed, in %s, fetched by the worker', t.detail)
        else pay_base.message('line_pending', 'pending, in %s, fetched by the worker', t.detail) end
    when t.origin = 'callback' then case t.says
        when 'paid' then pay_base.message('callback_paid', 'paid %s, in a notice that the platform could not apply',
            pay_base.money(t.amount, t.currency))
        else pay_base.message('callback_failed', 'failed, in a notice that the platform could not apply') end
    when t.says = 'paid' then pay_base.message('answer_paid', 'paid %s', pay_base.money(t.amount, t.currency))
    when t.says = 'failed' and t.detail is not null then pay_base.message('answer_failed', 'failed: %s', t.detail)
    when t.says = 'failed' then pay_base.message('answer_failed', 'failed')
    when t.says = 'closed' and t.asked = 'close' then pay_base.message('answer_closed', 'closed, as we asked')
    when t.says = 'closed' then pay_base.message('answer_closed', 'closed')
    when t.says = 'pending' then pay_base.message('answer_pending', 'pending')
    when t.says = 'not_found' then pay_base.message('answer_not_found', 'not found')
    when t.detail is not null then pay_base.message('no_answer', 'no answer to our %s: %s', t.asked, t.detail)
    else pay_base.message('no_answer', 'no answer to our %s', t.asked)
end;

-- For previews, the detail view and a payment's story, oldest first. `entity` may be singular or a view's name.
create or replace function payops.evidence_of(entity text, id text)
returns table (at timestamptz, source text, says jsonb)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
    r payops.stuck_record := payops.stuck_record_of(payops.view_entity(entity), id);
begin
    return query
    select e.at, e.source, e.says from (
        -- The worker asks again and again, so a run of equal answers shows as its first and its last.
        select h.at, 1 as part, h.n, h.source, h.says from (
            select s.*, s.origin = 'answer' and (s.source, s.says) = lag((s.source, s.says)) over heard
                and (s.source, s.says) = lead((s.source, s.says)) over heard as is_repeat
            from (
                select t.at, row_number() over () as n, t.origin, t.channel as source, payops.testimony_says(t) as says
                from payops.testimony_of(r) t) s
            window heard as (order by s.n)
        ) h where h.is_repeat is not true
        union all
        select q.created_at, 0, q.id, q.requested_by, case q.state
            when 'queued' then pay_base.message('request_queued', '%s queued for the worker; not done yet', q.action)
            when 'answered' then pay_base.message('request_answered', 'asked for a %s', q.action)
            else pay_base.message('request_dropped', 'asked for a %s, dropped as no longer needed', q.action) end
        from payops.channel_request q where q.ref = r.ref and q.entity = r.entity
        union all
        select coalesce(q.finished_at, q.created_at), 2 + n.part, q.position, n.who, n.says
        from payops.source_request q,
            lateral (values (0, q.requested_by, payops.request_says(q)), (1, null, q.note)) n (part, who, says)
        where q.ref = r.ref and q.entity = payops.entity_view(r.entity) and n.says is not null
        union all
        select t.created_at, 2, null, t.id, case
            when o.message is not null and o.outcome <> 'done' then o.message
            else pay_base.message('override_state', 'override: %s', t.state) end
        from payops.override_record o join payops.ticket t on t.id = o.ticket
        where o.ref = r.ref and o.entity = r.entity
        union all
        select b.created_at, 0, null, b.id, case
            when b.decision is null then pay_base.message('branch', '%s, undecided', coalesce(b.state, b.status))
            else pay_base.message('branch_decided', '%s, decided: %s', coalesce(b.state, b.status), b.decision) end
        from payops.branches_of(r) b where r.entity = 'reservation'
        union all
        select o.created_at, -1, null, o.id,
            pay_base.message('its_order', 'its order is %s', coalesce(o.state, o.status))
        from payops.orders_by_id(array[r.order_id]) o where r.entity = 'reservation'
        union all
        select p.created_at, -1, null, p.id,
            pay_base.message('its_payout', 'its payout is %s', coalesce(p.state, p.status))
        from payops.branches_of(r) b, payops.payouts_by_id(array[b.payout_id]) p
        where r.entity = 'reservation' and b.id = r.ref
        union all
        select r.deadline, 1, null, r.ref, case when r.deadline > pay_base.now()
            then pay_base.message('deadline', 'will expire') else pay_base.message('deadline', 'expired') end
        where r.deadline is not null
        union all
        select r.created_at, 0, null, r.ref, pay_base.message('last_error', 'last error: %s', r.last_error)
        where r.last_error is not null
    ) e
    order by e.at, e.part, e.n, e.source;
end $$;

create or replace function payops.stuck_evidence(id text) returns table (at timestamptz, source text, says jsonb)
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
    select e.* from payops.stuck_target(id, null) r, payops.evidence_of(r.entity, r.ref) e
$$;

grant execute on function payops.evidence_of(text, text), payops.stuck_evidence(text) to payops_viewer;
