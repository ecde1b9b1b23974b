-- The values that the catalogue knows for the column $2 of the relation $1, as its cast to text spells them.
with own as (
    select a.attrelid, a.attnum, a.attname, a.atttypid, c.relname, n.nspname,
        coalesce(nullif(t.typbasetype, 0), t.oid)::regtype as base
    from pg_attribute a
    join pg_class c on c.oid = a.attrelid
    join pg_namespace n on n.oid = c.relnamespace
    join pg_type t on t.oid = a.atttypid
    where a.attrelid = to_regclass($1) and a.attname = $2
)
select e.enumlabel::text collate "C" as value from own join pg_enum e on e.enumtypid = base
union
select coalesce(replace(m[1], '''''', ''''), m[2])
from own
join pg_constraint k on k.contype = 'c'
        and (k.contypid = atttypid or (k.conrelid = attrelid and k.conkey = array[attnum])),
    -- A plain IN list, and nothing that negates or computes.
    substring(pg_get_constraintdef(k.oid)
              from '^CHECK \(+(?:\w+|"(?:[^"]|"")+")\)?(?:::\w+)? = ANY \(+ARRAY\[(.*)\]') list,
    regexp_matches(list, '''((?:[^'']|'''')*)''|(?:^|, )\(?(\d+)', 'g') m
union
select case base when 'bpchar'::regtype then rtrim(v) else v end
from own
join pg_stats s on (s.schemaname, s.tablename, s.attname) = (nspname, relname, own.attname),
    unnest(s.most_common_vals::text::text[] || s.histogram_bounds::text::text[]) v
where base <> 'boolean'::regtype
