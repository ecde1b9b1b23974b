-- Refunds, the cap on them, and the journals that tickets post.
\ir include/core.sql
select no_plan();

select t.account('王小明', 100) as ming, t.account('云南茶业', kind => 'merchant') as shop \gset
select t.paid(:'ming', :'shop', 128, 28) as mixed \gset

select pay.create_refund(t.r(), :'mixed', 60) as first, pay.create_refund(t.r(), :'mixed', 50) as second \gset
select is(t.read('array_agg(charged order by id)', 'refunds', 'order_id', :'mixed'), '{60.00,40.00}',
    'the channel''s part goes back first');
select is((t.funds(:'shop'), t.platform('refunds_payable')), ('18.00/0.00'::text, 110.00), 'the shop pays at once');
select is(t.refusal('select pay.create_refund(t.r(), %L, 18.01)', :'mixed'), 'over_refund_cap',
    'pending refunds count against the cap');
select is(t.succeed(:'first', 60, -0.36), 'done', 'one succeeds');
select is(t.status(:'mixed'), 'refund_pending', 'and the order waits for the other');
select is(t.act('succeed', 'refunds', :'second', t.said(50)), 'refused other_amount',
    'the channel repays only its part');
select is(t.act('succeed', 'refunds', :'second', t.said(40)), 'done', 'payops settles that');
select is(t.status(:'mixed') || ' ' || t.funds(:'ming'), 'succeeded 82.00/0.00', 'the wallet gets the rest of it');
select is(t.status(pay.create_refund(t.r(), :'mixed', 18)), 'succeeded',
    'a refund to the wallet alone needs no channel');
select is(t.status(:'mixed') || ' ' || t.funds(:'ming') || ' ' || t.funds(:'shop'), 'refunded 100.00/0.00 0.00/0.00',
    'all is back where it was');
select is((t.platform('refunds_payable'), t.platform('fees')), (0.00, -0.36), 'but for a fee that was returned');
select is(t.read('array_agg(amount order by ref)', 'postings', 'kind', 'refund'), '{60.00,40.00}',
    'a refund''s posting is positive');
select is(t.refusal('select pay.create_refund(t.r(), %L, 1)', t.sent(:'ming', :'shop', 5)), 'order_not_paid',
    'an unpaid order has no refund');
select is(t.refusal($$select pay.create_refund(t.r(), 'P1', 1)$$), 'record_unknown', 'nor has an unknown one');

-- A refund that was failed, and that the channel then pays.
select t.paid(:'ming', :'shop', 100) as plain \gset
select pay.create_refund(t.r(), :'plain', 100) as failed \gset
select is(t.act('fail', 'refunds', :'failed'), 'done', 'a refund is failed');
select is(t.status(:'plain') || ' ' || t.funds(:'shop'), 'succeeded 100.00/0.00', 'the shop has its money back');
select is(t.act('succeed', 'refunds', :'failed', t.said(100)), 'refused ticket_needed', 'undoing that takes a ticket');
select pay.create_refund(t.r(), :'plain', 1) as since \gset
select is(t.succeed(:'failed', 100), 'conflict', 'a late success is a conflict');
select is(t.act('succeed', 'refunds', :'failed', t.said(100, 'T-1')), 'refused over_refund_cap',
    'whose ticket needs room under the cap');
select is(pay.report_failure(t.r(), 'refund', :'since'), 'done', 'a failure gives the room back');
select is(t.act('succeed', 'refunds', :'failed', t.said(100, 'T-1')), 'done', 'then the ticket mends it');
select is(t.status(:'plain') || ' ' || t.funds(:'shop'), 'refunded 0.00/0.00', 'at the shop''s cost');
select is(pay.report_failure(t.r(), 'refund', :'failed'), 'conflict', 'a failure after the success is a conflict too');

-- Adjustments.
select t.paid(:'ming', :'shop', 100) as short, t.platform('receivable') as owed \gset
select is(t.act('post', 'orders', :'short', t.journal('claw_back', 'counterparty', 'receivable', 10)), 'done',
    'a shortage is clawed back');
select is((t.funds(:'shop'), :owed - t.platform('receivable')), ('90.00/0.00'::text, 10.00), 'from the payee');
select is(t.read('array_agg(ref)', 'flows', 'kind', 'claw_back'), '{T-1,T-1}',
    'under the ticket''s number');
select is(t.refusal('select pay.create_refund(t.r(), %L, 90.01)', :'short'), 'over_refund_cap', 'which lowers the cap');
select is(t.act('post', 'orders', :'short', t.journal('claw_back', 'receivable', :'shop', 10)), 'done', 'its mirror');
select is(t.read('clawed_back', 'orders', 'id', :'short'), '0.00', 'raises it again');
select is(t.act('post', 'orders', :'plain', t.journal('claw_back', :'ming', 'receivable', 1)),
    'refused over_refund_cap',
    'what was refunded cannot be clawed back as well');

select is(t.act('post', 'orders', :'short', t.journal('adjustment', 'loss', 'receivable', 10)), 'done', 'a write-off');
select is(t.read('sum(amount)', 'postings', 'ref', :'short'), '100.00', 'is no posting');
select is(t.act('post', 'orders', :'short', jsonb_set(t.journal('repost', 'receivable', 'receivable', 100),
    '{legs,0,channel}', '"alipay"')), 'done', 'a repost between channels');
select is(t.read($$string_agg(channel || ' ' || amount, ', ' order by journal_id, channel)$$, 'postings', 'ref',
    :'short'),
    'wechat 100.00, alipay 100.00, wechat -100.00', 'is one for each');
select is(t.act('post', 'refunds', :'first', t.journal('repost', 'loss', 'receivable', 5)), 'done', 'that of a refund');
select is(t.read('sum(amount)', 'postings', 'ref', :'first'), '65.00', 'counts the other way');
select is(t.act('post', 'orders', 'unheard of', t.journal('adjustment', 'receivable', 'other_income', 3)), 'done',
    'a surplus needs no record');
select is(t.act('post', 'accounts', '', t.journal('adjustment', 'loss', :'ming', 3)), 'done', 'nor does a gift');

select is(t.act('post', 'orders', 'unheard of', args), 'refused ' || code, 'refused: ' || code)
from (values
    (t.journal('adjustment', :'shop', 'loss', 100.01), 'insufficient_funds'),
    (t.journal('adjustment', 'counterparty', 'loss', 1), 'no_counterparty'),
    (t.journal('adjustment', 'A01-CNY-at-wechta', 'loss', 1), 'account_unknown'),
    (t.journal('adjustment', 'A01-CNY-loss-x', 'loss', 1), 'account_unknown'),
    (t.journal('adjustment', 'petty_cash', 'loss', 1), 'value_unknown'),
    (t.journal('gift', 'fees', 'loss', 1), 'value_unknown'),
    (t.journal('adjustment', 'fees', 'loss', -1), 'amount_not_positive'),
    (t.journal('adjustment', 'receivable', 'loss', 1) - 'channel', 'value_missing'),
    (t.journal('adjustment', 'loss', :'ming', 1) || '{"currency": "USD"}', 'account_currency'),
    (jsonb_set(t.journal('adjustment', 'fees', 'loss', 1), '{legs,0,amount}', '"2"'), 'journal_unbalanced'),
    (jsonb_set(t.journal('adjustment', 'fees', 'loss', 1), '{legs,0,account}', '"A1"'), 'leg_invalid'),
    (t.journal('adjustment', 'fees', 'loss', 1) || '{"legs": 7}', 'legs_missing'),
    (null, 'value_unknown')
) bad (args, code);
select is(t.act('refund', 'orders', :'short'), 'refused action_unknown', 'an unknown action is refused');
select is((payops_source.act(t.r(), 'post', 'orders', :'short', null,
    t.journal('adjustment', 'fees', 'loss', 1) - 'ticket')).outcome, 'refused', 'nothing is posted without a ticket');
select is(t.act('post', 'orders', :'short', t.journal('adjustment', 'fees', 'loss', 1), '{"status": "processing"}'),
    'stale', 'nor on a record that has changed');

select t.r() as request, t.platform('loss') as lost \gset
select is(array(
    select a.outcome from unnest('{1,1,2}'::numeric[]) amount,
        payops_source.act(:'request', 'post', 'orders', :'short', null, t.journal('adjustment', 'loss', 'fees',
            amount)) a
), '{done,done,refused}', 'a request gets its first result again, and serves nothing else');
select is(t.platform('loss') - :lost, 1.00, 'so it posts once');

select is(t.violations(), null, 'nothing is broken');
select * from finish();
