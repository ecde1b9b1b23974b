-- The stretches of days that people name, and those that the lists show.

-- A year, a month, a day, or two days around ".." or "--". A filter would take the first for a range of its own.
create or replace function payops.days_named(period text, out first_day date, out last_day date)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    days constant text[] := regexp_match(period collate "C", '^(\d{4}-\d\d-\d\d)(?:(?:\.\.|--)(\d{4}-\d\d-\d\d))?$');
begin
    begin
        if period collate "C" ~ '^\d{4}(-\d\d)?$' then
            first_day := left(period || '-01-01', 10)::date;
            last_day := (first_day + case length(period) when 4 then interval '1 year' else '1 month' end)::date - 1;
        else
            first_day := days[1]::date;
            last_day := coalesce(days[2], days[1])::date;
        end if;
    exception when data_exception then
        first_day := null;
    end;
    if (first_day <= last_day) is not true then
        perform pay_base.refuse('bad_days',
            '"%s" is no period. Give a month such as 2026-12, a year, a day, or days such as 2026-12-01--2026-12-15.',
            left(period, 64));
    end if;
end $$;

create or replace function payops.name_of_days(first_day date, last_day date) returns text
language sql stable
return case
    when first_day = last_day then to_char(first_day, 'YYYY-MM-DD')
    when extract(day from first_day) = 1 and last_day = payops.month_end(first_day) then payops.period_of(first_day)
    when extract(doy from first_day) = 1 and last_day + 1 = first_day + interval '1 year'
        then to_char(first_day, 'YYYY')
    else to_char(first_day, 'YYYY-MM-DD') || '--' || to_char(last_day, 'YYYY-MM-DD')
end;

-- Lists of months go ten years back at most, so that one flow with a wrong year does not fill them.
create or replace function payops.listed_since() returns date
language sql stable
return payops.accounting_today() - 3653;

-- The first days of the months from that of `since` to the next one. It is the present month alone for null.
create or replace function payops.month_bounds(since date) returns date[]
language sql stable
return array(
    select m::date from generate_series(payops.month_start(least(since, payops.accounting_today()))::timestamp,
        payops.accounting_today() + interval '1 month', interval '1 month') m);

-- Null where the source cannot say that an ended period will stay as it is.
create or replace function payops.finality(last_day date) returns text
language sql stable
return case
    when last_day >= payops.accounting_today() then 'provisional'
    when not payops.ledger_can_seal() then null
    when last_day < payops.summarised_before() then 'final'
    else 'provisional'
end;
