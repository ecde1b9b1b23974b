-- An account's row names its linked accounts. With a subquery in its view, a cluster would ask every shard for it.
alter table pay.account add linked text;

update pay.account a set linked = l.linked
from (
    select account_id, shard, string_agg(provider || ' ****' || last_digits, ', ' order by id) as linked
    from pay.linked_account group by account_id, shard
) l
where l.account_id = a.id and l.shard = a.shard;
