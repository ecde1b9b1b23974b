-- Gives the workers what the queries that are sent to them need.
set local citus.enable_ddl_propagation = on;

do $$
declare
    object record;
begin
    -- The core's functions that need nothing but their arguments. Stating one again sends it to every node.
    for object in
        select p.oid from pg_proc p
        where p.pronamespace in ('pay'::regnamespace, 'payops_source'::regnamespace) and p.provolatile = 'i'
            and p.proowner = 'pay_owner'::regrole
            and not exists (select from unnest(p.prorettype || p.proargtypes::oid[]) used
                            join pg_type t on t.oid = used where t.typnamespace <> 'pg_catalog'::regnamespace)
        order by p.oid
    loop
        execute pg_get_functiondef(object.oid);
    end loop;

    -- A worker is sent a view's query, not its name, and checks the reader's right on the columns in it.
    grant usage on schema pay to payops_viewer, payops_owner;
    for object in
        with recursive used (relation, number) as (
            select v.oid, 0 from pg_class v where v.relnamespace = 'payops_source'::regnamespace and v.relkind = 'v'
            union
            select d.refobjid, d.refobjsubid
            from used u
            join pg_rewrite r on r.ev_class = u.relation
            join pg_depend d on d.classid = 'pg_rewrite'::regclass and d.objid = r.oid
                and d.refclassid = 'pg_class'::regclass
        )
        select a.attrelid::regclass as name, string_agg(quote_ident(a.attname), ', ') as columns
        from used u
        join pg_attribute a on a.attrelid = u.relation and a.attnum = u.number
        join pg_class t on t.oid = a.attrelid and t.relnamespace = 'pay'::regnamespace and t.relkind <> 'v'
        where not has_column_privilege('payops_viewer', a.attrelid, a.attnum, 'select')
        group by a.attrelid
    loop
        execute format('grant select (%s) on %s to payops_viewer, payops_owner', object.columns, object.name);
    end loop;
end
$$;
