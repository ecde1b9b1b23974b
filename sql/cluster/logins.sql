-- Citus connects to the other nodes as the current role: an owner inside a function, and a person's own login in a
-- list. So the owners may log in, though they get no password, and every reader's login must exist on every node.
do $$
declare
    members constant oid[] := array(
        select r.oid from pg_roles r
        where r.rolname in ('pay_owner', 'payops_owner') or not r.rolsuper
            and (pg_has_role(r.oid, 'payops_viewer', 'member') or pg_has_role(r.oid, 'pay_app', 'member')));
    grantors constant oid[] := array(
        select r.oid from pg_roles r
        where r.oid in (select m.grantor from pg_auth_members m where m.member = any (members)));
begin
    -- Citus takes a role to all nodes, also to those added later, once something that it distributes has a grant for
    -- it. It leaves out a membership unless the grantor has gone ahead.
    for turn in 1..2 loop
        set local citus.enable_ddl_propagation = off;
        execute format('create schema payops_carrier_%1$s; grant usage on schema payops_carrier_%1$s to %2$s', turn,
                       array_to_string((case turn when 1 then grantors else members end)::regrole[], ', '));
        set local citus.enable_ddl_propagation = on;
        execute format('create function payops_carrier_%s.f() returns void language sql return null', turn);
    end loop;
end
$$;
drop schema payops_carrier_1, payops_carrier_2 cascade;

alter role pay_owner login;
alter role payops_owner login;
