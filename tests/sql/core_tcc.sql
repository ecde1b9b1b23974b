-- Every cell of the try-confirm-cancel table, and the one decision of a global transaction.
\ir include/core.sql
select no_plan();

select t.account('王小明', 100) as ming, t.account('Ada') as ada \gset
create function t.try(xid text, branch text, amount numeric default 10, request uuid default t.r()) returns text
language sql return pay.tcc_try(request, xid, branch, :'ming', :'ada', amount, 'CNY');
create function t.phase_two(verb text, xid text, branch text) returns text
language sql return t.refusal('select pay.tcc_%s(t.r(), %L, %L)', verb, xid, branch);

select is(t.phase_two('confirm', 'none', 'a'), 'not_tried', 'no try: confirm is refused');
select is(t.refusal($$select pay.tcc_decide(t.r(), 'none', 'confirm')$$), 'not_tried', 'and so is that decision');
select is(t.phase_two('cancel', 'none', 'a'), null, 'no try: cancel passes');
select is(t.phase_two('cancel', 'none', 'a'), null, 'again');
select is(t.read('status, amount', 'reservations', 'xid', 'none'), 'cancelled', 'and leaves one marker');
select is(t.refusal($$select t.try('none', 'a')$$), 'decided', 'the marker refuses the late try');
select is(t.refusal($$select t.try('none', 'b')$$), 'try_too_late', 'and the decision its siblings');
select is(t.phase_two('confirm', 'none', 'a'), 'decided', 'and confirm');

select t.try('yes', 'a') as a, t.try('yes', 'b', 20) as b \gset
select is(t.try('yes', 'a'), :'a', 'tried: the same answer again');
select is(t.refusal($$select t.try('yes', 'a', 11)$$), 'branch_conflict', 'but not on other terms');
select is(t.funds(:'ming'), '100.00/30.00', 'each branch holds once');
select is(t.phase_two('confirm', 'yes', 'a'), null, 'tried: confirm posts');
select is(t.phase_two('confirm', 'yes', 'a'), null, 'confirmed: confirm passes');
select is(t.try('yes', 'a'), :'a', 'confirmed: try answers as before');
select is(t.funds(:'ming') || ' ' || t.funds(:'ada'), '90.00/20.00 10.00/0.00', 'one branch was paid, once');
select is(t.phase_two('cancel', 'yes', branch), 'decided', 'once one is confirmed, none is cancelled: ' || branch)
from unnest('{a,b,never tried}'::text[]) branch;
select is(t.act('cancel', 'reservations', :'b'), 'refused decided', 'by payops either');
select is(t.read('status, decision', 'reservations', 'id', :'b'), 'try confirm',
    'so it waits, with its decision showing');
select is(t.act('confirm', 'reservations', :'b'), 'done', 'until it is confirmed');
select is(t.act('confirm', 'reservations', :'b'), 'already', 'once');

select t.r() as request \gset
select t.try('no', 'a', 10, :'request') as a, t.try('no', 'b') as b \gset
select is(t.act('cancel', 'reservations', :'a'), 'done', 'payops cancels an undecided branch');
select is(t.status(:'b') || ' ' || t.funds(:'ming'), 'cancelled 70.00/0.00', 'which releases every branch');
select is(pay.tcc_decide(t.r(), 'no', 'confirm'), 'cancel', 'the coordinator learns which decision stands');
select is(t.refusal($$select t.try('no', 'a', 10, %L)$$, :'request'), 'decided', 'a resent try is not told "held"');
select is(t.phase_two('confirm', 'no', 'a'), 'decided', 'cancelled: confirm is refused');
select is(t.phase_two('cancel', 'no', 'a'), null, 'cancelled: cancel passes');

select t.try('by hand', 'a') as a, t.try('by hand', 'b') as b \gset
select is(t.act('confirm', 'reservations', :'a'), 'done', 'payops confirms an undecided branch');
select is(t.status(:'b'), 'confirmed', 'and its sibling');
select is(t.phase_two('cancel', 'by hand', 'a'), 'decided', 'after which the coordinator cannot cancel');

select t.try('all', 'a', 50) as a \gset
select is(t.refusal($$select t.try('more', 'a', 0.01)$$), 'insufficient_funds',
    'holds cover the balance: no more tries');
select is(t.phase_two('confirm', 'more', 'a'), 'not_tried', 'nor is the refused one confirmed');
select is(t.refusal($$select pay.transfer(t.r(), %L, %L, 0.01, 'CNY')$$, :'ming', :'ada'), 'insufficient_funds',
    'nor is held money spent');
select is(t.phase_two('cancel', 'all', 'a'), null, 'tried: cancel releases');

select pay.create_order(t.r(), :'ming', :'ada', 30, 'CNY', 'no-1', 'wechat', 10) as unsent,
    t.sent(:'ming', :'ada', 30, 10) as sent \gset
select id as waiting from payops_source.reservations where order_id = :'unsent' \gset
select id as following, xid from payops_source.reservations where order_id = :'sent' \gset
select is(t.act(action, 'reservations', :'following'), 'refused follows_order', 'at the channel, no ' || action)
from unnest('{confirm,cancel}'::text[]) action;
select is(t.phase_two('cancel', :'xid', 'wallet'), 'xid_of_order', 'nor by the service');
select is(t.act('confirm', 'reservations', :'waiting'), 'refused follows_order', 'an unpaid order''s is not confirmed');
select is(t.act('cancel', 'reservations', :'waiting'), 'done', 'but cancelled, if it was never sent');
select is(t.status(:'unsent') || ' ' || t.funds(:'ming'), 'closed 50.00/10.00', 'which closes the order');

select is(t.violations(), null, 'nothing is broken');
select * from finish();
