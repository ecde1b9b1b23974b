-- What the sweep does by itself, and above all what it leaves alone.
\ir include/repairs.sql
select no_plan();

select scene.order() as silent, scene.order() as pending, scene.order() as unknown, scene.order() as odd,
    scene.order() as torn, scene.refund() as lost \gset
select scene.answer(:'pending', 'pending'), scene.answer(:'unknown', 'not_found'), scene.answer(:'odd', 'paid', 99),
    scene.answer(:'torn', 'paid', 100), scene.answer(:'torn', 'failed'), scene.answer(:'lost', 'not_found'),
    scene.answer(:'silent', 'no_answer'), scene.later('400 days') \gset
select is(scene.sweep(), '', 'age settles nothing');
select is((select count(*) from payops.stuck), 6::bigint, 'all of them are still listed');

select scene.order(128, 28) as paid, scene.order(128, 28) as closed, scene.refund() as refund \gset
select scene.earned() as earned \gset
select scene.answer(:'paid', 'paid', 100), scene.answer(:'closed', 'closed'), scene.answer(:'refund', 'paid', 40) \gset
select is(scene.sweep(), 'done done done', 'what the evidence settles is settled');
select is(array[scene.status(:'paid'), scene.status(:'closed'), scene.status(:'refund')],
    '{succeeded,failed,succeeded}',
    'each as the channel says');
select is(scene.earned(), :earned + 128, 'the seller has the order, wallet and all');
select is(scene.repaired(:'paid'), 'worker succeed succeed_paid done', 'the audit names the repair');
select is(scene.sweep(), '', 'nothing is done twice');
select is((select count(*) from payops.overdue), 6::bigint, 'the calendar forgets what is settled');

select scene.order(10000) as large \gset
select scene.answer(:'large', 'paid', 10000) \gset
select is(scene.sweep(), '', 'from the threshold on, limited leaves it to a person');

-- Changing the table
select is(scene.act('set', '{succeed_paid}', '{"mode": "on"}', 'repairs', 'admin'), 'done', 'an admin proposes');
select id as ticket from payops.ticket where type = 'repair' \gset
select is(scene.sweep(), '', 'which changes nothing yet');
select is(scene.act('set', '{succeed_paid}', '{"mode": "off"}', 'repairs', 'admin'), 'refused:live_proposal',
    'one proposal at a time');
select is(scene.act('set', '{fail_unpaid}', '{"mode": "ON "}', 'repairs', 'admin'), 'refused:bad_mode', 'a bad mode');
select is(scene.act('set', '{everything}', '{"mode": "on"}', 'repairs', 'admin'), 'refused:no_repair', 'a bad name');
begin;
grant payops_approver to admin;
select scene.approve(:'ticket', 'admin') as own \gset
rollback;
select matches(:'own'::text, '^refused', 'an admin who is an approver too cannot loosen it alone');
select is(scene.approve(:'ticket'), 'done', 'an approver agrees');
select is(scene.sweep(), 'done', 'and then it is automatic');

select scene.set_repair('fail_unpaid', 'off'), scene.order() as failed \gset
select scene.answer(:'failed', 'failed') \gset
select is(scene.sweep() || scene.offers(:'failed'), 'fail* query', 'what is off is left to on-call');

-- Reservations
select scene.transaction('expired') as expired, scene.transaction('running', '900 days'),
    scene.transaction('confirmed', '900 days') as confirmed, scene.transaction('cancelled', '900 days') as cancelled
        \gset
select pay.tcc_decide(gen_random_uuid(), 'confirmed', 'confirm'), pay.tcc_decide(gen_random_uuid(), 'cancelled',
    'cancel'),
    scene.order(128, 28) as sent, scene.pending(128, 28) as unsent, scene.later(), scene.set_repair('cancel_expired',
        'off')
\gset
select is(scene.sweep(), 'done done', 'decided transactions are finished');
select is(array[scene.branches('confirmed'), scene.branches('cancelled'), scene.branches('expired')],
    '{confirmed confirmed,cancelled cancelled,try try}', 'each as decided, and no other');
select scene.set_repair('cancel_expired', 'on') \gset
select is(scene.sweep(), 'done done', 'expired ones are cancelled');
select is(array[scene.branches('expired'), scene.branches('running'), scene.status(:'unsent'), scene.status(:'sent')],
    '{cancelled cancelled,try try,closed,processing}', 'but not before the deadline, nor at a channel');
select is((select status::text from pay.reservation where order_id = :'sent'), 'try', 'whose hold stays');

-- A person's proposal
select scene.order() as overridden \gset
select scene.override('fail', :'overridden'), scene.answer(:'overridden', 'paid', 100) \gset
select is(scene.sweep(), '', 'a record with a proposal is left to its people');

-- Close and resend
select scene.set_repair('close_unknown', 'on'), scene.set_repair('resend_unknown', 'on') \gset
select is(scene.sweep(), 'queued queued', 'switched on, they are queued for the channel');
update payops.channel_request set state = 'answered';
select scene.answer(:'unknown', 'not_found'), scene.answer(:'lost', 'not_found'), scene.later('1 day') \gset
select is(scene.sweep(), '', 'once');

-- A source that throws
select scene.order() as poison, scene.order() as behind \gset
select scene.answer(:'poison', 'paid', 100), scene.answer(:'behind', 'paid', 100) \gset
reset citus.enable_ddl_propagation;
alter table pay.order add constraint poison check (id <> :'poison' or status = 'processing');
select is(scene.sweep(), 'refused done', 'holds up no other record');
select is(scene.sweep() || '/' || scene.sweep() || '/' || scene.sweep(), 'refused//refused',
    'and is tried ever less often');
alter table pay.order drop constraint poison;

-- Conflicts
select scene.pending() as late \gset
select pay.close_order(gen_random_uuid(), :'late'), scene.callback(:'late') \gset
select is(scene.as_login('worker', 'select payops.sweep_conflicts()'), '1', 'money for a closed order');
select is(scene.errors(:'late') || ' ' || scene.status(:'late'), 'status_mismatch 100 closed',
    'is an error, for people');
select is(scene.as_login('worker', 'select payops.sweep_conflicts()'), '0', 'once');

begin;
grant payops_oncall to worker;
select throws_like($$select scene.sweep()$$, '%its word is no evidence%', 'a person cannot be the worker');
revoke payops_oncall from worker;
commit;

select is_empty('select * from payops.verify()', 'the books hold');
select * from finish();
