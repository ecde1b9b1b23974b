-- Pieces of SQL that read the source in the contract's terms, whatever its own types. The view's alias is `s`.
-- Conversions stand on the value's side of a comparison, never the column's, so that the source's indexes serve.
-- They are PL/pgSQL, which keeps its plans: one day's queries take hundreds of these calls.

-- A column's type, with a domain resolved; null where the view or the column is missing.
create or replace function payops.source_type(view_name text, column_name text) returns regtype
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (
        select coalesce(nullif(t.typbasetype, 0), t.oid)::regtype
        from pg_attribute a join pg_type t on t.oid = a.atttypid
        where a.attrelid = to_regclass(format('payops_source.%I', view_name)) and a.attname = column_name::name);
end
$$;

create or replace function payops.source_has(view_name text, column_name text default null) returns boolean
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return case when column_name is null then to_regclass(format('payops_source.%I', view_name)) is not null
                else payops.source_type(view_name, column_name) is not null end;
end
$$;

-- Empty for a view whose statuses are the states themselves.
create or replace function payops.source_statuses() returns table (entity text, status text, state text)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if payops.source_has('statuses') then
        return query execute 'select entity::text, status::text, state::text from payops_source.statuses';
    end if;
end
$$;

-- One column of the type payops.source_VIEW.
create or replace function payops.source_expression(view_name text, column_name text) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    native constant regtype := payops.source_type(view_name, column_name);
    wanted constant regtype := (
        select atttypid from pg_attribute
        where attrelid = to_regclass(format('payops.%I', 'source_' || view_name)) and attname = column_name::name);
    fallback constant text := case column_name when 'charged' then 'amount' when 'fee_currency' then 'currency' end;
    expression text := format('s.%I::%s', column_name, coalesce(wanted, 'text'));
begin
    if column_name = 'state' and payops.source_has(view_name, 'status') then
        return coalesce('case s.status::text'
                        || (select string_agg(format(' when %L then %L', status, state), '' order by status)
                            from payops.source_statuses() where entity = view_name) || ' end',
                        's.status::text');
    elsif native is null and fallback is not null then
        return payops.source_expression(view_name, fallback);
    elsif native is null then
        return format('null::%s', coalesce(wanted, 'text'));
    elsif native in ('timestamp'::regtype, 'date'::regtype) then
        expression := format('(s.%I::timestamp at time zone (select payops.setting(''source_zone'')))', column_name);
    elsif column_name in ('currency', 'fee_currency') then
        expression := format('upper(%s collate "C") collate "default"', expression);
    end if;
    return case when fallback is null then expression
                else format('coalesce(%s, %s)', expression, payops.source_expression(view_name, fallback)) end;
end
$$;

-- The select list that makes a row of payops.source_VIEW.
create or replace function payops.source_columns(view_name text) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (
        select string_agg(payops.source_expression(view_name, attname), ', ' order by attnum)
        from pg_attribute
        where attrelid = to_regclass(format('payops.%I', 'source_' || view_name)) and not attisdropped);
end
$$;

-- `moment`, an expression of type timestamptz, as a bound for a time column.
create or replace function payops.source_time(view_name text, column_name text, moment text) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return case when payops.source_type(view_name, column_name) in ('timestamp'::regtype, 'date'::regtype)
                then format('((%s)::timestamptz at time zone payops.setting(''source_zone''))', moment)
                else format('(%s)::timestamptz', moment) end;
end
$$;

-- The native statuses, as text, that stand for any of `states`.
create or replace function payops.source_native_statuses(view_name text, states text[]) returns text[]
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (
        select case when count(*) = 0 then states
            else coalesce(array_agg(status) filter (where state = any (states)), '{}') end
        from payops.source_statuses()
        where entity = view_name);
end
$$;

-- Tests a column against `keys`, an expression of type text[]. A key that no value of the column's type is spelled
-- as, such as "A7" or "007" for an integer, matches nothing.
create or replace function payops.source_key_test(view_name text, column_name text, keys text) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (
        select case
            when native is null then 'false'
            when t.typcategory = 'S' then format('s.%I = any ((%s)::%s[])', column_name, keys, native)
            when native = 'uuid'::regtype then format(
                $sql$s.%I = any (array(select k::uuid from unnest(%s) k where k ~ '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$'))$sql$,
                column_name, keys)
            when t.typcategory = 'N' then format(
                $sql$s.%I = any (array(select k::%s from unnest(%s) k
                                       where case when k ~ '^(0|-?[1-9][0-9]{0,37})$' then %s end))$sql$,
                column_name, case when native = 'numeric'::regtype then 'numeric' else 'bigint' end, keys,
                case when native = 'numeric'::regtype then 'true' else 'abs(k::numeric) <= 9223372036854775807' end)
            -- The type goes unnamed, as it may stand in a schema to which payops has no right.
            when t.typcategory = 'E' then format(
                's.%1$I = any (array(select e from unnest(enum_range((null::payops_source.%2$I).%1$I)) e
                                     where e::text = any (%3$s)))', column_name, view_name, keys)
            else format('s.%I::text = any (%s)', column_name, keys)
        end
        from (select payops.source_type(view_name, column_name)) as found (native)
        left join pg_type t on t.oid = native);
end
$$;

-- Tests for any of `states`. The statuses are literals, so that a partial index can serve.
create or replace function payops.source_state_test(view_name text, states text[]) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (
        select coalesce('s.status in (' || string_agg(quote_literal(status), ', ') || ')', 'false')
        from unnest(payops.source_native_statuses(view_name, states)) status
        join pg_type t on t.oid = payops.source_type(view_name, 'status')
        where case t.typcategory
            when 'E' then exists (select from pg_enum where enumtypid = t.oid and enumlabel = status::name)
            when 'N' then status ~ '^-?[0-9]+$'
            else true
        end);
end
$$;
