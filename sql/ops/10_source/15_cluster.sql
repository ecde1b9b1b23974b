-- What a cluster needs beyond one server. These are the forms for one server; sql/cluster/ops.sql replaces them.

create or replace function payops.is_cluster() returns boolean
language sql stable
return to_regclass('payops.coordinator') is not null;

-- Makes what this transaction writes to the source and to payops's own tables commit together or not at all.
create or replace function payops.commit_as_one() returns void
language sql
return null;
