-- What `db distribute` needs of the server and of the login, checked before anything changes.
do $$
declare
    names text;
begin
    if not (select has_core from payops.installation_state) then
        perform pay_base.refuse('not_core',
            'Only the bundled core can be distributed, and this database has none. payops never moves your tables.');
    elsif not exists (select from pg_available_extensions where name = 'citus') then
        perform pay_base.refuse('no_citus', 'This server has no Citus. Install it on every node, and preload it.');
    elsif not exists (select from pg_extension where extname = 'citus') then
        perform pay_base.refuse('no_extension',
            'Citus is not enabled in this database. Run "create extension citus" on every node.');
    elsif not (select rolsuper from pg_roles where rolname = current_user) then
        perform pay_base.refuse('not_superuser', 'The login %s cannot distribute a database. Use a superuser.',
                                current_user::text);
    end if;

    if not exists (select from pg_dist_node where groupid = 0 and noderole = 'primary') then
        perform pay_base.refuse('no_coordinator',
            'The workers have no address for this server. Give it with citus_set_coordinator_host(host, port).');
    elsif not exists (select from pg_dist_node
                      where groupid <> 0 and noderole = 'primary' and isactive and shouldhaveshards) then
        perform pay_base.refuse('no_workers', 'The cluster has no workers. Add each with citus_add_node(host, port).');
    end if;
    select string_agg(nodename || ':' || nodeport, ', ' order by nodeid) into names from pg_dist_node
    where noderole = 'primary' and isactive and not citus_check_connection_to_node(nodename, nodeport);
    if names is not null then
        perform pay_base.refuse('node_down', 'These nodes do not answer, or refuse this login: %s.', names);
    end if;
end
$$;
