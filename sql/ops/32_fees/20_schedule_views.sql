-- What the screens of fee schedules read, and what an error shows of one.

create or replace function payops.schedule_state(replaced boolean, begun boolean, ended boolean) returns text
language sql immutable
return case when replaced then 'replaced' when not begun then 'planned' when ended then 'ended' else 'in_force' end;

-- `ends_on` is its last day. A row without a rate is a time without a schedule.
create or replace view payops.fees as
select s.id, s.channel, s.kind, s.currency, s.starts_on, nullif(n.starts_on, s.starts_on) - 1 as ends_on,
    payops.schedule_state(n.starts_on = s.starts_on, s.starts_on <= t.today, n.starts_on <= t.today) as state,
    coalesce(payops.fee_formula(s.rate, s.fixed), '-') as fee, s.rate, s.fixed, s.minimum, s.cap, s.rounding,
    s.tolerance, s.ticket, s.created_at
from payops.fee_schedule s
join payops.channel c on c.name = s.channel
cross join lateral (select payops.day_of(pay_base.now(), c.zone)) t (today)
cross join lateral (
    select min(n.starts_on) from payops.fee_schedule n
    where (n.channel, n.kind, n.currency) = (s.channel, s.kind, s.currency)
        and (n.starts_on, n.id) > (s.starts_on, s.id)
) n (starts_on);

-- The days that were last checked before the schedule that now governs them was approved.
create or replace view payops.fee_rechecks as
select s.id as schedule_id, b.id as batch_id, b.channel, b.date
from payops.fee_schedule s
join payops.fees f on f.id = s.id
join payops.batch b on b.channel = s.channel and b.date between s.starts_on and coalesce(f.ends_on, 'infinity')
where f.state <> 'replaced' and b.run_id <= s.after_run;

create or replace function payops.has_merchant_fees() returns boolean
language sql stable
return payops.source_has('fee_schedules') and to_regprocedure('payops_source.schedule_fee(jsonb)') is not null;

create or replace function payops.account_name(account text) returns text
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
    return (select a.name from payops.accounts_by_id(array[account collate "default"]) a);
end $$;

do $$
begin
    if payops.has_merchant_fees() then
        create or replace view payops.merchant_fees as
        with s as materialized (
            select f.*,
                lead(f.starts_at) over (partition by f.account_id, f.currency order by f.starts_at, f.id) as next
            from payops_source.fee_schedules f
        )
        select s.id, coalesce(payops.account_name(nullif(s.account_id, '*')), '*') collate "default" as merchant,
            nullif(s.account_id, '*') as account_id, s.currency, s.starts_at, nullif(s.next, s.starts_at) as ends_at,
            payops.schedule_state(s.next = s.starts_at, s.starts_at <= pay_base.now(), s.next <= pay_base.now())
                as state,
            coalesce(payops.fee_formula(s.rate, s.fixed), '-') as fee, s.rate, s.fixed, s.minimum, s.cap, s.rounding,
            s.ticket, s.created_at
        from s;
        grant select on payops.merchant_fees to payops_viewer;
    end if;
end $$;

-- A row of either screen, with the columns of its table; null if there is none.
create or replace function payops.schedule_named(screen text, id bigint) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    found jsonb;
begin
    if screen = 'fees' or payops.has_merchant_fees() then
        execute format('select to_jsonb(s) from %s s where s.id = $1',
            case screen when 'fees' then 'payops.fee_schedule' else 'payops_source.fee_schedules' end)
        into found using id;
    end if;
    return found;
end $$;

create or replace function payops.schedule_examples(screen text, id bigint)
returns table (amount numeric, fee numeric, currency text, arithmetic jsonb)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
    return query select * from payops.fee_examples(
        jsonb_populate_record(null::payops.fee_schedule, payops.schedule_named(screen, id)), screen <> 'fees');
end $$;

-- For an error about a fee: the schedule that governs its line now, and what that makes of the line.
create or replace function payops.error_schedule(error_id bigint)
returns table (schedule_id bigint, terms text, starts_on date, amount numeric, fee numeric, currency text,
    arithmetic jsonb, verdict jsonb)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
    return query
    select s.id, payops.terms_text(s), s.starts_on, l.amount, f, s.currency, payops.fee_arithmetic(s, l.amount),
        case when abs(l.fee - f) <= s.tolerance then
                pay_base.message('fee_within', 'The channel took %s, which the schedule allows.', l.fee::text)
            when l.fee > f then pay_base.message('fee_over', 'The channel took %s: %s too much, with %s tolerated.',
                l.fee::text, (l.fee - f)::text, s.tolerance::text)
            else pay_base.message('fee_under', 'The channel took %s: %s too little, with %s tolerated.',
                l.fee::text, (f - l.fee)::text, s.tolerance::text) end
    from payops.error e, payops.error_line(e.id) l, payops.schedule_on(e.channel, e.kind, l.currency, l.date) s,
        payops.scheduled_fee(s, l.amount) f
    where e.id = error_id and e.subject in ('fee', 'schedule') and l.fee_currency = l.currency and s.rate is not null;
end $$;

create or replace function payops.error_arithmetic(error_id bigint) returns table (says jsonb, schedule_id bigint)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
    return query
    select v.says, s.schedule_id
    from payops.error_schedule(error_id) s, lateral (values
        (pay_base.message('fee_terms', 'Since %s: %s', payops.day_span(s.starts_on, s.starts_on), s.terms)),
        (s.arithmetic), (s.verdict),
        ((select pay_base.message('fee_claim', 'This is a claim and posts nothing: fees are booked as charged.')
            from payops.error e where e.id = error_id and e.subject = 'schedule'))
    ) v (says)
    where v.says is not null;
end $$;

grant select on payops.fees, payops.fee_rechecks to payops_viewer;
grant execute on function payops.schedule_state, payops.fee_formula, payops.account_name, payops.schedule_examples,
    payops.error_arithmetic to payops_viewer;
