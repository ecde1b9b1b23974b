-- The cluster's forms of the functions in sql/ops/10_source/15_cluster.sql. Run as payops_owner.

-- Citus commits in two phases only if it knows of writes on two nodes, and it does not see those to plain tables. A
-- change to one shard could then outlive a crash that loses its approval and its audit row. This is a write that it
-- sees, and it takes no row lock.
create or replace function payops.commit_as_one() returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    delete from payops.coordinator;
end
$$;
