-- The samples of a scrape. They come from summaries, small tables and the readings of 10_readings.sql.
-- src/metrics/metrics.c has each name's type and help.

-- A label's value is one of a short list, or "other", so that no data can multiply the series.
create or replace function payops.label_among(value text, known text[]) returns text
language sql immutable
return case when coalesce(value, '') = '' then '' when value = any (known) then value else 'other' end;

create or replace function payops.currency_label(currency text) returns text
language sql stable
return coalesce(
    (select c.code from pay_base.currency c where c.code = currency collate "C") collate "default", 'other');

-- Those that are set up for reconciliation, and then the busiest.
create or replace function payops.metric_channels() returns text[]
language sql stable
return array(
    select c.name
    from (select name, true, 0 from payops.channel union all select channel, false, orders from payops.volume)
        c (name, is_set_up, orders)
    where length(c.name) between 1 and 100
    group by c.name order by bool_or(c.is_set_up) desc, sum(c.orders) desc, c.name limit 50);

create or replace function payops.payment_samples(channels text[]) returns setof payops.sample
language sql stable set search_path = pg_catalog, pg_temp as $$
    with cell as materialized (
        select w.name as period, payops.label_among(v.channel, channels) as channel, v.currency,
            case when v.state = any (payops.paid_states()) then 'paid'
                else payops.label_among(coalesce(nullif(v.state, ''), '?'), payops.unpaid_states()) end as result,
            sum(v.orders) as orders, sum(v.amount) as amount
        from (values ('1h', payops.time_bin('15 minutes', pay_base.now()) - interval '45 minutes'),
                     ('24h', payops.time_bin('1 hour', pay_base.now()) - interval '23 hours')) w (name, since)
        join payops.volume v on v.slice >= w.since
        group by 1, 2, 3, 4
    )
    select 'payments', jsonb_build_object('channel', c.channel, 'result', r.result, 'window', w.period),
        coalesce(n.orders, 0)
    from (select distinct channel from cell) c
    cross join unnest('{1h,24h}'::text[]) w (period)
    cross join (select unnest('paid'::text || payops.unpaid_states()) union select result from cell) r (result)
    left join cell n on (n.channel, n.result, n.period) = (c.channel, r.result, w.period)
    union all
    select 'paid_amount', jsonb_build_object('channel', channel, 'currency', payops.currency_label(currency),
        'window', period), amount
    from cell where result = 'paid'
    union all
    select 'payments_age_seconds', '{}', extract(epoch from pay_base.now() - p.counted_at) from payops.volume_progress p
    union all
    select 'payment_latency_seconds', jsonb_build_object('channel', c.channel, 'percentile', p.percentile::text),
        p.seconds
    from (select distinct channel from cell where period = '1h' and (channel = '' or channel = any (channels))) c,
    lateral (
        select percentile_disc('{0.5,0.9,0.99}'::float8[])
            within group (order by extract(epoch from o.paid_at - o.created_at))
        from payops.newest_orders(nullif(c.channel, ''), pay_base.now() - interval '15 minutes', 1000) o
        where o.paid_at >= o.created_at and isfinite(o.paid_at)
    ) l (seconds),
    unnest('{50,90,99}'::integer[], l.seconds) p (percentile, seconds)
    union all
    select s.name, jsonb_build_object('channel', h.channel), s.value
    from payops.channel_health h, lateral (values ('breaker_open', (h.breaker <> 'closed')::integer::numeric),
        ('channel_latency_seconds', h.latency_ms / 1000.0)) s (name, value)
    where h.channel = any (channels)
$$;

-- A total of only some accounts would be a wrong balance, so a kind with too many has none.
create or replace function payops.balance_samples(channels text[], most integer) returns setof payops.sample
language sql stable set search_path = pg_catalog, pg_temp as $$
    with total as materialized (
        select k.kind, b.*, sum(b.accounts) over (partition by k.kind) > most as capped
        from (select distinct unnest(payops.setting_list('metrics_account_kinds'))) k (kind),
            payops.kind_balances(k.kind, most + 1) b
    )
    select 'balance', jsonb_build_object('kind', kind, 'channel', payops.label_among(channel, channels),
        'currency', payops.currency_label(currency)), balance
    from total where not capped
    union all
    select 'capped', '{"what": "balances"}', bool_or(capped)::integer from total
    union all
    select 'account_balance', jsonb_build_object('account', a.id, 'currency', payops.currency_label(a.currency)),
        a.balance
    from payops.accounts_by_id(payops.setting_list('metrics_accounts')) a
$$;

create or replace function payops.backlog_samples(channels text[], most integer) returns setof payops.sample
language sql stable set search_path = pg_catalog, pg_temp as $$
    with error as materialized (
        select payops.label_among(e.channel, channels) as channel, e.type, e.currency, count(*) as errors,
            sum(e.amount) as amount
        from payops.oldest_open_errors(most) e group by 1, 2, 3
    ), message as materialized (
        select s.state, w.* from unnest('{pending,dead}'::text[]) s (state), payops.waiting_messages(s.state, most) w
    ), stuck as materialized (
        select s.entity, count(*) as records from (select entity from payops.stuck limit most) s group by 1
    )
    select 'open_errors', jsonb_build_object('channel', channel, 'type', type), errors::numeric from error
    union all
    select 'open_errors_amount', jsonb_build_object('currency', payops.currency_label(currency)), amount from error
    union all
    select 'messages', jsonb_build_object('state', state), messages from message
    union all
    select 'oldest_message_age_seconds', '{}', coalesce(extract(epoch from pay_base.now() - oldest), 0)
    from message where state = 'pending'
    union all
    select 'stuck', jsonb_build_object('entity', entity), coalesce(s.records, 0)
    from unnest(payops.stuck_entities()) entity left join stuck s using (entity)
    union all
    select 'missing_statements', jsonb_build_object('channel', payops.label_among(c.id, channels)), c.missing_days
    from payops.channels c
    union all
    select 'capped', jsonb_build_object('what', c.what), coalesce(c.records >= most, false)::integer
    from (values ('errors', (select sum(errors) from error)), ('messages', (select max(messages) from message)),
        ('stuck', (select sum(records) from stuck))) c (what, records)
$$;

-- A job's label is `name`, as `job` is Prometheus's own.
create or replace function payops.worker_samples() returns setof payops.sample
language sql stable set search_path = pg_catalog, pg_temp as $$
    select 'alerts', jsonb_build_object('kind', k.kind, 'state', s.state), count(a.id)::numeric
    from payops.alert_kind k cross join unnest('{firing,acknowledged}'::text[]) s (state)
    left join (select id, kind, state from payops.alerts where active) a on (a.kind, a.state) = (k.kind, s.state)
    group by k.kind, s.state
    union all
    select 'alerts_age_seconds', '{}', extract(epoch from pay_base.now() - p.passed_at) from payops.alert_pass p
    union all
    select 'workers', jsonb_build_object('state', s.state),
        (select count(*) from payops.workers w where w.state = s.state)
    from unnest('{alive,silent}'::text[]) s (state)
    union all
    select 'rules_behind_seconds', '{}', extract(epoch from r.behind) from payops.rule_progress r
    where r.passed_at is not null
    union all
    select s.name, jsonb_build_object('name', j.id), s.value
    from (select * from payops.job order by last_run_at desc nulls last, id limit 200) j, lateral (values
        ('job_runs_total', j.turn::numeric), ('job_failures', j.failures),
        ('job_paused', (j.paused_at is not null)::integer),
        ('job_duration_seconds', extract(epoch from j.took)),
        ('job_last_run_timestamp_seconds', extract(epoch from j.last_run_at))) s (name, value)
$$;

-- Samples with the same labels are added up.
create or replace function payops.metrics() returns table (name text, labels jsonb, value numeric)
language sql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
    select s.name, s.labels, trim_scale(sum(s.value))
    from payops.metric_channels() channels, lateral (
        select * from payops.payment_samples(channels)
        union all select * from payops.balance_samples(channels, 10000)
        union all select * from payops.backlog_samples(channels, 10000)
        union all select * from payops.worker_samples()
    ) s
    where s.value is not null
    group by 1, 2 order by 1, 2
$$;

grant execute on function payops.metrics() to payops_viewer;
