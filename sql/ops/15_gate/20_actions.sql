-- What a login may do to a row, and what doing it would change. 30_gate.sql does it.
--
-- An action is a row of payops.action, made by payops.register_action, that names functions of one payops.step:
--
--   preview  Returns jsonb for step.id, and writes nothing: expected, refusal, amount, currency, recommended, choices,
--            notes, sides, evidence, changes and postings, each optional. Null means that the action is not for this
--            kind of row. step.detail is 'offer' (no fields are filled in yet), 'brief' (one of many) or 'full'.
--            A bulk preview's notes are the records' `tally`, a message or several, each with their count for its
--            first argument. Where records have none, their changes are counted.
--   perform  Locks step.id, compares step.expected, acts, and returns a payops.effect. step.request_id is the record's
--            own. With at_once, it is called once for all of step.ids and returns an effect with an id for each.
--   prepare  Optional. Runs once before each chunk, with step.ids.
--   finish   Optional. Runs once after it, in the same transaction.
--   weigh    Optional. Sums all of step.ids as {"CNY": 12.50}; the others find the result in step.totals.
--
-- preview and perform may call pay_base.refuse, which refuses that record alone. None of them checks the role or the
-- reason, or writes to the audit chain.

create or replace procedure payops.register_action(
    screen text, action text, roles text[], preview regproc, perform regproc, prepare regproc default null,
    on_row boolean default true, at_once boolean default false, confirms boolean default true,
    weigh regproc default null, finish regproc default null)
language sql set search_path = pg_catalog, pg_temp as $$
    insert into payops.action (screen, action, roles, preview, perform, prepare, finish, weigh, on_row, at_once,
        confirms)
    values (screen, action, roles, preview::text, perform::text, prepare::text, finish::text, weigh::text, on_row,
        at_once, confirms)
    on conflict (screen, action) do update
    set (roles, preview, perform, prepare, finish, weigh, on_row, at_once, confirms) = (excluded.roles,
        excluded.preview, excluded.perform, excluded.prepare, excluded.finish, excluded.weigh, excluded.on_row,
        excluded.at_once, excluded.confirms);
$$;

-- A ticket that no error opened has a type, whose preview and perform say what approval does. They get the ticket's
-- number in step.id and the arguments of payops.open_ticket in step.args. perform runs once, on the last approval, and
-- answers done, queued, or stale when nothing is left to do; if it refuses, the ticket stays in review.
create or replace procedure payops.register_ticket_type(type text, preview regproc, perform regproc)
language sql set search_path = pg_catalog, pg_temp as $$
    insert into payops.ticket_type values (type, preview::text, perform::text)
    on conflict (type) do update set preview = excluded.preview, perform = excluded.perform;
$$;

create or replace function payops.action_named(screen text, action text) returns payops.action
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    named payops.action;
begin
    select * into named from payops.action a where a.screen = action_named.screen and a.action = action_named.action;
    if not found then
        perform pay_base.refuse('unknown_action', 'The screen %s has no action %s.', left(screen, 64),
            left(action, 64));
    end if;
    return named;
end $$;

-- Refuses what is past a limit or not shaped like a request, and returns the records that it is about.
create or replace function payops.checked_ids(action payops.action, ids text[], args jsonb) returns text[]
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if jsonb_typeof(args) <> 'object' then
        perform pay_base.refuse('bad_request', 'The fields of an action must be a JSON object.');
    elsif octet_length(args::text) > 1048576 then
        perform pay_base.refuse('too_long', 'The fields of an action are limited to 1 MiB. Shorten them.');
    end if;
    perform pay_base.refuse(payops.text_refusal('reason', args ->> 'reason'));

    if not action.on_row then
        if cardinality(ids) > 0 and ids <> array[''] then
            perform pay_base.refuse('bad_request', 'The action %s takes no id.', action.action);
        end if;
        return array[''];
    elsif coalesce(cardinality(ids), 0) = 0 then
        perform pay_base.refuse('bad_request', 'The action %s needs the id of at least one record.', action.action);
    elsif cardinality(ids) > 100000 then
        perform pay_base.refuse('too_many', 'One action takes at most 100,000 records, not %s. Narrow the filter.',
            cardinality(ids)::text);
    elsif exists (select from unnest(ids) i where i is null or length(i) not between 1 and 500) then
        perform pay_base.refuse('bad_request', 'An id must have 1 to 500 characters.');
    end if;
    return ids;
end $$;

create or replace function payops.weighed(action payops.action, step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    totals jsonb;
begin
    if action.weigh is not null then
        execute format('select %s($1)', action.weigh) into totals using step;
    end if;
    return totals;
end $$;

create or replace function payops.threshold_of(currency text) returns numeric
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return coalesce((select t.amount from payops.threshold t where t.currency = threshold_of.currency),
        (select t.amount from payops.threshold t where t.currency = '*'));
end $$;

create or replace function payops.reaches_threshold(amount numeric, currency text) returns boolean
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
    return coalesce(abs(amount) >= payops.threshold_of(currency), false);
end $$;

-- Calls a preview function for one record; a refusal that it raises becomes part of the answer.
create or replace function payops.look(preview text, step payops.step, id text) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp
set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
declare
    seen jsonb;
    refusal text;
begin
    step.id := id;
    execute format('select %s($1)', preview) into seen using step;
    return seen;
exception when sqlstate 'PY001' then
    get stacked diagnostics refusal = pg_exception_detail;
    return jsonb_build_object('refusal', refusal::jsonb);
end $$;

create or replace function payops.not_applicable(action text) returns jsonb
language sql stable
return pay_base.message('not_applicable', 'The action %s does not apply to this record.', action);

-- With the id '', the actions that are on no row.
create or replace function payops.offers(screen text, id text)
returns table (action text, refusal jsonb, recommended boolean, choices jsonb)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
    known payops.action;
    step payops.step;
    seen jsonb;
begin
    for known in
        select * from payops.action a
        where a.screen = offers.screen and a.on_row = (coalesce(offers.id, '') <> '')
        order by a.position
    loop
        step := payops.step(screen, known.action, '{}');
        step.detail := 'offer';
        seen := payops.look(known.preview, step, coalesce(id, ''));
        continue when seen is null;
        action := known.action;
        refusal := coalesce(payops.role_refusal(variadic known.roles), nullif(seen -> 'refusal', 'null'));
        recommended := coalesce((seen ->> 'recommended')::boolean, false);
        choices := nullif(seen -> 'choices', 'null');
        return next;
    end loop;
end $$;

create or replace function payops.preview(screen text, action text, ids text[], args jsonb) returns jsonb
language plpgsql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
    known payops.action := payops.action_named(screen, action);
    step payops.step := payops.step(screen, action, args);
    foreign_row jsonb := jsonb_build_object('refusal', payops.not_applicable(action));
    whole jsonb;
begin
    perform pay_base.refuse(payops.role_refusal(variadic known.roles));
    step.ids := payops.checked_ids(known, ids, step.args);
    step.ids := array(select u.id from unnest(step.ids) with ordinality u (id, n) group by u.id order by min(u.n));
    step.totals := payops.weighed(known, step);
    step.detail := case cardinality(step.ids) when 1 then 'full' else 'brief' end;
    ids := step.ids;
    step.ids := null; -- or every call would copy them all

    with seen as materialized (
        select u.id, u.n, coalesce(payops.look(known.preview, step, u.id), foreign_row) as part
        from unnest(ids) with ordinality u (id, n)
    ), allowed as not materialized (
        select s.part from seen s where s.part ->> 'refusal' is null
    ), total as (
        select a.part ->> 'currency' as currency, count(*) as count, sum(abs((a.part ->> 'amount')::numeric)) as amount
        from allowed a where a.part ->> 'amount' is not null group by 1
    ), tally as (
        select t.message, min(t.place) as place, count(*) as count
        from allowed a, lateral (
            select * from jsonb_path_query(a.part, 'lax $.tally[*]') with ordinality
            union all
            select pay_base.message('change_tally', '%s × %s: %s → %s.', '1', c ->> 'entity',
                coalesce(c ->> 'from', '-'), coalesce(c ->> 'to', '-')), null
            from jsonb_path_query(a.part, 'lax $.changes[*] ? (@ != null)') c where not a.part ? 'tally'
        ) t (message, place)
        where t.message <> 'null' group by t.message
    ), posting as (
        -- By name: a platform account exists once per shard, and nobody can read a hundred of each.
        select coalesce(p.name, p.account) as name, p.side, p.currency, sum(p.amount) as amount,
            case when min(p.account) = max(p.account) then min(p.account) end as account
        from allowed a, jsonb_to_recordset(nullif(a.part -> 'postings', 'null'))
            p (account text, name text, side text, amount numeric, currency text)
        group by 1, 2, 3
    )
    select jsonb_build_object(
            'records', (
                select jsonb_agg(jsonb_build_object('id', s.id, 'expected', s.part ->> 'expected',
                    'refusal', s.part -> 'refusal') order by s.n)
                from seen s),
            'totals', (
                select jsonb_agg(jsonb_build_object('currency', t.currency, 'count', t.count, 'amount', t.amount::text)
                    order by t.currency)
                from total t),
            'confirm_amount', (
                select t.amount::text from total t
                where known.confirms and payops.reaches_threshold(t.amount, t.currency)
                order by t.amount desc limit 1))
        || case step.detail
            when 'full' then (
                select s.part - array['expected', 'refusal', 'amount', 'currency', 'recommended', 'choices',
                    'tally']
                from seen s)
            else (
                select jsonb_build_object('postings', jsonb_agg(jsonb_build_object('account', p.account, 'name', p.name,
                    'side', p.side, 'amount', p.amount::text, 'currency', p.currency)
                    order by p.currency, p.side desc, p.name),
                    'notes', (
                        select jsonb_agg(jsonb_set(t.message, '{args,0}', to_jsonb(t.count::text))
                            order by t.place, t.count desc, t.message)
                        from tally t))
                from posting p)
        end
    into whole;
    return whole - array(select w.key from jsonb_each(whole) w where w.value in ('null', '[]'));
end $$;

grant execute on function payops.offers(text, text), payops.preview(text, text, text[], jsonb),
    payops.reaches_threshold(numeric, text) to payops_viewer;
