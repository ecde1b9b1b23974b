-- Which days are closed. 55_periods closes them.

create or replace function payops.period_of(day date) returns text
language sql stable
return to_char(day::timestamp, 'YYYY-MM');

-- Null for what names no month.
create or replace function payops.period_start(period text) returns date
language sql immutable
return case when period ~ '^[1-9][0-9]{3}-(0[1-9]|1[0-2])$' then
    make_date(left(period, 4)::integer, right(period, 2)::integer, 1) end;

create or replace function payops.month_start(day date) returns date
language sql immutable
return date_trunc('month', day::timestamp)::date;

create or replace function payops.month_end(first_day date) returns date
language sql immutable
return (first_day + interval '1 month')::date - 1;

-- Null until a period has been closed. The first closing takes in all that went before it.
create or replace function payops.closed_through() returns date
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
    return (select max(p.last_day) from payops.closed_period p);
end $$;

create or replace function payops.day_is_closed(day date) returns boolean
language sql stable
return coalesce(day <= payops.closed_through(), false);

-- The period of a day that is closed, or null.
create or replace function payops.closed_period_of(day date) returns text
language sql stable
return case when payops.day_is_closed(day) then payops.period_of(day) end;

-- No period closes until the transaction ends. Call it before asking whether a day is closed, to act on the answer.
create or replace function payops.hold_periods() returns void
language sql volatile
return pg_advisory_xact_lock_shared(hashtext('payops periods'), 0);

-- Waits for whoever holds the periods, and keeps them waiting in turn.
create or replace function payops.lock_periods() returns void
language sql volatile
return pg_advisory_xact_lock(hashtext('payops periods'), 0);

grant execute on function payops.closed_through(), payops.day_is_closed(date), payops.period_of(date),
    payops.closed_period_of(date) to payops_viewer;
