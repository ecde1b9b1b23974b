-- Money that a channel is said to have paid for a failed payout or refund cannot leave again until its error is decided.
\ir include/tickets.sql
select no_plan();
select payer from t.party \gset

create function t.merchant(funds numeric) returns text language plpgsql as $$
declare
    id text := t.account('Merchant', kind => 'merchant');
begin
    perform t.paid((select payer from t.party), id, funds) where funds > 0;
    return id;
end $$;
create function t.failed(id text) returns text language sql as $$
    select pay.report_failure(t.r(), t.kind(id), id);
    select id;
$$;
create function t.listed(id text, amount numeric, channel_ref text default null) returns text language sql
return t.cash('payout', coalesce(channel_ref, 'wx' || id), -amount, number => id);
create function t.answered(id text, amount numeric, channel text default 'wechat', currency text default 'CNY')
returns text language sql
return t.as('worker', $$select payops.record_answer(gen_random_uuid(), %L, %L, %L, 'paid', %L, %L, %L)$$, t.kind(id), id,
    channel, amount::text, currency, 'wx' || id);
-- What a settlement would pay now. It is closed again, so nothing leaves.
create function t.due(account text) returns text language plpgsql as $$
declare
    id text;
begin
    perform set_config('payops_test.now', (pay_base.now() + interval '1 second')::text, false);
    id := pay.settle_merchant(t.r(), account, t.bank(account), t.r()::text, pay_base.now(), 'wechat');
    if id = 'nothing_due' then
        return id;
    end if;
    perform pay.close_payout(t.r(), id);
    return t.read('amount', 'payouts', 'id', id);
end $$;
create function t.refund(id text, amount numeric) returns text language sql
return t.refusal('select pay.create_refund(t.r(), %L, %L)', id, amount::text);
create function t.flows() returns bigint language plpgsql as $$
begin
    return (select count(*) from payops_source.flows);
end $$;

-- A statement shows a failed payout as paid.
select t.merchant(100) as shop \gset
select t.failed(t.payout(:'shop', 60)) as id \gset
select t.payout(:'shop', 50, false) as waiting, t.flows() as flows \gset
select t.listed(:'id', 60) \gset
select is(t.flows(), :flows::bigint, 'detection posts nothing');
select is(t.refusal('select pay.send_payout(t.r(), %L)', :'waiting'), 'money_in_doubt', 'what waits is not sent');
select pay.close_payout(t.r(), :'waiting') \gset
select is(t.refusal('select t.payout(%L, 40.01)', :'shop'), 'money_in_doubt', 'a new payout cannot have the money');
select is(t.due(:'shop'), '40.00', 'and a settlement leaves it out');
select t.succeed(:'id', 60), t.answered(:'id', 60) \gset
select is(t.due(:'shop'), '40.00', 'a callback and an answer tell of the same money');
select t.propose(t.ticket(:'id'), 'dismiss'), t.do('finance', 'reject', t.ticket(:'id')) \gset
set payops_test.now = '2027-02-01 12:00+00';
select is(t.due(:'shop'), '40.00', 'neither a rejected proposal nor time frees it');
select t.resolve(t.ticket(:'id'), 'complete') \gset
select is(t.funds(:'shop') || ' ' || t.platform('owed'), '40.00/0.00 0', 'completing it leaves no debt');
select is(t.due(:'shop'), '40.00', 'and no doubt');
set payops_test.now = '2026-12-30 12:00+00';

-- An answer does, about a settlement.
select t.merchant(10) as shop \gset
set payops_test.now = '2027-02-02 12:00+00';
select format($$select pay.settle_merchant(t.r(), %L, t.bank(%1$L), 'mon', pay_base.now(), 'wechat')$$, :'shop') as settle
\gset
:settle as id \gset
select pay.send_payout(t.r(), :'id'), t.failed(:'id'), t.answered(:'id', 10) \gset
select is(t.refusal('%s', :'settle'), 'may_be_paid', 'its period is not settled again');
select is(t.due(:'shop'), 'nothing_due', 'nor does another pay the money');
select t.resolve(t.ticket(:'id'), 'dismiss') \gset
select is(t.refusal('%s', :'settle'), null, 'until the error is dismissed');

-- Other ends
select t.merchant(10) as shop \gset
select t.listed(t.failed(t.payout(:'shop', 10)), 10) as id \gset
select t.listed(:'id', -10) \gset
select is(concat_ws(' ', t.errors(:'id'), t.due(:'shop')), '10.00', 'an error that closes by itself frees the money');
select t.listed(t.failed(t.payout(:'shop', 10)), 3) as id \gset
select t.listed(:'id', 4, 'wy') \gset
select is(t.due(:'shop'), '3.00', 'each line counts, with its own amount');
select t.ticket(:'id', 'status_mismatch') as ticket \gset
select t.resolve(:'ticket', 'write_off') \gset
select is(t.due(:'shop'), '6.00', 'a write-off frees what it covers');
select t.do('ops', 'reverse', :'ticket'), t.do('finance', 'approve', t.newest()) \gset
select is(t.due(:'shop'), '3.00', 'until it is reversed');

select t.merchant(10) as shop \gset
select t.failed(t.payout(:'shop', 6)) as id \gset
select t.succeed(:'id', 6) \gset
select t.as('worker', 'select payops.raise_conflicts()') \gset
set payops_test.now = '2027-03-01 12:00+00';
select is(t.due(:'shop'), '4.00', 'a callback that has a ticket does not lapse');
select t.resolve(t.ticket(:'id'), 'dismiss') \gset
select is(t.due(:'shop'), '10.00', 'and its dismissal is heard');
select t.listed(t.failed(t.payout(:'shop', 6)), 6) as id \gset
select t.succeed(:'id', 6), t.listed(:'id', -6) \gset
select is(t.due(:'shop'), '4.00', 'payops ends no doubt of a callback that it has not seen');

select t.merchant(10) as shop \gset
select t.answered(t.failed(t.payout(:'shop', 2)), 2, 'alipay') \gset
select is(t.due(:'shop'), '8.00', 'another channel''s word counts');
select t.answered(t.failed(t.payout(:'shop', 3)), 1, currency => 'USD') \gset
select is(t.due(:'shop'), '5.00', 'another currency stands for the whole amount');

-- The evidence comes first, and the platform settles the payout by itself.
select t.merchant(10) as shop \gset
select t.listed(t.payout(:'shop', 1), 1) as listed, t.payout(:'shop', 2) as asked, t.payout(:'shop', 3) as paid \gset
select t.answered(:'asked', 2), t.answered(:'paid', 3) \gset
select is(t.due(:'shop'), '4.00', 'what is still held is not kept back twice');
select t.failed(:'listed'), t.failed(:'asked'), t.succeed(:'paid', 3) \gset
select is(t.due(:'shop'), '4.00', 'a failure frees nothing that was said to be paid');
select is(t.as('worker', 'select payops.sweep_doubts()'), '2', 'the sweep notices');
select is(concat_ws(' ', t.errors(:'asked'), t.errors(:'paid'), t.due(:'shop')), 'status_mismatch -2.00 4.00',
    'and gives the answer its error');
select is(t.as('worker', 'select payops.sweep_doubts()'), '0', 'once');

-- Refunds
select t.merchant(0) as shop \gset
select t.paid(:'payer', :'shop', 100) as order, t.paid(:'payer', :'shop', 50) \gset
select t.line(t.failed(pay.create_refund(t.r(), :'order', 70)), 70) as id \gset
select is(t.refund(:'order', 30.01), 'money_in_doubt', 'a failed refund that is listed lowers the cap at once');
select is(t.due(:'shop'), '80.00', 'and is not settled to the merchant');
select is(t.refund(:'order', 30), null, 'the rest can be refunded');
select t.resolve(t.ticket(:'id'), 'complete') \gset
select is(t.status(:'id') || ' ' || t.due(:'shop'), 'succeeded 50.00', 'and the ticket finds its room and its money');

select t.paid(:'payer', :'shop', 20) as order \gset
select t.failed(pay.create_refund(t.r(), :'order', 20)) as id \gset
select t.succeed(:'id', 20) \gset
select is(t.refund(:'order', 1), 'money_in_doubt', 'a callback lowers it too');
select t.answered(:'id', 20) \gset
select t.as('worker', 'select payops.raise_conflicts()') \gset
select t.resolve(t.ticket(:'id', 'status_mismatch'), 'dismiss') \gset
select is(t.refund(:'order', 20), null, 'and a dismissal raises it again');

select t.paid(:'payer', :'shop', 100, wallet => 40) as order \gset
select t.failed(pay.create_refund(t.r(), :'order', 70)) as id \gset
select t.answered(:'id', 60) \gset
select is(t.refund(:'order', 30.01), 'money_in_doubt', 'the wallet''s part of the refund is kept too');
select pay.create_refund(t.r(), :'order', 30) as rest \gset
select is(t.read('charged', 'refunds', 'id', :'rest'), '0.00', 'and the channel is not asked for its part again');

select t.paid(:'payer', :'shop', 5) as order \gset
select t.failed(pay.create_refund(t.r(), :'order', 5)) as id \gset
select pay.create_refund(t.r(), :'order', 5) as second \gset
create function t.allowed(id text) returns text language sql
return (payops.ruling_on(payops.stuck_record_of(t.kind(id), id))).allowed::text;
select t.as('worker', $$select payops.record_answer(gen_random_uuid(), 'refund', %L, 'wechat', 'not_found')$$, :'second')
\gset
select is(t.allowed(:'second'), '{resend,query}', 'a second refund that never arrived may be resent');
select t.line(:'id', 5) \gset
select is(t.allowed(:'second'), '{query}', 'but not once the first may be paid');

select is(t.broken(), null, 'verify passes after all of it');
select * from finish();
