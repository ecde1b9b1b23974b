-- The valid indexes of the table $1 that begin with the expressions $2. With $3, only those that serve LIKE 'x%'.
-- The table is not looked up as a regclass, as the login may have no right to its schema.
select c.relname as name,
    -- One that can stand in for the index that would be advised, whichever the planner likes better today.
    m.amname = 'btree' and coalesce(pg_get_expr(i.indpred, i.indrelid) ~ '^\(\w+ IS NOT NULL\)$', true) as is_general
from pg_index i
join pg_class c on c.oid = i.indexrelid
join pg_am m on m.oid = c.relam
join pg_class t on t.oid = i.indrelid
where t.relnamespace::regnamespace::text || '.' || quote_ident(t.relname) = $1
    and i.indisvalid and i.indnkeyatts >= cardinality($2::text[]) and (
    select bool_and(
        translate(wanted, '()', '')
            in (spelled, case a.atttypid when 'varchar'::regtype then spelled || '::text' else '' end)
        and case when $3 then o.opcname like '%pattern_ops' or coalesce(
                nullif(k.collname, 'default'), (select datcollate from pg_database where datname = current_database()))
                in ('C', 'POSIX')
            else o.opcdefault and coalesce(a.attcollation = i.indcollation[n - 1], true) end)
    from unnest($2::text[]) with ordinality w (wanted, n)
    cross join translate(pg_get_indexdef(i.indexrelid, n::int, false), '()', '') spelled
    join pg_opclass o on o.oid = i.indclass[n - 1]
    left join pg_collation k on k.oid = i.indcollation[n - 1]
    left join pg_attribute a on (a.attrelid, a.attnum) = (i.indrelid, i.indkey[n - 1]))
