-- The fee that the core takes from a merchant.
\ir include/fees.sql
select no_plan();
select payer, shop from t.party \gset

create function t.fee(id text) returns text language sql return t.read('merchant_fee', 'orders', 'id', id);
create function t.shop() returns text language sql return t.account('Another', kind => 'merchant');

select is(t.fee(t.order(100)), '', 'without a schedule there is no fee');

select is(t.do('admin', 'add', null, '{"currency": "CNY", "rate": "1%", "minimum": "0.10"}', 'merchant_fees'), 'done',
    'an admin proposes a default');
select t.newest() as ticket \gset
select is(t.fee(t.order(100)), '', 'which does nothing yet');
select is(t.do('finance', 'approve', :'ticket'), 'done', 'until it is approved');

select t.shop() as a \gset
select t.paid(:'payer', :'a', 100) as sale \gset
select is(t.fee(:'sale') || ' ' || t.funds(:'a') || ' ' || t.platform('fee_income'), '1.00 99.00/0.00 1.00',
    'a callback books it');
select is((select count(distinct journal_id) from payops_source.flows where ref = :'sale'), 1::bigint,
    'in the payment''s own journal');
select is(t.succeed(:'sale', 100) || ' ' || t.funds(:'a'), 'already 99.00/0.00', 'once');
select is(t.fee(t.sent(:'payer', :'shop', 50, 50)), '0.50', 'so does a payment from the wallet alone');
select is(t.fee(t.paid(:'payer', :'shop', 80, 30)), '0.80', 'the wallet''s part counts');
select t.unpaid(200) as stuck \gset
select is(t.act('succeed', 'orders', :'stuck', t.said(200)), 'done', 'a compensation posts what it previewed');
select is(t.fee(:'stuck'), '2.00', 'with the fee');
select t.unpaid(300) as failed \gset
select pay.report_failure(t.r(), 'payment', :'failed'), t.line(:'failed', 300) \gset
select is(t.resolve(t.ticket(:'failed'), 'complete'), 'nothing', 'a ticket completes a failed order');
select is(t.fee(:'failed'), '3.00', 'with the fee');
select is(t.fee(t.paid(:'payer', t.shop(), 0.03)), '0.03', 'the minimum takes no more than the payment');
select is(t.fee(t.paid(:'payer', :'payer', 100)), '', 'a top-up is free');
select is(t.fee(t.paid(:'a', :'a', 100)), '', 'also a merchant''s');
select is(t.fee(t.paid(t.account('Abroad', currency => 'USD'), t.account('Shop', 0, 'merchant', 'USD'), 100)), '',
    'and so is a currency without a schedule');

-- Dates
select is(t.schedule('merchant_fees', jsonb_build_object('account', :'shop', 'rate', '2%', 'from', '2027-01-05')),
    'done', 'an account gets its own');
select is(t.fee(t.order(100)), '1.00', 'which waits for its day');
set payops_test.now = '2027-01-05 00:00+00';
select is(t.fee(t.order(100)) || ' ' || t.fee(t.paid(:'payer', :'a', 100)), '2.00 1.00', 'and is for it alone');
select t.unpaid(100) as late \gset
select pay.report_success(t.r(), 'payment', :'late', 'wechat', 'late', 100, 'CNY', null, '2027-01-04 23:59+00') \gset
select is(t.fee(:'late'), '1.00', 'the time of payment decides');
select is(t.schedule('merchant_fees', '{}', 'end', '2'), 'done', 'its schedule is ended');
select is(t.fee(t.order(100)), '1.00', 'and the default applies again');
select is(t.as('viewer', $$select string_agg(state || ' ' || fee, ', ' order by id) from payops.merchant_fees$$),
    'in_force 1%, replaced 2%, in_force -', 'all of them stay on the screen');
select is(t.schedule('merchant_fees', args::jsonb), 'refused ' || code, code)
from (values
    ('{"currency": "CNY", "rate": "3%", "from": "2027-01-04"}', 'fees_booked'),
    ('{"rate": "3%"}', 'bad_currency'),
    ('{"currency": "CNY", "rate": "-3%"}', 'negative_fee'),
    (format('{"account": "%s", "rate": "3%%"}', :'payer'), 'no_merchant'),
    (format('{"account": "%s", "currency": "USD", "rate": "3%%"}', :'shop'), 'account_currency')
) c (args, code);

-- Refunds
select t.shop() as b \gset
select t.paid(:'payer', :'b', 100) as sale, t.platform('fee_income') as earned \gset
select pay.create_refund(t.r(), :'sale', 100) as refund \gset
select is(t.funds(:'b'), '0.00/0.00', 'a merchant who has nothing else refunds in full');
select pay.report_failure(t.r(), 'refund', :'refund') \gset
select is(t.funds(:'b'), '99.00/0.00', 'a refund that fails takes the fee again');
select is(t.act('succeed', 'refunds', :'refund', t.said(100, 'T-1')), 'done', 'a ticket completes it after all');
select is(t.funds(:'b'), '0.00/0.00', 'with the fee given back');

-- Claw-backs
create function t.disputed(sale text, amount numeric, ref text default 'dp') returns text language plpgsql as $$
begin
    perform t.line(sale, amount, kind => 'dispute', channel_ref => ref);
    return t.ticket(sale, 'dispute');
end $$;
select t.shop() as c, '{"account": "payee"}' as payee \gset
select t.line(t.paid(:'payer', :'c', 100), 100) as sale \gset
select t.resolve(t.disputed(:'sale', -100), 'claw_back', :'payee') \gset
select is(t.funds(:'c'), '0.00/0.00', 'a merchant who has nothing else is clawed back in full');
select t.resolve(t.disputed(:'sale', 100), 'credit_account', :'payee') \gset
select is(t.funds(:'c'), '99.00/0.00', 'and pays the fee again when the dispute is won');
select t.disputed(:'sale', -30.50, 'dp2') as lost \gset
select t.propose(:'lost', 'claw_back', :'payee'), pay.create_refund(t.r(), :'sale', 9.50) as refund \gset
select t.do('finance', 'approve', :'lost') \gset
select is(t.funds(:'c'), '59.40/0.00', 'a refund since the proposal changes only the rounding');
select t.do('ops', 'reverse', :'lost') \gset
select t.do('finance', 'approve', t.newest()) \gset
select is(t.funds(:'c'), '89.59/0.00', 'a reversal takes the fee again');
select t.resolve(t.ticket(:'sale', 'recovery'), 'claw_back', :'payee') \gset
select t.succeed(:'refund', 9.50), t.line(:'refund', 19.50) \gset
select t.resolve(t.ticket(:'refund'), 'claw_back', :'payee') \gset
select is(t.funds(:'c'), '49.50/0.00', 'what a refund paid too much returns its share');
select pay.create_refund(t.r(), :'sale', 50) \gset
select is(t.funds(:'c'), '0.00/0.00', 'so the rest can be refunded');

select t.line(t.paid(:'payer', :'c', 100), 100) as sale \gset
select t.resolve(t.disputed(:'sale', -100), 'claw_back', '{"account": "payer"}') \gset
select is(t.funds(:'c'), '99.00/0.00', 'a merchant who keeps the payment gets no fee back');
select t.sent(:'payer', :'c', 50) as sale \gset
select t.resolve(t.disputed(:'sale', -50), 'claw_back', :'payee') \gset
select t.succeed(:'sale', 50) \gset
select is(t.funds(:'c'), '99.00/0.00', 'a claw-back may come before the callback');
select t.sent(:'payer', :'c', 50) as sale \gset
select t.resolve(t.ticket(t.line(:'sale', 50)), 'credit_account', :'payee') \gset
select t.resolve(t.disputed(:'sale', -50), 'write_off') \gset
select is(t.succeed(:'sale', 50), 'conflict', 'a dispute does not let a callback book what a ticket has');

-- Refunds of random sizes start and fail in random order, until all of the order is refunded.
create function t.refund_in_parts() returns text language plpgsql as $$
declare
    shop text := t.shop();
    total numeric := round((0.01 + random() ^ 3 * 50)::numeric, 2);
    sale text := t.paid((select payer from t.party), shop, total);
    remaining numeric := total;
    refund record;
begin
    while remaining > 0 loop
        perform pay.create_refund(t.r(), sale, least(remaining, round((0.01 + random() * total * 0.6)::numeric, 2)));
        if random() < 0.3 then
            select * into refund from payops_source.refunds r where r.order_id = sale and r.status = 'processing'
            order by r.amount, r.id limit 1;
            perform pay.report_failure(t.r(), 'refund', refund.id);
        end if;
        remaining := total - t.read('refunded', 'orders', 'id', sale)::numeric;
    end loop;
    return t.funds(shop);
end $$;
select setseed(0.08), t.platform('fee_income') as earned \gset
select is(array_agg(distinct t.refund_in_parts()), '{0.00/0.00}', 'refunds in parts leave the merchant nothing')
from generate_series(1, 30);
select is(t.platform('fee_income'), :earned, 'nor the platform');

select is(t.do('ops', 'adjust', null, jsonb_build_object('debit', 'fee_income', 'credit', :'shop', 'amount', '0.50',
    'currency', 'CNY')), 'done', 'an adjustment waives a fee');
select is(t.do('finance', 'approve', t.newest()), 'done', 'once it is approved');
select pay.create_refund(t.r(), :'stuck', 33.33) \gset
select is(t.broken(), null, 'nothing is broken');
set payops_test.now = '2027-02-02 00:00+00';
select is(array_agg(r.unexplained), '{0.00}', 'and the period explains every fee that was charged again')
from payops.report_business(('2027-01', '2027-01-01', '2027-01-31')) r where r.item = 'merchant_fee';
update pay.order set merchant_fee = 1.00 where id = :'stuck';
select is(t.violations(), 'merchant_fee_booked', 'a fee that the ledger does not have is');

select * from finish();
