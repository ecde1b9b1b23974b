-- The periods: calendar months in the accounting zone, from the books' first to the present one.

create or replace function payops.books_first_day() returns date
language sql stable set search_path = pg_catalog, pg_temp as $$
    select payops.month_start(least(today, payops.next_flow_day(since),
        (select min(b.date) from payops.batch b where b.date >= since),
        (select min(p.first_day) from payops.closed_period p)))
    from payops.accounting_today() today, payops.listed_since() since
$$;

-- Periods close one after the other, so one proposal at a time is enough.
create or replace function payops.closing_key() returns text
language sql immutable
return 'period/';

create or replace function payops.period_list()
returns table (id text, state text, first_day date, last_day date, zone text, ticket text, proposed_by text,
    proposed_at timestamptz, reason text, approved_by text, closed_at timestamptz, sealed boolean, audit_rows bigint,
    audit_head text, previous_hash text, hash text)
language sql stable rows 24 security definer set search_path = pg_catalog, pg_temp set jit = off as $$
    select m.id,
        case when c.id is not null then 'closed' when payops.day_is_closed(m.last_day) then 'earlier'
            when t.id is not null then 'in_review' when m.last_day < payops.accounting_today() then 'ended'
            else 'current' end,
        m.first_day, m.last_day, coalesce(h.zone, payops.accounting_zone()), coalesce(c.ticket, t.id),
        coalesce(h.proposed_by, p.proposed_by), coalesce(h.proposed_at, p.created_at), coalesce(h.reason, p.reason),
        h.approved_by, h.closed_at, h.sealed, h.audit_rows, h.audit_head, h.previous_hash, encode(c.hash, 'hex')
    from generate_series(payops.books_first_day()::timestamp,
        greatest(payops.accounting_today(), payops.closed_through())::timestamp, '1 month') s (start)
    cross join lateral (select payops.period_of(s.start::date), s.start::date, payops.month_end(s.start::date))
        m (id, first_day, last_day)
    left join payops.closed_period c on c.id = m.id
    left join jsonb_to_record(c.heading) h (zone text, proposed_by text, proposed_at timestamptz, reason text,
        approved_by text, closed_at timestamptz, sealed boolean, audit_rows bigint, audit_head text,
        previous_hash text) on true
    left join payops.ticket t on t.holds = payops.closing_key() and t.ref = m.id
    left join payops.proposal p on p.id = t.proposal_id
$$;

create or replace view payops.periods as select * from payops.period_list();

create or replace function payops.period_named(id text) returns payops.month
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    first_day constant date := payops.period_start(id);
begin
    if (first_day between payops.books_first_day() and greatest(payops.accounting_today(), payops.closed_through()))
        is not true then
        perform payops.refuse_missing(id, 'periods');
    end if;
    return (id, first_day, payops.month_end(first_day));
end $$;

grant select on payops.periods to payops_viewer;
grant execute on function payops.period_list() to payops_viewer;
