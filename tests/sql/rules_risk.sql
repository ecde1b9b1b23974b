-- Risk rules in create_order, and the blacklist.
\ir include/rules.sql
select no_plan();

create function t.decided(id text) returns text language plpgsql as $$
begin
    return (select concat_ws(' / ', d.decision, d.matched, d.unjudged) from payops_source.risk_decisions d
        where d.id = decided.id);
end $$;
create function t.list(kind text, value text) returns text language sql
return t.do('oncall', 'add', null, jsonb_build_object('kind', kind, 'value', value), 'blacklist');

select is(t.decided(t.create(5)), null, 'with no rule on, nothing is logged');
select is(t.refusal($$select t.create(5, ip => '1.2.3')$$), 'ip_invalid', 'but a bad address is refused all the same');

select t.rule('large', 'risk', '$.amount >= 100', '{"priority": "1"}'),
    t.rule('huge', 'risk', '$.amount >= 500', '{"action": "reject"}'),
    t.rule('listed', 'risk', '$.blacklisted == true', '{"action": "reject"}'),
    t.rule('errs', 'risk', '1 / ($.amount - 7) > 5', '{"action": "reject", "priority": "0"}');
select is(t.decided(t.create(5)), 'allow', 'an order that no rule matches is logged');
select is(t.decided(t.create(7)), 'allow / errs', 'a rule that errs stops no payment');
select t.create(100) as flagged \gset
select is(t.decided(:'flagged') || ' ' || t.status(:'flagged'), 'flag / large pending', 'a flagged order goes on');
select is((select pay_base.render(event) from payops.story('payment', :'flagged') where subject = 'risk'),
    'flagged by large', 'and its story tells');

select pay.create_order(t.r(), payer, shop, 5, 'CNY', 'no-0') from t.party;
select is(t.refusal($$select pay.create_order(t.r(), payer, shop, 500, 'CNY', 'no-0') from t.party$$), 'order_no_taken',
    'a number that has an order is never answered with a rejection');

select t.r() as request, payer, shop from t.party \gset
select format($$select pay.create_order(%L, %L, %L, 500, 'CNY', 'no-1', wallet_amount => 50)$$, :'request', :'payer',
    :'shop') as huge \gset
select is(t.as('app', :'huge'), 'rejected', 'a rejection is an answer');
select is((select rule || ' / ' || matched from payops_source.risk_decisions where merchant_order_no = 'no-1'),
    'huge / huge, large', 'it is logged, and goes before a flag of any priority');
select is(t.funds(:'payer') || (select count(*) from payops_source.orders where merchant_order_no = 'no-1'),
    '1000.00/0.000', 'nothing is held, and there is no order');
select is(t.refusal($$select pay.send_order(t.r(), 'rejected', 'wechat')$$), 'record_unknown', 'so none can be sent');
select t.approved(t.steer('admin', 'rules', 'disable', 'huge'));
select is(t.as('app', :'huge'), 'rejected', 'the same request gets its first answer, though the rule has gone');
select is((select count(*) from payops_source.risk_decisions
    where merchant_order_no = 'no-1'), 1::bigint, 'logged once');
select matches(pay.create_order(t.r(), :'payer', :'shop', 500, 'CNY', 'no-1'), '^P', 'a new one is judged anew');

select t.r() as request \gset
select t.create(5, 'phone', request => :'request') as before \gset
select is(t.list(kind, value), said, kind || ' ' || value || ': ' || said)
from (values ('device', 'phone', 'done'), ('device', ' phone ', 'already'), ('ip', '203.0.113.9/24', 'done'),
    ('ip', '2001:DB8::1', 'done'), ('ip', '0.0.0.0/0', 'refused network_too_wide'), ('ip', 'x', 'refused ip_invalid'),
    ('ip', '::ffff:0:0/96', 'refused network_too_wide'), ('card', '1', 'refused value_unknown'),
    ('account', 'A0099999', 'refused account_unknown')) e (kind, value, said);
select is(t.create(5, 'phone'), 'rejected', 'a listed device is rejected at once');
select is(t.create(5, 'phone', request => :'request'), :'before', 'but not the retry of an order that was let through');
select is(t.create(5, ip => ip), 'rejected', 'listed: ' || ip)
from unnest('{203.0.113.200,::ffff:203.0.113.1,2001:db8:0::1,203.0.113.7/8}'::text[]) ip;
select isnt(t.create(5, 'other', '203.0.114.1'), 'rejected', 'a neighbour is not');
select is(t.preview('admin', 'add', '{}', '{"code": "x", "group": "risk", "condition": "$.device == \"phone\""}',
    'rules')
    #>> '{notes,1,args,1}', '2', 'a trial sees the devices of recent orders and rejections');
select t.steer('admin', 'blacklist', 'remove', 'device/phone');
select is(t.create(5, 'phone'), 'rejected', 'nobody takes an entry off alone');
select t.approved('done');
select isnt(t.create(5, 'phone'), 'rejected', 'an approver agrees');

select t.wait('1 hour'), t.rule('often', 'risk', '$.orders_last_hour > 2', '{"action": "reject"}');
select is(array(select t.create(n) = 'rejected' from generate_series(1, 4) n), '{f,f,t,t}', 'two orders an hour');
select t.wait('1 hour');
select isnt(t.create(5), 'rejected', 'and more in the next');
select t.list('account', :'shop');
select is(t.create(5), 'rejected', 'an account is listed as payee too');
select is((select array_agg(k order by k) from payops.risk_samples(1) s, jsonb_object_keys(s.facts) k
        where s.created_at = pay_base.now() and not s.ref in (select id from payops_source.risk_decisions
            where decision = 'reject')),
    (select array_agg(k order by k) from jsonb_object_keys(payops.rule_fields('risk', 'payment')) k),
    'the core gives exactly the fields that a condition may name');

select finish();
