-- A merchant is paid once for a period, what it had taken in by the cut-off.
\ir include/core.sql
select no_plan();

select t.account('Ann') as ann, t.account('Tea', kind => 'merchant') as shop \gset
create function t.settle(period text, cut_off timestamptz, reserve numeric default 0, account text default :'shop')
returns text language sql
return pay.settle_merchant(t.r(), account, t.bank(account), period, cut_off, 'wechat', reserve);
create function t.amount(id text) returns text language sql return t.read('amount', 'payouts', 'id', id);

select t.paid(:'ann', :'shop', 500) as sale \gset
select now() as monday \gset
select t.paid(:'ann', :'shop', 70), pay.create_refund(t.r(), :'sale', 100) as refund \gset

select is(t.refusal($$select t.settle('mon', now() + '1 minute')$$), 'cut_off_ahead', 'a period must be over');
select is(t.refusal($$select t.settle('mon', null)$$), 'cut_off_ahead', 'and have a cut-off');
select is(t.refusal($$select t.settle(' ', now())$$), 'value_missing', 'and a name');
select is(t.refusal($$select t.settle('mon', now(), -1)$$), 'amount_not_positive', 'a reserve is not negative');
select is(t.refusal($$select t.settle('mon', now(), 0, %L)$$, :'ann'), 'not_merchant', 'a wallet is not settled');
select is(t.settle('mon', :'monday', 400), 'nothing_due', 'the reserve may take it all');

select t.settle('mon', :'monday', 50) as first \gset
select is(t.amount(:'first'), '350.00', 'later sales, a refund under way and the reserve stay');
select is(t.settle('mon', now()), :'first', 'the period has its payout, whatever else is asked');
select pay.send_payout(t.r(), :'first') \gset
select is(t.settle('mon', :'monday', 50), :'first', 'also while it is at the channel');

select t.settle('tue', now(), 50) as tuesday \gset
select is(t.amount(:'tuesday'), '70.00', 'the next period pays only its own');
select pay.send_payout(t.r(), :'tuesday'), t.succeed(:'tuesday', 70) \gset
select is(t.settle('tue', now()), :'tuesday', 'and only once');

select pay.report_failure(t.r(), 'payout', :'first'), pay.report_failure(t.r(), 'refund', :'refund') \gset
select t.settle('mon', :'monday', 50) as second \gset
select isnt(:'second'::text, :'first', 'after a failure the period gets another payout');
select is(t.amount(:'second'), '450.00', 'of all that is due, the failed refund included');

select t.succeed(:'first', 350) \gset
select is(t.refusal('select pay.send_payout(t.r(), %L)', :'second'), 'may_be_paid', 'unless the first arrived');
select pay.close_payout(t.r(), :'second') \gset
select is(t.refusal($$select t.settle('mon', %L)$$, :'monday'), 'may_be_paid', 'which stops a third too');
select is(t.settle('wed', now(), 150), 'nothing_due', 'and keeps the money from the next period');
select is(t.act('succeed', 'payouts', :'first', t.said(350, 'T-1')), 'done', 'once a ticket completes it');
select is(t.settle('mon', :'monday'), :'first', 'it is the period''s payout again');

select t.settle('wed', now()) as lost \gset
select pay.send_payout(t.r(), :'lost'), pay.report_failure(t.r(), 'payout', :'lost') \gset
select t.settle('wed', now()) as twice \gset
select pay.send_payout(t.r(), :'twice'), t.succeed(:'twice', 150) \gset
select t.act('succeed', 'payouts', :'lost', t.said(150, 'T-2')), t.paid(:'ann', :'shop', 100) \gset
select is(t.settle('thu', now()), 'nothing_due', 'a debt is collected first');
select is(t.funds(:'shop') || ' ' || t.platform('owed'), '0.00/0.00 50.00', 'as far as the money goes');

select t.paid(:'ann', :'shop', 300) \gset
update pay.setting set amount_limit = 200;
select is(t.read('amount, memo', 'payouts', 'id', t.settle('fri', now())),
    '200.00 settles fri; 50.00 CNY is over the limit, and stays', 'the limit holds, and says so');

select t.account('Silk', kind => 'merchant') as silk \gset
insert into pay.fee_schedule (id, created_at, account_id, currency, starts_at, rate, fixed, rounding, ticket)
values (1, now(), :'silk', 'CNY', '2000-01-01', 10, 0, 'half_up', 'T-3');
select t.paid(:'ann', :'silk', 100) as sale \gset
select pay.create_refund(t.r(), :'sale', 50) as refund \gset
select now() as monday \gset
select t.paid(:'ann', :'silk', 100), pay.report_failure(t.r(), 'refund', :'refund') \gset
select is(t.amount(t.settle('mon', :'monday', 0, :'silk')), '90.00', 'a failed refund''s fee is old money');
select is(t.violations(), null, 'the books are sound');
select * from finish();
