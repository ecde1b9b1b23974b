-- A period's report as a whole: worked out anew while the period is open, and read from its text once it is closed.

create or replace function payops.period_parts() returns text[]
language sql immutable
return array['obstacles', 'left_out', 'trial_balance', 'business', 'cut_off', 'receivables', 'bridges', 'aged_errors',
    'open_errors', 'adjustment_totals', 'adjustments', 'loaded_by_hand'];

-- The zone is fixed so that the proposer's session and the approver's spell a time alike.
create or replace function payops.live_rows(month payops.month, part text, most integer default null)
returns setof json language plpgsql stable
set search_path = pg_catalog, pg_temp set timezone = 'UTC' set jit = off set enable_seqscan = on as $$
begin
    return query execute format('select to_json(r) from payops.%I($1) r limit $2', 'report_' || part) using month, most;
end $$;

-- The first `most` rows of a part, or all for null.
create or replace function payops.period_part(period text, part text, most integer default null)
returns table (object jsonb)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
    if (part = any (payops.period_parts())) is not true then
        perform pay_base.refuse('no_part', 'A report has no part %s.', left(part, 64));
    elsif exists (select from payops.closed_period p where p.id = period) then
        return query select * from payops.frozen_rows(period, part, most);
    elsif exists (select from payops.period_list() p where p.id = period) then
        return query select r::jsonb from payops.live_rows(payops.period_named(period), part, most) r;
    end if;
end $$;

-- The lines of all parts, in one snapshot. A sentence stands in English, and `aids` keeps it for translation.
create or replace function payops.report_lines(month payops.month) returns payops.report_line[]
language sql stable set search_path = pg_catalog, pg_temp as $$
    with part as (
        select p.name, p.place from unnest(payops.period_parts()) with ordinality p (name, place)
    ), line as (
        select p.place, r.n, p.name, f.members, f.aids, r.n = count(*) over (partition by p.place) as is_last
        from part p
        cross join payops.live_rows(month, p.name) with ordinality r (object, n)
        cross join lateral (
            select string_agg(format('"%s": %s', e.key,
                    case e.key when 'what' then to_json(pay_base.render(e.value::jsonb)) else e.value end), ', '
                    order by e.n) filter (where e.key not in ('screen', 'filter', 'link')),
                jsonb_object_agg(e.key, e.value) filter (where e.key in ('screen', 'filter', 'link', 'what'))
            from json_each(r.object) with ordinality e (key, value, n)
        ) f (members, aids)
    )
    select array_agg((l.part, l.line, l.aids)::payops.report_line order by l.place, l.n)
    from (
        select p.place, 0, null, format('  "%s": [', p.name), null::jsonb from part p
        union all
        select l.place, l.n, l.name, '    {' || l.members || case when l.is_last then '}' else '},' end, l.aids
        from line l
        union all
        select p.place, null, null, case p.place when cardinality(payops.period_parts()) then '  ]' else '  ],' end,
            null
        from part p
    ) l (place, n, part, line, aids)
$$;

-- What a proposer and an approver must both have seen.
create or replace function payops.report_digest(lines payops.report_line[]) returns text
language sql stable
return (
    select encode(sha256(convert_to(
        payops.accounting_zone() || string_agg(E'\n' || l.line, '' order by l.ordinality), 'UTF8')), 'hex')
    from unnest(lines) with ordinality l);

create or replace function payops.rows_among(lines payops.report_line[], part text) returns setof jsonb
language sql stable
begin atomic
    select rtrim(l.line, ',')::jsonb || coalesce(l.aids, '{}')
    from unnest(lines) with ordinality l where l.part = rows_among.part order by l.ordinality;
end;

grant execute on function payops.period_part(text, text, integer) to payops_viewer;
