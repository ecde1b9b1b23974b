\ir include/compensation.sql
select no_plan();

-- Only the worker records evidence, and only what makes sense.
select scene.order() as p \gset
select throws_ok(format($$select scene.as_login(%L, 'select payops.record_answer(gen_random_uuid(), ''order'', ''%s'',
    ''wechat'', ''paid'', 100, ''CNY'')')$$, login, :'p'), '42501', null, login || ' cannot record evidence')
from unnest('{viewer,ops,oncall,finance,admin,app}'::text[]) login;
select throws_ok(format($$select scene.as_login(%L, 'select payops.claim_channel_requests(''{wechat}'')')$$, login),
    '42501', null, login || ' cannot claim requests')
from unnest('{ops,oncall}'::text[]) login;

select throws_ok(format('select scene.answer(%L, %s)', :'p', bad), 'PY001', null, 'an answer is refused: ' || bad)
from unnest(array[$$'maybe'$$, $$null$$, $$'paid'$$, $$'paid', 0$$, $$'paid', -100$$, $$'paid', 'NaN'$$,
    $$'paid', 'Infinity'$$, $$'paid', 100.001$$, $$'paid', 100, null$$, $$'paid', 100, 'QQQ'$$,
    $$'failed', channel => null$$, $$'failed', request => 999$$]) bad;
select throws_ok($$select scene.answer('P0', 'failed')$$, 'PY001', 'There is no "P0" among the orders.',
    'so is an unknown record');
select is_empty('select * from payops.channel_answer', 'and none of those is stored');

select format($$select payops.record_answer(%L, 'order', %L, 'wechat', %%L)$$, gen_random_uuid(), :'p') as once \gset
select scene.as_login('worker', :'once', 'pending') as first, scene.later() \gset
select is(scene.as_login('worker', :'once', 'pending'), :'first', 'the same answer again is the first one');
select is((select count(*) from payops.audit where action = 'record_answer'), 1::bigint, 'audited once');
select throws_like(format($$select scene.as_login('worker', %L, 'failed')$$, :'once'), '%used for something else%',
    'its request id cannot carry another');

-- A query
select scene.order() as p \gset
select is(scene.do('query', :'p'), 'queued', 'a query is queued');
select is(scene.do('query', :'p'), 'queued', 'and is still only queued when asked for again');
select is((select count(*) from payops.channel_request where ref = :'p'), 1::bigint, 'as one request');
select is(scene.evidence(:'p'), 'query queued', 'the list says so');
select scene.claim(:'p') as request \gset
select is(scene.claim(:'p'), null, 'a claimed request is not handed to a second worker');
select scene.later('2 minutes') \gset
select is(scene.claim(:'p'), :request::bigint, 'until its lease ends');
select scene.answer(:'p', 'not_found', request => :request), scene.later() \gset
select is(scene.claim(:'p'), null, 'an answered one is never handed out again');

-- A close
select is(scene.do('close', :'p'), 'queued', 'an order that the channel has not seen can be closed there');
select is(scene.do('fail', :'p'), 'refused:worker_queued', 'it cannot fail while the close is only queued');
select scene.answer(:'p', 'no_answer', request => scene.claim(:'p')) \gset
select is(scene.offers(:'p'), 'query* override', 'nor when the close was not answered');
select scene.answer(:'p', 'not_found'), scene.do('close', :'p') \gset
select scene.answer(:'p', 'closed', request => scene.claim(:'p')) \gset
select is(scene.do('fail', :'p'), 'done', 'but it can once the channel has acknowledged it');

-- A resend
select scene.refund() as r \gset
select scene.answer(:'r', 'not_found') \gset
select is(scene.do('resend', :'r'), 'queued', 'a refund that the channel has not seen can be resent');
select is(scene.as_login('worker', $$select concat_ws(' ', action, id, amount, currency)
    from payops.claim_channel_requests('{wechat}')$$), 'resend ' || :'r' || ' 40.00 CNY', 'under its own number');
select is(scene.override('fail', :'r'), 'refused:resend_under_way', 'while that is under way nobody can fail it');
select scene.answer(:'r', 'failed') \gset
select is(scene.do('fail', :'r'), 'refused:resend_under_way', 'even on an answer to an earlier question');
select scene.later('2 minutes') \gset
select is(scene.claim(:'r'), null, 'a resend that the evidence no longer allows is not handed out again');
select is(scene.evidence(:'r'), 'evidence in conflict', 'but its first worker may have sent it');
select scene.answer(:'r', 'failed') \gset
select is(scene.do('fail', :'r'), 'done', 'so it takes a fresh answer to fail it');

select scene.refund() as r \gset
select scene.answer(:'r', 'not_found'), scene.do('resend', :'r') \gset
select pay.report_failure(gen_random_uuid(), 'refund', :'r') \gset
select is(scene.claim(:'r'), null, 'a refund that has failed meanwhile is not resent');

select * from finish();
