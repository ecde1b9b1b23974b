-- What an account owes for a late payout, or may owe, leaves it by no way at all.
\ir include/core.sql
select no_plan();

select t.account('Ann', 1000) as ann, t.account('Bo') as bo, t.account('Tea', kind => 'merchant') as shop \gset
select t.paid(:'bo', :'shop', 100) as sale, t.paid(:'bo', :'bo', 100) as top_up \gset

-- How each way of spending `amount` is refused. `paid` is an order that the account received.
create function t.ways(account text, paid text, amount numeric, other text default :'ann') returns text language sql
return (
    select string_agg(coalesce(t.refusal(way, account, other, amount::text, paid), 'spent'), ' ')
    from unnest(array[
        $$select pay.transfer(t.r(), %1$L, %2$L, %3$L, 'CNY')$$,
        $$select pay.create_order(t.r(), %1$L, %2$L, %3$L, 'CNY', t.r()::text, null, %3$L)$$,
        $$select pay.tcc_try(t.r(), t.r()::text, 'a', %1$L, %2$L, %3$L, 'CNY')$$,
        $$select pay.create_refund(t.r(), %4$L, %3$L)$$,
        $$select t.payout(%1$L, %3$L)$$]) way);
create function t.five(word text) returns text language sql return rtrim(repeat(word || ' ', 5));

select t.payout(:'bo', 60) as late \gset
select pay.report_failure(t.r(), 'payout', :'late'), t.succeed(:'late', 60) \gset
select is(t.ways(:'bo', :'top_up', 40.01), t.five('money_in_doubt'), 'money in doubt stays');
select is(t.ways(:'bo', :'top_up', 8), t.five('spent'), 'and only that');
select is(t.act('succeed', 'payouts', :'late', t.said(60, 'T-1')), 'done', 'so the ticket finds it');
select is(t.platform('owed'), 0::numeric, 'and nothing is owed');

-- No callback comes for this one.
select t.payout(:'shop', 100) as late \gset
select pay.report_failure(t.r(), 'payout', :'late'), pay.transfer(t.r(), :'shop', :'ann', 100, 'CNY') \gset
select t.act('succeed', 'payouts', :'late', t.said(100, 'T-2')), t.paid(:'ann', :'shop', 150) \gset
select is(t.platform('owed'), 100.00, 'a debtor can still be paid');
select is(t.ways(:'shop', :'sale', 50.01), rtrim(repeat('account_owes ', 4)) || ' insufficient_funds',
    'but cannot spend what it owes');
select is(t.ways(:'shop', :'sale', 10), t.five('spent'), 'the rest is its own');
select is(t.platform('owed'), 0.00, 'and the payout among these collected the debt');

select is(t.violations(), null, 'the books are sound');
select * from finish();
