-- A channel's schedules: changing them, judging by them, and booking what was charged.
\ir include/fees.sql
select no_plan();

create function t.asked(args jsonb) returns jsonb language sql
return '{"channel": "wechat", "currency": "CNY", "from": "2026-12-01", "rate": "0.6%"}' || args;

create function t.unbooked() returns text language sql
return t.as('viewer', $$select string_agg(remaining::text, ' ') from payops.unbooked_fees$$);

create function t.book(login text default 'ops') returns text language sql
return (select t.do(login, 'book', u.id, '{}', 'unbooked_fees', u.remaining::text) from payops.unbooked_fees u);

select is(t.do('admin', 'add', null, t.asked(args::jsonb), 'fees'), 'refused ' || code, args)
from (values
    ('{"channel": "nobody"}', 'unknown_channel'), ('{"kind": "tip"}', 'bad_kind'),
    ('{"currency": "ZZZ"}', 'bad_currency'),
    ('{"rate": "0.006"}', 'bad_rate'), ('{"rate": "101%"}', 'bad_rate'), ('{"rate": "NaN%"}', 'bad_rate'),
    ('{"rate": ""}', 'bad_rate'), ('{"rate": "-1%"}', 'negative_fee'), ('{"fixed": "0.001"}', 'bad_amount'),
    ('{"kind": "refund", "rate": "-1%", "fixed": "1"}', 'mixed_signs'), ('{"tolerance": "-1"}', 'bad_amount'),
    ('{"minimum": "2", "cap": "1"}', 'cap_too_low'), ('{"rounding": "near"}', 'bad_rounding'),
    ('{"from": "2026-02-30"}', 'bad_day'), ('{"from": "yesterday"}', 'bad_day')
) c (args, code);
select is(t.do('ops', 'add', null, t.asked('{}'), 'fees'), 'refused role_missing', 'only an admin proposes');

select t.asked('{"minimum": "0.10", "cap": "25", "tolerance": "0.01"}') as args \gset
select is(t.notes(t.preview('admin', 'add', '{}', :'args', 'fees')),
'wechat/payment/CNY from 2026-12-01: 0.6% ≥0.10 ≤25.00 half_up ±0.01
Until then: -
1.00 × 0.6% = 0.006, raised to the minimum of 0.10
123.45 × 0.6% = 0.7407, rounded (half_up) to 0.74
10000.00 × 0.6% = 60.00, held to the cap of 25.00
These days then need a recheck: payops reconcile --channel wechat --date 2026-12-30
Nothing changes until an approver agrees.', 'the preview works examples and names the days');
select is(t.do('admin', 'add', null, :'args', 'fees'), 'done', 'it is proposed');
select t.newest() as ticket \gset
select is(t.do('admin', 'add', null, t.asked('{}'), 'fees'), 'refused live_proposal', 'one at a time');
select is_empty('select from payops.fees', 'and is not there');
grant payops_approver to admin;
select is(t.do('admin', 'approve', :'ticket'), 'refused own_proposal', 'its proposer cannot approve it');
revoke payops_approver from admin;
select is(t.do('finance', 'approve', :'ticket'), 'done', 'another can');
select is(t.schedule('fees', :'args'), 'refused no_change', 'the same again is refused');
select is((select string_agg(date::text, ' ') from payops.fee_rechecks), '2026-12-30', 'its day waits for a recheck');

-- The rules
select t.receivable() as before \gset
select is(t.errors(t.line(t.order(100), 100, 0.60)), null, 'a fee as scheduled is no error');
select is(t.errors(t.line(t.order(100), 100, 0.61)), null, 'nor is one within the tolerance');
select is(t.errors(t.line(t.order(100), 100)), null, 'nor a line without one');
select t.line(t.order(100), 100, 1.00) as over \gset
select is(t.errors(:'over'), 'fee_mismatch -0.40', 'an overcharge is, where the record has no fee');
select t.line(t.order(100, 1.00), 100, 1.00) as both \gset
select is(t.errors(:'both'), 'fee_mismatch -0.40', 'and where the callback had the same');
select t.line(t.order(100, 0.60), 100, 1.00) as plain \gset
select is(t.errors(:'plain'), 'fee_mismatch -0.40', 'a record that disputes the fee raises one error, not two');
select is(t.errors(t.line(t.order(100), 100, 0.50)), 'fee_mismatch 0.10', 'too low a fee is an error too');
select is(t.errors(t.line(t.order(100), 90, 0.60)), 'platform_amount_high -10.00', 'a wrong amount alone is one error');
select is(t.as('viewer', $$select string_agg(pay_base.render(says), e'\n') from payops.error_arithmetic(%s)$$,
    (select id::text from payops.error where ref = :'over')),
'Since 2026-12-01: 0.6% ≥0.10 ≤25.00 half_up ±0.01
100.00 × 0.6% = 0.60
The channel took 1.00: 0.40 too much, with 0.01 tolerated.
This is a claim and posts nothing: fees are booked as charged.', 'the error shows the schedule and the arithmetic');

-- The money
select is(t.propose(t.ticket(:'both'), 'book_fee'), 'refused wrong_resolution', 'what is booked is not booked again');
select is(t.resolve(t.ticket(:'over'), 'dismiss'), 'nothing', 'an overcharge can be accepted');
select is(t.resolve(t.ticket(:'plain'), 'book_fee'), 'debit fees 0.40, credit wechat receivable 0.40', 'or booked');
select is(t.unbooked(), '3.31', 'the day has the fees of all records that have none');
select is(t.book('finance'), 'refused role_missing', 'an approver does not propose to book them');
select is(t.book(), 'done', 'an operator does');
select t.newest() as ticket \gset
select is(t.book(), 'refused live_proposal', 'once');
select t.line(t.order(100), 100, 0.60) as last \gset
select is(t.do('finance', 'approve', :'ticket'), 'stale facts_changed', 'a further line makes the proposal stale');
select t.book() \gset
select t.newest() as ticket \gset
select is(t.do('finance', 'approve', :'ticket'), 'done', 'a new one is approved');
select is(t.receivable() - :before, 900 - (select sum(fee) from payops.line),
    'and the receivable is down by exactly what the channel charged');
select is((select string_agg(distinct kind, ' ') from payops_source.flows where ref = :'ticket'), 'fee', 'as a fee');
select is(t.unbooked() || ' ' || t.book(), '0.00 refused fees_all_booked', 'nothing is left');
select t.judge(:'over'), t.judge(:'last'), t.line(:'last', 100, 0.60) \gset
select is(t.unbooked(), '0.00', 'neither judging again nor a repeated line adds any');

select is(t.schedule('fees', '{"from": "2026-12-30", "rate": "1%"}', 'edit', '1'), 'done', 'the rate was 1% after all');
select t.judge(:'over'), t.judge(:'both') \gset
select is(concat(t.errors(:'over'), t.errors(:'both'), t.unbooked()), '0.00', 'the errors go, and no money moves');
select is(t.do('ops', 'reverse', :'ticket'), 'done', 'the booking is reversed');
select is(t.do('finance', 'approve', t.newest()) || ' ' || t.unbooked(), 'done 3.91', 'and the day is open again');

select t.line('P-unknown', 50, 0.50) as stray, t.line(:'plain', 100, 1.00, channel_ref => 'again') \gset
select is(t.unbooked(), '3.91', 'the fee of a line that is itself in error waits');
select t.resolve(t.ticket(:'stray'), 'hold_for_refund'), t.resolve(t.ticket(:'plain', 'duplicate'), 'hold_for_refund')
    as twice \gset
select is(t.unbooked(), '5.41', 'until a ticket has booked its gross');

select is(t.schedule('fees', '{"from": "2027-01-10"}', 'end', '2'), 'done', 'a schedule is ended');
select is(t.schedule('fees', '{"from": "2026-12-30", "cap": "none"}', 'edit', '2'), 'done', 'and one is replaced');
select results_eq('select state, fee, cap, ends_on::text from payops.fees order by id',
    $$values ('ended', '0.6%', 25.00, '2026-12-29'), ('replaced', '1%', 25.00, null), ('planned', '-', null, null),
        ('in_force', '1%', null, '2027-01-09')$$, 'the history is kept');

-- Closed periods
select t.do('admin', 'add', null, t.asked('{"from": "2026-11-30", "rate": "2%"}'), 'fees') \gset
select t.newest() as ticket \gset
create or replace function payops.closed_through() returns date language sql stable return date '2026-11-30';
select is(t.do('finance', 'approve', :'ticket'), 'refused period_closed', 'a closing stops an earlier proposal');
select is(t.schedule('fees', t.asked('{"channel": "alipay", "from": "2026-11-30"}')), 'refused period_closed',
    'and what is proposed after it');
select is(t.schedule('fees', t.asked('{"channel": "alipay"}')), 'done', 'the next day is open');

select is(t.broken(), null, 'nothing is broken');
select * from finish();
