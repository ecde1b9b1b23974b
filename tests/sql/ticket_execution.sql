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
select * from finish();
