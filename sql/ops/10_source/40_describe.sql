-- All that a client needs at start-up, in one call: who and where it is, and the columns of those relations that exist.

create or replace function payops.describe_columns(relation regclass) returns jsonb
language sql stable set search_path = pg_catalog, pg_temp as $$
    select jsonb_agg(jsonb_build_object(
        'name', a.attname,
        'type', t.typname,
        'kind', case
            when t.typname in ('int2', 'int4', 'int8') then 'integer'
            when t.typname in ('json', 'jsonb') then 'json'
            when t.typname in ('uuid', 'date') then t.typname::text
            when t.typname = 'timestamp' then 'zoneless'
            when t.typname = 'timestamptz' then 'time'
            else case t.typcategory when 'S' then 'text' when 'E' then 'enum' when 'B' then 'flag' end
        end,
        'labels', case t.typcategory when 'E' then array(select enumlabel from pg_enum where enumtypid = t.oid) end
    ) order by a.attnum)
    from pg_attribute a
    cross join lateral ( -- by index: a join would hash every type anew for each relation
        select * from pg_type t
        where t.oid = (select coalesce(nullif(d.typbasetype, 0), d.oid) from pg_type d where d.oid = a.atttypid) offset 0
    ) t
    where a.attrelid = relation and a.attnum > 0
$$;

create or replace function payops.describe(relations text[]) returns jsonb
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
    with statuses as (
        select 'payops_source.' || entity as name, jsonb_object_agg(status, state) as states
        from payops.source_statuses()
        group by entity
    )
    select jsonb_build_object(
        'login', session_user,
        'database', current_database(),
        'read_only', current_setting('transaction_read_only')::boolean,
        'now', extract(epoch from pay_base.now())::bigint,
        'environment', payops.setting('environment'),
        'display_zone', payops.setting('display_zone'),
        'source_zone', payops.setting('source_zone'),
        'relations', jsonb_object_agg(name, jsonb_build_object(
            'columns', payops.describe_columns(to_regclass(name)),
            'states', statuses.states,
            'shard_columns', payops.shard_columns(split_part(name, '.', 2)),
            'shards', to_regproc('payops_source.shard_of') is not null)))
    from unnest(relations) name
    left join statuses using (name)
    where to_regclass(name) is not null
$$;

grant execute on function payops.describe(text[]) to payops_viewer;
