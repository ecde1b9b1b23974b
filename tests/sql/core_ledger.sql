-- Accounts, their controls, transfers and idempotency.
\ir include/core.sql
select no_plan();

select t.account('王小明', 100) as ming, t.account('Ada') as ada, t.account('Joe', 50, currency => 'USD') as joe,
    t.account('Yuki', 500, currency => 'JPY') as yuki, t.r() as request \gset

select matches(:'ming'::text, '^A\d{7}$', 'an account id is short');
select is_empty(format('select id from payops_source.%s where payops_source.shard_of(id) <> shard', name),
    'an id tells its shard: ' || name)
from unnest('{accounts,flows,orders,messages}'::text[]) name;
select is(payops_source.shard_of('P20261230420000018841'), 42::smallint, 'the shard follows the date');
select ok(bool_and(payops_source.shard_of(id) between 0 and 99), 'any text has a shard')
from unnest(array['', 'A', 'A４２', 'P2026', '订单', 'P٢٠٢٦١٢٣٠٤٢٠٠٠٠٠١٨٨٤١']) id;

select pay.transfer(:'request', :'ming', :'ada', 30, 'CNY', 'lunch') as transfer \gset
select is(t.funds(:'ming') || ' ' || t.funds(:'ada'), '70.00/0.00 30.00/0.00', 'a transfer moves the money');
select results_eq(
    format('select side, amount::text, balance_after::text, memo from payops_source.flows
        where ref = %L order by side desc', :'transfer'),
    $$values ('debit', '-30.00', '70.00', 'lunch'), ('credit', '30.00', '30.00', 'lunch')$$,
    'its flows record the balances after it');
select is(pay.transfer(:'request', :'ming', :'ada', 30.000, 'CNY', 'lunch'), :'transfer',
    'the same request gets the first result, however the amount is spelled');
select is(t.refusal($$select pay.transfer(%L, %L, %L, 31, 'CNY', 'lunch')$$, :'request', :'ming', :'ada'),
    'request_conflict', 'another payload is a conflict');
select is(t.refusal($$select pay.create_user(%L, 'Eve')$$, :'request'), 'request_conflict',
    'and so is another function');
select is(t.refusal($$select pay.transfer(null, %L, %L, 1, 'CNY')$$, :'ming', :'ada'), 'request_missing',
    'a request id is needed');

select pay.transfer(t.r(), :'ada', :'ming', 1.5000, 'CNY') as there, pay.transfer(t.r(), :'ming', :'ada', 1.5,
    'CNY') \gset
select is(t.read('array_agg(amount order by amount)', 'flows', 'ref', :'there'), '{-1.50,1.50}',
    'amounts are stored with the currency''s decimals');

select min(id) as receivable from payops_source.accounts where kind = 'receivable' and currency = 'CNY' \gset
select is(t.refusal('select pay.transfer(t.r(), %L, %L, %L, %L)', payer, payee, amount, currency), code,
    format('refused: %s (%s)', code, amount))
from (values
    (:'ming', :'ada', '70.01', 'CNY', 'insufficient_funds'),
    (:'ming', :'ada', '0', 'CNY', 'amount_not_positive'),
    (:'ming', :'ada', '-1', 'CNY', 'amount_not_positive'),
    (:'ming', :'ada', 'NaN', 'CNY', 'amount_invalid'),
    (:'ming', :'ada', 'Infinity', 'CNY', 'amount_invalid'),
    (:'ming', :'ada', null, 'CNY', 'amount_invalid'),
    (:'ming', :'ada', '0.001', 'CNY', 'amount_too_precise'),
    (:'yuki', :'ada', '0.5', 'JPY', 'amount_too_precise'),
    (:'ming', :'ada', '1000000.01', 'CNY', 'amount_over_limit'),
    (:'ming', :'ada', '1', 'ABC', 'currency_unknown'),
    (:'ming', :'ada', '1', null, 'currency_unknown'),
    (:'ming', :'joe', '1', 'CNY', 'account_currency'),
    (:'ming', :'ming', '1', 'CNY', 'same_account'),
    (:'ming', 'A9999999', '1', 'CNY', 'account_unknown'),
    (null, :'ada', '1', 'CNY', 'account_unknown'),
    (:'ming', null, '1', 'CNY', 'account_unknown'),
    (:'receivable', :'ada', '1', 'CNY', 'account_of_platform'),
    (:'ming', :'receivable', '1', 'CNY', 'account_of_platform')
) bad (payer, payee, amount, currency, code);
select is(t.funds(:'ming') || ' ' || t.funds(:'ada'), '70.00/0.00 30.00/0.00', 'none of those moved anything');
select throws_ok(format($$select pay.transfer(t.r(), %L, %L, 80, 'CNY')$$, :'ming', :'ada'), 'PY001',
    format('Account %s has 70.00 CNY available, and this needs 80.00 CNY.', :'ming'), 'a shortfall is named');

update pay.setting set amount_limit = 5;
select is(t.refusal($$select pay.transfer(t.r(), %L, %L, 6, 'CNY')$$, :'ming', :'ada'), 'amount_over_limit',
    'the limit is a setting');
update pay.setting set amount_limit = default;

select pay.set_controls(t.r(), :'ming', may_pay => false) \gset
select is(t.refusal($$select pay.transfer(t.r(), %L, %L, 1, 'CNY')$$, :'ming', :'ada'), 'account_may_not_pay',
    'an account that may not pay does not');
select is(t.refusal($$select t.sent(%L, %L, 1)$$, :'ming', :'ada'), 'account_may_not_pay', 'nor through a channel');
select lives_ok(format($$select pay.transfer(t.r(), %L, %L, 1, 'CNY')$$, :'ada', :'ming'), 'but it may be paid');
select pay.set_controls(t.r(), :'ming', may_pay => true) \gset
select is(t.read('may_pay, may_pay_out, version', 'accounts', 'id', :'ming'), 't t 3',
    'a control left out stays; only controls count as versions');

select t.sent(:'ming', :'ada', 10, 4) as under_way \gset
select pay.freeze_account(t.r(), :'ada') \gset
select is(t.refusal($$select pay.transfer(t.r(), %L, %L, 1, 'CNY')$$, payer, payee), 'account_frozen',
    'a frozen account begins nothing')
from (values (:'ming', :'ada'), (:'ada', :'ming')) pair (payer, payee);
select is(t.succeed(:'under_way', 6), 'done', 'but what was under way is booked');
select is(t.act('freeze', 'accounts', :'ada'), 'already', 'it is frozen already');
select is(t.act('unfreeze', 'accounts', :'ada', expected => '{"status": "frozen", "version": "1"}'), 'stale',
    'an old version is stale');
select is(t.act('unfreeze', 'accounts', :'ada', expected => '{"status": "frozen", "version": "2"}'), 'done',
    'payops unfreezes it');
select is(t.act('freeze', 'accounts', :'receivable'), 'refused account_of_platform', 'the platform cannot be frozen');

select pay.link_account(t.r(), :'ming', 'bank', 'ICBC', '6212') \gset
select is(t.read('linked', 'accounts', 'id', :'ming'), 'ICBC ****6212', 'a linked account shows masked');
select is(t.refusal($$select pay.link_account(t.r(), %L, 'bank', 'ICBC', '6212260200012345678')$$, :'ming'),
    'value_too_long', 'a whole card number is not taken');
select is(t.refusal($$select pay.open_account(t.r(), 'U0099999', 'wallet', 'CNY')$$), 'user_unknown',
    'an account needs its user');
select is(t.refusal($$select t.account('Eve', kind => 'fees')$$), 'value_unknown', 'a user has no platform account');

set payops_test.now = '2001-01-01';
select pay.transfer(t.r(), :'ming', :'ada', 1, 'CNY') as late \gset
select ref as newest from payops_source.flows where account_id = :'ming' order by created_at desc, id desc limit 1 \gset
select is(:'newest'::text, :'late', 'a transaction that began earlier but posted later is still the newest flow');

-- A flow is numbered under its account's lock, so the numbers show the order of the locks.
select t.account('Sue', currency => 'USD') as sue, t.account('Li', 1) as li \gset
select pay.tcc_try(t.r(), 'two', 'a', :'joe', :'sue', 1, 'USD') as first,
    pay.tcc_try(t.r(), 'two', 'b', :'li', :'ming', 1, 'CNY') as second \gset
select is(t.act('confirm', 'reservations', :'first'), 'done', 'one journal may have two currencies');
select is(array_agg(account_id order by id), array_agg(account_id order by account_id),
    'and locks its accounts by id alone, as does a call that mistakes their currency')
from payops_source.flows where ref in (:'first', :'second');

select throws_ok(format($$select pay.post_journal(0, array[(%L, 'CNY', 1, 0, 'x', 'x', null)::pay.leg,
    (%L, 'USD', -1, 0, 'x', 'x', null)::pay.leg])$$, :'ming', :'joe'), '23514', null,
    'a journal must balance in each currency');
select is(t.violations(), null, 'nothing is broken');
select * from finish();
