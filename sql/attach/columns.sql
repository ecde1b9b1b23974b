-- The columns of the relation $1, with domains resolved; no rows if there is none such.
with recursive typed (attnum, type, modifier) as (
    select attnum, atttypid, atttypmod from pg_attribute
    where attrelid = to_regclass($1) and attnum > 0 and not attisdropped
    union all
    select attnum, t.typbasetype, t.typtypmod from typed join pg_type t on t.oid = type and t.typtype = 'd'
)
select format('%I.%I', n.nspname, c.relname) as relation, a.attname as name, quote_ident(a.attname) as quoted,
    format_type(a.atttypid, a.atttypmod) as type,
    case
        when t.typname in ('int2', 'int4', 'int8') then 'integer'
        when t.typname = 'numeric' and modifier < 0 then 'numeric'
        when t.typname = 'numeric' then case (modifier - 4) & 2047 when 0 then 'whole' else 'decimal' end
        when t.typname in ('timestamp', 'date') then 'zoneless'
        when t.typname = 'timestamptz' then 'time'
        when t.typname in ('uuid', 'float4', 'float8', 'money') then t.typname::text
        else case t.typcategory when 'S' then 'text' when 'E' then 'enum' when 'B' then 'flag' else 'other' end
    end as class,
    exists (select from pg_index i where i.indrelid = c.oid and i.indisprimary and i.indnkeyatts = 1
                and i.indkey[0] = a.attnum) as is_key,
    has_column_privilege(c.oid, a.attnum, 'select') as readable,
    -- The share of a table, in percent, that makes some 200 pages.
    case when c.relkind in ('r', 'm') then least(100, 20000.0 * current_setting('block_size')::int
                                                      / greatest(pg_relation_size(c.oid), 1)) end as share
from typed
join pg_type t on t.oid = type and t.typtype <> 'd'
join pg_class c on c.oid = to_regclass($1) and c.relkind in ('r', 'p', 'v', 'm', 'f')
join pg_namespace n on n.oid = c.relnamespace
join pg_attribute a on (a.attrelid, a.attnum) = (c.oid, typed.attnum)
order by a.attnum
