-- A channel's success that comes after people have dealt with the record.
\ir include/core.sql
select no_plan();

select t.account('王小明') as ming, t.account('云南茶业', 500, 'merchant') as shop \gset

-- Settled by hand, with no reference from the channel.
select t.sent(:'ming', :'shop', 20) as by_hand \gset
select is(t.act('succeed', 'orders', :'by_hand', t.said(20) - 'channel_ref'), 'done', 'an order is settled by hand');
select is(t.succeed(:'by_hand', 20), 'already', 'the first callback is taken for that payment');
select is(t.read('channel_ref', 'orders', 'id', :'by_hand'), 'wx' || :'by_hand', 'and gives it its reference');
select is(pay.report_success(t.r(), 'payment', :'by_hand', 'wechat', 'another', 20, 'CNY'), 'conflict',
    'so that a second payment is seen');
select pay.create_refund(t.r(), :'by_hand', 20) as repaid \gset
select is(t.act('succeed', 'refunds', :'repaid', t.said(20) - 'channel_ref') || ' ' || t.succeed(:'repaid', 20),
    'done already', 'likewise a refund');
select is(pay.report_success(t.r(), 'refund', :'repaid', 'wechat', 'another', 20, 'CNY'), 'conflict',
    'that is paid out twice');

-- A ticket booked the channel's money while the record was still open.
select t.sent(:'ming', :'shop', 100) as credited, t.journal('adjustment', 'receivable', :'shop', 100) as surplus \gset
select is(t.act('post', 'orders', :'credited', :'surplus'), 'done', 'a surplus is credited');
select is(t.succeed(:'credited', 100), 'conflict', 'the callback for the same money is a conflict');
select is(t.status(:'credited') || ' ' || t.funds(:'shop'), 'processing 600.00/0.00', 'and does not pay it again');
select is(t.act('post', 'orders', :'credited', t.journal('adjustment', :'shop', 'receivable', 100)), 'done',
    'once the credit is reversed');
select is(t.succeed(:'credited', 100), 'done', 'the order can succeed');

select pay.create_refund(t.r(), :'credited', 30) as taken \gset
select is(t.act('post', 'refunds', :'taken', t.journal('adjustment', :'shop', 'receivable', 30)), 'done',
    'the shortage of a refund is taken from the shop');
select is(t.succeed(:'taken', 30), 'conflict', 'and its callback does not book it again');

select t.sent(:'ming', :'shop', 100) as other \gset
select is(t.act('post', 'orders', :'other', t.journal('adjustment', 'receivable', 'refunds_payable', 90)), 'done',
    'a smaller sum is held');
select is(t.succeed(:'other', 100), 'done', 'which does not stand in the way of the right one');

select is(t.violations(), null, 'nothing is broken');
select * from finish();
