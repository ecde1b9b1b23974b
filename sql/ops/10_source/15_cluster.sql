-- What a cluster needs beyond one server. These are the forms for one server; sql/cluster/ops.sql replaces them.

create or replace function payops.is_cluster() returns boolean
language sql stable
return to_regclass('payops.coordinator') is not null;

-- Makes what this transaction writes to the source and to payops's own tables commit together or not at all,
-- and wait for locks no longer than its lock_timeout.
create or replace function payops.commit_as_one() returns void
language sql
return null;

-- In a repeatable read transaction, makes all nodes show the same moment.
create or replace function payops.share_snapshot() returns void
language sql
return null;

-- Refuses if what was read since payops.share_snapshot may not be of one moment after all.
create or replace function payops.check_snapshot() returns void
language sql stable
return null;

-- Those of the tickets whose flows are seen at a later moment than their state.
create or replace function payops.tickets_moved_on(text[]) returns setof text
language sql stable
begin atomic
    select k from unnest($1) k where false;
end;

-- The columns of a view of the source whose value tells the row's shard.
create or replace function payops.shard_columns(text) returns text[]
language sql stable
return null::text[];
