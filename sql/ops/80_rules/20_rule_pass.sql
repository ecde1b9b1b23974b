-- A pass of the format and audit rules: queue what is new in the source, and judge what is due.
--
-- A row's created_at lies before its commit, so a reader that only moved forward would miss the slow ones. Each pass
-- therefore notes the transactions that are running. It stays behind the young ones, goes past the old ones, and reads
-- the lifetime of each again when it has ended. The findings' key keeps a second reading from reporting twice.

-- Updates the list of running transactions, and returns the time up to which the source is to be read now.
create or replace function payops.rule_horizon(pass payops.rule_pass) returns timestamptz
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    patience constant interval := interval '30 seconds';
    at constant timestamptz := pay_base.now();
    delay constant interval := payops.setting('rule_delay')::interval;
    previous constant timestamptz := coalesce(pass.passed_at, (select min(s.read_until) from payops.rule_stream s));
    live text[];
    prepared text[];
    ended timestamptz;
begin
    -- Unlike a transaction's start, its virtual id is shown to every login, and it has one before it first writes.
    live := array(
        select l.pid || ' ' || l.virtualxid from pg_locks l left join pg_stat_activity a on a.pid = l.pid
        where l.locktype = 'virtualxid' and l.virtualxid = l.virtualtransaction and l.pid <> pg_backend_pid()
            and (a.pid is null or a.datname = current_database() and a.usesysid is not null));
    prepared := array(select p.transaction::text from pg_prepared_xacts p where p.database = current_database());
    select min(r.value::timestamptz) into ended from jsonb_each_text(pass.running) r
    where r.key <> all (live || prepared);

    update payops.rule_stream s set again = s.again + tstzmultirange(tstzrange(ended - delay, s.read_until, '(]'))
    where ended - delay < s.read_until;
    -- A prepared transaction may be one that has just left the list under its other name.
    select coalesce(jsonb_object_agg(t, coalesce((pass.running ->> t)::timestamptz,
        least(previous, case when t = any (prepared) then ended end))), '{}')
    into pass.running from unnest(live || prepared) t;
    update payops.rule_pass set passed_at = greatest(at, previous), running = pass.running;
    return least(at, (select min(r.value::timestamptz) from jsonb_each_text(pass.running) r
        where r.value::timestamptz > at - patience)) - delay;
end $$;

-- Queues the records that the first rows after a time are about, and returns the time up to which it has read.
create or replace function payops.read_stream(view_name text, after timestamptz, until timestamptz, most integer)
returns timestamptz language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    at constant timestamptz := pay_base.now();
    key constant text := case when view_name in ('orders', 'refunds') then 'id' else 'ref' end;
    kinds text[];
    refs text[];
    last timestamptz;
begin
    -- A message does not say what kind of record it is about.
    kinds := array(
        select distinct r.kind from payops.rule r
        where r.is_on and r."group" <> 'risk' and (key = 'ref' or payops.screen_of(r.kind) = view_name));
    if kinds = '{}' or not payops.source_has(view_name, key) then
        return until;
    end if;
    -- least() is for a zoneless column on the night when the clocks go back.
    execute format('select array_agg(ref), max(at) from (
            select s.%1$I::text as ref, %2$s as at from payops_source.%3$I s
            where s.created_at > least(%4$s, %5$s - make_interval(secs => extract(epoch from $2 - $1)))
                and s.created_at <= %5$s
            order by s.created_at fetch first %6$s rows with ties) page',
        key, payops.source_expression(view_name, 'created_at'), view_name,
        payops.source_time(view_name, 'created_at', '$1'), payops.source_time(view_name, 'created_at', '$2'), most)
    into refs, last using after, until;

    if key = 'ref' and refs is not null then
        insert into payops.rule_watch as w (due_at, kind, ref)
        select at, 'refund', r.id from payops.refunds_by_id(refs) r where 'refund' = any (kinds)
        on conflict (ref, kind) do update set due_at = at where w.due_at > at;
        kinds := array_remove(kinds, 'refund');
    end if;
    insert into payops.rule_watch as w (due_at, kind, ref)
    select distinct at, k, r from unnest(kinds) k, unnest(refs) r where r is not null
    on conflict (ref, kind) do update set due_at = at where w.due_at > at;
    return case when cardinality(refs) >= most and last > after then least(last, until) else until end;
end $$;

-- Judges records that have left the queue, and puts back those that may still change: the older, the later.
create or replace function payops.judge_by_rules(kind text, refs text[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_column
declare
    at constant timestamptz := pay_base.now();
    watched constant interval := payops.setting('rule_watch')::interval;
    rules constant payops.rule[] := array(
        select r from payops.rule r where r.is_on and r."group" <> 'risk' and r.kind = judge_by_rules.kind);
begin
    with rule as materialized (
        select r.*, r.condition::jsonpath as path from unnest(rules) r
    ), record as materialized (
        select * from payops.audit_facts(judge_by_rules.kind, refs,
            exists (select from rule r where r.path::text ~ 'orders_last_hour'))
    ), verdict as materialized (
        select r.code, r.version, d.ref, pay_base.holds(r.path, d.facts) as holds from record d, rule r
    ), found as (
        insert into payops.rule_finding
            (created_at, rule, "group", action, kind, ref, order_id, amount, currency, channel, condition, facts)
        select at, r.code, r."group", r.action, r.kind, d.ref,
            case r.kind when 'payment' then d.ref else d.facts ->> 'order_id' end, (d.facts ->> 'amount')::numeric,
            d.facts ->> 'currency', nullif(d.facts ->> 'channel', ''), r.condition, d.facts
        from verdict v join rule r using (code) join record d using (ref)
        where v.holds
            -- Asking first spares the numbers of findings a gap, and `offset` keeps it a look-up by key.
            and not exists (
                select from payops.rule_finding f where (f.ref, f.kind, f.rule) = (d.ref, r.kind, r.code) offset 0)
        order by d.created_at, d.ref, r.priority desc, r.code
        on conflict do nothing
    ), faulted as (
        insert into payops.rule_fault as f
        select v.code, v.version, count(*), at, max(v.ref) from verdict v where v.holds is null group by 1, 2
        on conflict (rule) do update
        set count = excluded.count + case when f.version = excluded.version then f.count else 0 end,
            version = excluded.version, last_at = at, last_ref = excluded.last_ref
    )
    insert into payops.rule_watch (due_at, kind, ref)
    select at + least(greatest(w.waited / 4, interval '1 minute'), interval '6 hours'), judge_by_rules.kind, d.ref
    from record d,
        lateral (select case when d.facts ->> 'delivery' in ('none', 'pending')
            then (d.facts ->> 'undelivered_minutes')::float8 * interval '1 minute'
            when (d.facts ->> 'state' = any (payops.paid_states() || '{failed,closed}')) is not true
            then at - d.created_at end) w (waited)
    where w.waited < watched
    on conflict do nothing;
end $$;

-- Does a bounded share of the work, and returns whether more is waiting. If another worker is at it, it does nothing.
create or replace function payops.run_rules(most integer default 2000) returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off set enable_seqscan = off as $$
declare
    at constant timestamptz := pay_base.now();
    pass payops.rule_pass;
    horizon timestamptz;
    stream payops.rule_stream;
    span tstzrange;
    due record;
begin
    perform payops.require_role('worker'), payops.require_read_committed();
    if (most between 1 and 10000) is not true then
        perform pay_base.refuse('value_out_of_range', '%s must be from %s to %s.', 'most', '1', '10000');
    end if;
    select * into pass from payops.rule_pass for update skip locked;
    if not found then
        return false;
    end if;
    horizon := payops.rule_horizon(pass);

    -- A backlog waits in the source, not in the queue.
    if not exists (select from payops.rule_watch w where w.due_at <= at order by w.due_at offset most - 1) then
        for stream in select * from payops.rule_stream loop
            if stream.read_until < horizon then
                stream.read_until := payops.read_stream(stream.name, stream.read_until, horizon, most);
            end if;
            for span in select * from unnest(stream.again) limit 1 loop
                stream.again := stream.again - tstzmultirange(
                    tstzrange(null, payops.read_stream(stream.name, lower(span), upper(span), most), '(]'));
            end loop;
            update payops.rule_stream s set read_until = stream.read_until, again = stream.again
            where s.name = stream.name;
        end loop;
    end if;
    for due in
        with taken as (
            delete from payops.rule_watch w
            where w.ctid = any (array(
                select n.ctid from payops.rule_watch n where n.due_at <= at order by n.due_at limit most))
            returning w.kind, w.ref
        )
        select t.kind, array_agg(t.ref) as refs from taken t group by t.kind order by t.kind
    loop
        perform payops.judge_by_rules(due.kind, due.refs);
    end loop;
    return exists (select from payops.rule_stream s where s.read_until < horizon or s.again <> '{}')
        or exists (select from payops.rule_watch w where w.due_at <= at);
end $$;

-- `behind` is the age of the oldest work that is waiting.
create or replace view payops.rule_progress as
select p.passed_at, greatest(interval '0', pay_base.now() - least(
        (select min(s.read_until) from payops.rule_stream s), (select min(w.due_at) from payops.rule_watch w)))
    as behind
from payops.rule_pass p;

grant select on payops.rule_progress to payops_viewer;
grant execute on function payops.run_rules(integer) to payops_worker;
