-- What on-call and the worker may do to a payout, none of which can pay it twice.
\ir include/repairs.sql
select no_plan();
select buyer from scene.party \gset
create function scene.hold(id text) returns text language plpgsql as $$
begin
    return (select r.id from pay.reservation r where r.payout_id = hold.id);
end $$;

select scene.payout(send => false) as p \gset
select pay.send_payout(gen_random_uuid(), :'p'), scene.later('1 hour') \gset
select is(scene.evidence(:'p'), null, 'a payout is overdue by when it was sent, and by its own setting');
select scene.later('61 minutes') \gset
select is(scene.evidence(:'p'), 'not asked yet', 'then it is listed');
select is(scene.questions() -> 0 ->> 'entity', 'payout', 'and the worker asks about it');
select scene.answer(:'p', 'pending'), scene.later('30 days') \gset
select is(scene.override('fail', :'p'), 'refused:payout_pending', 'nobody fails what the channel is at work on');
select is(scene.evidence(scene.hold(:'p')), 'settle its payout first', 'its expired hold is listed');
select is(scene.offers(scene.hold(:'p')), '', 'with nothing to do');
select is(scene.sweep(), '', 'and the sweep leaves both');
select scene.answer(:'p', 'not_found') \gset
select is(scene.do('resend', :'p'), 'refused:seen_before', 'what the channel once had is never resent');
select scene.answer(:'p', 'paid', 100) \gset
select is(scene.sweep(), 'done', 'paid, it is settled');
select is(scene.status(:'p') || ' ' || scene.status(scene.hold(:'p')), 'succeeded confirmed', 'with its hold');

select scene.payout() as other \gset
select is(scene.reply(scene.questions() -> 0, jsonb_build_object('status', 'paid', 'amount', '100', 'currency', 'CNY',
    'channel_ref', 'wx-' || :'p')), 'channel_ref belongs to another payout.', 'one transfer settles one payout');
select scene.answer(:'other', 'failed') \gset
select scene.sweep() \gset
select is(scene.status(:'other'), 'failed', 'a final failure releases');

-- Resending
select scene.payout() as p \gset
select is(scene.do('resend', :'p'), 'refused:no_final_answer', 'no resend without "not found"');
select scene.answer(:'p', 'not_found') \gset
select is(scene.offers(:'p'), 'resend* close query', 'with it, resend or close');
select is(scene.override('fail', :'p'), 'refused:may_resend_or_close', 'but no failing');
select scene.set_repair('resend_unknown', 'on'), scene.set_repair('close_unknown', 'on') \gset
select is(scene.sweep(), '', 'the repairs for orders and refunds are not for payouts');
select scene.set_repair('resend_payout', 'on') \gset
select is(scene.sweep(), 'queued', 'they have their own');
select is(scene.as_login('worker', $$select concat_ws(' ', action, entity, id, amount)
    from payops.claim_channel_requests('{wechat}')$$), 'resend payout ' || :'p' || ' 100.00', 'under its own number');
select scene.later('2 minutes') \gset
select is(scene.claim(:'p'), null, 'a resend whose worker fell silent is not handed out again');
select is(scene.do('resend', :'p'), 'refused:no_final_answer', 'and uses up its "not found"');
select scene.answer(:'p', 'not_found') \gset
select is(scene.sweep(), '', 'the worker resends only once');
select is(scene.do('resend', :'p'), 'queued', 'on-call may again');
select pay.set_controls(gen_random_uuid(), :'buyer', may_pay_out => false) \gset
select is(scene.claim(:'p'), null, 'unless the account may no longer pay out');
select is(scene.offers(:'p'), 'close* query', 'which leaves closing it');
select pay.set_controls(gen_random_uuid(), :'buyer', may_pay_out => true), scene.do('close', :'p') \gset
select scene.answer(:'p', 'closed', request => scene.claim(:'p')) \gset
select is(scene.do('fail', :'p'), 'done', 'closed at the channel, it can fail');

select scene.payout() as p \gset
select scene.callback(:'p', 99), scene.answer(:'p', 'not_found') \gset
select is(scene.do('resend', :'p'), 'refused:other_amount', 'a notice of other money stops a resend');

-- An override
select scene.payout(1) as p \gset
select is(scene.override('fail', :'p'), 'done', 'where the channel is silent, on-call can propose failing it');
select scene.approve(scene.ticket(:'p')) \gset
select is(scene.status(:'p'), 'processing', 'one approver is not enough, however small it is');
select scene.approve(scene.ticket(:'p'), 'finance2') \gset
select is(scene.status(:'p'), 'failed', 'two are');

select scene.payout(1) as p \gset
select scene.override('fail', :'p'), scene.approve(scene.ticket(:'p')), scene.answer(:'p', 'pending') \gset
select is(scene.approve(scene.ticket(:'p'), 'finance2'), 'refused:payout_pending', 'newer evidence stops it');

-- One that nobody sends
select scene.payout(send => false) as p \gset
select is(scene.override('confirm', scene.hold(:'p')), 'refused:before_deadline', 'its hold is never confirmed');
select is(scene.sweep(), '', 'it may wait');
select scene.later('3 days') \gset
select scene.sweep() \gset
select is(scene.status(:'p'), 'closed', 'until its deadline closes it');

select scene.payout(send => false) as p \gset
select scene.answer(:'p', 'paid', 100), scene.later('3 days') \gset
select scene.sweep() \gset
select is(scene.status(:'p'), 'pending', 'but not if its channel knows of it');
select is(scene.offers(scene.hold(:'p')), 'override', 'then releasing its money takes an approver');

-- A settlement whose first attempt arrives after all
create function scene.settle() returns text language plpgsql as $$
declare
    id text := (
        select pay.settle_merchant(gen_random_uuid(), seller, pay.link_account(gen_random_uuid(), seller, 'bank',
            'ICBC', '6021'), 'mon', pay_base.now(), 'wechat')
        from scene.party);
begin
    perform pay.send_payout(gen_random_uuid(), id), scene.later('3 hours');
    return id;
end $$;
select scene.callback(scene.order()), scene.later() \gset
select scene.settle() as first \gset
select pay.report_failure(gen_random_uuid(), 'payout', :'first'), scene.settle() as p \gset
select scene.answer(:'p', 'not_found') \gset
select is(scene.do('resend', :'p'), 'queued', 'the second may be resent');
select scene.callback(:'first') \gset
select is(scene.claim(:'p'), null, 'until the first is reported paid');
select is(scene.do('resend', :'p') || ' ' || scene.offers(:'p'), 'refused:may_be_paid close* query', 'as for sending');

select is_empty('select * from payops.verify()', 'nothing is broken');
select * from finish();
