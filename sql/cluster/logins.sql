-- Citus connects to the other nodes as the current role: an owner inside a function, and a person's own login in a
-- list. So the owners may log in, though they get no password, and every reader's login must exist on every node.
set local citus.enable_ddl_propagation = off;

-- Citus takes a role to all nodes, also to those added later, once an object that it distributes has a grant for it.
create schema payops_logins;
do $$
declare
    name text;
begin
    for name in
        select r.rolname from pg_roles r
        where r.rolname in ('pay_owner', 'payops_owner', 'pay_app')
            or not r.rolsuper and pg_has_role(r.oid, 'payops_viewer', 'member')
    loop
        execute format('grant usage on schema payops_logins to %I', name);
    end loop;
end
$$;
set local citus.enable_ddl_propagation = on;
create function payops_logins.carrier() returns void language sql return null;
drop schema payops_logins cascade;

alter role pay_owner login;
alter role payops_owner login;
