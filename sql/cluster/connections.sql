-- Whether the nodes admit the owners and the readers, which only a connection can tell.
do $$
declare
    login name;
    refused text[];
begin
    for login in
        select r.rolname from pg_roles r
        where r.rolname in ('pay_owner', 'payops_owner')
        order by 1
    loop
        perform set_config('role', login, true);
        refused := refused || array(
            select format('%s at %s:%s', login, nodename, nodeport) from pg_dist_node
            where noderole = 'primary' and isactive and not citus_check_connection_to_node(nodename, nodeport)
            order by nodeid);
        perform set_config('role', 'none', true);
    end loop;
    if refused <> '{}' then
        perform pay_base.refuse('owner_refused',
            'No table was moved, as these cannot connect: %s. Admit them from the nodes in pg_hba.conf, and run this again.',
            array_to_string(refused, ', '));
    end if;
end
$$;
