-- What `payops db check` needs to know of the SQL that reads the source.

-- False once a view's columns, the status mapping or the action functions are not as `db init` found them.
create or replace function payops.source_is_bound() returns boolean
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
    select bool_and(p.prosrc = payops.finder_body(f.view_name, f.column_name))
        and payops.source_writable() = (select prosrc like '%payops_source.act(%' from pg_proc
                                        where oid = 'payops.source_act'::regproc)
        and payops.source_hears_doubts() = (to_regprocedure('payops_source.doubt(jsonb)') is not null)
    from payops.finders() f
    join pg_proc p on p.oid = to_regproc(format('payops.%I', f.view_name || '_by_' || f.column_name))
$$;

-- The finders' and the reconciler's queries, ready to explain, each with the columns of the index that it wants.
create or replace function payops.source_queries() returns table (view_name text, columns text, query text)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
    -- The list by state stands for that finder. Conflicts are few, and are read whole anyway.
    return query
    select f.view_name, f.column_name, format('select from payops_source.%I s where %s', f.view_name,
        payops.source_key_test(f.view_name, f.column_name, 'array[(select ''1'')]'))
    from payops.finders() f
    where f.column_name <> 'state' and f.view_name <> 'conflicts' and payops.source_has(f.view_name, f.column_name);

    if payops.source_refusal() is null then
        return query
        select v.view_name, 'channel ' || v.moment, q.query
        from payops.day_queries((select coalesce(min(c.name), '1') from payops.channel c), 'UTC', current_date - 1,
            current_date - 1) q
        join (select * from payops.record_kinds() union all values ('postings', 'postings', 'posted_at'))
            v (name, view_name, moment) on v.name = q.name;
    end if;
end
$$;

grant execute on function payops.source_is_bound(), payops.source_queries() to payops_viewer;
