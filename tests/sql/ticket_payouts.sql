-- A payout as callbacks, statements and tickets see it together.
\ir include/tickets.sql
select no_plan();
select payer, shop from t.party \gset

create function t.returned(id text) returns void language sql as $$
    select pay.report_failure(t.r(), 'payout', id, 'account closed');
    select t.as('worker', 'select payops.raise_conflicts()');
$$;
create function t.listed(id text, amount numeric) returns text language sql
return t.cash('payout', 'wx' || id, amount, number => id, at => '2026-12-30 11:00+00');

-- The statement has the payout, and then the bank returns it.
select t.payout(:'payer', 50) as id \gset
select t.succeed(:'id', 50), t.listed(:'id', -50), t.returned(:'id') \gset
select is(t.errors(:'id'), 'status_mismatch 50.00', 'a return is not hidden by the line that it follows');
select is(t.resolve(t.ticket(:'id'), 'credit_account'), 'debit wechat receivable 50.00, credit Payer 50.00',
    'its ticket gives the money back');
select t.listed(:'id', 50) \gset
select is(t.errors(:'id'), null, 'and the line of the return gives nothing more');

-- The return is booked before any statement is loaded.
select t.payout(:'payer', 60) as id \gset
select t.succeed(:'id', 60), t.returned(:'id') \gset
select t.resolve(t.ticket(:'id'), 'credit_account'), t.listed(:'id', -60) \gset
select is(t.errors(:'id'), null, 'the line of the payout does not take it away again');
select t.listed(:'id', 60) \gset
select is(t.errors(:'id'), null, 'nor does that of the return add to it');

-- Both lines come before the callback.
select t.payout(:'payer', 70) as id \gset
select t.succeed(:'id', 70), t.listed(:'id', -70), t.listed(:'id', 70) \gset
select t.resolve(t.ticket(:'id'), 'credit_account'), t.returned(:'id') \gset
select is(concat_ws(' ', t.errors(:'id'), t.read('returned', 'payouts', 'id', :'id')), '70.00', 'it is returned once');

-- It was paid twice, and one came back.
select t.payout(:'payer', 20) as id \gset
select t.succeed(:'id', 20), t.listed(:'id', -20), t.returned(:'id') \gset
select t.cash('payout', 'again', -20, number => :'id', at => '2026-12-30 11:00+00') \gset
select is(t.errors(:'id'), null, 'a return cancels one line');

select t.payout(:'payer', 30) as id \gset
select t.succeed(:'id', 30), t.returned(:'id') \gset
select t.cash('payout', 'wx' || :'id', -30, number => :'id', at => '2026-12-30 13:00+00') \gset
select is(t.errors(:'id'), null, 'a failure from before the payment is no return');

-- Whose money it is
select t.payout(:'payer', 40) as id \gset
select t.resolve(t.ticket(t.listed(:'id', -40)), 'complete'), t.listed(:'id', 40) \gset
select is(t.propose(t.ticket(:'id'), 'book_settlement'), 'refused wrong_resolution', 'a return is not for our bank');
select is(payops.recommended_resolution((payops.error_of(t.ticket(:'id'))).id), 'credit_account',
    'but for the account, also after a ticket completed the payout');

select t.paid(:'payer', :'shop', 10) \gset
select t.payout(:'shop', 10) as late \gset
select pay.report_failure(t.r(), 'payout', :'late'), t.payout(:'shop', 10) \gset
select t.resolve(t.ticket(t.listed(:'late', -10)), 'complete') \gset
select is(t.propose(t.ticket(:'id'), 'credit_account', jsonb_build_object('account', pay.owed_id(:'shop', 'CNY'))),
    'refused platform_account', 'a debt is no account to name');

select is(t.broken(), null, 'verify passes after all of it');
select * from finish();
