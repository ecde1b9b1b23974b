-- Fee schedules. The channels' say what demo.fee does; the merchants' hold from before the first sale.

create procedure demo.open_fees(today date)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    first_day constant date := pay_base.now()::date;
begin
    perform payops.store_schedule(to_jsonb(s) || '{"rounding": "half_up", "tolerance": 0.01}', null)
    from (values
        ('wechat', 'payment', 'CNY', first_day, 0.6, 0.00),
        ('wechat', 'refund', 'CNY', first_day, -0.6, 0.00),
        ('alipay', 'payment', 'CNY', first_day, 0.6, 0.00),
        ('stripe', 'payment', 'USD', first_day, 2.9, 0.30),
        ('stripe', 'payment', 'USD', today + 30, 2.7, 0.30)
    ) s (channel, kind, currency, starts_on, rate, fixed);
    perform payops.store_schedule(to_jsonb(s) || jsonb_build_object('starts_on', first_day), null)
    from (values
        ('*', 'CNY', 1, 0.00, 0.10, null, 'half_up'),
        ('*', 'USD', 3.4, 0.35, null, null, 'half_up'),
        (demo.account_of('星河数码'), 'CNY', 0.85, 0.00, null, 50.00, 'half_even')
    ) s (account_id, currency, rate, fixed, minimum, cap, rounding);
end $$;
