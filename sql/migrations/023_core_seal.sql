-- The seal of the ledger, and what lets a report's figure open its flows.

-- No flow is dated before this, in seconds since 1970. It is a sequence because every snapshot sees a sequence's
-- newest value, and reading one locks no row.
create sequence pay.sealed_until minvalue 0;
select setval('pay.sealed_until', 0);

alter table pay.flow add account_kind text collate "C", add channel text collate "C";
comment on column pay.flow.channel is 'Null unless the account is a receivable.';
update pay.flow f set account_kind = a.kind, channel = case a.kind when 'receivable' then a.channel end
from pay.account a where a.id = f.account_id and a.shard = f.shard;

-- A channel's receivable is an account in each shard. Filters compare a currency in upper case.
create index flow_by_channel on pay.flow (channel, upper(currency), kind, created_at, id) where channel is not null;
-- A partial index gives the planner no statistics, and it would take a month's flows for few enough to sort.
create statistics pay.flow_currency on (upper(currency)) from pay.flow;
-- The kinds that would be hard to find among a busy account's payments.
create index flow_by_rare_kind on pay.flow (account_id, kind, created_at, id)
where kind not in ('payment', 'fee', 'merchant_fee') and (kind <> 'transfer' or account_kind = 'merchant');

drop function if exists pay.post_journal;
