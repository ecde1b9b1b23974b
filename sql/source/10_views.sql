-- The views of the source contract, over the bundled core. Statuses are the contract's states, and the big views are
-- plain projections, so that a filter or a COPY through one costs what it would on the table.

create or replace function payops_source.shard_of(id text) returns smallint
language sql immutable parallel safe
return pay.shard_of(id);

create or replace view payops_source.orders as
select id, created_at, status, amount, charged, currency, channel, channel_ref, fee, paid_at, payer, payer_name,
    payee, payee_name, subject, merchant_order_no, refunded, clawed_back, trace_id, updated_at, version, shard,
    merchant_fee
from pay.order;

create or replace view payops_source.refunds as
select id, order_id, created_at, status, amount, charged, currency, channel, channel_ref, fee, refunded_at,
    payer, payee, reason, updated_at, version, shard
from pay.refund;

create or replace view payops_source.payouts as
select id, created_at, status, amount, currency, account_id, account_name, destination, linked_id, channel, channel_ref,
    fee, sent_at, paid_at, payout_no, period, cut_off, case when returned > 0 then returned end as returned, memo,
    updated_at, version, shard
from pay.payout;

create or replace view payops_source.accounts as
select a.id, a.name, a.owner, a.kind, a.currency, a.balance, a.held, a.status, a.may_pay, a.may_pay_out, a.channel,
    a.linked, a.created_at, a.updated_at, a.version, a.shard
from pay.account a;

create or replace view payops_source.flows as
select id, account_id, created_at, amount, currency, balance_after, ref, kind,
    case when debit then 'debit' else 'credit' end as side, journal_id, memo, shard, account_kind, channel
from pay.flow;

create or replace view payops_source.postings as
select kind, ref, channel, posted_at, amount, currency, journal_id, shard
from pay.posting;

create or replace view payops_source.reservations as
select r.id, r.created_at, r.status, r.xid, r.branch, r.order_id, r.account_id, r.payee, r.amount, r.currency,
    r.deadline, t.decision, r.updated_at, r.version, r.shard, r.payout_id
from pay.reservation r
left join pay.global_transaction t on t.id = r.xid and t.shard = r.shard;

create or replace view payops_source.messages as
select id, created_at, status, ref, topic, attempts, next_at, last_error, payload, updated_at, version, shard
from pay.message;

create or replace view payops_source.history as
select entity, ref, created_at, event, detail, id as position, shard
from pay.history;

create or replace view payops_source.conflicts as
select id, created_at, kind, ref, channel, channel_ref, amount, currency, result, fee, occurred_at, detail, shard
from pay.conflict;

-- shard_of is inlined into its caller's query, which then calls these two itself.
grant execute on function pay.shard_of, pay.shard_of_hash to payops_owner, payops_viewer;
