-- What the source queues: the guard on its money, and what each answer of its API does.
\ir include/tickets.sql
select no_plan();

alter function payops_source.act rename to real_act;
create function payops_source.act(uuid, text, text, text, jsonb, jsonb, out outcome text, out message jsonb)
language sql as $$ select 'queued', null::jsonb $$;

create function t.claim() returns uuid language sql
return t.as('worker', 'select request_id::text from payops.claim_source_request(''1 minute'')')::uuid;

create function t.reply(request uuid, outcome text) returns text language sql
return t.as('worker', format('select payops.record_source_reply(%L, %s, %L, null) ->> ''code''', request,
    (select attempts from payops.source_request where id = request),
    jsonb_build_object('request_id', request, 'outcome', outcome)));

create function t.carry_out(request uuid) returns text language sql
return (select (payops_source.real_act(id, action, entity, ref, expected, args)).outcome
    from payops.source_request where id = request);

select t.line(t.unpaid(45), 45) as id \gset
select is(t.do('oncall', 'succeed', :'id', screen => 'stuck'), 'queued', 'an order is queued to succeed');
set payops_test.now = '2027-01-20 12:00+00';
select is(t.propose(t.ticket(:'id'), 'credit_account', '{"account": "payee"}'), 'refused settling',
    'weeks later its money still cannot be booked');
select is(t.do('oncall', 'succeed', :'id', screen => 'stuck'), 'refused source_queued', 'nor be asked for twice');
select is(t.do('oncall', 'override', :'id', '{"to": "fail"}', 'stuck'), 'refused source_queued', 'nor overridden');
select t.ticket(t.line('wx' || :'id', 45, channel_ref => 'another')) as stray \gset
select is(t.resolve(:'stray', 'take_as_income'), 'refused settling', 'nor booked under its channel reference');

select t.claim() as q \gset
select is(t.claim(), null, 'a leased request is handed out once');
select is(t.do('finance', 'record_refused', :'q', screen => 'queued'), 'refused calling',
    'and nobody can answer for it during the call');
select is(t.reply(:'q', 'done'), 'reply_unseen', 'done counts for nothing while the order does not show it');
select is(t.propose(t.ticket(:'id'), 'take_as_income'), 'refused settling', 'so the guard stays');
select t.carry_out(:'q');
select is(t.reply(:'q', 'done'), null, 'until it does');
select is(t.errors(:'id'), null, 'and then its error goes away');
select is(t.reply(:'q', 'done'), null, 'the same answer again is harmless');
select is((select count(*) from payops.audit where action = 'source_done'), 1::bigint, 'and is audited once');

select t.line(t.unpaid(46), 46) as id \gset
select t.do('oncall', 'succeed', :'id', screen => 'stuck');
select t.claim() as q \gset
select t.reply(:'q', 'refused');
select is((select pay_base.render(brief) from payops.ruling_of('order', :'id')), 'succeed failed', 'a refusal shows');
select is(t.do('oncall', 'succeed', :'id', screen => 'stuck'), 'queued', 'and frees the record');
select id as q from payops.source_request where finished_at is null \gset
select is(t.do('oncall', 'record_refused', :'q', screen => 'queued'), 'refused role_missing', 'only an approver');
select is(t.do('finance', 'record_refused', :'q', screen => 'queued'), 'done', 'can answer for the source');
select is(t.claim(), null, 'after which nothing is sent');

select t.short(10) as k \gset
select t.resolve(:'k', 'write_off');
select t.claim() as q \gset
select is(t.do('finance', 'record_refused', :'k'), 'refused calling', 'a ticket cannot be answered for during a call');
select is(t.reply(:'q', 'queued'), null, 'an API may need more time');
select is(t.state(:'k'), 'executing', 'which is not done');
select is(t.do('finance', 'record_refused', :'k'), 'done', 'between calls an approver may');
select is((select state from payops.source_request where id = :'q'), 'failed', 'which ends its request');
select is(t.reply(:'q', 'done'), 'reply_late', 'and an answer that contradicts the approver is reported');

select t.short(11) as k \gset
select t.resolve(:'k', 'write_off');
select t.claim() as q \gset
update payops.source_request set next_at = pay_base.now() where id = :'q';
select t.claim(), t.as('worker', format('select payops.record_source_reply(%L, 1, %L, null)::text', :'q',
    jsonb_build_object('request_id', :'q', 'outcome', 'refused')));
select is(t.state(:'k'), 'executing', 'a late refusal ends nothing while a later call is under way');
select is(t.do('finance', 'record_refused', :'k'), 'refused calling', 'and leaves that call its lease');
select t.reply(:'q', 'done');
select is(t.state(:'k'), 'adjusted', 'which may still do it');

create function t.two_journals() returns text language plpgsql as $$
declare
    id text := t.unpaid(30);
begin
    perform t.succeed(id, 30), t.line(id, 30, currency => 'USD');
    perform t.resolve(t.ticket(id, 'currency_mismatch'), 'reclassify');
    return t.ticket(id, 'currency_mismatch');
end $$;

select t.two_journals() as k \gset
select t.claim() as q \gset
select is(t.claim(), null, 'a second journal waits for the first');
select t.reply(:'q', 'refused');
select is(t.state(:'k') || coalesce(t.claim()::text, ''), 'pending', 'and is not sent if that is refused');

select t.resolve(:'k', 'reclassify'), t.reply(t.claim(), 'done');
select is(t.state(:'k'), 'executing', 'one journal of two is not done');
select t.reply(t.claim(), 'refused');
select is(t.state(:'k'), 'executing', 'nor refused');
select is(t.do('finance', 'record_refused', :'k'), 'refused partly_done', 'whoever says so');
select is(t.do('finance', 'record_done', :'k', '{"reference": "by hand"}'), 'done', 'a person finishes it');

select t.line(t.unpaid(50), 49) as a, t.line(t.unpaid(51), 49) as b \gset
select t.as('oncall', format($$select payops.act(gen_random_uuid(), 'stuck', 'override', %L, %L,
    '{"to": "fail", "reason": "phoned"}')::text$$, array[:'a', :'b'],
    array(select payops.stuck_expected(payops.stuck_record_of('order', o)) from unnest(array[:'a', :'b']) o)));
select id as k from payops.ticket where type = 'override' \gset
select is(t.do('finance', 'approve', :'k'), 'queued', 'an override of two records is queued');
select t.claim() as first \gset
select t.claim() as second \gset
select t.reply(:'first', 'stale'), t.carry_out(:'second'), t.reply(:'second', 'done');
select is(t.state(:'k') || ' ' || (select string_agg(outcome, ' ' order by position) from payops.override_record),
    'adjusted refused done', 'and each has its own result');

create or replace function payops_source.preview(action text, entity text, id text, args jsonb) returns jsonb
language sql stable return '{"call": {}}'::jsonb;
select is(t.resolve(t.short(12), 'write_off'), 'refused call_unseen', 'a journal cannot be known done by its record');
select * from finish();
