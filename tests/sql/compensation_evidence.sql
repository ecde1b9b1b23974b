\ir include/compensation.sql
select no_plan();

-- What each run of answers allows, on an order of 100.00 and on a refund of 40.00.
create table story (answers text[], evidence text, offers text);
insert into story values
    ('{}', 'not asked yet', 'query* override'),
    ('{no_answer}', 'no answer', 'query* override'),
    ('{no_answer,no_answer,no_answer}', 'no answer, asked 3 times', 'query* override'),
    ('{pending}', 'wechat: pending', 'query* override'),
    ('{paid}', 'wechat: paid', 'succeed* query'),
    ('{no_answer,not_found,pending,paid,no_answer}', 'wechat: paid', 'succeed* query'),
    ('{failed}', 'wechat: failed', 'fail* query'),
    ('{closed}', 'wechat: closed', 'fail* query'),
    ('{closed,not_found}', 'wechat: closed', 'fail* query'),
    ('{not_found}', 'wechat: not found', 'SEND* query'),
    ('{not_found,no_answer}', 'wechat: not found', 'SEND* query'),
    ('{not_found,pending}', 'wechat: pending', 'query* override'),
    ('{paid,failed}', 'evidence in conflict', 'query* override'),
    ('{failed,paid,paid}', 'evidence in conflict', 'query* override'),
    ('{paid,not_found}', 'evidence in conflict', 'query* override'),
    ('{paid,pending,paid}', 'wechat: paid', 'succeed* query'),
    ('{failed,pending}', 'evidence in conflict', 'query* override');

create function told(story story, entity text) returns setof text language plpgsql as $$
declare
    id text := case entity when 'order' then scene.order() else scene.refund() end;
    offers text := replace(story.offers, 'SEND', case entity when 'order' then 'close' else 'resend' end);
    label text := entity || ' after ' || story.answers::text;
    answer text;
    action text;
begin
    foreach answer in array story.answers loop
        perform scene.answer(id, answer, case when answer <> 'paid' then null when entity = 'order' then 100 else 40 end);
    end loop;
    return next is(scene.evidence(id), story.evidence, label || ': evidence');
    return next is(scene.offers(id), offers, label || ': offers');
    foreach action in array '{succeed,fail,close,resend}'::text[] loop
        continue when strpos(offers, action) > 0;
        return next alike(scene.do(action, id), 'refused:%', label || ': ' || action || ' is refused');
    end loop;
end $$;
select told(s, e) from story s, unnest('{order,refund}'::text[]) e;

-- Settling
select scene.order() as p, scene.earned() as before \gset
select scene.as_login('worker', $$select payops.record_answer(gen_random_uuid(), 'order', %L, 'wechat', 'paid', 100, 'cny',
    '4200001', 0.6, '2024-12-30 13:15:02+08')$$, :'p') \gset
select is(scene.status(:'p'), 'processing', 'an answer alone settles nothing');
select is(scene.errors(:'p'), '', 'and raises no error');
select scene.preview('succeed', array[:'p']) as seen \gset
select is(pay_base.render(:'seen'::jsonb #> '{evidence,0,says}'), 'paid 100.00 CNY', 'the preview shows the evidence');
select is(:'seen'::jsonb #>> '{changes,0,to}', 'succeeded', 'and the change');
select is(scene.act('succeed', array[:'p'], login => 'ops', seen => :'seen'), 'refused:' || (
    scene.as_login('ops', $$select refusal from payops.offers('stuck', %L) limit 1$$, :'p')::jsonb ->> 'code'),
    'an operator may not compensate');
select is(scene.do('succeed', 'order/' || :'p'), 'done', 'on-call may');
select results_eq(format('select channel_ref collate "default", fee, paid_at from pay.order where id = %L', :'p'),
    $$values ('4200001', 0.60, '2024-12-30 13:15:02+08'::timestamptz)$$, 'the order takes what the channel said');
select is(scene.do('succeed', :'p'), 'already', 'once');
select is(scene.earned() - :before, 100.00, 'and the payee is paid once');
select is((select array_agg(actor || ' ' || action || ' ' || outcome order by id) from payops.audit
    where ref = :'p' and actor <> 'ops'), '{worker record_answer done,oncall succeed done,oncall succeed already}',
    'the audit has it all under the order''s number');

select scene.refund() as r \gset
select scene.answer(:'r', 'failed'), scene.earned() as before \gset
select is(scene.do('fail', :'r'), 'done', 'a refund that the channel failed is failed');
select is(scene.earned() - :before, 40.00, 'and the payee has its money back');

-- Paid, but not this money
select scene.order() as p \gset
select scene.answer(:'p', 'paid', 90) \gset
select is(scene.evidence(:'p'), 'paid 90.00 CNY instead', 'another amount is shown');
select is(scene.do('succeed', :'p') || ' ' || scene.do('fail', :'p'), 'refused:other_amount refused:other_amount',
    'it settles nothing');
select is(scene.errors(:'p'), 'status_mismatch 90', 'and raises an error');
select scene.answer(:'p', 'paid', 90) \gset
select is((select count(*) from payops.ticket where ref = :'p'), 1::bigint, 'with one ticket, however often it is said');
select scene.answer(:'p', 'paid', 100) \gset
select is(scene.evidence(:'p'), 'evidence in conflict', 'the right amount afterwards does not wipe it out');

select scene.order() as p \gset
select scene.answer(:'p', 'paid', 100, 'USD') \gset
select is(scene.offers(:'p'), 'query* override', 'another currency settles nothing');

select scene.order() as p \gset
select scene.answer(:'p', 'failed', channel => 'alipay') \gset
select is(scene.offers(:'p'), 'query* override', 'that another channel failed it says nothing');
select scene.answer(:'p', 'paid', 100, channel => 'alipay') \gset
select is(scene.evidence(:'p'), 'paid at alipay instead', 'that another channel was paid settles nothing');

select scene.order(128, 28) as p \gset
select scene.answer(:'p', 'paid', 128) \gset
select is(scene.offers(:'p'), 'query* override', 'the whole amount is wrong where a wallet paid a part');

select scene.order() as p \gset
select scene.callback(:'p', 90), scene.answer(:'p', 'failed') \gset
select is(scene.evidence(:'p'), 'evidence in conflict', 'a notice of money that the platform set aside stops a fail');

-- Late results
select scene.order() as p \gset
select scene.answer(:'p', 'closed'), scene.do('fail', :'p'), scene.answer(:'p', 'paid', 100) \gset
select is(scene.status(:'p'), 'failed', 'an order failed by hand stays failed when the channel then says paid');
select is(scene.errors(:'p'), 'status_mismatch 100', 'and the money is a visible surplus');
select is(scene.do('succeed', :'p'), 'refused:not_stuck', 'which on-call cannot settle');
select scene.callback(:'p'), scene.as_login('worker', 'select payops.raise_conflicts()') \gset
select is((select count(*) from payops.ticket where ref = :'p'), 1::bigint, 'a callback for the same money adds no ticket');

select scene.refund() as r \gset
select scene.answer(:'r', 'failed'), scene.do('fail', :'r'), scene.answer(:'r', 'paid', 40) \gset
select is(scene.errors(:'r'), 'status_mismatch -40', 'a failed refund that was paid out is a visible shortage');

select scene.order() as p \gset
select scene.answer(:'p', 'paid', 100), scene.do('succeed', :'p') \gset
select is(pay.close_order(gen_random_uuid(), :'p', 'expired'), 'succeeded', 'an order paid by hand does not expire');
select is(pay.report_failure(gen_random_uuid(), 'payment', :'p', 'expired'), 'conflict', 'nor fail');
select scene.answer(:'p', 'closed') \gset
select is(scene.status(:'p'), 'succeeded', 'it stays paid');
select is(scene.errors(:'p'), 'status_mismatch -100', 'and the contradiction is visible');

-- No source of evidence
select scene.order(channel => 'unionpay') as p \gset
select is(scene.evidence(:'p'), 'no source of evidence', 'a channel that no worker serves says so');
select is(scene.offers(:'p'), 'override query', 'and no query is recommended that nobody would carry');

-- The list
select scene.pending() as p \gset
select pay.send_order(gen_random_uuid(), :'p'), scene.later('14 minutes') \gset
select is(scene.evidence(:'p'), null, 'a young order is not listed');
select scene.later('1 minute') \gset
select results_eq(format('select id, entity, amount, currency, recommended, screen from payops.stuck where ref = %L', :'p'),
    format($$values (%L, 'order', 100.00, 'CNY', 'query', 'orders')$$, 'order/' || :'p'), 'an overdue one is');
select is(scene.do('succeed', 'P0'), 'refused:not_found', 'an unknown id is refused');

select is_empty('select * from payops_source.violations', 'the books are whole');
select * from finish();
