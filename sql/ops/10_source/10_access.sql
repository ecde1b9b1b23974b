-- Settings, roles and the lock that every part of payops shares.

create or replace function payops.setting(name text) returns text
language plpgsql stable parallel safe security definer set search_path = pg_catalog, pg_temp as $$
begin
    return (select s.value from payops.setting s where s.name = $1);
end
$$;

-- The number that a typed id spells, or null.
create or replace function payops.number_in(id text) returns bigint
language sql immutable parallel safe
return case when id ~ '^[0-9]{1,18}$' then id::bigint end;

-- Null unless it is a date, written as 2026-12-30.
create or replace function payops.date_in(typed text) returns date
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return case when typed ~ '^2[0-9]{3}-[0-9]{2}-[0-9]{2}$' then typed::date end;
exception when data_exception then
    return null;
end
$$;

create or replace function payops.refuse_missing(id text, screen text) returns void
language sql stable
return pay_base.refuse('not_found', 'There is no "%s" among the %s.', id, screen);

-- The row that was looked up, which must be there.
create or replace function payops.existing(sought anyelement, id text, screen text) returns anyelement
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if sought is null then
        perform payops.refuse_missing(id, screen);
    end if;
    return sought;
end
$$;

-- The actor is the login, so SET ROLE changes nothing.
create or replace function payops.has_role(role text) returns boolean
language sql stable
return pg_has_role(session_user, ('payops_' || role)::name, 'member');

-- Why the login may not do what takes one of `roles`, or null.
create or replace function payops.role_refusal(variadic roles text[]) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    role text;
begin
    foreach role in array coalesce(roles, '{}') loop
        if payops.has_role(role) then
            return null;
        end if;
    end loop;
    return pay_base.message('role_missing', 'This takes the role %s, which %s does not have.',
        'payops_' || array_to_string(roles, ' / payops_'), session_user::text);
end
$$;

create or replace function payops.require_role(variadic roles text[]) returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    perform pay_base.refuse(payops.role_refusal(variadic roles));
end
$$;

-- The worker's word moves money without an approver, so a login that holds a person's role too is that person.
create or replace function payops.is_worker() returns boolean
language sql stable
return payops.has_role('worker') and payops.role_refusal('operator', 'oncall', 'approver', 'admin') is not null;

create or replace function payops.require_worker() returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    perform payops.require_role('worker');
    if not payops.is_worker() then
        perform pay_base.refuse('not_only_worker',
            '%s holds a person''s role, so its word is no evidence. Give the worker a login of its own.',
            session_user::text);
    end if;
end
$$;

-- Held until commit by whoever judges a channel's errors, approves its tickets or settles its records, so that each
-- decides on facts that stay put. Payments never take it.
create or replace function payops.lock_books(channels text[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    key integer;
begin
    for key in select distinct hashtext(channel) from unnest(channels) channel where channel is not null order by 1 loop
        perform pg_advisory_xact_lock(hashtext('payops books'), key);
    end loop;
end
$$;

grant execute on function payops.setting(text), payops.has_role(text) to payops_viewer;
