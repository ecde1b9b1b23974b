-- Whether the nodes admit the owners and the readers, which only a connection can tell.
do $$
declare
    login name;
    refused text[] := '{}';
begin
    for login in
        select r.rolname from pg_roles r
        where r.rolname in ('pay_owner', 'payops_owner') or r.rolcanlogin and not r.rolsuper
            and (r.rolvaliduntil < now()) is not true and pg_has_role(r.oid, 'payops_viewer', 'usage')
        order by 1
    loop
        perform set_config('role', login, true);
        refused := refused || array(
            select format('%s at %s:%s', login, n.nodename, n.nodeport)
            from run_command_on_all_nodes($sql$select current_user in ('pay_owner', 'payops_owner')
                                                   or pg_has_role('payops_viewer', 'usage')$sql$, true, true) r
            join pg_dist_node n using (nodeid)
            where r.result <> 't' order by nodeid);
        perform set_config('role', 'none', true);
    end loop;
    if refused <> '{}' then
        perform pay_base.refuse('login_refused',
            'No table was moved, as these cannot connect or lack their role: %s. See pg_hba.conf there, and try again.',
            array_to_string(refused[:10], ', '));
    end if;
end
$$;
