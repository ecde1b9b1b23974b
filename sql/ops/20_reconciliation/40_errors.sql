-- What tickets and compensation ask of errors: judge again, link, reclassify, and raise from a conflict.

create or replace function payops.recheck_errors(error_ids bigint[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    books record;
    channels text[];
begin
    -- Asked for no key at all, the planner may read the whole of a partial index.
    if cardinality(error_ids) = 0 then
        return;
    end if;
    channels := array(select distinct e.channel from payops.error e where e.id = any (error_ids));
    perform payops.lock_books(channels);
    for books in
        select e.channel, array_agg(e.kind) as kinds, array_agg(e.ref collate "default") as refs,
            array_agg(distinct e.ref collate "default") filter (where e.kind = 'account') as accounts
        from payops.error e where e.id = any (error_ids) group by e.channel
    loop
        perform payops.judge_untold(books.channel, books.kinds, books.refs);
        if books.accounts is not null then
            perform payops.judge_accounts(payops.channel_or_default(books.channel), null, books.accounts, null);
        end if;
    end loop;
    perform payops.tell_doubts(variadic channels);
end $$;

-- From now on, the channel's lines that quote `line_key` belong to the record `ref`.
create or replace function payops.link_records(channel text, kind text, line_key text, ref text, ticket text)
returns void language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    insert into payops.link values (line_key, channel, kind, ref, ticket)
    on conflict on constraint link_pkey do update set ref = excluded.ref, ticket = excluded.ticket;
end $$;

-- From now on, the record belongs to `channel`. The channel that the source names stops waiting for its line.
create or replace function payops.reclassify_record(kind text, ref text, channel text, ticket text) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    insert into payops.reclassification values (ref, kind, channel, ticket)
    on conflict on constraint reclassification_pkey do update set channel = excluded.channel, ticket = excluded.ticket;
    perform payops.judge_records(r.channel, array[kind], array[ref])
    from payops.source_records(kind, array[ref]) r where r.channel <> reclassify_record.channel;
end $$;

create or replace function payops.raise_conflict(
    channel text, kind text, ref text, channel_ref text, status text, amount numeric, currency text, at timestamptz)
returns void language plpgsql set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
begin
    perform payops.lock_books(array[channel]);
    insert into payops.conflict (channel, kind, ref, channel_ref, status, amount, currency, occurred_at)
    select channel, kind, ref, nullif(channel_ref, ''), status, coalesce(amount, 0), coalesce(upper(currency), 'XXX'),
        at
    where not exists (
        select from payops.conflict c
        where c.ref = ref and (c.channel, c.kind, c.channel_ref, c.status, c.amount)
            is not distinct from (channel, kind, nullif(channel_ref, ''), status, coalesce(amount, 0)));
    perform payops.judge_records(channel, array[kind], array[ref]);
end $$;

-- The source's conflicts that have not been taken over yet. One whose amount is 0 reports a failure.
create or replace function payops.new_conflicts() returns setof payops.conflict
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return query
    select null::bigint, n.id, n.channel, n.kind, n.ref collate "C", nullif(n.channel_ref, '') collate "C",
        case when n.amount <> 0 then 'success' else 'failed' end, coalesce(n.amount, 0), coalesce(n.currency, 'XXX'),
        n.created_at
    from payops.all_conflicts() n
    where n.kind in (select k.kind from payops.record_kinds() k) and n.channel is not null and n.ref is not null
        and not exists (select from payops.conflict c where c.source_id = n.id)
    order by n.created_at, n.id;
end $$;

-- The caller holds the channel's books, and judges the records.
create or replace function payops.take_conflicts(channel text) returns setof payops.conflict
language sql set search_path = pg_catalog, pg_temp as $$
    insert into payops.conflict (source_id, channel, kind, ref, channel_ref, status, amount, currency, occurred_at)
    select n.source_id, n.channel, n.kind, n.ref, n.channel_ref, n.status, n.amount, n.currency, n.occurred_at
    from payops.new_conflicts() n where n.channel = take_conflicts.channel
    returning *
$$;

-- Raises errors from the source's new conflicts, and returns how many of those there were.
create or replace function payops.raise_conflicts() returns integer
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    channels text[];
    conflicts payops.conflict[];
    taken integer;
begin
    perform payops.require_role('operator', 'oncall', 'worker');
    channels := array(select distinct n.channel from payops.new_conflicts() n);
    perform payops.lock_books(channels);
    -- All are read first, since judging may write to the source.
    conflicts := array(select c from unnest(channels) channel, payops.take_conflicts(channel) c);
    perform payops.judge_untold(c.channel, array_agg(c.kind), array_agg(c.ref collate "default"))
    from unnest(conflicts) c group by c.channel;
    perform payops.tell_doubts(variadic channels);
    taken := cardinality(conflicts);
    if taken > 0 then
        perform payops.audit_log('raise_conflicts', 'errors', null, null, null, jsonb_build_object('conflicts', taken));
    end if;
    return taken;
end $$;

grant execute on function payops.raise_conflicts() to payops_operator, payops_oncall, payops_worker;
