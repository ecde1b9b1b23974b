-- The one gate through which people change things: role, reason, limits, idempotency, chunks and audit.
-- Locks are taken in this order: request, the channel's books, error, ticket, the source's rows, audit chain.

create or replace function payops.derived_request(request_id uuid, part text) returns uuid
language sql stable
return encode(substr(sha256(uuid_send(request_id) || convert_to(part, 'UTF8')), 1, 16), 'hex')::uuid;

-- Calls a perform function; a refusal that it raises undoes its work and becomes the outcome.
create or replace function payops.attempt(action payops.action, step payops.step) returns payops.effect[]
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    effects payops.effect[];
    effect payops.effect;
    refusal text;
begin
    for effect in execute format('select * from %s($1)', action.perform) using step loop
        effect.id := coalesce(step.id, effect.id);
        effects := effects || effect;
    end loop;
    -- A preview that refused may have given nothing to expect. Its refusal says more than "stale" would.
    if step.id is not null and step.expected is null and effects[1].outcome = 'stale' then
        perform pay_base.refuse(payops.look(action.preview, step, step.id) -> 'refusal');
    end if;
    return effects;
exception when sqlstate 'PY001' then
    get stacked diagnostics refusal = pg_exception_detail;
    return array(select payops.effect('refused', refusal::jsonb, id => i) from unnest(step.ids) i);
end $$;

-- Performs as many of step.ids as it can without making anyone wait long; at least one.
--
-- Only one record's locks are taken in the fixed order, so a chunk that waited for the next record's could deadlock
-- with a payment. It ends instead, and it ends well before a payment that waits for it would look for a deadlock.
-- A lock timeout that strikes just as one wait gives way to the next is reported as a cancel.
--
-- A record is found by its keys, so each plan is made once.
create or replace function payops.attempt_each(action payops.action, chunk payops.step) returns payops.effect[]
language plpgsql set search_path = pg_catalog, pg_temp set plan_cache_mode = force_generic_plan as $$
declare
    patience text := current_setting('lock_timeout');
    deadline timestamptz := clock_timestamp() + interval '400 milliseconds';
    step payops.step := chunk;
    effects payops.effect[] := '{}'::payops.effect[];
begin
    for n in 1 .. cardinality(chunk.ids) loop
        step.id := chunk.ids[n];
        step.expected := chunk.expecteds[n];
        step.ids := array[step.id];
        step.expecteds := array[step.expected];
        step.request_id := payops.derived_request(chunk.request_id, step.id);
        if n = 1 then
            effects := payops.attempt(action, step);
            perform set_config('lock_timeout', '20ms', true);
        else
            begin
                effects := effects || payops.attempt(action, step);
            exception when lock_not_available or deadlock_detected or query_canceled then
                exit;
            end;
        end if;
        exit when clock_timestamp() > deadline;
    end loop;
    perform set_config('lock_timeout', patience, true);
    return effects;
end $$;

-- A record is judged by rows that others commit while we wait for its lock; an older snapshot would miss them.
create or replace function payops.require_read_committed() returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if current_setting('transaction_isolation') <> 'read committed' then
        perform pay_base.refuse('isolation',
            'Actions need the isolation level read committed, not %s. Set it and retry.',
            current_setting('transaction_isolation'));
    end if;
end $$;

-- Does the next chunk of a request, and returns how many records remain. No plan may scan a table: it is kept while the
-- request makes that table a thousand times larger.
create or replace function payops.resume(request_id uuid) returns integer
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off set enable_seqscan = off as $$
declare
    request payops.request;
    known payops.action;
    chunk payops.step;
    refusal jsonb;
    last integer;
    places jsonb;
    effects payops.effect[];
begin
    perform payops.require_read_committed();
    select * into request from payops.request r where r.id = resume.request_id and r.actor = session_user for update;
    if not found then
        perform pay_base.refuse('unknown_request', 'You have made no request %s.', request_id::text);
    elsif request.finished = request.records then
        return 0;
    end if;

    known := payops.action_named(request.screen, request.action);
    refusal := payops.role_refusal(variadic known.roles);
    last := case when known.at_once or refusal is not null then request.records
        else request.finished + request.pace end;
    chunk := payops.step(request.screen, request.action, request.args, request.id);
    chunk.totals := request.totals;
    chunk.detail := case request.records when 1 then 'full' else 'brief' end;
    select array_agg(r.id order by r.position), array_agg(r.expected order by r.position)
    into chunk.ids, chunk.expecteds
    from payops.request_record r
    where r.request_id = request.id and r.position between request.finished + 1 and last;

    if refusal is not null then
        effects := array(select payops.effect('refused', refusal, id => i) from unnest(chunk.ids) i);
    else
        if known.prepare is not null then
            execute format('select %s($1)', known.prepare) using chunk;
        end if;
        if known.at_once then
            places := (select jsonb_object_agg(u.id, u.n) from unnest(chunk.ids) with ordinality u (id, n));
            effects := array(select e from unnest(payops.attempt(known, chunk)) e order by (places -> e.id)::integer);
        else
            effects := payops.attempt_each(known, chunk);
        end if;
        if known.finish is not null then
            execute format('select %s($1)', known.finish) using chunk;
        end if;
    end if;
    if coalesce(cardinality(effects), 0) = 0 or (known.at_once and cardinality(effects) <> cardinality(chunk.ids)) then
        raise exception '% must give one outcome for each record', known.perform;
    end if;

    insert into payops.request_outcome (request_id, position, id, outcome, message)
    select request.id, request.finished + e.ordinality, e.id, e.outcome, e.message
    from unnest(effects) with ordinality e;
    -- After a chunk that ended early, the next one prepares fewer records in vain.
    update payops.request r
    set finished = r.finished + cardinality(effects), pace = least(2 * cardinality(effects), 100)
    where r.id = request.id;

    -- A missing role is one fact, however many records were named.
    perform payops.audit_append(chunk, case when refusal is null then effects else effects[1:1] end);
    return request.records - request.finished - cardinality(effects);
end $$;

-- Stores a request and does its first chunk. The same id and payload again changes nothing.
create or replace function payops.act(
    request_id uuid, screen text, action text, ids text[], expected text[], args jsonb)
returns integer language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
    known payops.action := payops.action_named(screen, action);
    step payops.step := payops.step(screen, action, args, request_id);
    digest bytea;
    earlier payops.request;
begin
    perform payops.require_read_committed();
    step.ids := payops.checked_ids(known, ids, step.args);
    if request_id is null then
        perform pay_base.refuse('bad_request', 'An action needs a request id.');
    elsif coalesce(step.reason, '') !~ '[^[:space:]]' then
        perform pay_base.refuse('no_reason', 'Every action needs a reason. Give one.');
    elsif known.on_row and cardinality(expected) is distinct from cardinality(ids) then
        perform pay_base.refuse('bad_request', 'Each record needs the expected value from its preview.');
    end if;

    digest := sha256(convert_to(jsonb_build_array(session_user, screen, action, ids, expected, args)::text, 'UTF8'));
    -- Waits for a first attempt that is still committing, so the answer after a lost reply is the true one.
    insert into payops.request (id, created_at, actor, screen, action, args, digest, totals, records)
    values (request_id, pay_base.now(), session_user, screen, action, step.args, digest, payops.weighed(known, step),
        (select count(distinct i collate "C") from unnest(step.ids) i))
    on conflict (id) do nothing;
    if not found then
        -- Locking writes, so this commit waits for a synchronous standby that the first may never have reached.
        select * into strict earlier from payops.request r where r.id = act.request_id for update;
        if earlier.digest <> digest then
            perform pay_base.refuse('request_conflict', 'The request id %s was used for something else. Use a new one.',
                request_id::text);
        end if;
        return earlier.records - earlier.finished;
    end if;

    insert into payops.request_record (request_id, position, id, expected)
    select act.request_id, row_number() over (order by f.n), f.id, f.expected
    from (
        select distinct on (u.id collate "C") u.*
        from unnest(step.ids, expected) with ordinality u (id, expected, n)
        where u.id is not null
        order by u.id collate "C", u.n
    ) f;
    return payops.resume(request_id);
end $$;

-- The records of a request that have an outcome so far, in the order in which they were named.
create or replace function payops.outcomes(request_id uuid) returns table (id text, outcome text, message jsonb)
language sql stable security definer set search_path = pg_catalog, pg_temp set jit = off set enable_seqscan = off as $$
    select r.id, r.outcome, r.message from payops.request_outcome r
    where r.request_id = outcomes.request_id
    order by r.position;
$$;

-- Audits an attempt that ended at its preview. The refusal is worked out again here, so that none can be made up.
create or replace function payops.record_refusal(screen text, action text, id text, args jsonb) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    known payops.action := payops.action_named(screen, action);
    step payops.step := payops.step(screen, action, args);
    refusal jsonb;
begin
    id := (payops.checked_ids(known, array[coalesce(id, '')], step.args))[1];
    refusal := payops.role_refusal(variadic known.roles);
    if refusal is null then
        refusal := nullif(payops.preview(screen, action, array[id], args) #> '{records,0,refusal}', 'null');
    end if;
    if refusal is not null then
        perform payops.audit_append(step, array[payops.effect('refused', refusal, id => id)]);
    end if;
end $$;

grant execute on function payops.act(uuid, text, text, text[], text[], jsonb), payops.resume(uuid),
    payops.outcomes(uuid), payops.record_refusal(text, text, text, jsonb) to payops_viewer;
