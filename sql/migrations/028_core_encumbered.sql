-- An account says whether a late payout may have a claim on it, so that only those are checked when spending.
alter table pay.account add encumbered boolean;
comment on column pay.account.encumbered is 'True for good once a payout of it was paid, or said to be, out of turn.';

update pay.account a set encumbered = true
from pay.payout p
where p.account_id = a.id and p.shard = a.shard
    and exists (select from pay.conflict c where c.ref = p.id and c.shard = p.shard and c.result = 'success');

update pay.account a set encumbered = true
from pay.account debt
where debt.kind = 'owed' and debt.channel = a.id and debt.shard = a.shard;

drop function if exists pay.require_own_money(pay.account, numeric);
