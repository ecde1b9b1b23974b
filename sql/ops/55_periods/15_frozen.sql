-- A closed period's text, and how the books have moved away from it since.
--
-- The text is one JSON object with a field or a row to a line. Its hash is that of all its lines, and an export has the
-- hash as a further line after the first.

create or replace function payops.frozen_hash(period text) returns bytea
language sql stable set search_path = pg_catalog, pg_temp as $$
    select sha256(convert_to(string_agg(l.line || E'\n', '' order by l.number), 'UTF8'))
    from payops.period_line l where l.period = $1
$$;

create or replace function payops.period_text(period text) returns table (line text)
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
    select l.line from (
        select l.number, l.line from payops.period_line l where l.period = $1
        union all
        select 1.5, format('  "hash": "%s",', encode(p.hash, 'hex')) from payops.closed_period p where p.id = $1
    ) l
    order by l.number
$$;

-- Null for all rows.
create or replace function payops.frozen_rows(period text, part text, most integer default null) returns setof jsonb
language sql stable set search_path = pg_catalog, pg_temp as $$
    select rtrim(l.line, ',')::jsonb || coalesce(l.aids, '{}')
    from payops.period_line l where l.period = $1 and l.part = $2
    order by l.number limit most
$$;

create or replace function payops.frozen_balance(period text)
returns table (account text, currency text, opening numeric, debits numeric, credits numeric, closing numeric,
    flows bigint)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select r.* from payops.frozen_rows(period, 'trial_balance') j,
        jsonb_to_record(j) r (account text, currency text, opening numeric, debits numeric, credits numeric,
            closing numeric, flows bigint)
    where not (j ->> 'is_total')::boolean
$$;

-- By how much a closed month's flows now differ from its report; for the first, also those before it. It reads the
-- summaries, or the flows themselves where there is no seal and the month had up to `most_flows`.
create or replace function payops.period_drift(period payops.closed_period, most_flows bigint default 200000)
returns table (account text, currency text, flows bigint, opening numeric, debits numeric, credits numeric)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    is_first constant boolean := period.heading ->> 'previous_hash' is null;
    directly constant boolean := not payops.ledger_can_seal()
        and (select coalesce(sum(f.flows), 0) from payops.frozen_balance(period.id) f) <= most_flows;
begin
    return query
    select coalesce(nullif(x.account, ''), 'unknown'), x.currency, sum(x.flows)::bigint, sum(x.opening), sum(x.debits),
        sum(x.credits)
    from (
        select t.account_kind, t.currency, t.flows, 0::numeric, t.debits, t.credits
        from payops.flows_by_kind(payops.books_start(period.first_day), payops.books_start(period.last_day + 1)) t
        where directly
        union all
        select t.account_kind, t.currency, t.flows, 0, t.debits, t.credits
        from payops.ledger_totals(period.first_day, period.last_day) t where not directly
        union all
        select t.account_kind, t.currency, 0, t.debits - t.credits, 0, 0
        from payops.ledger_totals('-infinity', period.first_day - 1) t where is_first
        union all
        select f.account, f.currency, -f.flows, case when is_first then -f.opening else 0 end, -f.debits, -f.credits
        from payops.frozen_balance(period.id) f
    ) x (account, currency, flows, opening, debits, credits)
    group by 1, 2
    having (sum(x.flows), sum(x.opening), sum(x.debits), sum(x.credits)) <> (0, 0, 0, 0)
    order by 2, 1;
end $$;

create or replace function payops.period_backdated(period text)
returns table (account text, currency text, flows bigint, opening numeric, debits numeric, credits numeric,
    screen text, filter text)
language sql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
    select d.account, d.currency, d.flows, nullif(d.opening, 0), d.debits, d.credits, 'flows',
        payops.days_filter(p.first_day, p.last_day) || ' '
            || payops.value_term('currency', d.currency)
    from payops.closed_period p, payops.period_drift(p) d where p.id = $1
$$;

-- Only the text is hashed. The screen and the workbook also go by the columns beside it, which must say what it says.
create or replace function payops.report_is_intact(period text) returns boolean
language sql stable set search_path = pg_catalog, pg_temp as $$
    with counted as (
        select l.*, count(*) filter (where l.line like '  "%": [') over (order by l.number) as parts
        from payops.period_line l where l.period = $1
    ), line as (
        select c.*, first_value(c.line) over (partition by c.parts order by c.number) as opener from counted c
    )
    select case
        when p.hash is distinct from payops.frozen_hash(p.id)
            or exists (select from line l where strpos(l.line, E'\n') > 0) then false
        else p.heading = (select ('{' || rtrim(string_agg(l.line, '' order by l.number), ',') || '}')::jsonb
                from line l where l.parts = 0 and l.line <> '{')
            and p.heading @> (to_jsonb(p) - '{heading,hash}'::text[])
            and not exists (
                select from line l
                where l.part is distinct from case when l.line like '    {%' then split_part(l.opener, '"', 2) end
                    or l.aids - '{screen,filter,link,what}'::text[] <> '{}'
                    or case when l.aids ? 'what'
                        then pay_base.render(l.aids -> 'what') <> rtrim(l.line, ',')::jsonb ->> 'what' end)
    end
    from payops.closed_period p where p.id = $1
$$;

-- The hash is the text's, the audit chain holds it, and the text names the hash before it and a row of that chain.
create or replace function payops.verify_periods() returns table (invariant text, ref text, detail jsonb)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select 'period_report', p.id, f.detail
    from (select c.*, lag(encode(c.hash, 'hex')) over (order by c.first_day) as previous from payops.closed_period c) p
    cross join lateral (values
        (not payops.report_is_intact(p.id),
            pay_base.message('report_edited', 'the report is not the one that was hashed')),
        (not exists (select from payops.audit_entry e where e.ref = p.ticket and e.outcome = 'done'
            and e.after ->> 'hash' = encode(p.hash, 'hex')),
            pay_base.message('report_unaudited', 'the audit chain does not hold the report''s hash')),
        (p.previous is distinct from p.heading ->> 'previous_hash',
            pay_base.message('report_unchained', 'the report does not name the hash of the period before it')),
        (not exists (select from payops.audit_entry e where e.id = (p.heading ->> 'audit_rows')::bigint
            and encode(e.hash, 'hex') = p.heading ->> 'audit_head'),
            pay_base.message('report_head', 'the audit chain no longer holds the head that the report names'))
    ) f (broken, detail)
    where f.broken
    union all
    select 'period_report', e.after ->> 'period',
        pay_base.message('report_gone', 'the ticket %s closed it, but its report is gone', e.ref)
    from payops.audit_entry e
    where e.outcome = 'done' and e.after ?& '{period,hash}'
        and not exists (select from payops.closed_period p where p.ticket = e.ref)
    union all
    select 'closed_period', p.id, pay_base.message('period_backdated',
        'flows of %s were dated into it or changed after it closed: opening %s, debits %s, credits %s', d.account,
        pay_base.money(d.opening, d.currency), pay_base.money(d.debits, d.currency),
        pay_base.money(d.credits, d.currency))
    from payops.closed_period p, payops.period_drift(p, 9223372036854775807) d
$$;

grant execute on function payops.period_text(text), payops.period_backdated(text) to payops_viewer;
