-- The core's tables that are still on the coordinator alone, each after those that it refers to. One with a column
-- `shard` grows, and is sharded by it; any other is configuration, of which every node gets a copy.
with recursive core as (
    select c.oid, exists (select from pg_attribute a where a.attrelid = c.oid and a.attname = 'shard') as grows
    from pg_class c
    where c.relnamespace = 'pay'::regnamespace and c.relkind in ('r', 'p') and not c.relispartition
        and c.oid not in (select logicalrelid from pg_dist_partition where partmethod = 'h' or repmodel = 't')
), chain (oid, depth) as (
    select oid, 0 from core
    union
    select k.conrelid, c.depth + 1
    from chain c join pg_constraint k on k.confrelid = c.oid and k.conrelid <> c.oid
    where c.depth < 20
)
select oid::regclass::text as name, grows, case when grows then 'sharded' else 'copied' end as becomes,
    pg_size_pretty(pg_total_relation_size(oid)) as size
from core
order by grows, oid <> 'pay.request'::regclass, (select max(depth) from chain where chain.oid = core.oid), oid
