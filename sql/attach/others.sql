-- What dropping the schemas $1 would take along, though payops did not make it: what stands inside them, and what
-- rests on them from outside.
with placed as materialized (
    select d.classid, d.objid, d.objsubid, d.refclassid,
        coalesce((pg_identify_object(d.classid, d.objid, 0)).schema,
                 (pg_identify_object_as_address(d.classid, d.objid, 0)).object_names[1]) as home,
        coalesce((pg_identify_object(d.refclassid, d.refobjid, 0)).schema,
                 (pg_identify_object_as_address(d.refclassid, d.refobjid, 0)).object_names[1]) as rests_on
    from pg_depend d
    -- Lower numbers are the system's own.
    where d.deptype in ('n', 'a') and d.refobjid >= 16384 and d.classid <> 'pg_default_acl'::regclass
)
select distinct home <> all ($1) or classid = 'pg_extension'::regclass as is_outside,
    coalesce((select pg_describe_object('pg_class'::regclass, r.ev_class, 0) from pg_rewrite r
              where classid = 'pg_rewrite'::regclass and r.oid = objid and r.rulename = '_RETURN'),
             pg_describe_object(classid, objid, objsubid)) as name
from placed p
where rests_on = any ($1) and (home <> all ($1) or (refclassid = 'pg_namespace'::regclass and (
    home in ('payops_source', 'payops_custom') or not exists (
        select from pg_shdepend o
        where (o.classid, o.objid, o.deptype, o.refobjid) = (p.classid, p.objid, 'o', 'payops_owner'::regrole)
            and o.dbid = (select oid from pg_database where datname = current_database())))))
order by 1, 2
