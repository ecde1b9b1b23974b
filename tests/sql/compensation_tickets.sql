\ir include/compensation.sql
select no_plan();

-- One override
select scene.order() as p, scene.earned() as before \gset
select is(scene.as_login('oncall', $$select jsonb_path_query_array(choices, '$.to[*].value')
    from payops.offers('stuck', %L) where action = 'override'$$, :'p'), '["succeed", "fail"]', 'an order has two overrides');
select is(scene.override('confirm', :'p'), 'refused:not_applicable', 'and no other');
select is(scene.act('override', array[:'p']), 'refused:bad_override', 'one must be chosen');
select is(scene.override('succeed', :'p'), 'done', 'an override opens a ticket');
select is(scene.status(:'p'), 'processing', 'and nothing else');
select is(scene.evidence(:'p'), 'override ' || scene.ticket(:'p'), 'the list names the ticket');
select is(scene.override('fail', :'p'), 'refused:live_proposal', 'a record has one live override');
select is(scene.preview('approve', array[scene.ticket(:'p')], screen => 'tickets', login => 'finance')
    #>> '{postings,0,amount}', '100.00', 'the approver sees the postings');
select is(scene.approve(scene.ticket(:'p')), 'done', 'approval');
select is(scene.status(:'p') || ' ' || scene.earned() - :before, 'succeeded 100.00', 'settles it');
select scene.answer(:'p', 'failed') \gset
select is(scene.errors(:'p'), 'status_mismatch -100', 'a late result that contradicts it is a visible error');

select scene.order() as p \gset
select scene.override('fail', :'p') \gset
select scene.act('reject', array[scene.ticket(:'p')], screen => 'tickets', login => 'finance') \gset
select is(scene.offers(:'p'), 'query* override', 'after a rejection it can be overridden again');

select scene.order() as p \gset
select scene.override('fail', :'p'), scene.answer(:'p', 'paid', 100) \gset
select is(scene.approve(scene.ticket(:'p')), 'refused:may_succeed', 'evidence that has come since stops an approval');
select is(scene.do('succeed', :'p'), 'done', 'and on-call need not wait for the ticket');
select scene.approve(scene.ticket(:'p')) \gset
select is((select state from payops.ticket where id = scene.ticket(:'p')) || ' ' || scene.status(:'p'), 'closed succeeded',
    'which then has nothing left to do');

select scene.order() as p \gset
select scene.answer(:'p', 'paid', 100) \gset
select is(scene.override('fail', :'p'), 'refused:may_succeed', 'clear evidence cannot be overridden');
select scene.answer(:'p', 'failed'), scene.override('fail', :'p') \gset
select is(scene.approve(scene.ticket(:'p')), 'done', 'evidence in conflict can');

select scene.order() as p \gset
select scene.answer(:'p', 'paid', 90), scene.override('succeed', :'p') \gset
select scene.approve(scene.ticket(:'p')) \gset
select is(scene.errors(:'p'), 'platform_amount_high -10', 'overriding another amount leaves the difference as an error');

select scene.transaction('held', '30 days') as h \gset
select scene.override('cancel', :'h') \gset
select is((select amount from payops.ticket where id = scene.ticket(:'h')), 20.00, 'a reservation''s ticket weighs its siblings');
select pay.tcc_decide(gen_random_uuid(), 'held', 'confirm') \gset
select is(scene.approve(scene.ticket(:'h')), 'refused:must_confirm', 'no approval goes against a decision stored since');

select scene.transaction('growing', '30 days') as h \gset
select scene.override('confirm', :'h') \gset
select pay.tcc_try(gen_random_uuid(), 'growing', 'c', buyer, seller, 50000, 'CNY') from scene.party \gset
select is(scene.approve(scene.ticket(:'h')), 'refused:outgrown', 'an override does not carry a branch tried since');
select is(scene.branches('growing'), 'try try try', 'and moves nothing');
select scene.act('reject', array[scene.ticket(:'h')], screen => 'tickets', login => 'finance') \gset
select is(scene.override('confirm', :'h'), 'done', 'it can be proposed again');
select is((select amount || ' ' || approvals_needed from payops.ticket where id = scene.ticket(:'h')), '50020.00 2',
    'for what it now is');

-- A bulk override
select scene.order(6000) as a, scene.order(6000) as b, scene.order() as c, scene.order() as d \gset
select scene.answer(:'c', 'failed'), (select count(*) from payops.ticket) as tickets \gset
select is(scene.override('succeed', :'a', :'b', :'c', :'d', 'P0'), 'done done refused:may_fail done refused:not_found',
    'a bulk override has an outcome for each record');
select is((select count(*) - :tickets from payops.ticket), 1::bigint, 'and opens one ticket');
select is((select amount || ' ' || approvals_needed from payops.ticket where id = scene.ticket(:'a')), '12100.00 2',
    'whose total decides how many must approve');
select scene.approve(scene.ticket(:'a')) \gset
select is(scene.status(:'a'), 'processing', 'so one approval moves nothing');
select scene.answer(:'d', 'failed') \gset
select is((select sum((p ->> 'amount')::numeric) from jsonb_array_elements(scene.preview('approve',
    array[scene.ticket(:'a')], screen => 'tickets', login => 'finance2') -> 'postings') p where p ->> 'side' = 'credit'),
    12000.00, 'the preview leaves out a record on which evidence has come');
select is((select array_agg(pay_base.render(e -> 'says')) from jsonb_array_elements(scene.preview('approve',
    array[scene.ticket(:'a')], screen => 'tickets', login => 'finance2') -> 'evidence') e),
    '{not asked yet,not asked yet,wechat: failed}', 'and shows the evidence on each');
select is(scene.approve(scene.ticket(:'a'), 'finance2'), 'done', 'the second approval');
select is(concat_ws(' ', scene.status(:'a'), scene.status(:'b'), scene.status(:'c'), scene.status(:'d')),
    'succeeded succeeded processing processing', 'settles the rest');

select scene.order() as a, scene.order() as b \gset
select scene.override('fail', :'a'), scene.override('fail', :'b') \gset
select is(scene.act('approve', array[scene.ticket(:'a'), scene.ticket(:'b')], screen => 'tickets', login => 'finance'),
    'refused:decide_alone refused:decide_alone', 'an override is not approved where its evidence is not shown');

-- Bulk compensation after an outage, over more than one chunk
create table outage as select n, scene.order() as id from generate_series(1, 120) n;
select count(scene.answer(id, case n % 3 when 0 then 'paid' when 1 then 'failed' else 'pending' end,
    case n % 3 when 0 then 100 end)) from outage \gset
select array_agg(id order by n) as ids, scene.earned() as before from outage \gset
select scene.preview('succeed', :'ids') as seen \gset
select is(:'seen'::jsonb -> 'totals', '[{"currency": "CNY", "count": 40, "amount": "4000.00"}]',
    'the total counts only what the evidence allows');
select scene.callback(id) from outage where n = 120 \gset
select is(scene.act('succeed', :'ids', seen => :'seen'),
    repeat('refused:may_fail refused:no_final_answer done ', 39) || 'refused:may_fail refused:no_final_answer already',
    'each record has its own outcome');
select is(scene.earned() - :before, 4000.00, 'and each is paid once');

-- An adjustment for the same money
select scene.order() as p \gset
select scene.answer(:'p', 'paid', 90) \gset
select ticket from payops.error where ref = :'p' \gset
select scene.override('succeed', :'p') \gset
select scene.act('propose', array[:'ticket'], '{"resolution": "hold_for_refund"}', 'tickets', 'ops') \gset
select is(scene.approve(:'ticket'), 'done', 'a surplus is booked');
select is(scene.approve(scene.ticket(:'p')), 'refused:adjustment_stands', 'so not even an override pays the order');

select is_empty('select * from payops_source.violations', 'the books are whole');
select * from finish();
