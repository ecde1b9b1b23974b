-- The payouts of the week. They are one merchant's, who has no ordinary sales, so no refund can find its money gone.
-- A payout's id stands in its sale's `order_id`, and the steps of 40_steps.sql take it from there.

insert into demo.party (name, number, role, currency) values ('南山花店', 100, 'merchant', 'CNY');

insert into demo.course (course, after, step, args)
select course, '0', 'payout', '{}' from unnest(array[
    'paid out', 'payout failed', 'payout callback lost', 'payout failure lost', 'payout unknown to the channel',
    'payout pending', 'payout unanswered'
]) course;

insert into demo.course (course, after, step, args) values
    ('settled', '0', 'payout', '{"reserve": 6000}'),
    ('settled', '14 min', 'paid', '{}'),
    ('paid out', '3 min', 'paid', '{}'),
    ('payout failed', '6 min', 'failed', '{"reason": "收款户名不符"}'),
    ('payout callback lost', '10 min', 'answer', '{"answer": "paid"}'),
    ('payout failure lost', '10 min', 'answer', '{"answer": "failed"}'),
    ('payout unknown to the channel', '10 min', 'answer', '{"answer": "not_found"}'),
    ('payout pending', '10 min', 'answer', '{"answer": "pending"}'),
    ('payout unanswered', '10 min', 'answer', '{"answer": "no_answer"}');

-- `day` and `at` are as in demo.incident.
create procedure demo.plan_payouts(today date, until timestamptz)
language sql set search_path = pg_catalog, pg_temp as $$
    insert into demo.sale (number, course, at, payer, payee, subject, channel, amount, currency)
    select 900 + row_number() over (), p.course, coalesce((today + p.day)::timestamptz + p.at, until - p.at),
        demo.party_name('buyer', 'CNY', 900, 9), '南山花店', p.subject, 'alipay', p.amount, 'CNY'
    from (values
        ('paid', -6, interval '14:26:40', '婚礼花艺', 8600),
        ('settled', -5, '10:00:02', null, 0),
        ('payout failed', -4, '11:18:27', '提现', 1200),
        ('paid out', -4, '15:42:09', '提现', 1200),
        ('payout callback lost', null, '02:21:30', '提现', 800),
        ('payout failure lost', null, '02:33:10', '提现', 450),
        ('payout unknown to the channel', null, '02:48:45', '提现', 600),
        ('payout pending', null, '03:05:20', '提现', 1500),
        ('payout unanswered', null, '03:26:55', '提现', 300)
    ) p (course, day, at, subject, amount)
$$;

-- Makes and sends a payout of the sale's amount, or with a `reserve` the settlement of the day before.
create procedure demo.pay_out(sale demo.sale, args jsonb)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    account text := demo.account_of(sale.payee);
    bank text := (select l.id from pay.linked_account l where l.account_id = account);
begin
    sale.order_id := case when args ? 'reserve'
        then pay.settle_merchant(demo.request(), account, bank, (sale.at::date - 1)::text, sale.at::date, sale.channel,
            (args ->> 'reserve')::numeric)
        else pay.create_payout(demo.request(), account, bank, sale.amount, sale.currency, 'WD-' || sale.number,
            sale.channel, sale.subject)
    end;
    perform pay.send_payout(demo.request(), sale.order_id);
    sale.amount := (select p.amount from pay.payout p where p.id = sale.order_id);
    update demo.sale s set order_id = sale.order_id, amount = sale.amount where s.number = sale.number;
end $$;
