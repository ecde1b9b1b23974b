-- Replies that are well formed, and still must not settle a record by themselves.
\ir include/repairs.sql
select no_plan();

create function scene.question(id text) returns jsonb language plpgsql as $$
begin
    return jsonb_path_query_first(scene.questions(), '$[*] ? (@.id == $id)', jsonb_build_object('id', id));
end $$;

create function scene.paid(id text, fields jsonb) returns text language sql
return scene.reply(scene.question(id), '{"status": "paid", "amount": "100.00", "currency": "CNY"}' || fields);

-- A query that a resend overtakes
select scene.refund() as refund \gset
select scene.question(:'refund') as slow \gset
select scene.answer(:'refund', 'not_found'), scene.do('resend', :'refund') \gset
select scene.answer(:'refund', 'pending', request => scene.claim(:'refund')) \gset
select matches(scene.reply(:'slow', '{"status": "failed"}'), 'resent', 'a query from before a resend is out of date');
select is(scene.sweep(), '', 'so the refund is not failed while it is being paid');
select scene.later() \gset
select is(scene.reply(scene.question(:'refund'), '{"status": "failed"}'), null, 'a later query is believed');
select is(scene.sweep(), 'done', 'and settles it');

select scene.refund() as refund \gset
select scene.question(:'refund') as slow \gset
select scene.answer(:'refund', 'not_found'), scene.do('resend', :'refund'), scene.claim(:'refund') as resend \gset
select matches(scene.reply(:'slow', '{"status": "failed"}'), 'resent', 'nor is one that crosses the resend');
select is(scene.reply(:'slow'::jsonb || jsonb_build_object('request_id', gen_random_uuid()),
    '{"status": "paid", "amount": "40.00", "currency": "CNY"}'), null, 'but paid is never out of date');
select scene.answer(:'refund', 'paid', 40, request => :resend), scene.sweep() \gset

-- Another payment's answer
select matches(scene.paid(scene.order(), '{"paid_at": "2021-12-30T13:00:00Z"}'), 'before the record',
    'a payment cannot be older than its order');
select is(scene.sweep(), '', 'and is not booked on a day that nobody will reconcile');

select scene.order() as first \gset
select is(scene.paid(:'first', '{"channel_ref": "wx-1"}'), null, 'one order is paid');
select matches(scene.paid(scene.order(), '{"channel_ref": "wx-1"}'), 'another order', 'its reference pays no second');
select is(scene.sweep(), 'done', 'so one is settled');
select scene.order() as called \gset
select scene.callback(:'called') \gset
select matches(scene.paid(scene.order(), jsonb_build_object('channel_ref', 'wx-' || :'called')), 'another order',
    'nor does the reference of an order that a callback settled');

-- The fee moves money too
select scene.order() as costly \gset
select scene.paid(:'costly', '{"fee": "999999.00"}') \gset
select is(scene.sweep() || scene.offers(:'costly'), 'succeed* query', 'limited leaves a huge fee to on-call');

select * from finish();
