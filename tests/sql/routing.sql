-- Routes, breakers, fallback and pins.
\ir include/rules.sql
select no_plan();

create function t.route(channel text, weight integer) returns text language sql
return t.approved(t.steer('admin', 'channels', 'route', channel,
    jsonb_build_object('weight', weight::text, 'currencies', 'cny')));
create function t.breaker() returns text language sql
return (select breaker from payops.channel_health where channel = 'wechat');
create function t.routed(channel text default null) returns text language sql
return pay.route_order(t.r(), t.create(1, channel => channel));
create function t.share() returns numeric language sql
return (select avg((t.routed() = 'wechat')::integer) from generate_series(1, 300));
create function t.calls(count integer, outcome text, latency integer default 100, channel text default 'wechat')
returns void language plpgsql as $$
declare
    id text;
begin
    for n in 1 .. count loop
        perform t.wait('10 ms');
        id := t.create(1, channel => channel);
        perform pay.send_order(t.r(), id);
        assert pay.report_call(t.r(), id, channel, outcome, latency) = 'done';
    end loop;
end $$;
create function t.pin(side text, length text) returns text language sql
return t.steer('oncall', 'channels', 'pin', 'wechat', jsonb_build_object('to', side, 'for', length));

select is(t.refusal('select t.routed()'), 'no_route', 'with no routes there is no choice');
select is(t.routed('bank'), 'bank', 'but an order keeps a channel of its own');
select is(t.pin('open', '5m'), 'refused no_route', 'and there is no breaker to pin');
select t.steer('admin', 'channels', 'route', 'wechat', '{"weight": "75", "currencies": "CNY"}');
select is(t.breaker(), null, 'one admin cannot send money another way');
select is(t.approved('done') || t.route('alipay', 25), 'donedone', 'an approver agrees');
select is(t.steer('admin', 'channels', 'route', 'alipay', '{"weight": "1", "currencies": "CNY,XYZ"}'),
    'refused bad_currency', 'a route names real currencies');
select ok(t.share() between 0.67 and 0.83, 'orders follow the weights');
select t.account('Joe', currency => 'USD') as joe \gset
select is(t.refusal($$select pay.route_order(t.r(), pay.create_order(t.r(), %1$L, %1$L, 1, 'USD', 'u'))$$, :'joe'),
    'no_route', 'and their currency');

select t.calls(5, 'answered', 100, 'alipay'), t.calls(50, 'answered', 5600), t.wait('1 s'), t.calls(1, 'answered',
    5600);
select is((select share from payops.channel_health where channel = 'wechat'), 33, 'a slow channel gets less');
select ok(t.share() between 0.25 and 0.41, 'as the screen says');
select t.calls(48, 'failed', 5600), t.wait('1 s'), t.calls(1, 'failed', 5600);
select is((select concat_ws(' ', breaker, calls, failures, share) from payops.channel_health where channel = 'wechat'),
    'closed 100 49 13', 'one that fails gets less still, and 49 failures in 100 leave it closed');

select t.sent(payer, shop, 1) as straggler, t.create(1, channel => 'wechat') as waiting from t.party \gset
select pay.route_order(t.r(), :'waiting'), t.calls(1, 'failed');
select is(t.breaker(), 'open', 'the 50th opens it');
select is(t.refusal('select pay.send_order(t.r(), %L)', :'waiting'), 'breaker_open', 'nothing more is sent there');
select is(pay.route_order(t.r(), :'waiting'), 'alipay', 'an order that was not sent falls back');
select is(t.refusal('select pay.route_order(t.r(), %L)', :'straggler'), 'not_pending', 'one that was sent does not');
select t.wait('29.9 s');
select is(t.breaker(), 'open', 'it stays open');
select t.wait('0.1 s');
select is(t.breaker(), 'half_open', 'for 30 seconds');
select is(t.succeed(:'straggler', 1), 'done', 'results are taken all along');
select t.calls(4, 'failed'), t.calls(5, 'answered');
select is(t.breaker(), 'half_open', 'a call from before is no trial');
select t.calls(1, 'failed');
select is(t.breaker(), 'open', 'half of the trials fail, and it opens again');
select t.wait('30 s');
select is((select count(*) filter (where t.routed('wechat') = 'wechat') from generate_series(1, 15)), 10::bigint,
    'half-open, it lets ten through');
select t.wait('30 s'), t.calls(6, 'answered');
select is(t.breaker(), 'closed', 'and more if those never end; six good ones close it');
select t.calls(99, 'failed');
select is(t.breaker(), 'closed', 'it then needs a hundred calls again');
select t.wait('10 ms');
select pay.report_failure(t.r(), 'payment', t.sent(payer, shop, 1)) from t.party;
select is(t.breaker(), 'open', 'a result stands in for a call that was not reported');

select is(t.pin('closed', length), 'refused bad_length', 'no pin for ' || length)
from unnest('{25h,0m,ever,-1h,5}'::text[]) length;
select is(t.pin('closed', '10 s'), 'done', 'on-call pins it closed');
select is(t.routed('wechat'), 'wechat', 'which lets orders through');
select t.wait('10 s');
select is(t.breaker(), 'open', 'for the stated time');
select t.wait('20 s'), t.calls(6, 'answered'), t.pin('open', '2h'), t.wait('119 min');
select is(t.routed('wechat'), 'alipay', 'pinned open, a sound channel takes nothing');
select is(t.steer('oncall', 'channels', 'unpin', 'wechat'), 'done', 'until it is unpinned');

select t.create(1, channel => 'wechat') as id, t.r() as request \gset
select is(pay.route_order(:'request', :'id'), 'wechat', 'an order is routed');
select is(t.refusal($$select pay.report_call(t.r(), %L, 'wechat', 'failed')$$, :'id'), 'not_sent', 'no request yet');
select is(pay.report_call(t.r(), :'id', 'wechat', 'not_sent'), 'done', 'the service cannot connect');
select is(pay.route_order(t.r(), :'id'), 'alipay', 'and gets another channel');
select is(pay.route_order(:'request', :'id'), 'wechat', 'a repeated request gets its first answer');
select is(pay.report_call(t.r(), :'id', 'wechat', 'not_sent'), 'already', 'a late report is not laid on the new one');
select pay.report_call(t.r(), :'id', 'alipay', 'not_sent');
select is(t.refusal('select pay.route_order(t.r(), %L)', :'id'), 'no_route', 'none is tried twice');

select t.sent(payer, shop, 1) as id from t.party \gset
select pay.report_call(t.r(), :'id', 'wechat', 'answered', 5), pay.report_failure(t.r(), 'payment', :'id', 'no funds');
select is((select array_agg(ok) from pay.channel_call
    where order_id = :'id'), '{t}', 'a decline is not the channel''s fault');
select t.approved(t.steer('admin', 'channels', 'unroute', 'wechat'));
select is(concat(t.breaker(), t.share()::integer), '0', 'a route can be removed');
select is(t.broken(), null, 'the books and the chain are sound');

select finish();
