-- Which days are closed. 55_periods closes them.

-- Null until a period has been closed. The first closing takes in all that went before it.
create or replace function payops.closed_through() returns date
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
    select max(p.last_day) from payops.closed_period p
$$;

create or replace function payops.day_is_closed(day date) returns boolean
language sql stable
return coalesce(day <= payops.closed_through(), false);

-- No period closes until the transaction ends. Call it before asking whether a day is closed, to act on the answer.
create or replace function payops.hold_periods() returns void
language sql volatile
return pg_advisory_xact_lock_shared(hashtext('payops periods'), 0);

grant execute on function payops.closed_through(), payops.day_is_closed(date) to payops_viewer;
