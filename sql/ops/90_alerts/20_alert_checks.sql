-- One check for each kind of alert: what is wrong now, by the thresholds among the settings. None writes.

-- A filter's term that finds any of `wanted`.
create or replace function payops.filter_term(field text, variadic wanted text[]) returns text
language sql immutable set search_path = pg_catalog, pg_temp as $$
    select field || ':' || string_agg(
        case when w ~ '[\s,"<>=]|\.\.' then '"' || replace(w, '"', '""') || '"' else w end,
        ',')
    from unnest(wanted) w where w <> ''
$$;

-- From a setting such as '10000, JPY 1500000'.
create or replace function payops.setting_amount(name text, currency text) returns numeric
language sql stable set search_path = pg_catalog, pg_temp as $$
    select coalesce((select substr(part, 5) from unnest(parts) part where left(part, 4) = currency || ' ' limit 1),
        parts[1])::numeric
    from payops.setting_list(name) parts
$$;

-- A count that stopped at `most`.
create or replace function payops.count_text(count bigint, most bigint) returns text
language sql immutable
return count::text || case when count >= most then '+' else '' end;

-- Orders that were closed unpaid are the payers' doing, and count for neither side.
create or replace function payops.check_failure_rate() returns setof payops.symptom
language sql stable set search_path = pg_catalog, pg_temp as $$
    select coalesce(c.channel, ''),
        case when c.channel is null
            then pay_base.message('failure_rate', '%s of %s payments failed (%s).', n.failed::text, n.ended::text,
                r.rate)
            else pay_base.message('failure_rate', '%s: %s of %s payments failed (%s).', c.channel, n.failed::text,
                n.ended::text, r.rate) end,
        'orders', concat_ws(' ', payops.filter_term('channel', c.channel), 'state:failed'), null::timestamptz
    from payops.setting_ago('alert_failure_window') since,
    lateral (select f.channel from payops.newest_failures(since, 10000) f
        group by 1 order by count(*) desc, 1 limit 50) c,
    lateral (
        select count(*) filter (where o.state = 'failed') as failed, count(*) as ended
        from payops.newest_orders(c.channel, since, 10000) o
        where o.state = 'failed' or o.state = any (payops.paid_states())
    ) n,
    lateral (select trim_scale(round(100.0 * n.failed / nullif(n.ended, 0), 1)) || '%') r (rate)
    where n.ended >= payops.setting('alert_failure_orders')::integer
        and 100 * n.failed > n.ended * payops.setting('alert_failure_percent')::numeric
$$;

-- A half-open breaker has yet to prove its channel, and would otherwise end the alert twice a minute.
create or replace function payops.check_breakers() returns setof payops.symptom
language sql stable set search_path = pg_catalog, pg_temp as $$
    select h.channel,
        case when h.pinned_until > pay_base.now()
            then pay_base.message('breaker_open', '%s: the breaker is pinned open.', h.channel)
            else pay_base.message('breaker_open', '%s: the breaker is open.', h.channel) end,
        'channels', payops.filter_term('id', h.channel), null::timestamptz
    from payops.channel_health h where h.breaker <> 'closed'
$$;

-- A conflict is dealt with once reconciliation has taken it and its record has no open error.
create or replace function payops.check_conflicts() returns setof payops.symptom
language sql stable set search_path = pg_catalog, pg_temp as $$
    select concat_ws('/', c.channel, c.kind),
        case c.kind when 'refund'
            then pay_base.message('conflict', '%s contradicted the final state of refunds: %s.',
                coalesce(c.channel, '?'), count(distinct c.ref)::text)
            when 'payout' then pay_base.message('conflict', '%s contradicted the final state of payouts: %s.',
                coalesce(c.channel, '?'), count(distinct c.ref)::text)
            else pay_base.message('conflict', '%s contradicted the final state of orders: %s.',
                coalesce(c.channel, '?'), count(distinct c.ref)::text) end,
        case c.kind when 'refund' then 'refunds' when 'payout' then 'payouts' else 'orders' end,
        payops.filter_term('id', variadic (array_agg(c.ref order by c.created_at desc))[:20]), max(c.created_at)
    from payops.newest_conflicts(payops.setting_ago('alert_conflict_window'), 2000) c
    where (select true from payops.conflict t where t.source_id = c.id) is null
        or (select true from payops.error e
            where e.ref = c.ref collate "C" and e.kind = c.kind and e.state = 'open' limit 1)
    group by c.channel, c.kind
$$;

-- A worker that died, until one that started later has all its jobs. payops.silence covers the case that none is left.
create or replace function payops.check_workers() returns setof payops.symptom
language sql stable set search_path = pg_catalog, pg_temp as $$
    select w.host, pay_base.message('worker_silent', 'The worker on %s is silent.', w.host), 'jobs', '',
        null::timestamptz
    from payops.workers w
    where w.state = 'silent' and w.seen_at < now() - payops.setting('alert_worker_silence')::interval
        and not exists (
            select from payops.workers n where n.state <> 'silent' and n.started_at > w.seen_at and n.jobs @> w.jobs)
    group by w.host
$$;

create or replace function payops.check_errors() returns setof payops.symptom
language sql stable set search_path = pg_catalog, pg_temp as $$
    with bound as (
        select allowed, greatest(allowed + 1, 10000) as most
            from cast(payops.setting('alert_errors_count') as bigint) allowed
    ), sums as (
        select e.currency, count(*) as errors, sum(e.amount) as amount
        from bound b, payops.oldest_open_errors(b.most) e group by 1
    )
    select '', pay_base.message('open_errors', 'Open errors: %s.', payops.count_text(n.errors, b.most)), 'errors',
        'state:open', null::timestamptz
    from bound b, (select sum(errors)::bigint from sums) n (errors) where n.errors > b.allowed
    union all
    select s.currency, pay_base.message('open_errors', 'Open errors come to %s.', pay_base.money(s.amount, s.currency)),
        'errors', 'state:open ' || payops.filter_term('currency', s.currency) || payops.but_settlements(), null
    from sums s where s.amount > payops.setting_amount('alert_errors_amount', s.currency)
$$;

-- Where the window has more flows than are read, the swing is that of its latest part.
create or replace function payops.check_swings() returns setof payops.symptom
language sql stable set search_path = pg_catalog, pg_temp as $$
    with moved as materialized (
        select f.account_id, f.currency, sum(f.amount) as net
        from payops.newest_flows(payops.setting_ago('alert_swing_window'), 20000) f group by 1, 2
    ), bound as materialized (
        select c.currency, payops.setting_amount('alert_swing_amount', c.currency) as amount
        from (select distinct currency from moved) c
    ), large as materialized (
        select m.* from moved m join bound b on b.currency is not distinct from m.currency where abs(m.net) > b.amount
    )
    select a.id, pay_base.message('balance_swing', '%s went from %s to %s.', coalesce(a.name, a.id),
            pay_base.money(trim_scale(a.balance - l.net), a.currency),
            pay_base.money(trim_scale(a.balance), a.currency)),
        'flows', payops.filter_term('account_id', a.id), null::timestamptz
    from payops.accounts_by_id(array(select account_id from large)) a join large l on l.account_id = a.id
    where 100 * abs(l.net) > abs(a.balance - l.net) * payops.setting('alert_swing_percent')::numeric
    order by abs(l.net) desc, a.id limit 50
$$;

create or replace function payops.check_backlog() returns setof payops.symptom
language sql stable set search_path = pg_catalog, pg_temp as $$
    select 'pending', pay_base.message('backlog', 'Pending messages: %s, the oldest for %s min.',
            payops.count_text(w.messages, most), floor(extract(epoch from pay_base.now() - w.oldest) / 60)::text),
        'messages', 'state:pending', null::timestamptz
    from cast(payops.setting('alert_backlog_count') as bigint) allowed, greatest(allowed + 1, 10000) most,
        payops.waiting_messages('pending', most) w
    where w.messages > allowed or w.oldest < payops.setting_ago('alert_backlog_age')
    union all
    select 'dead', pay_base.message('backlog', 'Dead messages: %s.', payops.count_text(w.messages, 1000)), 'messages',
        'state:dead', null
    from payops.waiting_messages('dead', 1000) w where w.messages > 0
$$;

create or replace function payops.check_stuck() returns setof payops.symptom
language plpgsql stable set search_path = pg_catalog, pg_temp set plan_cache_mode = force_custom_plan as $$
declare
    most constant integer := 1000;
    before constant timestamptz := payops.setting_ago('alert_stuck_age');
    wanted text;
begin
    foreach wanted in array array_remove(payops.stuck_entities(), 'message') loop
        return query
        select wanted, case when count(c.amount) = 0 then pay_base.message('stuck_money', case wanted
                when 'order' then 'Stuck orders: %s.'
                when 'refund' then 'Stuck refunds: %s.'
                when 'payout' then 'Stuck payouts: %s.'
                else 'Stuck reservations: %s.' end, payops.count_text(sum(c.records)::bigint, most))
            else pay_base.message('stuck_money', case wanted
                when 'order' then 'Stuck orders: %s, for %s.'
                when 'refund' then 'Stuck refunds: %s, for %s.'
                when 'payout' then 'Stuck payouts: %s, for %s.'
                else 'Stuck reservations: %s, for %s.' end,
                payops.count_text(sum(c.records)::bigint, most),
                string_agg(pay_base.money(trim_scale(c.amount), c.currency), ' + ' order by c.currency)) end,
            'stuck', format('entity:%s age>%sm', wanted, floor(extract(epoch from pay_base.now() - before) / 60)),
            null::timestamptz
        from (
            select s.currency, count(*) as records, sum(s.amount) as amount
            from (select currency, amount from payops.stuck where entity = wanted and since < before limit most) s
            group by 1
        ) c
        having count(*) > 0;
    end loop;
end $$;

-- A channel whose statements the worker fetches goes by its schedule.
create or replace function payops.check_statements() returns setof payops.symptom
language sql stable set search_path = pg_catalog, pg_temp as $$
    select m.channel,
        case count(*) when 1
            then pay_base.message('missing_statement', '%s: the statement of %s is missing.', m.channel,
                to_char(max(m.date), 'YYYY-MM-DD'))
            else pay_base.message('missing_statement', '%s: the statement of %s and %s more are missing.', m.channel,
                to_char(max(m.date), 'YYYY-MM-DD'), (count(*) - 1)::text) end,
        'channels', payops.filter_term('id', m.channel), max(m.date)::timestamp at time zone 'UTC'
    from (
        select b.channel, b.date from payops.missing_batches b join payops.channel c on c.name = b.channel
        where b.date < payops.day_of(payops.setting_ago('alert_statement_after'), c.zone)
            and not exists (select from payops.schedule s where s.kind = 'statements' and s.channel = b.channel)
        union
        select o.channel, o.date from payops.overdue_statements o
    ) m
    group by m.channel
$$;

-- A day's fees have as long as a ticket has. Sums of both signs are money to book, so they never cancel.
create or replace function payops.check_unbooked_fees() returns setof payops.symptom
language sql stable set search_path = pg_catalog, pg_temp as $$
    select u.channel || '/' || u.currency,
        pay_base.message('unbooked_fees', '%s: fees of %s are not booked, the oldest from %s.', u.channel,
            pay_base.money(sum(abs(u.remaining)), u.currency), to_char(min(u.date), 'YYYY-MM-DD')),
        'unbooked_fees', concat_ws(' ', 'state:open', payops.filter_term('channel', u.channel),
            payops.filter_term('currency', u.currency)), null::timestamptz
    from payops.unbooked_fees u join payops.channel c on c.name = u.channel
    where u.remaining <> 0
    group by u.channel, u.currency, c.zone
    having min(u.date) < payops.day_of(payops.setting_ago('ticket_due'), c.zone)
$$;

create or replace function payops.check_jobs() returns setof payops.symptom
language sql stable set search_path = pg_catalog, pg_temp as $$
    select j.id collate "default",
        pay_base.message('job_failing', 'The job %s fails: %s', j.id, left(j.last_error, 200)),
        'jobs', payops.filter_term('id', j.id), null::timestamptz
    from payops.jobs j
    where j.state <> 'paused' and j.failures >= greatest(payops.setting('alert_job_failures')::integer, 1)
$$;

-- By one step of the index for each rule, since a finding outlives its rule.
create or replace function payops.check_findings() returns setof payops.symptom
language sql stable set search_path = pg_catalog, pg_temp as $$
    with recursive step (rule) as (
        select min(f.rule) from payops.rule_finding f where f.action = 'alert' and f.state = 'open'
        union all
        select (select min(f.rule) from payops.rule_finding f
            where f.action = 'alert' and f.state = 'open' and f.rule > s.rule)
        from step s where s.rule is not null
    )
    select s.rule, pay_base.message('audit_finding', 'Findings of the rule %s: %s.', s.rule,
            payops.count_text(n.findings, 1000)),
        'findings', payops.filter_term('rule', s.rule) || ' action:alert state:open', n.newest
    from step s, lateral (
        select count(*) as findings, max(f.created_at) as newest
        from (
            select f.created_at from payops.rule_finding f
            where f.action = 'alert' and f.state = 'open' and f.rule = s.rule
            order by f.id desc limit 1000) f
    ) n
    where s.rule is not null
$$;
