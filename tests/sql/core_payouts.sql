-- A payout holds, is sent once, and ends by the channel's word alone.
\ir include/core.sql
select no_plan();

select t.account('Ann', 1000) as ann, t.account('Bo', 10) as bo, t.r() as request \gset
select t.bank(:'ann') as bank \gset
create function t.create(amount numeric, number text, bank text default :'bank', account text default :'ann')
returns text language sql
return t.refusal($$select pay.create_payout(t.r(), %L, %L, %L, 'CNY', %L, 'wechat')$$,
    account, bank, amount::text, number);
create function t.send(id text) returns text language sql return t.refusal('select pay.send_payout(t.r(), %L)', id);

select pay.create_payout(:'request', :'ann', :'bank', 100, 'CNY', 'w-1', 'wechat') as one \gset
select is(pay.create_payout(:'request', :'ann', :'bank', 100.0, 'CNY', 'w-1', 'wechat'), :'one', 'a retry is answered');
select is(t.funds(:'ann'), '1000.00/100.00', 'and holds once');
select is(payops_source.shard_of(:'one'), payops_source.shard_of(:'ann'), 'it lies with its account');
select is(t.create(1, 'w-1'), 'payout_no_taken', 'a number serves one payout');
select is(t.create(900.01, 'w-2'), 'insufficient_funds', 'what is held cannot be paid out again');
select is(t.create(1, 'w-2', t.bank(:'bo')), 'not_linked', 'it goes only to the account''s own bank');
select is(t.create(1, 'w-2', account => 'A00-CNY-fees'), 'account_unknown', 'and only from a user''s account');
select is(array[t.create(0, 'x'), t.create(0.001, 'x'), t.create('NaN', 'x'), t.create(1, ' ')],
    '{amount_not_positive,amount_too_precise,amount_invalid,value_missing}', 'bad input is refused');

select pay.set_controls(t.r(), :'ann', may_pay => false, may_pay_out => false);
select is(array[t.create(1, 'w-2'), t.send(:'one')], '{account_may_not_pay_out,account_may_not_pay_out}',
    'the control stops both making and sending');
select pay.set_controls(t.r(), :'ann', may_pay_out => true), pay.freeze_account(t.r(), :'ann');
select is(array[t.create(1, 'w-2'), t.send(:'one')], '{account_frozen,account_frozen}', 'so does a freeze');
select t.act('unfreeze', 'accounts', :'ann') \gset

select t.r() as request \gset
select is(pay.send_payout(:'request', :'one'), 'send', 'the first sender may call the channel');
select is(pay.send_payout(:'request', :'one'), 'already_sent', 'its retry may not');
select is(pay.send_payout(t.r(), :'one'), 'already_sent', 'nor may another');
select is(pay.close_payout(t.r(), :'one'), 'processing', 'what was sent cannot be closed');

select id as hold, xid from payops_source.reservations where payout_id = :'one' \gset
select is(t.refusal(call, :'xid'), 'xid_of_order', call) from unnest(array[
    $$select pay.tcc_cancel(t.r(), %L, 'payout')$$, $$select pay.tcc_confirm(t.r(), %L, 'payout')$$,
    $$select pay.tcc_decide(t.r(), %L, 'cancel')$$]) call;
select is(t.act(a, 'reservations', :'hold'), 'refused follows_payout', a) from unnest('{confirm,cancel}'::text[]) a;

select is(t.succeed(:'one', 99), 'conflict', 'another amount settles nothing');
select pay.freeze_account(t.r(), :'ann');
select is(t.succeed(:'one', 100, 1), 'done', 'its own does, frozen or not');
select t.act('unfreeze', 'accounts', :'ann') \gset
select is(concat_ws(' ', t.funds(:'ann'), t.status(:'hold'), t.platform('receivable'), t.platform('fees')),
    '900.00/0.00 confirmed 909.00 1.00', 'the money leaves through the receivable');
select is(t.read('kind, amount', 'postings', 'ref', :'one'), 'payout 100.00', 'it is posted');
select is(t.read($$topic, payload ->> 'payout_no'$$, 'messages', 'ref', :'one'), 'payout.succeeded w-1', 'and told');
select is(t.succeed(:'one', 100, 1), 'already', 'a repeated callback changes nothing');
select is(pay.report_success(t.r(), 'payout', :'one', 'wechat', 'again', 100, 'CNY'), 'conflict', 'a second is kept');
select is(pay.report_failure(t.r(), 'payout', :'one', 'account closed'), 'conflict', 'so is a return');
select is(t.act('fail', 'payouts', :'one'), 'refused transition_refused', 'which no action books');
select is(t.act('post', 'payouts', :'one', t.journal('adjustment', 'receivable', 'counterparty', 100)), 'done',
    'but a ticket''s journal does');
select is(t.funds(:'ann') || ' ' || t.read('status, returned', 'payouts', 'id', :'one'),
    '1000.00/0.00 succeeded 100.00', 'and the payout shows it');

select t.payout(:'ann', 30, false) as unsent, t.payout(:'ann', 40, false) as expired,
    t.payout(:'ann', 50, false) as doubted \gset
select is(pay.close_payout(t.r(), :'unsent'), 'closed', 'one that was not sent can be closed');
select is(pay.send_payout(t.r(), :'unsent'), 'closed', 'and is then never sent');
select is(t.act('cancel', 'reservations', t.read('id', 'reservations', 'payout_id', :'expired')), 'done',
    'cancelling its hold');
select is(t.status(:'expired'), 'closed', 'closes it');
select t.succeed(:'doubted', 5) \gset
select is(t.send(:'doubted'), 'may_be_paid', 'what a channel says it paid is not sent');
select is(t.act('fail', 'payouts', :'doubted'), 'done', 'it can be closed');
select is(t.create(995.01, 'w-2'), 'money_in_doubt', 'what the channel claims to have paid stays');
select pay_base.now() - interval '14 days' as long_ago \gset
update pay.doubt set created_at = :'long_ago' where ref = :'doubted';
select is(pay.close_payout(t.r(), t.payout(:'ann', 1000, false)), 'closed', 'but not for ever');

-- A success after the failure, when most of the money has left again.
select t.payout(:'ann', 600) as late \gset
select is(pay.report_failure(t.r(), 'payout', :'late'), 'done', 'a failure');
select is(t.funds(:'ann'), '1000.00/0.00', 'releases');
select is(pay.send_payout(t.r(), :'late'), 'already_sent', 'and does not make it sendable');
select t.succeed(t.payout(:'ann', 700), 700), t.payout(:'ann', 50, false) as waiting \gset
select is(t.succeed(:'late', 600), 'conflict', 'a late success is a conflict');
select is(t.send(:'waiting'), 'money_in_doubt', 'which stops what would leave too little for it');
select is(t.act('succeed', 'payouts', :'late', t.said(600)), 'refused ticket_needed', 'for a ticket to mend');
select is(t.act('succeed', 'payouts', :'late', t.said(600, 'T-1')), 'done', 'which it does');
select is(t.funds(:'ann') || ' ' || t.platform('owed'), '50.00/50.00 350.00', 'what the account lacked is owed');
select is(t.send(:'waiting'), 'account_owes', 'nothing is sent meanwhile');
select is(t.create(1, 'w-3'), 'account_owes', 'or made');
select pay.close_payout(t.r(), :'waiting'), pay.set_controls(t.r(), :'ann', true), t.paid(:'ann', :'ann', 400) \gset
select is(t.create(100.01, 'w-3'), 'insufficient_funds', 'the debt goes first');
select is(t.create(100, 'w-3'), null, 'and the rest can leave');
select is(t.funds(:'ann') || ' ' || t.platform('owed'), '100.00/100.00 0.00', 'with the debt collected');

select t.payout(:'bo', 10) as booked \gset
select t.act('post', 'payouts', :'booked', t.journal('adjustment', 'loss', 'receivable', 10)) \gset
select is(t.succeed(:'booked', 10), 'conflict', 'what a ticket has booked is not booked again');

select is(t.violations(), null, 'the books are sound');
update pay.payout set status = 'succeeded' where id = :'booked';
select is(t.violations(), 'payout_follows_hold payout_taken_once', 'a payout apart from its money is found');
select * from finish();
