-- What a channel is said to have paid for a payout or refund that is not booked as paid.

-- It lies in the shard of the account whose money it is: a payout's account, or a refund's payee.
create table pay.doubt (
    created_at timestamptz not null,
    shard smallint not null,
    binds boolean not null,
    account_id text collate "C" not null,
    ref text collate "C" not null,
    channel text collate "C" not null,
    conflict_id text collate "C" not null,
    order_id text collate "C",
    amount numeric not null,
    currency text collate "C" not null,
    wallet_part numeric not null,
    adjusted numeric not null,
    primary key (account_id, ref, channel, conflict_id, shard)
);
comment on column pay.doubt.binds is 'True while the record is failed or closed, and so holds no money itself.';
comment on column pay.doubt.conflict_id is 'The callback that raised it, or empty if payops did.';
comment on column pay.doubt.wallet_part is 'What completing the refund would take beyond the channel''s part.';
comment on column pay.doubt.adjusted is 'The record''s. What payops tells is already net of it.';
create index doubt_binding on pay.doubt (account_id) where binds;

insert into pay.doubt
select c.created_at, p.shard, p.status in ('failed', 'closed'), p.account_id, p.id, c.channel, c.id, null,
    case when c.currency = p.currency then c.amount else p.amount end, p.currency, 0, coalesce(p.adjusted, 0)
from pay.conflict c join pay.payout p on p.id = c.ref and p.shard = c.shard
where c.kind = 'payout' and c.result = 'success' and p.paid_at is null;

drop index pay.conflict_of_payout;
comment on column pay.account.encumbered is
    'True for good once a payout or refund of it was paid, or said to be, out of turn.';

drop function if exists pay.in_doubt(pay.account);
drop function if exists pay.encumbrance(pay.payout);
drop function if exists pay.plan_for(pay.plan, text, text);
drop function if exists pay.plan_order_failure(pay.plan, text);
drop function if exists pay.plan_payout_failure(pay.plan, text);
