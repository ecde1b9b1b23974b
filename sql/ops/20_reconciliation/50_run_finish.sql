-- The last step of a run, which alone holds the channel's books, and the ticket for what a replacement would close.

-- Indexes the doubtful records' lines on earlier deliveries. They are copied from the packs, never taken from the
-- client: a person's recheck must not add to what the worker fetched.
create or replace function payops.index_stored_lines(run payops.run) returns void
language plpgsql set search_path = pg_catalog, pg_temp set jit = off set enable_bitmapscan = off set enable_seqscan = off as $$
declare
    stored payops.delivery;
begin
    for stored in
        select * from payops.delivery d
        where d.channel = run.channel and d.date between run.first_date and run.last_date and d.is_current
            and d.run_id <> run.id and d.lines > 0
    loop
        insert into payops.line
        select l.*
        from (select distinct k.kind, k.ref from payops.run_key k where k.run_id = run.id and k.date = stored.date) k,
            payops.packed_lines(stored.id, stored.partition_bits, k.kind, k.ref) l;
    end loop;
end $$;

-- Makes the run's deliveries current, and notes the records of the lines that they replace.
create or replace function payops.switch_deliveries(run payops.run) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    with retired as (
        update payops.delivery d set is_current = false
        from payops.batch b
        where b.channel = run.channel and b.run_id = run.id and d.batch_id = b.id and d.is_current
            and d.revision < b.revision
        returning d.id, d.date
    )
    insert into payops.run_key
    select run.id, r.date, l.record_kind, coalesce(l.moved_to, l.key)
    from retired r join payops.line l on l.delivery_id = r.id
    where l.record_kind is not null;

    update payops.delivery d set is_current = true
    where d.channel = run.channel and d.date between run.first_date and run.last_date and d.run_id = run.id;

    update payops.batch b
    set kinds = payops.covered_kinds(array(select d.id from payops.delivery d where d.batch_id = b.id and d.is_current))
    where b.channel = run.channel and b.date between run.first_date and run.last_date and b.run_id = run.id;
end $$;

create or replace function payops.held_totals(run_id bigint) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (
        select jsonb_object_agg(t.currency, t.amount)
        from (select e.currency, sum(payops.at_stake(e)) as amount from payops.error e where e.held_by = run_id group by 1) t);
end $$;

create or replace function payops.held_summary(run payops.run) returns jsonb
language sql stable
return pay_base.message('replacement_closes',
    'The statement that %s loaded for %s on %s closes or lowers %s open errors.',
    run.run_by, run.channel, payops.day_span(run.first_date, run.last_date),
    (select count(*) from payops.error e where e.held_by = run.id)::text);

create or replace function payops.run_outcome(run payops.run) returns jsonb
language sql stable set search_path = pg_catalog, pg_temp as $$
    with found as materialized (
        select e.date, e.type, e.currency, count(*) as count, sum(greatest(e.difference, e.difference * 0)) as surplus,
            -sum(least(e.difference, e.difference * 0)) as shortage
        from payops.error e
        where e.channel = run.channel and e.date between run.first_date and run.last_date and e.state = 'open'
        group by 1, 2, 3
    )
    select jsonb_build_object(
        'batches', (
            select jsonb_agg(jsonb_build_object('id', case when run.dry then 0 else b.id end,
                'date', payops.day_span(b.date, b.date), 'action', b.action, 'three_way', b.three_way,
                'lines', (select sum(d.lines) from payops.delivery d where d.batch_id = b.id and d.is_current),
                'errors', (select coalesce(sum(f.count), 0) from found f where f.date = b.date),
                'pooled', (
                    select count(*) from payops.bridge_item i
                    where i.reason = 'pool' and i.channel = b.channel and i.date = b.date)) order by b.date)
            from payops.batch b
            where b.channel = run.channel and b.date between run.first_date and run.last_date and b.run_id = run.id),
        'findings', (
            select coalesce(jsonb_agg(t order by t.type, t.currency), '[]')
            from (
                select f.type, f.currency, sum(f.count) as count, sum(f.surplus)::text as surplus,
                    sum(f.shortage)::text as shortage
                from found f group by 1, 2
            ) t),
        'held', (select count(*) from payops.error e where e.held_by = run.id))
$$;

-- The records with an open error or a pool entry that a run judges again: all that its days bear on, and the newest of
-- the rest. Those others can only have changed on the platform, so a great backlog need not slow every later day; their
-- own day's recheck takes them all. A replacement takes everything, since it must know what it closes.
create or replace function payops.unsettled(run payops.run, buffer_days integer) returns table (kind text, ref text)
language sql stable
begin atomic
    select e.kind, e.ref from payops.error e
    where e.channel = run.channel and e.date between run.first_date and run.last_date and e.state = 'open'
        and e.kind <> 'account'
    union all
    (select e.kind, e.ref from payops.error e where e.state = 'open' and e.channel = run.channel and e.kind <> 'account'
        order by e.id desc limit case when run.mode <> 'replace' then 1000 end)
    union all
    select i.kind, i.ref from payops.bridge_item i
    where i.reason = 'pool' and i.channel = run.channel and i.date between run.first_date - buffer_days and run.last_date + 1
    union all
    (select i.kind, i.ref from payops.bridge_item i where i.reason = 'pool' and i.channel = run.channel
        order by i.date desc, i.id desc limit 1000);
end;

-- A channel that is late may serve an earlier day's statement under today's name. Zipped or stamped anew it has another
-- SHA-256, but the same packs.
create or replace function payops.stale_file_refusal(run payops.run) returns jsonb
language sql stable set search_path = pg_catalog, pg_temp as $$
    select pay_base.message('lines_elsewhere',
        'The statement has the same lines as that of %s. If that is right, a person can load it.',
        payops.day_span(o.date, o.date))
    from payops.delivery d
    join payops.delivery o on (o.channel, o.lines) = (d.channel, d.lines) and o.date between d.date - 31 and d.date + 31
    where d.channel = run.channel and d.date between run.first_date and run.last_date and d.run_id = run.id
        -- A dry run of one day stores no packs to compare.
        and exists (select from payops.pack p where p.delivery_id = d.id)
        and o.is_current and o.date <> d.date and not exists (
            select from payops.pack p
            where p.delivery_id = d.id and p.lines is distinct from (
                select q.lines from payops.pack q where q.delivery_id = o.id and q.partition = p.partition))
    limit 1
$$;

-- Returns {batches, findings, opened, closed, held, ticket}. After a dry run the caller can only roll back.
create or replace function payops.run_finish(run_id bigint) returns jsonb
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off set work_mem = '64MB' as $$
#variable_conflict use_variable
declare
    run constant payops.run := payops.run_in_progress(run_id);
    channel constant payops.channel := payops.channel_or_default(run.channel);
    plain payops.run := run;
    conflicts payops.conflict[];
    keys refcursor;
    before record;
    after record;
    outcome jsonb;
begin
    if payops.is_fetching() then
        perform pay_base.refuse(payops.stale_file_refusal(run));
    end if;
    perform payops.lock_books(array[run.channel]);

    -- What the platform has mended closes by itself, and must not be taken for the replacement's doing. A callback
    -- that puts money in doubt gets its error first, so that a person's file cannot end it unseen.
    plain.mode := 'load';
    conflicts := array(select c from payops.take_conflicts(run.channel) c);
    open keys for
        select o.kind, o.ref collate "C" from payops.unsettled(run, channel.buffer_days) o where run.mode = 'replace'
        union
        select c.kind, c.ref from unnest(conflicts) c
        where c.kind <> 'payment' and c.status = 'success' and not payops.is_fetching()
        order by 1, 2;
    before := payops.judge_all(channel, keys, plain);

    perform payops.switch_deliveries(run);
    perform payops.index_stored_lines(run);
    insert into payops.run_key select run.id, run.first_date, c.kind, c.ref from unnest(conflicts) c;
    open keys for
        select k.kind, k.ref from payops.run_key k where k.run_id = run.id
        union
        select o.kind, o.ref from payops.unsettled(run, channel.buffer_days) o
        union
        select w.kind, w.ref from payops.watch w
        where w.date between run.first_date and run.last_date and w.channel = run.channel
        union
        select i.kind, i.ref from payops.bridge_item i
        where i.channel = run.channel and i.date between run.first_date and run.last_date
        order by 1, 2;
    after := payops.judge_all(channel, keys, run);
    delete from payops.run_key k where k.run_id = run.id;

    outcome := payops.run_outcome(run)
        || jsonb_build_object('opened', before.opened + after.opened, 'closed', before.closed + after.closed);
    if run.dry then
        return outcome;
    end if;

    if (outcome ->> 'held')::bigint > 0 then
        outcome := outcome || jsonb_build_object('ticket', payops.open_ticket('replacement', 'accept',
            coalesce(run.reason, case run.mode when 'replace' then 'The statement was replaced.'
                else 'The statement would free money that is in doubt.' end),
            jsonb_build_object('run', run.id), payops.held_summary(run), outcome #>> '{batches,0,id}',
            array[run.channel], payops.held_totals(run.id)));
    end if;
    update payops.run r set finished = true where r.id = run.id;
    perform payops.tell_doubts(run.channel);
    perform payops.audit_restated(run);
    perform payops.audit_log('reconcile', 'batches', b ->> 'id', run.reason, null,
        (b - 'id') || (outcome - '{batches,findings}'::text[]) || jsonb_build_object('channel', run.channel, 'files', (
            select jsonb_agg(jsonb_build_object('name', d.file_names[s.file], 'sha256', encode(s.sha256, 'hex')))
            from payops.delivery d join payops.statement_file s on s.delivery_id = d.id
            where d.batch_id = (b ->> 'id')::bigint and d.run_id = run.id)))
    from jsonb_array_elements(outcome -> 'batches') b;
    return outcome;
end $$;

create or replace function payops.preview_replacement(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    run constant payops.run := (select r from payops.run r where r.id = (step.args ->> 'run')::bigint);
begin
    return jsonb_build_object(
        'notes', jsonb_build_array(payops.held_summary(run)),
        'evidence', (
            select jsonb_agg(jsonb_build_object('at', d.loaded_at, 'source', d.loaded_by, 'says',
                pay_base.message('revision_file', 'revision %s of %s: %s, %s lines, SHA-256 %s', d.revision::text,
                    payops.day_span(d.date, d.date), d.file_names[s.file], s.lines::text, encode(s.sha256, 'hex')))
                order by d.id, s.file)
            from payops.delivery d join payops.statement_file s on s.delivery_id = d.id
            where d.channel = run.channel and d.date between run.first_date and run.last_date),
        'changes', (
            select jsonb_agg(jsonb_build_object('entity', 'errors', 'id', e.id::text, 'from',
                concat_ws(' ', e.type, e.ref, pay_base.money(e.difference, e.currency)), 'to', 'closed'))
            from (select * from payops.error e where e.held_by = run.id order by abs(e.difference) desc, e.id limit 20) e));
end $$;

create or replace function payops.accept_replacement(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    released bigint[];
begin
    with freed as (
        update payops.error e set held_by = null where e.held_by = (step.args ->> 'run')::bigint returning e.id
    )
    select array_agg(f.id) into released from freed f;
    if released is null then
        return payops.effect('stale', pay_base.message('nothing_held', 'No error waits for this replacement any more.'));
    end if;
    perform payops.recheck_errors(released);
    return payops.effect('done', null, null, jsonb_build_object('errors', cardinality(released)));
end $$;

call payops.register_ticket_type('replacement', 'payops.preview_replacement', 'payops.accept_replacement');

grant execute on function payops.run_finish(bigint) to payops_operator, payops_worker;
