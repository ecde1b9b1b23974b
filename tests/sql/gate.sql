-- The action gate and the audit chain, on an action that exists only here.
\ir include/tickets.sql
select no_plan();

create table t.touched (id text, request_id uuid unique);
grant usage on schema t to payops_owner;
grant all on t.touched to payops_owner;
create function t.preview_touch(step payops.step) returns jsonb language sql
return case when step.id <> 'foreign' then jsonb_build_object('expected', 'v1', 'amount', '40', 'currency', 'CNY') end;
create function t.touch(step payops.step) returns payops.effect language plpgsql as $$
begin
    insert into t.touched values (step.id, step.request_id);
    if step.id = 'bad' then
        perform pay_base.refuse('no', 'No.');
    elsif step.id = 'busy' and current_setting('lock_timeout') = '20ms' then
        raise query_canceled;
    end if;
    return payops.effect('done', null, '{"n": 0}', '{"n": 1}');
end $$;
call payops.register_action('things', 'touch', '{operator}', 't.preview_touch', 't.touch');

create function t.send(request uuid, ids text[], args jsonb default '{"reason": "why"}', login text default 'ops')
returns integer language sql
return t.as(login, $$select payops.act(%L, 'things', 'touch', %L, %2$L, %L)$$, request::text, ids::text,
    args::text)::integer;

create function t.ids(n integer) returns text[] language sql
return array(select i::text from generate_series(1, n) i);

select is(t.refusal(format('select t.send(t.r(), %s, %L)', ids, args)), code, format('%s with %s', ids, left(args, 20)))
from (values
    ('t.ids(1)', '{}', 'no_reason'),
    ('t.ids(1)', '{"reason": " \n"}', 'no_reason'),
    ('t.ids(1)', format('{"reason": "%s"}', repeat('好', 4001)), 'too_long'),
    ('t.ids(1)', '[]', 'bad_request'),
    ('t.ids(0)', '{"reason": "why"}', 'bad_request'),
    ('array[null]', '{"reason": "why"}', 'bad_request'),
    ('t.ids(100001)', '{"reason": "why"}', 'too_many')
) bad (ids, args, code);
select is(t.refusal($$select payops.act(t.r(), 'things', 'touch', '{1,2}', '{v1}', '{"reason": "why"}')$$),
    'bad_request',
    'each record needs its expected value');
select is(t.refusal($$select payops.act(t.r(), 'things', 'poke', '{1}', '{v1}', '{"reason": "why"}')$$),
    'unknown_action',
    'an unknown action');
begin isolation level repeatable read;
select is(t.refusal('select t.send(t.r(), t.ids(1))'), 'isolation', 'an old snapshot cannot act');
commit;
select is((select count(*) from payops.request) + (select count(*) from payops.audit), 0::bigint,
    'none of them stores anything');

select t.r() as request \gset
select is(t.send(:'request', '{a,bad,a,b}', jsonb_build_object('reason', repeat('好', 4000), 'colour', 'red')), 0,
    'a reason may have 4,000 characters');
select is(array(select id || ' ' || outcome from payops.outcomes(:'request')), '{a done,bad refused,b done}',
    'each record has one outcome');
select is(array(select id from t.touched order by id), '{a,b}', 'and a refusal undoes its own record alone');
select results_eq(
    $$select actor, origin, action, screen, outcome, fields, before, after, request_id from payops.audit
        where ref = 'a'$$,
    format($$values ('ops', 'local', 'touch', 'things', 'done', '{"colour": "red"}'::jsonb, '{"n": 0}'::jsonb,
        '{"n": 1}'::jsonb, %L::uuid)$$, :'request'),
    'the audit says who, from where, what, before and after');
select is((select message ->> 'code' from payops.audit where ref = 'bad'), 'no', 'and why a record was refused');

truncate t.touched;
select t.r() as request \gset
select t.send(:'request', t.ids(250)) as remaining \gset
select ok(:remaining between 150 and 249, 'a bulk action does one chunk at a time');
select is(t.send(:'request', t.ids(250)), :remaining, 'the same request again does nothing');
select is(t.refusal('select t.send(%L, t.ids(249))', :'request'), 'request_conflict', 'another payload is a conflict');
select is(t.refusal($$select t.as('oncall', 'select payops.resume(%%L)', %L)$$, :'request'), 'unknown_request',
    'nobody resumes a colleague''s request');
update payops.action set roles = '{admin}' where screen = 'things';
select is(t.as('ops', 'select payops.resume(%L)', :'request'), '0', 'when the role is lost half way');
select is((select count(*) from payops.outcomes(:'request') where outcome = 'refused'), :remaining::bigint,
    'the rest is refused');
select is((select count(*) from payops.audit where request_id = :'request' and outcome = 'refused'), 1::bigint,
    'in one audit row');
update payops.action set roles = '{operator}' where screen = 'things';

truncate t.touched;
select is(t.all('ops', 'touch', t.ids(250), screen => 'things'), '250 done', 'resuming finishes a request');
select is((select count(distinct id) || '/' || count(*) from t.touched), '250/250', 'each record once');
select is(t.all('ops', 'touch', '{1,busy,2}', screen => 'things'), '3 done',
    'a lock timeout that comes as a cancel only ends the chunk');

begin read only;
select t.preview('ops', 'touch', t.ids(250) || '{foreign,1}', screen => 'things') as shown \gset
commit;
select is(:'shown'::jsonb - 'records',
    '{"totals": [{"count": 250, "amount": "10000", "currency": "CNY"}], "confirm_amount": "10000"}',
    'a preview writes nothing, and sums the records that it applies to');
select is(:'shown'::jsonb #>> '{records,250,refusal,code}', 'not_applicable', 'the others are refused');
select is(t.refusal($$select t.preview('viewer', 'touch', '{1}', screen => 'things')$$), 'role_missing',
    'it needs the role');
select is(t.offers('ops', 'foreign', 'things'), null, 'what does not apply is not offered');

select t.as('viewer', $$select payops.record_refusal('things', 'touch', 'seen', '{"reason": "try"}')$$),
    t.as('ops', $$select payops.record_refusal('things', 'touch', 'seen', '{}')$$);
select is(array(select actor || ' ' || outcome from payops.audit where ref = 'seen'), '{viewer refused}',
    'a refusal at the preview is audited, if there was one');
select t.as('viewer', $$select payops.record_export('orders', 'state:failed', 12)$$);
select is((select actor || ' ' || after from payops.audit where action = 'export'),
    'viewer {"rows": 12, "filter": "state:failed"}',
    'and so is an export');

set timezone = 'Asia/Kathmandu';
set datestyle = 'German';
select is(t.broken(), null, 'the chain verifies in any session');
select * from finish();
