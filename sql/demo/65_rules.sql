-- Rules and routes. They are in place before the week begins, and reject none of its sales.

create procedure demo.open_rules()
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    update payops.rule_stream set read_until = (select w.today - 6 from demo.week w) - interval '1 second';
    update payops.rule set changed_at = pay_base.now();
    perform payops.store_rule(r.code, to_jsonb(r) || '{"kind": "payment"}', 'admin')
    from (values
        ('blacklisted', 'risk', 10, 'reject', true, '$.blacklisted == true', 'On the blacklist'),
        ('large_order', 'risk', 20, 'flag', true, '$.amount >= 5000', 'Worth a look before it ships'),
        ('card_testing', 'risk', 30, 'reject', false, '$.orders_last_hour > 10 && $.amount < 5', 'Many small orders'),
        ('order_number', 'format', 10, 'flag', true, '!($.merchant_order_no like_regex "^[A-Za-z0-9_-]{1,32}$")',
            'A number that a channel may refuse'),
        ('wallet_top_up', 'audit', 60, 'flag', true, '$.paid == true && $.payer == $.payee && $.amount >= 4500',
            'Large top-up')
    ) r (code, "group", priority, action, is_on, condition, about);
    perform payops.steer('route', r.channel, to_jsonb(r))
    from (values ('wechat', 60, '{CNY}'::text[]), ('alipay', 40, '{CNY}'), ('stripe', 100, '{USD}'))
        r (channel, weight, currencies);
    perform payops.steer('blacklist', e.kind || '/' || e.value, to_jsonb(e))
    from (values
        ('device', 'emulator-5554', 'ops', 'Seen in three chargebacks'),
        ('ip', '203.0.113.0/24', 'oncall', 'Card testing')
    ) e (kind, value, added_by, reason);
end $$;

-- Two attempts from the blacklist, and the worker's passes over the week.
create procedure demo.close_rules()
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    director constant text := session_user;
begin
    perform pay.create_order(demo.request(), demo.account_of(demo.party_name('buyer', 'CNY', a.number, 9)),
        demo.account_of('星河数码'), a.amount, 'CNY', demo.merchant_order_no(pay_base.now(), a.number),
        device => a.device, ip => a.ip)
    from (values (97, 1377, 'emulator-5554', '198.51.100.23'), (98, 1, 'f3a9c1d0', '203.0.113.77'))
        a (number, amount, device, ip);
    perform demo.become('worker');
    while payops.run_rules() loop
    end loop;
    perform demo.become(director);
    -- What was running beside the play began at no time of its clock.
    update payops.rule_pass set running = '{}';
end $$;
