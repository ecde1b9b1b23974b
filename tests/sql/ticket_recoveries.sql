-- Chains of adjustments on one piece of money: each step leaves the books right, and a way to go on.
\ir include/tickets.sql
select no_plan();
select payer, shop from t.party \gset

-- A held surplus that has been paid back
select t.ticket(t.line('P-held', 40)) as held \gset
select t.resolve(:'held', 'hold_for_refund'), t.do('ops', 'reverse', :'held');
select t.newest() as reversal \gset
select t.line('R-back', 40);
select t.resolve(t.ticket('R-back'), 'release_refund');
select is(t.do('finance', 'approve', :'reversal'), 'refused paid_back',
    'a hold that was paid back during the review of its reversal stays');
select t.do('finance', 'reject', :'reversal');
select is(t.do('ops', 'reverse', :'held'), 'refused paid_back', 'nor can its reversal be proposed again');
update payops.line set status = 'failed' where key = 'P-held';
select t.judge('P-held');
select is(t.propose(t.ticket('P-held'), 'reverse'), 'refused paid_back', 'on a recovery either');
select is(t.resolve(t.ticket('P-held'), 'write_off'), 'debit loss 40.00, credit wechat receivable 40.00',
    'where the money is a loss');
select is(t.platform('refunds_payable'), 0.00, 'and refunds payable is never overdrawn');

-- A statement that is corrected to another currency
select t.line('P-which', 100, currency => 'USD');
select t.resolve(t.ticket('P-which'), 'take_as_income');
update payops.line set currency = 'CNY' where key = 'P-which';
select t.judge('P-which');
select min(ticket) filter (where currency = 'CNY') as yuan, min(ticket) filter (where currency = 'USD') as dollars
from payops.error where ref = 'P-which' and state = 'open' \gset
select t.resolve(:'yuan', 'take_as_income'), t.resolve(:'dollars', 'reverse');
select is((select string_agg(distinct currency, ' ') from payops_source.flows where ref = :'dollars'), 'USD',
    'a recovery reverses an adjustment in its own currency');
select is(t.errors('P-which'), null, 'which settles it');

-- A surplus that should have been completed
select t.line(t.unpaid(45), 45) as id \gset
select pay.report_failure(t.r(), 'payment', :'id'), t.resolve(t.ticket(:'id'), 'hold_for_refund');
select t.do('ops', 'reverse', t.ticket(:'id'));
select t.do('finance', 'approve', t.newest());
select is((select recommended from payops.tickets where id = t.ticket(:'id')), 'complete',
    'once a booked surplus is reversed, its order can be completed');
select t.resolve(t.ticket(:'id'), 'complete');
select is(concat_ws(' ', t.status(:'id'), t.errors(:'id')), 'succeeded', 'and nothing remains');
select t.line(t.order(100), 90) as id \gset
select t.resolve(t.ticket(:'id'), 'write_off');
update payops.line set amount = 100 where key = :'id';
select t.judge(:'id');
select matches(t.propose(t.ticket(:'id'), 'complete'), '^refused', 'the recovery of a paid order completes nothing');

-- A claw-back that is partly given back
select t.line(t.order(100), 70) as id \gset
select t.resolve(t.ticket(:'id'), 'claw_back', '{"account": "payee"}');
update payops.line set amount = 90 where key = :'id';
select t.judge(:'id');
select t.resolve(t.ticket(:'id'), 'credit_account', '{"account": "payee"}');
select is(t.read('clawed_back', 'orders', 'id', :'id'), '10.00', 'what is given back of a claw-back can be refunded');
update payops.line set amount = 85 where key = :'id';
select t.judge(:'id');
select t.resolve(t.ticket(:'id'), 'claw_back', '{"account": "payee"}');
select is(t.read('clawed_back', 'orders', 'id', :'id'), '15.00', 'and what is taken again cannot');

-- The platform's own accounts, named by their ids
select pay.create_refund(t.r(), t.order(50), 50) as refund \gset
select t.succeed(:'refund', 50), t.line(:'refund', 45);
select is(t.propose(t.ticket(:'refund'), 'credit_account', jsonb_build_object('account', min(id))),
    'refused platform_account', 'a surplus is not credited to ' || kind || ' by its id')
from payops_source.accounts where owner is null and currency = 'CNY' group by kind;

-- What a resolution puts at stake
select t.account('Rich', 30000) as rich \gset
select t.line(t.sent(:'rich', :'shop', 20000, 19000), 1000) as id \gset
select t.resolve(t.ticket(:'id'), 'complete');
select is(t.status(:'id'), 'processing', 'completing weighs the wallet''s part too, so one approver is not enough');
select t.do('finance2', 'approve', t.ticket(:'id'));
select is(t.status(:'id'), 'succeeded', 'two are');

-- One order, paid at two channels
select t.line(t.order(80), 80) as id \gset
select t.line(:'id', 80, channel => 'alipay', channel_ref => 'ali');
select matches(t.propose(t.ticket(:'id'), 'reclassify'), '^refused',
    'a payment that its own channel reports too is not moved to another');
select isnt((select recommended from payops.tickets where id = t.ticket(:'id')), 'reclassify', 'nor is that advised');

-- A wrong currency that was the statement's mistake
select t.line(t.order(7000), 10000, currency => 'USD') as id \gset
select t.resolve(t.ticket(:'id'), 'reclassify'), t.do('finance2', 'approve', t.ticket(:'id'));
update payops.line set (amount, currency) = (7000, 'CNY') where key = :'id';
select t.judge(:'id');
select is(t.resolve(t.ticket(:'id'), 'reverse'), 'nothing', 'undoing a reclassification weighs both its currencies');
select t.do('finance2', 'approve', t.ticket(:'id'));
select is(concat_ws('; ', t.posted(t.ticket(:'id')), t.errors(:'id')),
    'debit other_income 10000.00, credit wechat receivable 10000.00, '
    'debit wechat receivable 7000.00, credit other_income 7000.00', 'and mirrors both its journals');

-- A channel's report that names an account of the platform
select min(id) as loss from payops_source.accounts where kind = 'loss' \gset
set payops_test.now = '2026-12-31 12:00+00';
select t.as('ops', $$select payops.check_balances('2026-12-30', 'wechat', '{}', %L)$$, :'loss' || e'\t\t45\tCNY');
select is(t.propose(t.ticket(:'loss'), 'correct_balance'), 'refused platform_account',
    'is not corrected by a credit, which would take its balance the wrong way');
set payops_test.now = '2026-12-30 12:00+00';

-- A line that quotes no number of ours
select t.unpaid(66) as id \gset
select t.line('wx' || :'id', 66, channel_ref => 'wx' || :'id');
update payops.line set order_no = null where key = 'wx' || :'id';
select t.resolve(t.ticket('wx' || :'id'), 'credit_account', jsonb_build_object('account', :'shop'));
select t.as('worker', $$select payops.record_answer(gen_random_uuid(), 'order', %1$L, 'wechat', 'paid', 66, 'CNY',
    'wx%1$s')$$, :'id');
select is(t.do('oncall', 'succeed', :'id', screen => 'stuck'), 'refused adjustment_stands',
    'money that was credited under its channel reference is not paid again to its order');

select is(t.broken(), null, 'verify passes after all of it');
select * from finish();
