-- The views that a team has put in payops_custom. Nothing here grants on them or reads them: the client does that, with
-- the login's own rights.

create or replace function payops.custom_views() returns jsonb
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
    return (
        select coalesce(jsonb_agg(jsonb_build_object(
            'name', c.relname,
            'relation', c.oid::regclass::text,
            'about', obj_description(c.oid, 'pg_class'),
            'readable', has_table_privilege(session_user, c.oid, 'select'),
            'columns', payops.describe_columns(c.oid)) order by c.oid), '[]')
        from pg_depend d join pg_class c on c.oid = d.objid
        where d.refclassid = 'pg_namespace'::regclass and d.refobjid = to_regnamespace('payops_custom')
            and d.classid = 'pg_class'::regclass and c.relkind in ('v', 'm') and c.relnatts > 0);
end
$$;

grant execute on function payops.custom_views() to payops_viewer;
