-- Judging records: read them again, apply the rules, and make the stored errors, bridge and pool say the same.
-- Nothing else opens or closes an error, but for an approved adjustment.

-- With as many decimals as its currency has, or more where rounding would change it.
create or replace function payops.scaled(amount numeric, decimals integer) returns numeric
language sql immutable
return round(amount, greatest(min_scale(amount), decimals));

-- The names of the files that a person has brought into force in this run, or null.
create or replace function payops.files_by_hand(run payops.run, kind text) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if run.id is null or run.dry or payops.is_fetching() then
        return null;
    elsif kind = 'account' then
        return (
            select left(coalesce(string_agg(f.value, ', ' order by f.value), ''), 200)
            from payops.account_report r, jsonb_each_text(r.files) f
            where r.channel = run.channel and r.date = run.first_date and r.is_current);
    end if;
    return (
        select left(array_to_string(d.file_names, ', '), 200) from payops.delivery d
        where d.channel = run.channel and d.date between run.first_date and run.last_date and d.run_id = run.id
            and d.is_current
        limit 1);
end $$;

-- The audit rows for the events that payops.store_errors left on tickets during a run.
create or replace function payops.audit_restated(run payops.run) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    effects constant payops.effect[] := array(
        select payops.effect('done', null, null, jsonb_build_object('change', v.detail), v.ticket)
        from payops.ticket_event v where v.run_id = run.id order by v.id);
begin
    if cardinality(effects) > 0 then
        perform payops.audit_append(payops.step('tickets', 'restate', jsonb_build_object('reason', run.reason)),
            effects);
    end if;
end $$;

-- What a person's file closes or changes is written on the error's ticket in their name, as nobody has vouched for it.
-- Each look-up names only `ref`, so that no other index can tempt a planner that has no statistics yet.
create or replace function payops.store_errors(
    channel text, kind text, refs text[], findings payops.finding[], run payops.run)
returns payops.verdict
language plpgsql set search_path = pg_catalog, pg_temp set enable_nestloop = off set enable_seqscan = off as $$
#variable_conflict use_variable
declare
    prefix constant text := payops.ticket_prefix();
    moment constant timestamptz := pay_base.now();
    hold constant bigint := case when run.mode = 'replace' and not payops.is_fetching() then run.id end;
    files constant text := payops.files_by_hand(run, kind);
    verdict payops.verdict;
begin
    with known as materialized (
        select * from (select * from payops.error e where e.ref = any (refs) offset 0) e
        where e.channel = channel and e.kind = kind
    ), pair as materialized (
        select k.id, k.state, k.held_by, k.adjusted, k.ticket, k.difference as was, k.currency as was_in, f.*,
            (f.date, f.difference, f.currency, f.platform_amount, f.channel_amount, f.line_id) is distinct from
                (k.date, k.difference, k.currency, k.platform_amount, k.channel_amount, k.line_id) as differs
        from (
            select f.ref, f.type, f.line_ref, f.date, f.subject, f.currency, f.line_id,
                payops.scaled(f.difference, c.decimals) as difference,
                payops.scaled(f.platform_amount, c.decimals) as platform_amount,
                payops.scaled(f.channel_amount, c.decimals) as channel_amount
            from unnest(findings) f left join pay_base.currency c on c.code = f.currency
            where f.target = 'error'
        ) f
        full join known k on (k.ref, k.type, k.line_ref) = (f.ref, f.type, f.line_ref)
    ), new as (
        insert into payops.error (channel, date, kind, ref, type, line_ref, subject, platform_amount, channel_amount,
            difference, currency, line_id, ticket, opened_at)
        select channel, p.date, kind, p.ref, p.type, p.line_ref, p.subject, p.platform_amount, p.channel_amount,
            p.difference, p.currency, p.line_id, case when run.dry is not true then payops.next_ticket(prefix) end,
            moment
        from pair p where p.id is null
        order by p.ref, p.type, p.line_ref
        returning id
    ), renewed as (
        insert into payops.error as e (id, channel, date, kind, ref, type, line_ref, subject, platform_amount,
            channel_amount, difference, currency, line_id)
        overriding system value
        select p.id, channel, p.date, kind, p.ref, p.type, p.line_ref, p.subject, p.platform_amount, p.channel_amount,
            p.difference, p.currency, p.line_id
        from pair p where p.ref is not null and not p.adjusted
            and (p.differs or p.state = 'closed' or p.held_by is not null)
        on conflict on constraint error_pkey do update
        set (date, platform_amount, channel_amount, difference, currency, line_id, state, closed_at, held_by) = (
            excluded.date, excluded.platform_amount, excluded.channel_amount, excluded.difference, excluded.currency,
            excluded.line_id, 'open', null, null)
    ), restated as (
        insert into payops.ticket_event
            (ticket, created_at, actor, action, from_state, to_state, reason, detail, run_id)
        select p.ticket, moment, session_user, 'restate', p.standing, p.standing, run.reason,
            format('%s: %s → %s', files, pay_base.money(p.was, p.was_in),
                case when p.ref is null then 'closed' else pay_base.money(p.difference, p.currency) end), run.id
        from (
            select p.*, (select t.state from payops.ticket t where t.id = p.ticket) as standing from pair p
            where files is not null and p.state = 'open' and case when p.ref is null
                then p.held_by is null and hold is null else (p.was, p.was_in) <> (p.difference, p.currency) end
        ) p
    )
    select array(select n.id from new n) || array_agg(p.id) filter (where p.ref is not null and p.state = 'closed'),
        array_agg(p.id) filter (where p.ref is null and p.state = 'open' and p.held_by is null and hold is null),
        array_agg(p.id) filter (where p.ref is not null and p.state = 'open' and p.differs),
        array_agg(p.id) filter (where p.ref is null and p.state = 'open' and p.held_by is null and hold is not null)
    into verdict
    from pair p where not p.adjusted;

    if verdict.closed is not null then
        update payops.error e set state = 'closed', closed_at = moment where e.id = any (verdict.closed);
    end if;
    if verdict.held is not null then
        update payops.error e set held_by = hold where e.id = any (verdict.held);
    end if;
    return verdict;
end $$;

create or replace function payops.store_bridge(channel text, kind text, refs text[], findings payops.finding[])
returns void
language plpgsql set search_path = pg_catalog, pg_temp set enable_nestloop = off set enable_seqscan = off as $$
#variable_conflict use_variable
begin
    with pair as materialized (
        select k.id, f.*
        from (select * from unnest(findings) f where f.target = 'bridge') f
        full join (
            select * from (select * from payops.bridge_item i where i.ref = any (refs) offset 0) i
            where i.channel = channel and i.kind = kind
        ) k on (k.ref, k.date, k.reason, k.amount, k.currency) = (f.ref, f.date, f.type, f.difference, f.currency)
        where k.id is null or f.ref is null
    ), gone as (
        delete from payops.bridge_item i where i.id = any (array(select p.id from pair p where p.ref is null))
    )
    insert into payops.bridge_item (channel, date, kind, ref, reason, amount, currency)
    select channel, p.date, kind, p.ref, p.type, payops.scaled(p.difference, c.decimals), p.currency
    from pair p left join pay_base.currency c on c.code = p.currency where p.id is null;

    with pair as materialized (
        select k.id, f.ref, f.date
        from (select * from unnest(findings) f where f.target = 'watch') f
        full join (
            select * from (select * from payops.watch w where w.ref = any (refs) offset 0) w
            where w.channel = channel and w.kind = kind
        ) k on (k.ref, k.date) = (f.ref, f.date)
        where k.id is null or f.ref is null
    ), gone as (
        delete from payops.watch w where w.id = any (array(select p.id from pair p where p.ref is null))
    )
    insert into payops.watch (channel, date, kind, ref) select channel, p.date, kind, p.ref from pair p
    where p.id is null;
end $$;

-- Judges distinct `refs` of one kind. The caller holds the channel's books. `run` is null outside a run.
create or replace function payops.judge(channel payops.channel, kind text, refs text[], run payops.run)
returns payops.verdict
language plpgsql set search_path = pg_catalog, pg_temp set jit = off set work_mem = '64MB' as $$
declare
    facts payops.record_fact[];
    moved text[];
    lines payops.record_line[];
    findings payops.finding[];
    verdict payops.verdict;
begin
    loop
        facts := payops.record_facts(channel, kind, refs);
        moved := payops.place_lines(channel, kind, refs, facts);
        exit when cardinality(moved) = 0;
        refs := array(select distinct r from unnest(refs || moved) r);
    end loop;
    perform pay_base.refuse('unmapped_status',
        'The %s %s has the status %s, which stands for no state. Add it to the view payops_source.statuses.',
        kind, f.ref, substr(f.state, 2))
    from unnest(facts) f where starts_with(f.state, '?');
    perform pay_base.refuse('incomplete_record',
        'The %s %s is paid, but has no amount or no currency. Mend it, or the view in payops_source.', kind, f.ref)
    from unnest(facts) f where f.paid and (f.currency is null or (abs(f.amount) < 'Infinity') is not true);

    lines := payops.record_lines(channel.name, kind, facts);
    findings := payops.findings_of(channel, kind, refs, facts, lines);
    perform payops.store_unbooked(channel.name, kind, refs, facts, lines, findings);
    findings := payops.less_adjustments(channel.name, kind, refs, facts, findings);
    findings := payops.hold_doubts(channel.name, kind, facts, findings, run);

    perform payops.store_bridge(channel.name, kind, refs, findings);
    verdict := payops.store_errors(channel.name, kind, refs, findings, run);
    if run.dry is not true then
        perform payops.tickets_follow_errors(verdict.opened || verdict.closed || verdict.changed);
        perform payops.store_doubts(channel.name, kind, refs);
    end if;
    return verdict;
end $$;

-- Judges any number of records, a bounded number at a time, and counts what changed. `keys` yields (kind, ref) in that
-- order, without repeats.
create or replace function payops.judge_all(
    channel payops.channel, keys refcursor, run payops.run, out opened bigint, out closed bigint)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    chunk constant integer := 10000;
    kind text;
    refs text[] := '{}'::text[];
    next_kind text;
    next_ref text;
    verdict payops.verdict;
begin
    opened := 0;
    closed := 0;
    loop
        fetch keys into next_kind, next_ref;
        if kind is not null and (next_kind is distinct from kind or cardinality(refs) = chunk) then
            verdict := payops.judge(channel, kind, refs, run);
            opened := opened + coalesce(cardinality(verdict.opened), 0);
            closed := closed + coalesce(cardinality(verdict.closed), 0);
            refs := '{}'::text[];
        end if;
        exit when next_kind is null;
        kind := next_kind;
        refs := refs || next_ref;
    end loop;
    close keys;
end $$;

-- For a caller with several channels, which calls payops.tell_doubts once for all: the source locks records before
-- accounts only within one call.
create or replace function payops.judge_untold(channel text, kinds text[], refs text[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    keys refcursor;
begin
    perform payops.lock_books(array[channel]);
    open keys for
        select distinct k.kind, k.ref collate "C" from unnest(kinds, refs) k (kind, ref)
        where k.kind <> 'account' and k.ref is not null order by 1, 2;
    perform payops.judge_all(payops.channel_or_default(channel), keys, null);
end $$;

create or replace function payops.judge_records(channel text, kinds text[], refs text[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    perform payops.judge_untold(channel, kinds, refs);
    perform payops.tell_doubts(channel);
end $$;
