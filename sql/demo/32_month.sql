-- The month before the one in which the week begins, and the days between the two. They are thin, and business begins
-- on the 18th, so that the demo opens quickly. That month is closed on the first of the next, and two of its errors are
-- taken up afterwards.

create function demo.closed_month(today date) returns date
language sql immutable
return (date_trunc('month', (today - 6)::timestamp) - interval '1 month')::date;

insert into demo.course (course, after, step, args) values
    ('fee booked in the month', '0', 'order', '{}'),
    ('fee booked in the month', '8 s', 'paid', '{"line": {"fee_rate": 0.01}}'),
    ('fee booked in the month', '3 days', 'ticket',
        '{"by": "ops", "action": "propose", "resolution": "book_fee", "reason": "花呗分期 costs more"}'),
    ('fee booked in the month', '3 days 02:10', 'ticket',
        '{"by": "finance", "action": "approve", "reason": "As in the contract"}'),

    ('paid at the cut-off', '0', 'order', '{}'),
    ('paid at the cut-off', '9 s', 'line', '{}'),
    ('paid at the cut-off', '14 s', 'paid', '{"line": false, "ago": "5 s"}'),

    ('corrected after the closing', '0', 'order', '{}'),
    ('corrected after the closing', '8 s', 'paid', '{"line": {"more": -3}}'),
    ('corrected after the closing', '5 days', 'ticket',
        '{"by": "ops", "action": "propose", "resolution": "write_off", "reason": "Too small to chase"}'),
    ('corrected after the closing', '5 days 01:20', 'ticket',
        '{"by": "finance2", "action": "approve", "reason": "Agreed"}'),

    ('carried forward', '0', 'order', '{}'),
    ('carried forward', '8 s', 'paid', '{"line": {"fee_rate": 0.008}}'),
    ('carried forward', '6 days', 'ticket',
        '{"by": "ops", "action": "propose", "resolution": "book_fee", "reason": "Alipay stands by its rate"}'),

    ('closing', '0', 'period', '{"by": "finance", "action": "close", "reason": "Month end; two errors are carried"}'),
    ('closing', '01:25', 'period', '{"by": "finance2", "action": "approve", "reason": "Agrees with the statements"}');

-- The closed month has a sale a day, and the days after it one a week.
create procedure demo.plan_month(today date)
language sql set search_path = pg_catalog, pg_temp as $$
    with month (first_day, next) as (
        select m, (m + interval '1 month')::date from demo.closed_month(today) m
    ), planned (number, course, at, product, channel, ordinary) as (
        select 9000 + n, case n when 18 then 'refunded' when 21 then 'partly refunded' when 23 then 'declined'
                else 'paid' end,
            date_trunc('second', (m.first_day + n)::timestamptz + demo.time_of_day(demo.chance(9000 + n, 0))),
            n * 5 % 12, null, true
        from month m, generate_series(17, today - 7 - m.first_day) n
        where m.first_day + n < m.next or n % 7 = 0
        union all
        select 9100 + row_number() over (), i.*, false from month m, lateral (values
            ('fee booked in the month', m.first_day + interval '18 days 11:24:05', 7, 'alipay'),
            ('carried forward', m.next - interval '5 days' + interval '16:02:44', 6, 'alipay'),
            ('corrected after the closing', m.next - interval '4 days' + interval '10:37:12', 1, 'alipay'),
            ('paid at the cut-off', m.next - interval '12 s', 0, 'wechat'),
            ('closing', m.next + interval '14:05', 0, null)
        ) i
    )
    insert into demo.sale (number, course, at, payer, payee, subject, channel, amount, currency, ordinary)
    select s.number, s.course, s.at, demo.party_name('buyer', p.currency, s.number, 9), p.merchant, p.subject,
        coalesce(s.channel, demo.channel_for(s.number, p.currency)),
        case when s.ordinary then demo.price(s.number, p.price) else p.price end, p.currency, s.ordinary
    from planned s join demo.product p on p.number = s.product
$$;

-- Statements come as ranges of days. Alipay's first three are loaded by hand, and in time to be worked in the month.
create view demo.range_statement as
select s.channel, s.first_date, s.date, s.date + interval '1 day 09:00' as at, s.login
from demo.week w
cross join lateral (select m, (m + interval '1 month')::date from demo.closed_month(w.today) m) m (first_day, next)
cross join lateral (
    values ('alipay', m.first_day + 17, m.first_day + 19, 'ops'), ('alipay', m.first_day + 20, m.next - 1, 'worker'),
        ('wechat', m.first_day + 17, m.next - 1, 'worker'), ('stripe', m.first_day + 17, m.next - 1, 'worker')
    union all
    select c, m.next, w.today - 7, 'worker' from unnest('{wechat,alipay,stripe}'::text[]) c where m.next < w.today - 6
) s (channel, first_date, date, login);

-- As the worker does every night.
create procedure demo.summarise()
language plpgsql set search_path = pg_catalog, pg_temp set plan_cache_mode = auto set enable_seqscan = on as $$
begin
    perform payops.summarise_ledger(payops.accounting_today() - 1);
    perform payops.summarise_business(payops.books_first_day(), payops.accounting_today() - 1);
end $$;
