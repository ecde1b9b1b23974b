-- What is broken in the core; empty when all is well. Each part reads its tables once, and none looks rows up one by
-- one, so the time grows with the size of the ledger and no faster. Rows of different shards meet by `union all` and
-- `group by`, never by a join, which a cluster could not do in place.

create or replace view payops_source.violations as
select 'journal_balances' as invariant, min(ref)::text collate "default" as ref,
    format('journal %s: debits less credits are %s %s', journal_id,
        sum(case when debit then abs(amount) else -abs(amount) end), currency) collate "default" as detail
from pay.flow
group by journal_id, created_at, currency
having sum(case when debit then abs(amount) else -abs(amount) end) <> 0

union all
select 'balance_equals_flows', id,
    format('the balance is %s, and the flows sum to %s', coalesce(sum(balance)::text, 'missing'), sum(amount))
from (
    select id, shard, balance, 0 as amount from pay.account
    union all
    select account_id, shard, null, amount from pay.flow
) both_sides
group by id, shard
having sum(balance) is distinct from sum(amount)

union all
select 'balance_after_follows', account_id,
    format('flow %s leaves %s, but %s and %s make %s', id, balance_after, before, amount, before + amount)
from (
    select id, account_id, amount, balance_after,
        lag(balance_after, 1, 0) over (partition by account_id, shard order by created_at, id) as before
    from pay.flow
) chain
where before + amount <> balance_after

union all
select 'flow_fits_account', f.account_id,
    format('flow %s is a %s of %s %s', f.id, case when f.debit then 'debit' else 'credit' end, f.amount, f.currency)
from pay.flow f
join pay.account a on a.id = f.account_id and a.shard = f.shard
where f.currency <> a.currency or (f.amount > 0) <> (f.debit = a.debit_normal)
    or f.account_kind is distinct from a.kind
    or f.channel is distinct from case a.kind when 'receivable' then a.channel end

union all
select 'held_equals_reservations', id, format('%s is held, and the open reservations sum to %s', sum(held), sum(amount))
from (
    select id, held, 0 as amount from pay.account where held <> 0
    union all
    select account_id, 0, amount from pay.reservation where status = 'try'
) both_sides
group by id
having sum(held) <> sum(amount)

union all
select 'not_overdrawn', id, format('the balance is %s, of which %s is held', balance, held)
from pay.account
where owner is not null and balance < held

union all
select 'reservation_follows_decision', r.id,
    format('it is %s, and the decision is %s', r.status, coalesce(t.decision, 'not made'))
from pay.reservation r
join pay.global_transaction t on t.id = r.xid and t.shard = r.shard
where r.status <> 'try'
    and (r.status, coalesce(t.decision, '')) not in (('confirmed', 'confirm'), ('cancelled', 'cancel'))

union all
select 'refunds_within_cap', o.id,
    format('refunds sum to %s and the order counts %s; it was %s, and %s was clawed back',
        coalesce(r.amount, 0), o.refunded, o.amount, o.clawed_back)
from pay.order o
left join (
    select order_id, shard, sum(amount) as amount from pay.refund where status <> 'failed' group by order_id, shard
) r on r.order_id = o.id and r.shard = o.shard
where coalesce(r.amount, 0) <> o.refunded or r.amount > o.amount - o.clawed_back

union all
select 'payout_follows_hold', p.id,
    format('it is %s for %s, and its reservation is %s', p.status, p.amount,
        coalesce(r.status || ' for ' || r.amount, 'missing'))
from pay.payout p
left join pay.reservation r on r.payout_id = p.id and r.shard = p.shard
where (r.amount = p.amount and r.account_id = p.account_id and case p.status
    when 'succeeded' then r.status <> 'try'
    when 'failed' then r.status = 'cancelled'
    when 'closed' then r.status = 'cancelled'
    else r.status = 'try' end) is not true

union all
select 'payout_taken_once', id, format('%s was paid out, and %s left its account', sum(paid), sum(taken))
from (
    select id, account_id, amount as paid, 0 as taken from pay.payout where status = 'succeeded'
    union all
    select ref, account_id, 0, -amount from pay.flow where kind = 'payout' and ref ~ '^D[0-9]{20}$' and debit
) both_sides
group by id, account_id
having sum(paid) <> sum(taken)

union all
select 'merchant_fee_booked', id,
    format('%s of its fee is not returned, and fee income has %s', sum(kept), sum(earned))
from (
    select id, merchant_fee - pay.fee_returned(merchant_fee, amount, refunded, taken_back) as kept, 0 as earned
    from pay.order where merchant_fee <> 0
    union all
    select coalesce(r.order_id, f.ref), 0, f.amount
    from pay.flow f left join pay.refund r on r.id = f.ref and r.shard = f.shard
    where f.kind = 'merchant_fee' and f.account_kind = 'fee_income'
) both_sides
group by id
having sum(kept) <> sum(earned)

union all
select 'postings_equal_flows', min(ref),
    format('journal %s: the postings for %s come to %s, and the flows to %s',
        journal_id, channel, sum(posted), sum(flowed))
from (
    select journal_id, channel, ref, case kind when 'payment' then amount else -amount end as posted, 0 as flowed
    from pay.posting
    union all
    select f.journal_id, a.channel, f.ref, 0, f.amount
    from pay.flow f
    join pay.account a on a.id = f.account_id and a.shard = f.shard
    where a.kind = 'receivable'
        and (f.kind in ('payment', 'refund', 'repost') or (f.kind = 'payout' and f.ref ~ '^D[0-9]{20}$'))
) both_sides
group by journal_id, channel
having sum(posted) <> sum(flowed);
