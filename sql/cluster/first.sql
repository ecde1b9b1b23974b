-- What only a superuser can set up, once. Later upgrades leave it alone.

-- Holds back the commits that span nodes, until the caller's transaction or subtransaction ends.
create function payops.hold_commits() returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp set lock_timeout = '5s' as $$
begin
    lock table pg_dist_transaction in share mode;
end
$$;
revoke all on function payops.hold_commits() from public;
grant execute on function payops.hold_commits() to payops_owner;

-- Always empty. That it exists marks a cluster, and payops.commit_as_one tells what else it is for.
create table payops.coordinator (nothing boolean primary key);
alter table payops.coordinator owner to payops_owner;

set local citus.enable_ddl_propagation = on;
select citus_add_local_table_to_metadata('payops.coordinator');
select create_distributed_function('pay_base.now()');
