-- The filters by which a report's figure opens its rows.

-- This and the next are PL/pgSQL, which keeps its plans: a bill has six filters.
create or replace function payops.filter_values(variadic words text[]) returns text
language plpgsql immutable set search_path = pg_catalog, pg_temp as $$
begin
    return (
        select string_agg(
            case when w collate "C" ~ '^[A-Za-z0-9_-]+$' then w else '"' || replace(w, '"', '""') || '"' end,
            ',' order by w collate "C")
        from (select distinct w from unnest(words) w) d);
end $$;

-- With its offset, so that it means the same in whatever zone the screen shows.
create or replace function payops.filter_time(moment timestamptz) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    wall constant timestamp := moment at time zone payops.accounting_zone();
    ahead constant interval := wall - (moment at time zone 'UTC');
begin
    return case when extract(second from ahead) = 0
        then to_char(wall, 'YYYY-MM-DD"T"HH24:MI:SS') || case when ahead < interval '0' then '-' else '+' end
            || to_char(greatest(ahead, -ahead), 'HH24:MI')
        else to_char(moment at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"') end;
end $$;

-- All days up to `last_day`, if `first_day` is null. A time in a filter covers its whole second.
create or replace function payops.days_filter(first_day date, last_day date) returns text
language sql stable
return case when first_day is null then 'created<' || payops.filter_time(payops.books_start(last_day + 1))
    else 'created:' || payops.filter_time(payops.books_start(first_day)) || '..'
        || payops.filter_time(payops.books_start(last_day + 1) - interval '1 second') end;

-- Picks the `wanted` kinds among those `present`, or else `usual`, which then finds nothing. Kinds are named one by
-- one, as an index serves each; only flows that have no kind must be found by leaving out the others.
create or replace function payops.kinds_filter(wanted text[], present text[], usual text) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if not payops.source_has('flows', 'kind') then
        return '';
    elsif '' = any (wanted) then
        return coalesce(' -kind:' || payops.filter_values(variadic array(
            select unnest(present) except select unnest(wanted))), '');
    end if;
    return ' kind:' || coalesce(payops.filter_values(variadic wanted), usual);
end $$;

-- The flows that make up a balance at the end of `day`. `kinds` are all that they have, or null for any.
create or replace function payops.balance_filter(scope text, kinds text[], day date) returns text
language sql stable
return scope || coalesce(payops.kinds_filter(kinds, kinds, null), '') || ' ' || payops.days_filter(null, day);

create or replace function payops.days_term(field text, first_day date, last_day date) returns text
language sql stable
return field || ':' || to_char(first_day, 'YYYY-MM-DD') || '..' || to_char(last_day, 'YYYY-MM-DD');

create or replace function payops.month_term(field text, month payops.month) returns text
language sql stable
return payops.days_term(field, month.first_day, month.last_day);

create or replace function payops.dates_term(field text, days date[]) returns text
language sql stable
return field || ':' || payops.filter_values(variadic array(select to_char(d, 'YYYY-MM-DD') from unnest(days) d));

create or replace function payops.value_term(field text, value text) returns text
language sql immutable
return field || ':' || payops.filter_values(value);
