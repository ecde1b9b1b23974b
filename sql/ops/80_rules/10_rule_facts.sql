-- What a rule's condition sees of a record, and which conditions are sound.

create or replace function payops.can_steer() returns boolean
language sql stable
return to_regprocedure('payops_source.steer(text, text, jsonb)') is not null;

-- Like the finders, these are written to fit the source, and do nothing where it lacks their part.
do $$
declare
    bound record;
begin
    for bound in select * from (values
        ('steer(text, text, jsonb) returns void', payops.can_steer(), 'perform payops_source.steer($1, $2, $3)',
            'perform $1, $2, $3'),
        ('blacklist_id(text, text) returns text stable', payops.can_steer(),
            'return payops_source.blacklist_id($1, $2)', 'return $1 || ''/'' || $2'),
        ('risk_samples(integer) returns setof payops.rule_record stable', payops.can_steer(),
            'return query select * from payops_source.risk_samples($1)', 'perform $1'),
        ('orders_last_hour(text, timestamptz) returns integer stable', payops.source_has('orders', 'payer'),
            format('return (select count(*) from (select 1 from payops_source.orders s
                    where %s and s.created_at > %s and s.created_at <= %s limit 1000) recent)',
                payops.source_key_test('orders', 'payer', 'array[$1]'),
                payops.source_time('orders', 'created_at', '$2 - interval ''1 hour'''),
                payops.source_time('orders', 'created_at', '$2')),
            'perform $1, $2; return null')
    ) b (head, is_there, body, otherwise) loop
        execute format('create or replace function payops.%s
            language plpgsql set search_path = pg_catalog, pg_temp as %L',
            bound.head, format('begin %s; end', case when bound.is_there then bound.body else bound.otherwise end));
    end loop;
end $$;

-- One row of a view that only the bundled core has, or null.
create or replace function payops.steered(view_name text, id text) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    found_row jsonb;
begin
    if payops.can_steer() then
        execute format('select to_jsonb(s) from payops_source.%I s where s.id = $1%s', view_name,
            case when payops.source_has(view_name, 'shard') then ' and s.shard = payops_source.shard_of($1)' end)
        into found_row using id;
    end if;
    return found_row;
end $$;

-- The fields that a rule has, each with a value of its type.
create or replace function payops.rule_fields("group" text, kind text) returns jsonb
language sql immutable
return '{"amount": 128.00, "charged": 100.00, "currency": "CNY", "channel": "bank"}'::jsonb
    || case kind when 'payment' then '{"payer": "1", "payee": "2", "merchant_order_no": "3"}'::jsonb else '{}' end
    || case
        when "group" = 'risk' then '{"orders_last_hour": 3, "device": "4", "ip": "192.0.2.1", "blacklisted": false,
            "blacklist": ""}'::jsonb
        when kind = 'payment' then '{"subject": "5", "trace_id": "6"}'::jsonb
        else '{"order_id": "7", "reason": "8"}'::jsonb end
    || case when "group" = 'risk' then '{}'::jsonb
        else '{"id": "9", "state": "succeeded", "paid": true, "channel_ref": "10", "fee": 0.60}'::jsonb end
    || case when "group" = 'audit' then '{"age_minutes": 7, "threshold": 10000, "times_paid": 1, "delivery": "pending",
        "undelivered_minutes": 5}'::jsonb else '{}' end
    || case when ("group", kind) = ('audit', 'payment') then '{"orders_last_hour": 3}'::jsonb else '{}' end;

-- Refuses a condition that cannot be read, can never be judged, or could take long.
create or replace function payops.check_condition(condition text, fields jsonb) returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    inside constant text := '(?:[^"\\]|\\.)*'; -- of a string
    starts constant text := '(?:^|[(]|&& |[|] )';
    field constant text := '[$@]\.(\w+)';
    compared constant text := ' (?:[=!<>]=?|starts with|like_regex) ';
    literal constant text := '(""|-?\d[\d.]*|true|false)';
    path jsonpath;
    bare text; -- as PostgreSQL spells it, with every string emptied and field names unquoted
    wrong text;
    answer jsonb;
begin
    if length(condition) > 2000 then
        perform pay_base.refuse('too_long', 'A condition is limited to 2,000 characters. Split the rule.');
    end if;
    path := condition::jsonpath;
    select string_agg(case when m[1] is not null then '.' || m[1] when m[2] is not null then '""' else m[3] end, ''
            order by n),
        min(m[1]) filter (where not fields ? m[1])
    into bare, wrong
    from regexp_matches(path::text, format('\."(%1$s)"|("%1$s")|(.)', inside), 'g') with ordinality t (m, n);

    -- Each of these can multiply the work, and a record has no lists to need them for.
    if bare ~ '\[|\.\*|keyvalue|\$"' or path::text ~ ('like_regex "' || inside || '\\\\[1-9]') then
        perform pay_base.refuse('condition_unsafe',
            'A condition takes no wildcard, subscript, variable, keyvalue() or back reference. Name each field.');
    end if;
    wrong := coalesce(wrong, substring(bare from '[$@]\.(\w+\.\w+)\M(?!\()'));
    if wrong is not null then
        perform pay_base.refuse('condition_field', 'There is no field %s. This rule has: %s.', wrong,
            (select string_agg(k, ', ' order by k) from jsonb_object_keys(fields) k));
    end if;
    -- The sample below would not reach a comparison behind && or ||.
    select c.name into wrong from (
        select m[1], m[2] from regexp_matches(bare, starts || field || compared || literal, 'g') m
        union all
        select m[2], m[1] from regexp_matches(bare, starts || literal || compared || field || '(?:$|[)]| &&| [|])',
            'g') m
    ) c (name, value)
    where jsonb_typeof(fields -> c.name)
        <> case when c.value = '""' then 'string' when c.value ~ '\d' then 'number' else 'boolean' end;
    if wrong is not null then
        perform pay_base.refuse('condition_type',
            'The field %s is compared with another type. It holds values like %s.',
            wrong, (fields -> wrong)::text);
    end if;
    answer := jsonb_path_query_array(fields, path);
    if answer not in ('[true]', '[false]') then
        perform pay_base.refuse('condition_no_test',
            'The condition must be true or false, as in $.amount > 100. On a sample record it gives %s.',
            left(coalesce(answer ->> 0, 'null'), 64));
    end if;
exception when syntax_error or data_exception or feature_not_supported or program_limit_exceeded
    or undefined_object then
    perform pay_base.refuse('condition_broken', 'The condition is broken: %s. Write it like $.amount > 100.', sqlerrm);
end $$;

-- A record's own fields. Text that it lacks is "", so that a pattern can be tried on it.
create or replace function payops.own_facts(kind text, refs text[])
returns table (ref text, created_at timestamptz, paid_at timestamptz, facts jsonb)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    view_name constant text := payops.screen_of(kind);
begin
    if not payops.source_has(view_name) then
        return;
    end if;
    return query execute format(
        'select s.id::text collate "default", %s, %s, jsonb_build_object(%s) from payops_source.%I s where %s',
        payops.source_expression(view_name, 'created_at'),
        payops.source_expression(view_name, case kind when 'payment' then 'paid_at' else 'refunded_at' end),
        (select string_agg(format(case jsonb_typeof(f.value)
                when 'string' then '%L, coalesce(%s, '''')'
                when 'number' then '%L, %s'
                else '%L, coalesce(%s = any (payops.paid_states()), false)' end,
            f.key, payops.source_expression(view_name, case f.key when 'paid' then 'state' else f.key end)), ', ')
        from jsonb_each(payops.rule_fields('format', kind)) f),
        view_name, payops.source_key_test(view_name, 'id', '$1'))
    using refs;
end $$;

-- With what the rest of the source says of each. Counting a payer's orders costs most, so it is done only if asked.
create or replace function payops.audit_facts(kind text, refs text[], counts boolean) returns setof payops.rule_record
language plpgsql stable set search_path = pg_catalog, pg_temp set jit = off set enable_seqscan = off
set enable_nestloop = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_variable
declare
    at constant timestamptz := pay_base.now();
    has_outbox constant boolean := payops.source_has('messages', 'ref');
    thresholds constant jsonb := (select jsonb_object_agg(t.currency, t.amount) from payops.threshold t);
begin
    return query
    with own as materialized (
        select o.*, (o.facts -> 'paid')::boolean as paid from payops.own_facts(kind, refs) o
    ), paid (refs) as materialized (
        select array(select o.ref from own o where o.paid)
    ), told as (
        select m.ref, bool_or(m.state = 'dead') as dead, min(m.created_at) filter (where m.state <> 'sent') as since
        from payops.messages_by_ref((select p.refs from paid p)) m group by m.ref
    ), booked as (
        select b.ref, sum(b.amount) as amount
        from payops.postings_by_ref((select p.refs from paid p)) b where b.kind = kind group by b.ref
    ), further as (
        select c.ref, count(distinct (c.channel, c.channel_ref)) as payments
        from payops.conflicts_by_ref(refs) c join own o on o.ref = c.ref
        where c.kind = kind and c.amount > 0 and c.channel_ref is not null
            and not (o.paid and c.channel = o.facts ->> 'channel' and o.facts ->> 'channel_ref' in ('', c.channel_ref))
        group by c.ref
    )
    select o.ref, o.created_at, o.facts || jsonb_build_object(
        'age_minutes', floor(extract(epoch from at - o.created_at) / 60),
        'threshold', coalesce(thresholds -> (o.facts ->> 'currency'), thresholds -> '*'),
        'times_paid', greatest(o.paid::integer, floor(b.amount / nullif((o.facts ->> 'charged')::numeric, 0)))
            + coalesce(f.payments, 0),
        'delivery', case when not (o.paid and has_outbox) then '' when t.ref is null then 'none' when t.dead then 'dead'
            when t.since is null then 'sent' else 'pending' end,
        'undelivered_minutes', coalesce(floor(extract(epoch from at - case when t.ref is not null then t.since
            when o.paid and has_outbox then coalesce(o.paid_at, o.created_at) end) / 60), 0))
        || case when counts and kind = 'payment' then
            jsonb_build_object('orders_last_hour', payops.orders_last_hour(o.facts ->> 'payer', o.created_at))
            else '{}' end
    from own o left join told t on t.ref = o.ref left join booked b on b.ref = o.ref
    left join further f on f.ref = o.ref;
end $$;

-- The rule's verdict on each of the newest records. It stores nothing.
create or replace function payops.try_rule(rule payops.rule)
returns table (ref text, created_at timestamptz, facts jsonb, holds boolean)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    most constant integer := 500;
    view_name constant text := payops.screen_of(rule.kind);
    path constant jsonpath := rule.condition::jsonpath;
    refs text[];
begin
    if rule."group" = 'risk' then
        return query select r.*, pay_base.holds(path, r.facts) from payops.risk_samples(most) r;
    elsif payops.source_has(view_name) then
        execute format('select array(select s.id::text from payops_source.%I s order by s.created_at desc limit $1)',
            view_name) into refs using most;
        return query select r.*, pay_base.holds(path, r.facts)
        from payops.audit_facts(rule.kind, refs, path::text ~ 'orders_last_hour') r;
    end if;
end $$;

-- The values of the fields that a condition names, as in 'amount 128.00, currency "CNY"'.
create or replace function payops.facts_used(condition text, facts jsonb) returns text
language sql stable
return (select string_agg(f.key || ' ' || f.value::text, ', ' order by strpos(condition, f.key))
    from jsonb_each(facts) f where condition ~ ('\."?' || f.key || '\M'));

grant execute on function payops.facts_used(text, jsonb) to payops_viewer;
