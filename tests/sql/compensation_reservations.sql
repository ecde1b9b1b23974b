\ir include/compensation.sql
select no_plan();

-- A stored decision
select scene.transaction('confirming') as h \gset
select pay.tcc_decide(gen_random_uuid(), 'confirming', 'confirm'), scene.later('400 days') \gset
select is(scene.evidence(:'h'), 'decided: confirm', 'a confirm that ran out of retries stays listed');
select is(scene.offers(:'h'), 'confirm*', 'and only confirm is offered, however old it is');
select is(scene.do('cancel', :'h'), 'refused:must_confirm', 'cancel is refused');
select is(scene.override('cancel', :'h'), 'refused:must_confirm', 'and so is an override to cancel');
select is(scene.preview('confirm', array[:'h']) -> 'totals', '[{"currency": "CNY", "count": 1, "amount": "20.00"}]',
    'the preview weighs every branch that will follow');
select is(scene.do('confirm', :'h'), 'done', 'confirm is done');
select is(scene.branches('confirming'), 'confirmed confirmed', 'for every branch');
select is(scene.earned(), 20.00, 'and the payee has the money');
select is(scene.evidence(:'h'), null, 'it has left the list');
select is(scene.do('confirm', :'h'), 'already', 'a second confirm changes nothing');
select throws_ok($$select pay.tcc_cancel(gen_random_uuid(), 'confirming', 'b')$$, 'PY001', null,
    'the coordinator cannot cancel what was confirmed by hand');

select scene.transaction('half') as h \gset
select pay.tcc_confirm(gen_random_uuid(), 'half', 'b') \gset
select is(scene.offers(:'h'), 'confirm*', 'the sibling of a confirmed branch can only be confirmed');

select scene.transaction('cancelling') as h \gset
select pay.tcc_cancel(gen_random_uuid(), 'cancelling', 'b') \gset
select is(scene.offers(:'h'), 'cancel*', 'the sibling of a cancelled branch can only be cancelled');
select is(scene.do('confirm', :'h'), 'refused:must_cancel', 'confirm is refused');
select is(scene.override('confirm', :'h'), 'refused:must_cancel', 'and so is an override to confirm');
select is(scene.do('cancel', :'h'), 'done', 'cancel is done');

-- Undecided
select scene.transaction('expired') as h \gset
select is(scene.offers(:'h'), 'cancel*', 'an undecided reservation past its deadline may be cancelled');
select is(scene.do('confirm', :'h'), 'refused:may_cancel', 'but not confirmed');
select is(scene.do('cancel', :'h'), 'done', 'cancel is done');
select is(scene.branches('expired'), 'cancelled cancelled', 'it releases every branch');
select is(pay.tcc_decide(gen_random_uuid(), 'expired', 'confirm'), 'cancel', 'and stores the decision');

select scene.transaction('overtaken') as h \gset
select scene.preview('cancel', array[:'h']) as seen \gset
select pay.tcc_decide(gen_random_uuid(), 'overtaken', 'confirm') \gset
select is(scene.act('cancel', array[:'h'], seen => :'seen'), 'refused:must_confirm',
    'a decision that is stored while on-call reads the preview wins');

select scene.transaction('patient', '30 days') as h \gset
select is(scene.evidence(:'h'), null, 'a long hold is not listed before its deadline');
select is(scene.do('cancel', :'h'), 'refused:before_deadline', 'nor can on-call cancel it');
select pay.tcc_decide(gen_random_uuid(), 'patient', 'confirm') \gset
select is(scene.evidence(:'h'), 'decided: confirm', 'once decided it is overdue whatever its deadline');

-- The wallet's part of an order
select scene.order(128, 28) as p \gset
select id as h from pay.reservation where order_id = :'p' \gset
select is(scene.evidence(:'h'), 'settle its order first', 'a reservation whose order is at the channel points to the order');
select is(scene.offers(:'h'), '', 'and nothing is offered for it');
select is(scene.do('cancel', :'h'), 'refused:settle_order', 'age does not allow cancel');
select is(scene.override('cancel', :'h'), 'refused:settle_order', 'nor an override');
select scene.answer(:'p', 'paid', 100) \gset
select is(scene.do('succeed', :'p'), 'done', 'the order settles on the part that the channel charged');
select is(scene.status(:'h'), 'confirmed', 'and its reservation follows');

select scene.order(128, 28) as p \gset
select scene.answer(:'p', 'failed') \gset
select is(scene.do('fail', :'p'), 'done', 'an order with a wallet part fails');
select is((select status from pay.reservation where order_id = :'p'), 'cancelled', 'and its reservation is released');

select scene.pending(128, 28) as p, scene.later() \gset
select id as h from pay.reservation where order_id = :'p' \gset
select is(scene.offers(:'h'), 'cancel*', 'the expired reservation of an order that was never sent may be cancelled');
select scene.preview('cancel', array[:'h']) as seen \gset
select pay.send_order(gen_random_uuid(), :'p') \gset
select is(scene.act('cancel', array[:'h'], seen => :'seen'), 'refused:settle_order', 'unless it is sent in the meantime');

-- Messages
select scene.order() as p \gset
select scene.callback(:'p') \gset
select scene.dead_message(:'p') as m \gset
select is(scene.evidence(:'m'), 'dead: HTTP 503', 'a dead message is listed with its last error');
select is(scene.offers(:'m'), 'retry*', 'and may only be retried');
select is(scene.do('succeed', :'m'), 'refused:not_applicable', 'an order''s action does not apply to it');
select is(scene.offers(:'m', 'messages'), 'retry*', 'the messages screen offers the same');
select is(pay_base.render(scene.preview('retry', array[:'m', 'M-none'], screen => 'messages') #> '{notes,0}'),
    '1 × messages: dead → pending.', 'among others, its preview counts what changes');
select is(scene.act('retry', array[:'m'], screen => 'messages'), 'done', 'and does it');
select is(scene.status(:'m'), 'pending', 'the message is due again');
select is(scene.offers(:'m', 'messages'), '', 'and cannot be retried while it is');

select is_empty('select * from payops_source.violations', 'the books are whole');
select * from finish();
