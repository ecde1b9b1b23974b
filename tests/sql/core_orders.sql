-- Orders, what channels say of them, and the outbox.
\ir include/core.sql
select no_plan();

select t.account('王小明', 100) as ming, t.account('云南茶业', kind => 'merchant') as shop \gset

select t.sent(:'ming', :'shop', 128, 28) as mixed \gset
select matches(:'mixed'::text, '^P\d{20}$', 'an order id is a letter, a date, a shard and a number');
select is(payops_source.shard_of(:'mixed'), payops_source.shard_of(:'ming'), 'an order lives with its payer');
select is(t.funds(:'ming'), '100.00/28.00', 'the wallet''s part is held');
select is(t.succeed(:'mixed', 128), 'conflict', 'the channel is not charged the whole');
select is(t.succeed(:'mixed', 100, 0.60), 'done', 'but its own part');
select is(t.funds(:'ming') || ' ' || t.funds(:'shop'), '72.00/0.00 128.00/0.00', 'the shop gets both parts');
select is((t.platform('receivable'), t.platform('fees')), (199.40, 0.60), 'the channel owes its part less its fee');
select is(t.read('amount, channel, posted_at', 'postings', 'ref', :'mixed'),
    t.read('charged, channel, paid_at', 'orders', 'id', :'mixed'), 'order and posting agree on what the channel took');
select is(t.read($$string_agg(event, ', ' order by position)$$, 'history', 'ref', :'mixed'),
    'created, pending → processing, conflict, processing → succeeded', 'the order keeps its history');
select is(t.read($$topic, payload ->> 'amount'$$, 'messages', 'ref', :'mixed'), 'order.succeeded 128.00',
    'its success is in the outbox');

select is(t.succeed(:'mixed', 100), 'already', 'a repeated callback changes nothing');
select is(pay.report_success(t.r(), 'payment', :'mixed', 'wechat', 'another', 100, 'CNY'), 'conflict',
    'a second payment is a conflict');
select is(t.funds(:'shop'), '128.00/0.00', 'and neither pays the shop again');

select pay.create_order(t.r(), :'ming', :'shop', 12, 'CNY', 'no-1', wallet_amount => 12) as by_wallet \gset
select is(pay.send_order(t.r(), :'by_wallet'), 'succeeded', 'an order that the wallet covers succeeds when sent');
select is_empty(format('select from payops_source.postings where ref = %L', :'by_wallet'), 'with no channel');
select is(t.refusal($$select pay.create_order(t.r(), %L, %L, 13, 'CNY', 'no-1')$$, t.account('Ada'), :'shop'),
    'order_no_taken', 'a merchant''s number is paid once, whatever the payer and the amount');
select lives_ok(format($$select pay.create_order(t.r(), %1$L, %1$L, 13, 'CNY', 'no-1')$$, :'ming'),
    'another merchant may use the same number');
select is(t.refusal($$select pay.create_order(t.r(), %L, %L, 90, 'CNY', %L, 'wechat', %L)$$, :'ming', :'shop', no,
    wallet),
    code, 'refused: ' || code)
from (values ('a', '91', 'wallet_over_amount'), ('b', '61', 'insufficient_funds'), ('c', '-1', 'amount_not_positive'),
    ('d', null, 'amount_invalid'), (' ', '0', 'value_missing')) bad (no, wallet, code);
select is(t.refusal($$select pay.send_order(t.r(), pay.create_order(t.r(), %L, %L, 5, 'CNY', 'e'))$$, :'ming', :'shop'),
    'value_missing', 'an order is not sent without a channel');
select is(t.refusal($$select pay.send_order(t.r(), %L, 'alipay')$$, t.sent(:'ming', :'shop', 5)), 'transition_refused',
    'nor to a second one');

-- Money for an order that is over.
select pay.create_order(t.r(), :'ming', :'shop', 40, 'CNY', 'no-2', 'wechat') as closed,
    t.sent(:'ming', :'shop', 50) as failed, t.sent(:'ming', :'shop', 60, 10) as released \gset
select is(pay.close_order(t.r(), :'closed'), 'closed', 'an order that was never sent closes');
select is(pay.close_order(t.r(), :'failed'), 'processing', 'one at the channel does not');
select is(t.act('fail', 'orders', :'failed', '{"reason": "declined"}'), 'done', 'payops fails it');
select is(pay.report_failure(t.r(), 'payment', :'released'), 'done', 'the channel fails another');
select is(t.funds(:'ming'), '60.00/0.00', 'which releases the wallet''s part');
select is(t.succeed(:'closed', 40) || t.succeed(:'failed', 50) || t.succeed(:'failed', 50) || t.succeed('X-9', 7),
    repeat('conflict', 4), 'money for a closed, failed or unknown order is a conflict');
select bag_eq(format('select ref, amount from payops_source.conflicts where ref <> %L', :'mixed'),
    format($$values (%L, 40), (%L, 50), ('X-9', 7)$$, :'closed', :'failed'), 'each is kept, once');
select is(t.status(:'closed') || ' ' || t.status(:'failed') || ' ' || t.funds(:'shop'), 'closed failed 140.00/0.00',
    'and changes nothing');
select is(t.act('succeed', 'orders', :'failed', t.said(50)), 'refused ticket_needed', 'only a ticket revives an order');
select is(t.act('succeed', 'orders', :'failed', t.said(50, 'T-1')), 'done', 'a failed one');
select is(t.act('succeed', 'orders', :'closed', t.said(40, 'T-2')), 'done', 'or a closed one');
select is(t.act('succeed', 'orders', :'released', t.said(50, 'T-3')), 'refused decided',
    'but not against a decision to cancel');

-- Notices that come after a success by hand.
select t.sent(:'ming', :'shop', 20, 5) as by_hand \gset
select is(t.act('succeed', 'orders', :'by_hand', t.said(15) || change), 'refused ' || code, 'refused: ' || change::text)
from (values ('{"amount": "14.99"}'::jsonb, 'other_amount'), ('{"currency": "USD"}', 'other_amount'),
    ('{"channel": "alipay"}', 'other_channel'), ('{"amount": "lots"}', 'argument_invalid'),
    ('{"amount": null}', 'amount_invalid'), ('{"fee": "NaN"}', 'amount_invalid'),
    ('{"paid_at": "infinity"}', 'time_invalid')) bad (change, code);
select is(t.act('succeed', 'orders', :'by_hand', t.said(15), '{"status": "pending", "version": "1"}'), 'stale',
    'what the person saw is checked');
select is(t.act('succeed', 'orders', :'by_hand', t.said(15) || '{"fee": "0.09", "currency": "cny"}',
    '{"status": "processing", "version": "2"}'), 'done', 'payops settles an order and its reservation');
select is(t.act('succeed', 'orders', :'by_hand', t.said(15), '{"status": "processing", "version": "2"}'), 'already',
    'once');
select is(pay.close_order(t.r(), :'by_hand', 'expired'), 'succeeded', 'an expiry leaves it paid');
select is(pay.report_failure(t.r(), 'payment', :'by_hand', 'expired'), 'conflict', 'and so does the channel''s');
select is(t.status(:'by_hand') || ', ' || t.read('result, amount', 'conflicts', 'ref', :'by_hand'),
    'succeeded, failed 0.00', 'which is kept');
select is(t.act('fail', 'orders', :'by_hand'), 'refused transition_refused', 'nobody can fail it');

select pay.create_order(t.r(), :'ming', :'shop', 9, 'CNY', 'no-3', 'wechat') as early, t.r() as request \gset
set timezone = 'Asia/Shanghai';
select is(pay.report_success(:'request', 'payment', :'early', 'wechat', 'w', 9, 'CNY', null, '2026-12-30 13:15+08'),
    'done', 'a callback may overtake send_order');
set timezone = 'UTC';
select is(pay.report_success(:'request', 'payment', :'early', 'wechat', 'w', 9, 'CNY', null, '2026-12-30 05:15Z'),
    'done', 'and its retry, from another time zone, gets the first result');

-- The outbox.
select count(*) as due, min(id) as message, t.r() as request from payops_source.messages \gset
select is(count(*), 2::bigint, 'messages are taken up to a number') from pay.take_messages(:'request', 2);
select is(count(*), :due - 2::bigint, 'the next taker gets the rest') from pay.take_messages(t.r());
select is(count(*), 2::bigint, 'a repeated request gets its own again') from pay.take_messages(:'request', 2);
select is_empty('select from pay.take_messages(t.r())', 'and then none is due');
select set_config('payops_test.now', (now() + interval '2 minutes')::text, false) \gset
select is(count(*), :due::bigint, 'until the lease ends') from pay.take_messages(t.r());
select is(t.act('retry', 'messages', :'message'), 'already', 'a pending message needs no retry');
select is(count(*) filter (where pay.message_failed(t.r(), :'message', 'HTTP 500') = 'pending'), 11::bigint,
    'a message may fail eleven times') from generate_series(1, 11);
select is(t.read('next_at - updated_at', 'messages', 'id', :'message')::interval, interval '45 seconds' * 1024,
    'with a pause that doubles');
select is(pay.message_failed(t.r(), :'message', 'HTTP 503'), 'dead', 'and then it is dead');
select is(t.read('attempts, last_error, next_at', 'messages', 'id', :'message'), '12 HTTP 503', 'with its last error');
select is(t.act('retry', 'messages', :'message'), 'done', 'payops retries it');
select is(array(select id from pay.take_messages(t.r())), array[:'message'], 'so it is due at once');
select pay.message_sent(t.r(), :'message') \gset
select is(pay.message_failed(t.r(), :'message', 'late'), 'sent', 'a sent message stays sent');
select is(t.act('retry', 'messages', :'message'), 'refused transition_refused', 'for payops too');

select is(t.violations(), null, 'nothing is broken');
select * from finish();
