-- The worker's side of a request that the source queued: what to send, and what an answer proves.

-- Whether the record shows that a request is done (true) or never can be (false); null while it shows neither.
create or replace function payops.shown_result(q payops.source_request) returns boolean
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    r payops.stuck_record := payops.stuck_record_of(payops.view_entity(q.entity), q.ref);
begin
    if payops.action_reached(q.action, r.state) then
        -- The same call is what finishes its siblings.
        return case when r.entity <> 'reservation' or not q.by_record
            or not exists (select from payops.branches_of(r) b where b.state = 'try')
            or payops.source_preview(q.action, q.entity, q.ref, q.args) ->> 'call' is null then true end;
    end if;
    return case when r.decision <> q.action or payops.action_reached(case q.action when 'succeed' then 'fail'
        when 'fail' then 'succeed' when 'confirm' then 'cancel' when 'cancel' then 'confirm' end, r.state)
        and r.status is distinct from q.expected ->> 'status'
    then false end;
end $$;

create or replace function payops.conclude_request(q payops.source_request, done boolean, note jsonb, reference text)
returns void language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    perform payops.audit_append(
        payops.step('queued', case when done then 'source_done' else 'source_refused' end, null, q.id),
        array[payops.finish_request(q, done, note, reference)]);
end $$;

-- True if the record showed the result, which is then recorded.
create or replace function payops.conclude_by_record(q payops.source_request) returns boolean
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    done constant boolean := payops.shown_result(q);
begin
    if done is not null then
        perform payops.conclude_request(q, done, case when done
            then pay_base.message('shown_done', 'The record shows that it is done.')
            else pay_base.message('shown_otherwise', 'The record has gone the other way.') end, null);
    end if;
    return done is not null;
end $$;

-- The wait is a second at first, and doubles up to five minutes.
create or replace function payops.postpone_request(q payops.source_request, state text, note jsonb) returns void
language sql volatile
begin atomic
    update payops.source_request x
    set state = postpone_request.state, note = postpone_request.note, calling_until = null,
        next_at = pay_base.now() + least(interval '0.5 seconds' * 2 ^ least(q.attempts, 10), interval '5 minutes')
    where x.id = q.id;
end;

-- For a request that could not be sent: it waits at least half a minute.
create or replace function payops.shelve_request(q payops.source_request, state text, note jsonb) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    q.attempts := greatest(q.attempts, 6);
    perform payops.postpone_request(q, state, note);
end $$;

-- A ticket's journals go one after the other.
create or replace function payops.due_request() returns uuid
language sql stable
return (
    select q.id from payops.source_request q
    where q.finished_at is null and q.next_at <= pay_base.now() and (q.action <> 'post' or not exists (
        select from payops.source_request x
        where x.ticket = q.ticket and x.position < q.position and x.finished_at is null))
    order by q.next_at, q.position limit 1);

-- Leases the request that is due first. No row comes if none is, or if that one needed no call.
create or replace function payops.claim_source_request(lease interval)
returns table (request_id uuid, attempt integer, action text, entity text, id text, method text, call text, xid text,
    body text)
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
    q payops.source_request;
    seen jsonb;
    leased timestamptz;
begin
    perform payops.require_worker();
    perform payops.require_read_committed();
    q := payops.locked_request(payops.due_request());
    if (q.next_at <= pay_base.now()) is not true then
        return;
    end if;
    begin
        if q.by_record then
            if payops.conclude_by_record(q) then
                return;
            end if;
            seen := payops.source_preview(q.action, q.entity, q.ref, q.args);
            if seen ->> 'call' is null or seen ->> 'refusal' is not null then
                if q.attempts = 0 then
                    perform payops.conclude_request(q, false, seen -> 'refusal', null);
                else
                    perform payops.shelve_request(q, 'unknown', seen -> 'refusal');
                end if;
                return;
            end if;
        end if;
    exception when others then
        -- One record that the source chokes on must not stand in the way of the rest.
        perform payops.shelve_request(q, q.state, to_jsonb(sqlerrm));
        return;
    end;

    -- The time that was spent waiting for the books is no part of the lease.
    leased := pay_base.now() + (clock_timestamp() - now()) + lease;
    update payops.source_request x set attempts = x.attempts + 1, next_at = leased, calling_until = leased
    where x.id = q.id;
    return query
    select q.id, q.attempts + 1, q.action, q.entity, q.ref, coalesce(seen #>> '{call,method}', 'POST'),
        coalesce(seen #>> '{call,name}', q.action), coalesce(seen #>> '{call,xid}', ''),
        case when q.by_record then coalesce(seen #>> '{call,body}', '{}')
        else jsonb_build_object('request_id', q.id, 'action', q.action, 'entity', q.entity, 'id', q.ref,
            'expected', q.expected, 'args', q.args)::text end;
end $$;

create or replace function payops.has_due_request() returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
    perform payops.require_worker();
    return payops.due_request() is not null;
end $$;

-- Why a reply in payops's own protocol proves nothing.
create or replace function payops.source_reply_fault(q payops.source_request, reply jsonb) returns jsonb
language sql stable
return case
    when reply is null then pay_base.message('reply_unreadable', 'The reply is no JSON object.')
    when reply ->> 'request_id' is distinct from q.id::text then
        pay_base.message('reply_foreign', 'The reply does not carry the request id that was sent.')
    when coalesce(reply ->> 'outcome', '') not in ('done', 'already', 'stale', 'refused', 'queued') then
        pay_base.message('reply_outcome', 'The reply has no outcome that payops knows.')
    -- While the record looks unsettled, only the open request keeps its money from being booked again.
    when reply ->> 'outcome' in ('done', 'already') and q.action in ('succeed', 'fail', 'confirm', 'cancel')
        and payops.shown_result(q) is not true then
        pay_base.message('reply_unseen', 'The API says that it is done, but the record does not show it.')
end;

-- Stores what came of a call: `failure` where no 2xx answer came, else `reply` if that was a JSON object. Returns what
-- was wrong with it, or null.
create or replace function payops.record_source_reply(request_id uuid, attempt integer, reply jsonb, failure text)
returns jsonb language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
    q payops.source_request;
    outcome constant text := reply ->> 'outcome';
    said constant jsonb := to_jsonb(left(reply ->> 'message', 500));
    fault jsonb := to_jsonb(failure);
begin
    perform payops.require_worker();
    perform payops.require_read_committed();
    q := payops.locked_request(request_id);
    -- It was sent from a primary whose last commits this server never received. Nothing else would tell of the call.
    if q.id is null then
        fault := pay_base.message('request_lost',
            'The API was sent %s, which this database does not have; a failover may have lost it. Check it there.',
            request_id::text);
        perform payops.audit_append(payops.step('queued', 'source_refused', null, request_id),
            array[payops.effect('stale', fault, after => reply, id => request_id::text)]);
        return fault;
    end if;
    if not q.by_record then
        fault := coalesce(fault, payops.source_reply_fault(q, reply));
    end if;

    if q.finished_at is not null then
        if q.by_record or fault is not null or outcome = 'queued'
            or (outcome in ('done', 'already')) = (q.state = 'done')
        then
            return null;
        end if;
        fault := pay_base.message('reply_late', 'The API answered %s to %s, which is recorded as %s. Check it there.',
            outcome, q.id::text, q.state);
        update payops.source_request x set note = fault where x.id = q.id;
        perform payops.audit_append(payops.step('queued', 'source_refused', null, q.id),
            array[payops.effect('stale', fault, id => q.id::text)]);
        return fault;
    end if;

    begin
        if q.by_record then
            if payops.conclude_by_record(q) then
                return null;
            end if;
        elsif fault is null and outcome <> 'queued' and (attempt = q.attempts or outcome in ('done', 'already')) then
            -- Only the latest call's refusal counts: after an earlier one's, a later call may still do it.
            perform payops.conclude_request(q, outcome in ('done', 'already'),
                coalesce(said, case when outcome <> 'done' then to_jsonb(outcome) end),
                left(reply ->> 'reference', 200));
            return null;
        end if;
    exception when others then
        fault := to_jsonb(sqlerrm);
    end;
    -- An earlier call that ends late leaves the lease of the latest alone.
    if attempt = q.attempts then
        perform payops.postpone_request(q, case when fault is null then 'queued' else 'unknown' end,
            coalesce(fault, said));
    end if;
    return fault;
end $$;

grant execute on function payops.claim_source_request(interval), payops.has_due_request(),
    payops.record_source_reply(uuid, integer, jsonb, text) to payops_worker;
