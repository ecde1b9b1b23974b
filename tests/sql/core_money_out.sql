-- What may leave through a refund: nothing that a channel has paid out already, and no payout in disguise.
\ir include/tickets.sql
select no_plan();
select payer, shop from t.party \gset

create function t.refunding(id text, amount numeric) returns text language sql
return t.refusal('select pay.create_refund(t.r(), %L, %s)', id, amount::text);

-- A refund of 60 on an order of 100 that the platform failed and the channel paid.
create function t.paid_anyway(id text) returns text language plpgsql as $$
declare
    refund text := pay.create_refund(t.r(), id, 60);
begin
    perform pay.report_failure(t.r(), 'refund', refund);
    perform t.line(refund, 60);
    return t.ticket(refund);
end $$;

select t.order(1000), t.order(100) as lost, t.order(100) as clawed, t.order(100) as late \gset
select t.paid_anyway(:'lost') as ticket \gset
select is(t.resolve(:'ticket', 'write_off'), 'debit loss 60.00, credit wechat receivable 60.00', 'it is written off');
select is(t.refunding(:'lost', 40.01), 'over_refund_cap', 'and counts against the cap');
select t.do('ops', 'reverse', :'ticket'), t.do('finance', 'approve', t.newest());
select is(t.refunding(:'lost', 100), 'money_in_doubt', 'reversed, it is in doubt again');
select t.resolve(t.ticket(t.read('id', 'refunds', 'order_id', :'lost')), 'dismiss');
select is(t.refunding(:'lost', 100), null, 'until that is dismissed');

select t.resolve(t.paid_anyway(:'clawed'), 'claw_back', '{"account": "payee"}');
select is(t.refunding(:'clawed', 40.01), 'over_refund_cap', 'clawed back, it counts too');
select is(t.refunding(:'clawed', 40), null, 'and the rest can be refunded');

select pay.create_refund(t.r(), :'late', 60) as refund \gset
select pay.report_failure(t.r(), 'refund', :'refund'), pay.create_refund(t.r(), :'late', 100) \gset
select t.line(:'refund', 60) \gset
select t.ticket(:'refund') as ticket \gset
select is(t.resolve(:'ticket', 'write_off'), 'debit loss 60.00, credit wechat receivable 60.00',
    'a loss can be booked where no room is left');

select t.order(100) as id \gset
select pay.create_refund(t.r(), :'id', 40) as refund \gset
select t.succeed(:'refund', 40, 0), t.line(:'refund', 50, 1);
select t.resolve(t.ticket(:'refund', 'platform_amount_low'), 'write_off'),
    t.resolve(t.ticket(:'refund', 'fee_mismatch'), 'book_fee');
select is(t.refunding(:'id', 50.01), 'over_refund_cap', 'so does what a channel paid beyond a refund');
select is(t.refunding(:'id', 50), null, 'but not its fee');

select t.order(100) as id \gset
select pay.create_refund(t.r(), :'id', 40) as refund \gset
select t.succeed(:'refund', 40), t.line(:'refund', 30);
select t.resolve(t.ticket(:'refund'), 'credit_account', '{"account": "payer"}');
select is(t.refunding(:'id', 60.01), 'over_refund_cap', 'a surplus makes no room');

select t.paid(:'payer', :'shop', 128, 28) as id \gset
select t.resolve(t.paid_anyway(:'id'), 'write_off');
select is(t.read('charged', 'refunds', 'id', pay.create_refund(t.r(), :'id', 68)), '40.00',
    'the channel is asked only for what is left of its part');

-- The control `may_pay_out`
select t.account('Mei') as mei, t.account('Friend') as friend \gset
select t.paid(:'mei', :'mei', 100) as top_up, t.paid(:'friend', :'mei', 100) as gift,
    t.paid(:'shop', :'shop', 100) as deposit, t.order(100) as sale \gset
select pay.create_order(t.r(), :'payer', :'mei', 10, 'CNY', 'inside', wallet_amount => 10) as inside \gset
select pay.send_order(t.r(), :'inside'), pay.create_refund(t.r(), :'top_up', 5) as earlier \gset
select pay.set_controls(t.r(), id, may_pay_out => false) from unnest(array[:'mei', :'shop']) id;
select is(t.refunding(:'top_up', 10), 'account_may_not_pay_out', 'refunding a top-up is a payout');
select is(t.refunding(:'gift', 10), 'account_may_not_pay_out', 'whoever paid it');
select is(t.refunding(:'deposit', 10), 'account_may_not_pay_out', 'and so is a merchant''s refund to itself');
select is(t.refunding(:'sale', 10), null, 'a merchant still refunds its customers');
select is(t.refunding(:'inside', 10), null, 'money that stays on the platform is no payout');
select is(t.succeed(:'earlier', 5), 'done', 'and a refund under way ends');
select pay.set_controls(t.r(), :'mei', may_pay_out => true);
select is(t.refunding(:'top_up', 10), null, 'the control can be lifted');

select is(t.broken(), null, 'nothing is broken');
select * from finish();
