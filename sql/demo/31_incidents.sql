-- What goes wrong in the week, and what people have done about it so far. 40_steps.sql says what each step does.
--
-- The worker fetches a day's statements at nine the next morning, so people act on an error only after that. Nobody
-- acts later than yesterday, and the stuck records count back from the end, so all this is there at any time of day.

-- `day` counts from today. Without one, `at` counts back from the end of the week.
create table demo.incident (
    number integer generated always as identity (start with 100),
    course text not null,
    day integer,
    at interval not null,
    channel text,
    product integer not null,
    amount numeric not null,
    wallet numeric not null
);

-- The statement that waits to be loaded.
insert into demo.incident (course, day, at, channel, product, amount, wallet) values
    ('higher fee', -1, '09:41:07', 'wechat', 0, 128, 0),
    ('higher fee', -1, '15:20:33', 'wechat', 6, 699, 0),
    ('line for less', -1, '11:52:19', 'wechat', 7, 459, 0),
    ('line for more', -1, '13:08:45', 'wechat', 3, 76, 0),
    ('line without an order', -1, '17:33:02', 'wechat', 1, 268, 0),
    ('paid twice', -1, '19:26:58', 'wechat', 5, 58, 0),
    ('failed, yet on the statement', -1, '20:47:11', 'wechat', 9, 138, 0),
    ('on no statement', -1, '21:15:36', 'wechat', 2, 64, 0),
    ('paid', -1, '12:14:58', 'wechat', 0, 128, 28);

-- Errors that nobody has touched, and what only looks like one.
insert into demo.incident (course, day, at, channel, product, amount, wallet) values
    ('on no statement', -6, '16:05:40', 'wechat', 4, 79.60, 0),
    ('on no statement', -2, '18:22:09', 'alipay', 8, 72, 0),
    ('on the next statement', -4, '23:59:47', 'wechat', 2, 32, 0),
    ('line listed twice', -3, '10:31:26', 'alipay', 5, 116, 0),
    ('line at another channel', -3, '14:44:51', 'wechat', 9, 69, 0),
    ('line in another currency', -2, '09:17:13', 'stripe', 10, 45.50, 0),
    ('line for more', -2, '12:29:04', 'alipay', 0, 256, 0),
    ('disputed', -5, '21:03:37', 'stripe', 10, 91, 0),
    ('posted twice', -3, '19:55:22', 'alipay', 7, 459, 0),
    ('paid after closing', -2, '20:10:48', 'wechat', 1, 268, 0),
    ('refund failed, yet on the statement', -4, '11:36:15', 'alipay', 3, 152, 0);

-- Tickets under way and done.
insert into demo.incident (course, day, at, channel, product, amount, wallet) values
    ('fee booked', -5, '10:12:30', 'alipay', 6, 1398, 0),
    ('order completed', -5, '13:27:44', 'wechat', 0, 384, 0),
    ('write-off rejected', -4, '15:48:02', 'alipay', 7, 918, 0),
    ('written off, then the line came', -6, '10:20:17', 'alipay', 1, 536, 0),
    ('settled by on-call', -4, '16:39:55', 'wechat', 5, 174, 0),
    ('fee proposed', -3, '11:05:29', 'stripe', 11, 72, 0),
    ('refund of a duplicate proposed', -3, '12:41:38', 'wechat', 3, 76, 0),
    ('large surplus proposed', -3, '15:16:06', 'alipay', 7, 12800, 0),
    ('being looked into', -3, '09:58:41', 'alipay', 6, 699, 0);

-- Stuck.
insert into demo.incident (course, day, at, channel, product, amount, wallet) values
    ('confirm decided', null, '00:52:10', null, 9, 138, 0),
    ('one branch confirmed', null, '01:34:25', null, 3, 76, 0),
    ('cancel decided', null, '00:41:50', null, 5, 58, 0),
    ('never decided', null, '02:07:05', null, 4, 119.40, 0),
    ('callback lost', null, '00:47:20', 'wechat', 0, 128, 28),
    ('callback lost', null, '01:12:45', 'alipay', 1, 536, 0),
    ('closed at the channel', null, '00:31:15', 'alipay', 7, 9900, 0),
    ('channel silent', null, '00:26:30', 'stripe', 10, 45.50, 0),
    ('unknown to the channel', null, '00:58:35', 'wechat', 8, 36, 0),
    ('paid with another amount', null, '01:49:55', 'alipay', 6, 699, 0),
    ('override asked for', -2, '22:18:24', 'stripe', 11, 48, 0),
    ('refund callback lost', -2, '10:44:12', 'wechat', 1, 268, 0),
    ('refund unknown to the channel', -2, '14:02:57', 'alipay', 4, 39.80, 0),
    ('merchant unreachable', -2, '13:21:46', 'wechat', 6, 699, 0),
    ('merchant unreachable', -2, '13:37:08', 'alipay', 6, 1398, 0);

-- Notices that name no fee, so that only a schedule can tell the right one from the wrong one.
insert into demo.incident (course, day, at, channel, product, amount, wallet) values
    ('fee unnamed', -2, '15:07:31', 'alipay', 1, 268, 0),
    ('fee unnamed and too high', -2, '16:48:52', 'alipay', 7, 918, 0);

-- These begin as an order that the channel confirms, and go their own way from there.
insert into demo.course (course, after, step, args)
select c.course, s.after::interval, s.step, case s.step when 'paid' then c.args else '{}' end::jsonb
from (values
    ('higher fee', '{"line": {"fee_rate": 0.01}}'),
    ('fee unnamed', '{"fee": false}'),
    ('fee unnamed and too high', '{"fee": false, "line": {"fee_rate": 0.012}}'),
    ('line for less', '{"line": {"more": -10}}'),
    ('line for more', '{"line": {"more": 8}}'),
    ('paid twice', '{}'),
    ('on no statement', '{"line": false}'),
    ('on the next statement', '{"line": false}'),
    ('line listed twice', '{}'),
    ('line at another channel', '{"line": {"channel": "alipay"}}'),
    ('line in another currency', '{"line": {"currency": "CNY"}}'),
    ('disputed', '{}'),
    ('posted twice', '{}'),
    ('refund failed, yet on the statement', '{}'),
    ('fee booked', '{"line": {"fee_rate": 0.01}}'),
    ('write-off rejected', '{"line": {"more": -100}}'),
    ('written off, then the line came', '{"line": false}'),
    ('fee proposed', '{"line": {"fee_rate": 0.049}}'),
    ('refund of a duplicate proposed', '{}'),
    ('being looked into', '{"line": {"more": -69.90}}'),
    ('refund callback lost', '{}'),
    ('refund unknown to the channel', '{}'),
    ('merchant unreachable', '{"undeliverable": "POST to the merchant''s webhook: 503 Service Unavailable"}')
) c (course, args)
cross join (values ('0', 'order'), ('8 s', 'paid')) s (after, step);

-- These begin as an order that is sent to its channel.
insert into demo.course (course, after, step, args)
select course, '0', 'order', '{}'
from unnest(array[
    'failed, yet on the statement', 'order completed', 'settled by on-call', 'callback lost', 'closed at the channel',
    'channel silent', 'unknown to the channel', 'paid with another amount', 'override asked for'
]) course;

insert into demo.course (course, after, step, args) values
    ('line without an order', '0', 'line', '{}'),
    ('paid twice', '50 s', 'line', '{"again": true}'),
    ('failed, yet on the statement', '30 s', 'failed', '{"reason": "the gateway reported an error"}'),
    ('failed, yet on the statement', '34 s', 'line', '{}'),
    ('on the next statement', '15 s', 'line', '{}'),
    ('line listed twice', '8 s', 'line', '{}'),
    ('disputed', '2 days 13:00', 'line', '{"kind": "dispute"}'),
    ('posted twice', '3 min', 'post again', '{}'),

    ('paid after closing', '0', 'order', '{"send": false}'),
    ('paid after closing', '15 min', 'close', '{}'),
    ('paid after closing', '16 min', 'paid', '{}'),

    ('refund failed, yet on the statement', '2 hours', 'refund', '{"reason": "上错菜"}'),
    ('refund failed, yet on the statement', '02:00:30', 'failed', '{"reason": "SYSTEM_ERROR"}'),
    ('refund failed, yet on the statement', '02:03:00', 'line', '{}'),

    ('fee booked', '1 day 00:20', 'ticket',
        '{"by": "ops", "action": "propose", "resolution": "book_fee", "reason": "Paid by credit card, which costs 1%"}'),
    ('fee booked', '1 day 04:10', 'ticket', '{"by": "finance", "action": "approve", "reason": "As in the contract"}'),

    ('order completed', '30 s', 'failed', '{"reason": "the gateway reported an error"}'),
    ('order completed', '36 s', 'line', '{}'),
    ('order completed', '21:00', 'ticket',
        '{"by": "ops", "action": "propose", "resolution": "complete", "reason": "用户已付款，商户同意发货"}'),
    ('order completed', '1 day 01:30', 'ticket', '{"by": "finance2", "action": "approve", "reason": "已核对账单"}'),

    ('write-off rejected', '19:00', 'ticket',
        '{"by": "ops", "action": "propose", "resolution": "write_off", "reason": "Looks like a coupon"}'),
    ('write-off rejected', '23:30', 'ticket',
        '{"by": "finance", "action": "reject", "reason": "The coupon was the merchant''s, so claw it back"}'),

    ('written off, then the line came', '4 days 00:30', 'ticket',
        '{"by": "ops", "action": "propose", "resolution": "write_off", "reason": "The channel finds no such trade"}'),
    ('written off, then the line came', '4 days 04:00', 'ticket',
        '{"by": "finance", "action": "approve", "reason": "Saw the channel''s reply"}'),
    ('written off, then the line came', '4 days 09:00', 'line', '{}'),

    ('settled by on-call', '12 s', 'line', '{}'),
    ('settled by on-call', '17:00', 'stuck',
        '{"by": "oncall", "action": "succeed", "reason": "The callback was lost in a restart"}'),

    ('fee proposed', '1 day 00:15', 'ticket',
        '{"by": "ops", "action": "propose", "resolution": "book_fee", "reason": "A foreign card costs more"}'),

    ('refund of a duplicate proposed', '44 s', 'line', '{"again": true}'),
    ('refund of a duplicate proposed', '22:00', 'ticket',
        '{"by": "ops", "action": "propose", "resolution": "hold_for_refund", "reason": "用户重复扫码，需原路退回"}'),

    ('large surplus proposed', '0', 'line', '{}'),
    ('large surplus proposed', '19:30', 'ticket',
        '{"by": "ops", "action": "propose", "resolution": "hold_for_refund", "reason": "Paid to a retired QR code"}'),

    ('being looked into', '1 day', 'ticket',
        '{"by": "ops", "action": "assign", "to": "ops", "reason": "I know this merchant"}'),
    ('being looked into', '1 day 00:25', 'ticket',
        '{"by": "ops", "action": "comment", "reason": "Asked the merchant whether it ran a 10% promotion"}'),

    ('confirm decided', '0', 'try', '{"branch": "goods"}'),
    ('confirm decided', '1 s', 'decide', '{"decision": "confirm"}'),
    ('one branch confirmed', '0', 'try', '{"branch": "goods"}'),
    ('one branch confirmed', '1 s', 'try', '{"branch": "delivery", "amount": 6}'),
    ('one branch confirmed', '2 s', 'confirm', '{"branch": "goods"}'),
    ('cancel decided', '0', 'try', '{"branch": "goods"}'),
    ('cancel decided', '4 s', 'decide', '{"decision": "cancel"}'),
    ('never decided', '0', 'try', '{"branch": "goods"}'),

    ('callback lost', '10 min', 'answer', '{"answer": "paid"}'),
    ('closed at the channel', '10 min', 'answer', '{"answer": "closed"}'),
    ('channel silent', '5 min', 'answer', '{"answer": "no_answer"}'),
    ('channel silent', '10 min', 'answer', '{"answer": "no_answer"}'),
    ('channel silent', '20 min', 'answer', '{"answer": "no_answer"}'),
    ('unknown to the channel', '10 min', 'answer', '{"answer": "not_found"}'),
    ('paid with another amount', '10 min', 'answer', '{"answer": "paid", "more": -100}'),
    ('override asked for', '10 min', 'answer', '{"answer": "pending"}'),
    ('override asked for', '13:00', 'stuck',
        '{"by": "oncall", "action": "override", "to": "fail", "reason": "The channel''s support says it has expired"}'),

    ('refund callback lost', '1 day 06:00', 'refund', '{"reason": "包装破损"}'),
    ('refund callback lost', '1 day 06:10', 'answer', '{"answer": "paid"}'),
    ('refund unknown to the channel', '1 day 05:00', 'refund', '{"reason": "ordered twice"}'),
    ('refund unknown to the channel', '1 day 05:10', 'answer', '{"answer": "not_found"}'),

    ('frozen', '0', 'freeze', '{"by": "ops", "reason": "The owner reports a stolen phone"}');

create procedure demo.plan_incidents(today date, until timestamptz)
language sql set search_path = pg_catalog, pg_temp as $$
    insert into demo.sale (number, course, at, payer, payee, subject, channel, amount, wallet, currency)
    select i.number, i.course, coalesce((today + i.day)::timestamptz + i.at, until - i.at),
        demo.party_name(case when i.wallet > 0 or i.channel is null then 'saver' else 'buyer' end, p.currency, i.number,
            9),
        p.merchant, p.subject, i.channel, i.amount, i.wallet, p.currency
    from demo.incident i
    join demo.product p on p.number = i.product
    union all
    select 99, 'frozen', today - 2 + interval '16:40', name, name, null, null, 0, 0, currency
    from demo.party where role = 'suspect'
$$;
