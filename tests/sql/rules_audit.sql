-- The passes of the format and audit rules.
\ir include/rules.sql
select no_plan();

select t.order(10) as plain, t.order(10000) as large, t.order(20) as twice, t.order(30) as refunded,
    t.sent(payer, shop, 20000) as slow from t.party \gset
select t.deliver(), t.pass();
select is((select string_agg(rule || ' ' || ref, ', ') from payops.findings), 'large_amount ' || :'large',
    'of ordinary payments, only the large one is found');
select is((select array_agg(ref) from payops.rule_watch), array[:'slow'], 'and only the unfinished one is watched');

select t.wait('3 days');
select pay.report_success(t.r(), 'payment', :'twice', 'wechat', 'again', 20, 'CNY'),
    pay.report_success(t.r(), 'payment', :'plain', 'wechat', 'wx' || :'plain', 11, 'CNY'), t.succeed(:'slow', 20000);
select pay.create_refund(t.r(), :'refunded', 5) as refund \gset
select t.deliver(), t.pass();
select is(t.found(:'twice'), 'paid_twice', 'a second payment is found, days later');
select is(t.found(:'plain'), null, 'another amount for the same payment is not one');
select is(t.found(:'slow'), 'large_amount', 'an order is judged again when it is paid');
select is(t.found(:'refund'), null, 'a refund under way is fine');
select pay.report_failure(t.r(), 'refund', :'refund');
select t.deliver(), t.pass();
select is(t.found(:'refund'), 'refund_failed', 'until it fails');
select is((select pay_base.render(event) from payops.story('payment', :'refunded') where subject = 'finding'),
    'refund_failed: state "failed"', 'which shows in the story of its order');

select t.order(40) as late \gset
select t.pass('29 minutes');
select t.deliver();
select t.order(41) as never \gset
select t.pass('29 minutes');
select is(t.found(:'never'), null, 'a message may take a while');
select t.pass('10 minutes');
select is(t.found(:'never'), 'not_delivered', 'but not for ever');
select is(t.found(:'late'), null, 'and one that got through is no finding');
select t.deliver(), t.pass('2 hours');

select count(t.order(1)) from generate_series(1, 20);
select t.wait('1 second');
select t.order(1) as burst \gset
select t.deliver(), t.pass(most => 3);
select is((select array_agg(ref) from payops.findings where rule = 'unusual_frequency'), array[:'burst'],
    'the 21st order in an hour is found, though a page ends among equal times');
select is((select count(*) from payops.rule_watch), 0::bigint, 'nothing finished stays in the queue');

select count(*) as so_far from payops.findings \gset
update payops.rule_stream set again = tstzmultirange(tstzrange('2026-01-01', read_until, '(]'));
select t.pass(most => 7);
select is((select count(*) from payops.findings), :so_far::bigint, 'reading everything again reports nothing twice');

select t.pass('2 hours');
select t.rule('errs', 'audit', '100 / ($.amount - 7) > 0', '{"priority": "1"}'),
    t.rule('subject', 'format', '$.subject == "" && $.amount < 8');
select t.order(7) as seven, t.order(9) as nine \gset
select t.deliver(), t.pass();
select is(t.found(:'seven'), 'subject', 'a rule that errs on a record leaves it to the others');
select is(t.found(:'nine'), 'errs', 'and goes on with the next');
select is((select unjudged || ' ' || unjudged_ref from payops.rules where id = 'errs'), '1 ' || :'seven', 'it says so');
select is(pay_base.holds('$.a.datetime() < $.b.datetime()', '{"a": "2026-01-01", "b": "2026-01-01 00:00:00+01"}'), null,
    'even an error that jsonpath does not suppress is caught');

select id as finding from payops.findings where ref = :'twice' \gset
select is(t.steer('ops', 'findings', 'review', :'finding'), 'done', 'a finding is reviewed');
select is(t.steer('oncall', 'findings', 'review', :'finding'), 'already', 'once');
select is((select state || ' ' || reviewed_by from payops.findings
    where id = :finding), 'reviewed ops', 'by the first');
select is((select behind from payops.rule_progress) <= '35 seconds', true, 'the rules are not behind');
select t.wait('1 hour');
select is((select behind from payops.rule_progress) > '1 hour', true, 'unless no pass runs');

select finish();
