-- Tickets on a source that only queues what it is asked, and on one that cannot be asked at all.
\ir include/tickets.sql
select no_plan();

alter function payops_source.act rename to real_act;
create function payops_source.act(uuid, text, text, text, jsonb, jsonb, out outcome text, out message jsonb)
language sql as $$ select 'queued', '"sent to the ledger service"'::jsonb $$;

select t.short(10) as k \gset
select ref from payops.ticket where id = :'k' \gset
select is(t.resolve(:'k', 'write_off'), 'queued', 'queued is not reported as done');
select is(t.state(:'k') || ' ' || t.errors(:'ref'), 'executing platform_amount_high -10.00',
    'and the error stays open');
select is((select sum(covers) from payops.adjustment where ticket = :'k'), -10.00, 'but its money is spoken for');
select is(t.do('ops', 'withdraw', :'k'), 'refused wrong_state', 'it cannot be withdrawn');
select is(t.do('ops', 'record_refused', :'k'), 'refused role_missing', 'and an operator cannot answer for the queue');
select is(t.do('worker', 'record_refused', :'k'), 'done', 'the worker records a refusal');
select is((select t.state(:'k') || ' ' || sum(covers) from payops.adjustment where ticket = :'k'), 'pending 0.00',
    'after which the ticket starts again');

select t.resolve(:'k', 'write_off');
update payops.line set amount = 100 where key = :'ref';
select t.judge(:'ref');
select is(t.state(:'k'), 'executing', 'an executing ticket outlives its error');
select t.seen(:'k') as seen \gset
select is(t.do('worker', 'record_done', :'k'), 'refused no_reference', 'done needs a reference');
select is(t.do('worker', 'record_done', :'k', '{"reference": "J-77"}'), 'done', 'with one, it is recorded');
select is(t.do('worker', 'record_refused', :'k', expected => :'seen'), 'stale ticket_changed', 'once');
select is(t.state(:'k') || ' ' || t.errors(:'ref'), 'adjusted recovery 10.00',
    'and what was posted in vain must be recovered');

select t.resolve(t.ticket(:'ref'), 'reverse'), t.do('worker', 'record_refused', t.ticket(:'ref'));
select is(t.resolve(t.ticket(:'ref'), 'reverse'), 'queued', 'a reversal that the source refused can be tried again');
select t.do('worker', 'record_done', t.ticket(:'ref'), '{"reference": "J-78"}');
select is(t.errors(:'ref'), null, 'and settles the record');

select t.ticket(t.cash('fee', 'f1', -4)) as k \gset
select t.resolve(:'k', 'book_fee'), t.do('worker', 'record_refused', :'k');
select is(t.state(:'k') || ' ' || t.errors('f1'), 'pending channel_fee -4.00', 'a refused cash line starts again too');
select t.resolve(:'k', 'book_fee');
delete from payops.line where key = 'f1';
select payops.judge_records('wechat', '{line}', '{f1}');
select t.do('worker', 'record_done', :'k', '{"reference": "J-79"}');
select is(t.errors('f1'), 'recovery 4.00', 'and one that left its statement meanwhile is recovered');
select t.resolve(t.ticket('f1'), 'dismiss');

select t.line(t.unpaid(45), 45) as id \gset
select t.propose(t.ticket(:'id'), 'credit_account', '{"account": "payee"}');
select is(t.do('oncall', 'succeed', :'id', screen => 'stuck'), 'queued', 'an order is compensated during review');
select is(t.preview('finance', 'approve', array[t.ticket(:'id')]) #>> '{records,0,refusal,code}', 'settling',
    'which the approver is told');
select is(t.do('finance', 'approve', t.ticket(:'id')), 'refused settling',
    'while the source has that queued, the ticket cannot post the same money');
select t.do('ops', 'withdraw', t.ticket(:'id'));
select t.line(t.unpaid(45), 44) as other \gset
select t.do('oncall', 'override', :'other', '{"to": "succeed"}', 'stuck');
select t.newest() as override \gset
select t.propose(t.ticket(:'other'), 'take_as_income'), t.do('finance', 'approve', :'override');
select is(t.do('finance', 'approve', t.ticket(:'other')), 'refused settling', 'nor while an override is executing');
select t.do('worker', 'record_refused', :'override');
select is(t.do('finance', 'approve', t.ticket(:'other')), 'queued', 'until the source has refused that');
select t.do('worker', 'record_done', t.ticket(:'other'), '{"reference": "J-79"}');
select t.succeed(:'id', 45), t.judge(:'id');

select t.ticket(t.line('P-held', 40)) as held, t.line('R-back', 40) \gset
select t.resolve(:'held', 'hold_for_refund');
select is(t.propose(t.ticket('R-back'), 'release_refund'), 'refused not_held', 'a hold that is queued is not yet held');
select t.do('worker', 'record_done', :'held', '{"reference": "J-80"}'), t.do('ops', 'reverse', :'held');
select t.newest() as reversal \gset
select t.do('finance', 'approve', :'reversal');
select is(t.propose(t.ticket('R-back'), 'release_refund'), 'refused not_held', 'nor one whose reversal is queued');
select t.do('worker', 'record_refused', :'reversal');
select is(t.resolve(t.ticket('R-back'), 'release_refund'), 'queued', 'until the source has refused that');
select t.do('worker', 'record_done', t.ticket('R-back'), '{"reference": "J-81"}');

drop function payops_source.act(uuid, text, text, text, jsonb, jsonb);
select t.short(20) as k \gset
select t.propose(:'k', 'write_off');
select is(jsonb_path_query_array(t.preview('finance', 'approve', array[:'k']), '$.postings[*].name'),
    '["loss", "wechat receivable"]', 'a read-only source still shows what is to be posted');
select is(t.do('finance', 'approve', :'k'), 'queued', 'approval leaves it to be done elsewhere');
select is(t.as('ops', 'select string_agg(id, '' '') from payops.tickets where mine'), :'k',
    'which waits for an operator');
select t.do('ops', 'record_done', :'k', '{"reference": "ERP 4711"}');
select is((select state || ' ' || note from payops.ticket_history where ticket = :'k' order by position desc limit 1),
    'adjusted ERP 4711: checked', 'who records the reference');
select is((select e.adjusted from payops.error e where e.ticket = :'k'), true, 'and so closes the error');

select is(t.broken(), null, 'verify expects no flows of what was done elsewhere');
select payops_source.real_act(t.r(), 'post', 'accounts', '', null,
    t.journal('adjustment', 'loss', 'receivable', 20) || jsonb_build_object('ticket', :'k'));
select is(t.broken(), null, 'and accepts them where they name the ticket');
select payops_source.real_act(t.r(), 'post', 'accounts', '', null,
    t.journal('adjustment', 'loss', 'receivable', 20) || jsonb_build_object('ticket', :'k'));
select is(t.broken(), 'ticket_postings', 'but only once');

select t.sent(payer, shop, 128, 28) as id from t.party \gset
select pay.report_failure(t.r(), 'payment', :'id'), t.line(:'id', 100);
select is(t.propose(t.ticket(:'id'), 'complete'), 'refused stored_decision',
    'complete goes against no cancel decision, though the source cannot object');
select * from finish();
