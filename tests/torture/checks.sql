-- Compares the database with what the clients were told (torture.journal) and with the channels' files (torture.line).
-- torture.fault is empty if all is well.

create table torture.op as
select (intent ->> 'id')::uuid as request, intent ->> 'op' as op, intent -> 'args' as args, reply -> 'result' as result,
    reply ->> 'result' as said, reply ->> 'refused' as refused, reply ->> 'error' as error, reply -> 'resent' as resent
from torture.journal where reply is not null;

create table torture.outcome as
select o.request, o.args ->> 0 as screen, o.args ->> 1 as action, r.key as id, regexp_replace(r.key, '.*/', '') as ref,
    r.value as outcome
from torture.op o, jsonb_each_text(o.result) r where o.op = 'payops.act';

-- Each record that a request made carries that request's id.
create view torture.made as
select 'pay.create_order' as op, subject as request, id from pay.order where channel is distinct from 'bank'
union all
select 'pay.create_refund', reason, id from pay.refund
union all
select 'pay.create_payout', payout_no, id from pay.payout where payout_no is not null
union all
select 'pay.transfer', memo, ref from pay.flow where kind = 'transfer' and ref like 'W%' and amount > 0
union all
select 'payops.record_answer', request_id::text, id::text from payops.channel_answer where answer <> 'no_answer';

create view torture.record as
select 'payment' as kind, id, status, pay.is_paid(status) as paid, charged, channel from pay.order
union all
select 'refund', id, status, status = 'succeeded', charged, channel from pay.refund
union all
select 'payout', id, status, status = 'succeeded', amount, channel from pay.payout;

create view torture.resend as
select ref, after ->> 'channel_request' as request from payops.audit
where screen = 'payouts' and after ->> 'claimed' = 'resend';

analyze;

create view torture.fault (rule, detail) as
select 'no error but a refusal reaches a user', concat_ws(' ', error, 'in', op, args) from torture.op where error is not null

union all
select 'what was acknowledged is there once', concat_ws(' ', o.op, o.request, o.said, m.ids)
from torture.op o
left join (select request, array_agg(id) as ids from torture.made group by 1) m on m.request = o.request::text
where o.op in ('pay.create_order', 'pay.create_refund', 'pay.create_payout', 'pay.transfer', 'payops.record_answer')
    and o.args ->> 3 is distinct from 'no_answer' and case
        when o.said is not null then m.ids is distinct from array[o.said]
        -- A first attempt may come to life after its repeat was refused.
        when o.resent is not null then cardinality(m.ids) > 1
        else m.ids is not null
    end

union all
select 'nothing is there that nobody asked for', concat_ws(' ', m.op, m.id) from torture.made m
where not exists (select from torture.op o where o.request::text = m.request)

union all
select 'a record is as it was reported', concat_ws(' ', o.op, o.args, o.said, r.status)
from torture.op o left join torture.record r on r.id = coalesce(o.args ->> 1, o.args ->> 0)
where o.op in ('pay.report_success', 'pay.report_failure', 'pay.send_order') and o.said is not null and case
    when o.op = 'pay.send_order' then r.status in ('pending', 'closed')
    when o.said = 'conflict' then not exists (select from pay.conflict c where c.ref = r.id)
    when o.op = 'pay.report_success' then not r.paid
    else r.status <> 'failed'
        and not exists (select from pay.history h where h.ref = r.id and h.event = 'failed → succeeded')
end is not false

union all
select 'one caller settles a record, and it posts once', concat_ws(' ', r.id, r.status, told.n, posted.n)
from torture.record r
left join (
    select ref, count(*) as n from (
        select args ->> 1 from torture.op where op = 'pay.report_success' and said = 'done'
        union all
        select ref from torture.outcome where action = 'succeed' and outcome = 'done'
        union all
        select ref from pay.history
            where event like any ('{processing → succeeded,failed → succeeded,closed → succeeded}')
            and detail like '%ticket T-%'
    ) s (ref) group by 1
) told on told.ref = r.id
left join (select ref, count(*) as n from pay.posting group by 1) posted on posted.ref = r.id
where r.channel <> 'bank' and (coalesce(told.n, 0), coalesce(posted.n, 0)) <> (r.paid::integer, r.paid::integer)

union all
select 'one caller is told to send a payout', concat_ws(' ', p.id, p.status, told.sends)
from pay.payout p
join (
    select args ->> 0 as id, count(*) filter (where said = 'send') as sends from torture.op
    where op = 'pay.send_payout' and said in ('send', 'already_sent') group by 1
) told using (id)
where told.sends > 1 or p.sent_at is null

union all
select 'a payout is resent once for each "not found"', concat_ws(' ', r.ref, r.sends, r.requests)
from (select ref, count(*) as sends, count(distinct request) as requests from torture.resend group by 1) r
where r.sends > least(r.requests, (select count(*) from payops.channel_answer a
    where a.ref = r.ref and a.answer = 'not_found'))

union all
select 'a period is settled again only after a failure', concat_ws(' ', p.id, p.status, later.id)
from pay.payout p
join pay.payout later on (later.account_id, later.period, later.shard) = (p.account_id, p.period, p.shard)
    and later.attempt > p.attempt
left join pay.reservation r on r.payout_id = p.id and r.shard = p.shard
where r.status is distinct from 'cancelled'

union all
select 'a branch is as its coordinator was told', concat_ws(' ', o.op, o.args, o.said, r.status, t.decision)
from torture.op o
left join pay.global_transaction t on t.id = o.args ->> 0
left join pay.reservation r on r.xid = t.id and r.branch = o.args ->> 1
where o.op like 'pay.tcc%' and o.said is not null and case o.op
    when 'pay.tcc_try' then r.id = o.said
    when 'pay.tcc_decide' then t.decision = o.said
    when 'pay.tcc_confirm' then r.status = 'confirmed' and t.decision = 'confirm'
    else r.status = 'cancelled' and t.decision = 'cancel'
end is not true

union all
select 'a message that was sent stays sent', o.args ->> 0 from torture.op o
    left join pay.message m on m.id = o.args ->> 0
where o.op = 'pay.message_sent' and o.said is not null and m.status is distinct from 'sent'

union all
select 'an action is stored and audited as acknowledged', concat_ws(' ', o.request, o.told, s.stored, a.audited)
from (select request, array_agg(outcome order by outcome) as told from torture.outcome group by 1) o
left join (select request_id, array_agg(outcome order by outcome) as stored from payops.request_outcome group by 1) s
    on s.request_id = o.request
left join (select request_id, array_agg(outcome order by outcome) as audited from payops.audit group by 1) a
    on a.request_id = o.request
where (s.stored, a.audited) is distinct from (o.told, o.told)

union all
select 'a compensation that was done happened once', concat_ws(' ', o.action, o.ref, o.n, h.n)
from (select action, ref, count(*) as n from torture.outcome
    where screen = 'stuck' and outcome = 'done' group by 1, 2) o
join (values ('confirm', 'try → confirmed'), ('cancel', 'try → cancelled'), ('succeed', 'processing → succeeded'),
    ('fail', 'processing → failed'), ('retry', 'dead → pending')) e (action, event) using (action)
cross join lateral (select count(*) as n from pay.history h where h.ref = o.ref and h.event = e.event) h
where h.n <> o.n

union all
select 'on-call settles only what a channel said', concat_ws(' ', o.action, o.ref)
from torture.outcome o join torture.record r on r.id = o.ref
where o.outcome = 'done' and case o.action
    when 'succeed' then not exists (
            select from payops.channel_answer a where a.ref = o.ref and a.answer = 'paid' and a.amount = r.charged)
        and not exists (select from torture.line l
            where coalesce(l.refund_no, l.order_no) = o.ref and abs(l.amount) = r.charged)
    when 'fail' then not exists (select from payops.channel_answer a where a.ref = o.ref and a.answer = 'failed')
end

union all
select 'every proposal and approval is there once', concat_ws(' ', action, id, told.n, stored.n)
from (
    select action, id, count(*) as n from torture.outcome where action in ('propose', 'approve') and outcome = 'done'
    group by 1, 2
) told
full join (
    select 'propose', p.ticket, count(*) from payops.proposal p join payops.ticket t on t.id = p.ticket
    where t.error_id is not null group by 2
    union all
    select 'approve', e.ticket, count(*) from payops.ticket_event e where e.action = 'approve' group by 2
) stored (action, id, n) using (action, id)
where told.n is distinct from stored.n

union all
select 'a statement is loaded once', concat_ws(' ', o.channel, o.day, count(d.id))
from (select distinct args ->> 0 as channel, (args ->> 1)::date as day from torture.op
    where op = 'reconcile' and said = 'true') o
left join payops.delivery d on (d.channel, d.date) = (o.channel, o.day)
group by o.channel, o.day having count(d.id) <> 1

union all
-- The point of it all: every cent that a channel moved is on the record, on an approved ticket, or on an open error.
select 'no money is lost or doubled', concat_ws(' ', r.id, r.status, 'channel', l.amount, 'record', r.charged,
    'adjusted', a.amount, 'open', e.amount)
from (select coalesce(refund_no, order_no) as ref, sum(abs(amount)) as amount from torture.line group by 1) l
join torture.record r on r.id = l.ref
left join (
    select a.ref, sum(f.amount) as amount
    from (select distinct ref, ticket from payops.adjustment where subject <> 'fee') a
    join pay.flow f on f.ref = a.ticket and f.account_id like '%-at-%' group by 1
) a on a.ref = r.id
left join (select ref, sum(difference) as amount from payops.error
    where state = 'open' and subject <> 'fee' group by 1) e
    on e.ref = r.id
where case r.kind when 'payment' then 1 else -1 end * (l.amount - r.charged * r.paid::integer)
    <> coalesce(a.amount, 0) + coalesce(e.amount, 0);
