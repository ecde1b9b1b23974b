-- The cluster's forms of the functions in sql/ops/10_source/15_cluster.sql. Run as payops_owner.

-- Citus commits in two phases only if it knows of writes on two nodes, and it does not see those to plain tables. A
-- change to one shard could then outlive a crash that loses its approval and its audit row. This is a write that it
-- sees, and it takes no row lock.
create or replace function payops.commit_as_one() returns void
language plpgsql set search_path = pg_catalog, pg_temp set citus.propagate_set_commands = local as $$
begin
    delete from payops.coordinator;
    -- The rows are locked on the workers, which hear of a setting only through this statement.
    execute format('set local lock_timeout = %L', current_setting('lock_timeout'));
end
$$;

-- The one value of a query as it is now, whatever the caller's snapshot.
create or replace function payops.read_afresh(query text) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    answer record;
begin
    select * into strict answer from run_command_on_coordinator(query);
    if not answer.success then
        raise '%', answer.result using errcode = 'connection_failure';
    end if;
    return answer.result;
end
$$;

-- Each worker takes its snapshot at its first query. They do so while no commit is under way between nodes, and are
-- then asked over that one connection only.
create or replace function payops.share_snapshot() returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    unfinished boolean;
begin
    if current_setting('transaction_isolation') = 'read committed' then
        return;
    end if;
    perform set_config('citus.max_adaptive_executor_pool_size', '1', true);
    -- Connecting is slow, so it is done before anyone waits for it.
    perform citus_check_connection_to_node(nodename, nodeport)
    from pg_dist_node where isactive and noderole = 'primary';
    begin
        perform payops.hold_commits();
        perform from payops_source.accounts a where a.id = '';
        unfinished := payops_source.prepared_commits() <> '{}';
        -- Only a rollback gives a lock up early. The snapshots outlast it.
        raise sqlstate 'PY002';
    exception when sqlstate 'PY002' then
        null;
    end;
    if unfinished then
        perform pay_base.refuse('commit_unfinished',
            'A node failed in the middle of a commit, which Citus has yet to finish. Try again in a minute.');
    end if;
end
$$;

-- A shard that has moved is on a node whose snapshot is older than its rows.
create or replace function payops.check_snapshot() returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    layout constant text := 'select md5(array(select (shardid, groupid) from pg_dist_placement order by 1)::text)';
    seen text;
begin
    execute layout into seen;
    if seen <> payops.read_afresh(layout) then
        perform pay_base.refuse('shards_moved', 'Shards moved while they were read. Try again after the rebalancing.');
    end if;
end
$$;

-- The coordinator took its snapshot a moment before the workers.
create or replace function payops.tickets_moved_on(text[]) returns setof text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if $1 <> '{}' then
        return query
        select t.id collate "default"
        from jsonb_each_text(payops.read_afresh(format(
            'select coalesce(jsonb_object_agg(id, state), ''{}'') from payops.ticket where id = any (%L)',
            $1))::jsonb) n
        join payops.ticket t on t.id = n.key and t.state <> n.value;
    end if;
end
$$;

create or replace function payops.shard_columns(text) returns text[]
language sql stable
return payops_source.shard_columns($1);
