-- The first step of `db init`, run as the installing login: roles, which belong to the whole cluster, and schemas.
set local search_path = pg_catalog, pg_temp;
-- Citus, if it is there, hears only of the steps that switch this on again.
set local citus.enable_ddl_propagation = off;
set local citus.multi_shard_modify_mode = sequential;
select pg_advisory_xact_lock(hashtext('payops db init'));

do $$
declare
    readers constant text[] := array['payops_operator', 'payops_oncall', 'payops_approver', 'payops_admin',
                                     'payops_worker'];
    owners constant text[] := array['payops_owner', 'pay_owner'];
    -- From PostgreSQL 16 on, whoever creates a role is its member, yet can neither become it nor use its rights.
    becomes constant text := case when current_setting('server_version_num')::int < 160000 then 'usage' else 'set' end;
    name text;
begin
    if current_setting('server_version_num')::int < 150000 then
        raise 'payops needs PostgreSQL 15 or later' using errcode = 'PY001';
    elsif current_setting('server_encoding') <> 'UTF8' then
        raise 'payops needs a database whose encoding is UTF8. Create one with `createdb -E UTF8 -T template0`.'
            using errcode = 'PY001';
    elsif not has_database_privilege(current_database(), 'create')
        or not (select rolsuper or rolcreaterole from pg_roles where rolname = current_user) then
        raise 'The login % cannot install payops. Use the owner of the database, with CREATEROLE.', current_user
            using errcode = 'PY001';
    end if;

    foreach name in array owners || array['payops_viewer', 'pay_app'] || readers loop
        if to_regrole(name) is null then
            execute format('create role %I nologin', name);
        end if;
    end loop;
    foreach name in array readers loop
        if not pg_has_role(name, 'payops_viewer', 'member') then
            execute format('grant payops_viewer to %I', name);
        end if;
    end loop;
    foreach name in array owners loop
        if not (pg_has_role(name, 'usage') and pg_has_role(name, becomes)) then
            execute format('grant %I to current_user', name);
        end if;
        execute format('alter default privileges for role %I revoke execute on functions from public', name);
    end loop;
end
$$;

create schema if not exists pay_base authorization payops_owner;
create schema if not exists payops authorization payops_owner;
create schema if not exists payops_source authorization payops_owner;
create schema if not exists payops_custom authorization payops_owner;

grant usage on schema pay_base, payops, payops_source, payops_custom to payops_viewer;
grant usage on schema pay_base to pay_owner, pay_app;
