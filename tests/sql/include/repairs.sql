-- The worker's side of the compensation scenes.
\ir compensation.sql

-- A whole pass. Returns its outcomes.
create function scene.sweep() returns text language plpgsql as $$
declare
    outcome text;
    outcomes text[];
begin
    perform scene.later('61 seconds'), scene.as_login('worker', 'select payops.note_overdue()');
    loop
        outcome := scene.as_login('worker', $q$select coalesce(outcome, '') from payops.sweep_next()$q$);
        exit when outcome is null;
        outcomes := outcomes || nullif(outcome, '');
    end loop;
    return coalesce(array_to_string(outcomes, ' '), '');
end $$;

create function scene.repaired(ref text) returns text language sql as $$
    select string_agg(concat_ws(' ', a.actor, a.action, a.fields ->> 'repair', a.outcome), ', ' order by a.id)
    from payops.audit a where a.ref = repaired.ref and a.reason = 'automatic repair'
$$;

create function scene.set_repair(name text, mode text) returns void language sql as $$
    update payops.repair r set mode = set_repair.mode where r.name = set_repair.name
$$;

-- The worker's own questions that are due.
create function scene.questions(rate numeric default 1000) returns jsonb language sql as $$
    select scene.as_login('worker', 'select payops.note_overdue()');
    select scene.as_login('worker',
        $q$select coalesce(jsonb_agg(question), '[]') from payops.claim_questions('wechat', true, 100, %s,
            '1 minute')$q$,
        rate::text)::jsonb;
$$;

-- Replies to a question with its own fields, changed by `fields`. Returns why that is no answer.
create function scene.reply(question jsonb, fields jsonb) returns text language sql as $$
    select scene.as_login('worker', 'select payops.record_reply(%L, null, %L, null)', question::text,
        (question || fields)::text)
$$;
