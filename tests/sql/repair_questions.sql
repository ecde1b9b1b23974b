-- When the worker asks a channel, and which replies are evidence.
\ir include/repairs.sql
select no_plan();

select scene.order() as id, scene.order(channel => 'alipay'), scene.pending() \gset
select pay.send_order(gen_random_uuid(), scene.pending()) \gset
select scene.questions() as asked \gset
select is(jsonb_path_query_array(:'asked', '$[*].id'), jsonb_build_array(:'id'::text),
    'only what is overdue at this channel is asked about');
select is(scene.questions(), '[]', 'and by one worker');
select pay_base.now() + interval '90 days' as far_ahead \gset
update pay.order set created_at = :'far_ahead' where id <> :'id';

create function scene.another(question jsonb) returns jsonb language sql
return question || jsonb_build_object('request_id', gen_random_uuid());

select is(scene.reply(scene.another(:'asked'::jsonb -> 0),
    '{"status": "paid", "amount": "100.00", "currency": "CNY"}'::jsonb || fields::jsonb) ~ fault, true, fields)
from (values
    ('{"id": "P2"}', 'another record'), ('{"id": null}', 'another record'), ('{"entity": "refund"}', 'another record'),
    ('{"channel": "alipay"}', 'another record'), ('{"request_id": "1"}', 'another request'),
    ('{"status": "PAID"}', 'status'), ('{"status": "no_answer"}', 'status'), ('{"status": ["paid"]}', 'status'),
    ('{"amount": 100}', 'no string'), ('{"amount": null}', 'decimal'), ('{"amount": "1e2"}', 'decimal'),
    ('{"amount": "NaN"}', 'decimal'), ('{"amount": "-100"}', 'decimal'), ('{"amount": "0"}', 'positive'),
    ('{"amount": "100.001"}', 'decimals'), ('{"fee": "x"}', 'decimal'), ('{"currency": "RMB"}', 'ISO'),
    ('{"currency": null}', 'ISO'), ('{"paid_at": "now"}', 'offset'), ('{"paid_at": "2024-12-30T12:00:00"}', 'offset'),
    ('{"paid_at": "2024-02-31T12:00:00Z"}', 'offset'), ('{"paid_at": "2124-12-30T12:00:00Z"}', 'future'),
    (jsonb_build_object('channel_ref', repeat('9', 201))::text, '200')
) bad (fields, fault);
select is(array(select distinct answer from payops.channel_answer), '{no_answer}', 'none of those is evidence');
select is(scene.sweep(), '', 'or moves money');

-- A gateway that has fallen silent
select scene.order(), scene.order(), scene.later('7 hours') \gset
select is(scene.questions(), '[]', 'a silent gateway is left to rest');
select scene.do('query', :'id') \gset
select is(scene.as_login('worker', $$select id from payops.claim_questions('wechat', false, 9, 1000, '1 minute')$$),
    :'id',
    'but not by what a person asks');
update payops.gateway set rests_until = now() - interval '1 second';
select scene.questions() as asked \gset
select is(jsonb_array_length(:'asked') || '/' || jsonb_array_length(scene.questions()), '1/0',
    'then one question tries it');
select is(scene.reply(:'asked'::jsonb -> 0, '{"status": "pending"}'), null, 'and an answer');
select scene.questions() as asked \gset
select is(jsonb_array_length(:'asked'), 1, 'ends the rest');
update payops.overdue set ask_at = 'infinity' where ref <> :'asked'::jsonb #>> '{0,id}';

-- A record's back-off
create function scene.minutes_until_asked(question jsonb) returns integer language plpgsql as $$
begin
    perform scene.reply(scene.another(question), '{"status": "pending"}');
    for minutes in 1 .. 20 loop
        perform scene.later('1 minute');
        if scene.questions() <> '[]' then
            return minutes;
        end if;
    end loop;
    return null;
end $$;
select is(array(select scene.minutes_until_asked(:'asked'::jsonb -> 0) from generate_series(1, 4)), '{1,2,4,8}',
    'the pause doubles');
select is((select count(*) from payops.evidence_of('order', :'asked'::jsonb #>> '{0,id}')), 2::bigint,
    'of equal answers, the first and the last are shown');
select scene.reply(:'asked'::jsonb -> 0, '{"status": "failed"}'), scene.later('1 day') \gset
select is(scene.questions(), '[]', 'and a final answer ends the asking');

-- The rate limit, at a rate too low to fill the bucket while this runs
select count(scene.order()) from generate_series(1, 4) \gset
update payops.gateway set turns = 2;
select is(jsonb_array_length(scene.questions(0.0001)) || '/' || jsonb_array_length(scene.questions(0.0001)), '1/0',
    'the worker''s own queries leave a turn');
select matches(pay_base.render(scene.preview('query', array(select id from payops.stuck where recommended = 'query'))
    #> '{notes,0}'), '^\d+ × query, which the worker will carry to wechat', 'a bulk preview counts the questions');
select scene.act('query', array(select id from payops.stuck where recommended = 'query')) \gset
select is(array(
    select scene.as_login('worker', $$select count(*) from payops.claim_questions('wechat', false, 9, 0.0001,
        '1 minute')$$)
    from generate_series(1, 2)), '{1,0}', 'which is a person''s, who is held to the limit too');

select * from finish();
