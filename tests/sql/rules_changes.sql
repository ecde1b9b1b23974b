-- Saving rules, and which changes wait for an approver.
\ir include/rules.sql
select no_plan();

create function t.rule_is(code text) returns text language sql
return (select concat_ws(' ', state, action, priority, condition) from payops.rules where id = code);

select is(t.add_rule('x', 'audit', condition), 'refused condition_' || code, 'refused: ' || condition)
from (values
    ('$.amount >', 'broken'), ('amount > 1', 'broken'), ('$.subject like_regex "("', 'broken'),
    ('$.amount / 0 > 1', 'no_test'), ('$.amount', 'no_test'), ('$ ? (@.amount > 1)', 'no_test'),
    ('$.amont > 1', 'field'), ('$.paid == false && $.device == "x"', 'field'), ('$."a b" == 1', 'field'),
    ('$."1" == 1', 'field'), ('$."" == 1', 'field'), ('$.amount.channel == "x"', 'field'),
    ('$.amount > "100"', 'type'), ('$.paid == false && $.currency == 1', 'type'),
    ('$.paid == true || $.amount like_regex "1"', 'type'), ('$.paid == false && "1" < $.amount', 'type'),
    ('$.amount > $limit', 'unsafe'), ('$.** == 1', 'unsafe'), ('$[0,0][0,0].amount == 1', 'unsafe'),
    ('$.keyvalue().value == 1', 'unsafe'), ('$.subject like_regex "(a*)\\1"', 'unsafe')
) bad (condition, code);
select is(t.add_rule('ok' || row_number() over (), 'audit', condition), 'done', 'saved: ' || condition)
from unnest(array[
    '$.amount > 99.5 && $.fee != null', '$.subject like_regex "^[a-z].*\\.\"x\\d$" flag "i"', 'strict $.fee.abs() > 1',
    'exists($ ? (@.amount > 1))', '$.subject == "$.nothing [1] .* keyvalue"', '$.subject starts with "茶"',
    '$.channel_ref.double() > 1', '$.amount.floor() != $.amount', '$.amount * 0.01 < $.fee'
]) condition;
select is(t.add_rule('x', 'format', '$.times_paid > 1'), 'refused condition_field',
    'a format rule sees only the record');
select is(t.add_rule('x', 'audit', '$.amount > ' || repeat('1', 2000)), 'refused too_long', 'a condition has a limit');
select is(t.add_rule('X y', 'audit', 'true'), 'refused bad_code', 'so has a code');
select is(t.add_rule('x', 'audit', '$.amount > 1', '{"action": "reject"}'), 'refused bad_action',
    'an audit cannot reject');
select is(t.add_rule('x', 'risk', '$.amount > 1', '{"kind": "refund"}'), 'refused bad_kind', 'risk is for orders');
select is(t.add_rule('x', 'risk', '$.amount > 1', '{"priority": "-1"}'), 'refused bad_number',
    'a priority is a number');
select is(t.add_rule('paid_twice', 'audit', '$.amount > 1'), 'refused rule_exists', 'adding replaces nothing');
select is(t.rule_is('x'), null, 'and nothing refused was stored');

select t.order(70) as order \gset
select is(t.add_rule('mine', 'audit', '$.amount == 70'), 'done', 'a sound rule is saved');
select is(t.rule_is('mine'), 'off flag 100 $.amount == 70', 'switched off');
select t.preview('admin', 'enable', '{mine}', screen => 'rules') as shown \gset
select is(:'shown'::jsonb #> '{notes,1,args}', '["2", "1", "0"]', 'switching it on tries it on recent data first');
select is(:'shown'::jsonb #>> '{evidence,0,source}', :'order', 'and names what it matches');
select is((select count(*) from payops.findings), 0::bigint, 'which leaves no finding');

select is(t.steer('admin', 'rules', 'edit', 'mine', '{"condition": "$.amount > 60"}'), 'done',
    'off, it is edited freely');
select is(t.do('admin', 'enable', 'mine', '{}', 'rules', :'shown'::jsonb #>> '{records,0,expected}'),
    'stale steering_changed', 'but what was not tried is not switched on');
select t.steer('admin', 'rules', 'enable', 'mine');
select t.steer('admin', 'rules', 'edit', 'mine', '{"action": "alert", "priority": "7"}');
select is(t.rule_is('mine'), 'on alert 7 $.amount > 60', 'one admin switches it on, and tightens it');
select is((select count(*) from payops.ticket), 0::bigint, 'with no ticket');
select is((select after ->> 'action' from payops.audit
    where ref = 'mine' order by id desc limit 1), 'alert', 'audited');

create function t.alone(action text, args jsonb default '{}') returns text language plpgsql as $$
declare
    said text := t.steer('admin', 'rules', action, 'mine', args);
    left_as text := t.rule_is('mine');
begin
    return concat_ws(', ', said, left_as, t.do('finance', 'reject', t.newest()));
end $$;
select is(t.alone(action, args::jsonb), 'done, on alert 7 $.amount > 60, done', 'not alone: ' || action || ' ' || args)
from (values ('disable', '{}'), ('remove', '{}'), ('edit', '{"condition": "$.amount > 61"}'),
    ('edit', '{"action": "flag"}')) loose (action, args);

select t.steer('admin', 'rules', 'disable', 'mine');
select is(t.steer('admin', 'rules', 'remove', 'mine'), 'refused live_proposal', 'one ticket for a rule at a time');
select t.steer('admin', 'rules', 'edit', 'mine', '{"priority": "8"}');
select is(t.approved('done'), 'stale steering_changed', 'an approval is for the rule as it was');
select is(t.approved(t.steer('admin', 'rules', 'disable', 'mine')), 'done', 'proposed again and approved');
select is(t.rule_is('mine'), 'off alert 8 $.amount > 60', 'it is off');
select t.steer('admin', 'rules', 'remove', 'mine');
select is(t.rule_is('mine'), null, 'and can be removed');

select t.add_rule('stop', 'risk', '$.amount > 0', '{"action": "reject"}');
select t.steer('admin', 'rules', 'enable', 'stop');
select isnt(t.create(1), 'rejected', 'one admin cannot stop all payments');
select t.approved('done');
select is(t.create(1), 'rejected', 'with an approver the rule is live');
select t.approved(t.steer('admin', 'rules', 'remove', 'stop'));
select isnt(t.create(1), 'rejected', 'until it is removed');
select t.rule('soft', 'risk', '$.amount > 0');
select t.steer('admin', 'rules', 'edit', 'soft', '{"action": "reject"}');
select isnt(t.create(1), 'rejected', 'nor can one admin turn a flag into a rejection');
select is(t.broken(), null, 'the books and the chain are sound');

select finish();
