-- The ordinary sales of the week. 40_steps.sql says what each step does.

insert into demo.course (course, after, step, args) values
    ('paid', '0', 'order', '{}'),
    ('paid', '9 s', 'paid', '{}'),

    ('paid from the wallet', '0', 'order', '{}'),

    ('declined', '0', 'order', '{}'),
    ('declined', '21 s', 'failed', '{"reason": "insufficient funds at the bank"}'),

    ('abandoned', '0', 'order', '{"send": false}'),
    ('abandoned', '15 min', 'close', '{}'),

    ('refunded', '0', 'order', '{}'),
    ('refunded', '7 s', 'paid', '{}'),
    ('refunded', '19:12:00', 'refund', '{"reason": "七天无理由退货"}'),
    ('refunded', '19:12:40', 'paid', '{}'),

    ('partly refunded', '0', 'order', '{}'),
    ('partly refunded', '11 s', 'paid', '{}'),
    ('partly refunded', '00:47:00', 'refund', '{"share": 0.25, "reason": "one item was out of stock"}'),
    ('partly refunded', '00:47:25', 'paid', '{}'),

    ('transfer', '0', 'transfer', '{}'),

    ('reserved and confirmed', '0', 'try', '{"branch": "goods"}'),
    ('reserved and confirmed', '2 s', 'confirm', '{"branch": "goods"}'),

    ('reserved and cancelled', '0', 'try', '{"branch": "goods"}'),
    ('reserved and cancelled', '3 s', 'cancel', '{"branch": "goods"}');

create function demo.party_name(role text, currency text, number bigint, aspect integer) returns text
language sql stable
return (
    select names[1 + demo.pick(party_name.number, aspect, cardinality(names))]
    from (select array_agg(p.name order by p.number) from demo.party p
          where p.role = party_name.role and p.currency = party_name.currency) found (names)
);

-- Wallets are filled before the first sale, with far more than a week can spend.
create procedure demo.plan_top_ups(first_day date)
language sql set search_path = pg_catalog, pg_temp as $$
    insert into demo.sale (number, course, at, payer, payee, subject, channel, amount, currency)
    select row_number() over (order by p.role, p.number), 'paid',
        first_day + interval '61 min' + p.number * interval '7 min',
        p.name, p.name, '钱包充值', demo.channel_for(p.number, p.currency), 3000 + 500 * demo.pick(p.number, 7, 5),
        p.currency
    from demo.party p
    where p.role in ('saver', 'suspect')
$$;

-- A sale's number tells its day and place, so the days before today are the same whenever the demo is made.
create procedure demo.plan_traffic(first_day date, last_day date)
language sql set search_path = pg_catalog, pg_temp as $$
    insert into demo.sale (number, course, at, payer, payee, subject, channel, amount, wallet, currency, ordinary)
    select s.number, c.course, s.at, payer.name,
        case c.course when 'transfer' then friend.name else p.merchant end,
        case c.course when 'transfer' then 'AA 聚餐' else p.subject end,
        demo.channel_for(s.number, p.currency), a.amount,
        case when c.course = 'paid from the wallet' then a.amount when c.wallet then round(least(a.amount / 4, 28))
            else 0 end,
        p.currency, true
    from generate_series(0, last_day - first_day) day
    cross join lateral (select 34 + demo.pick(day, 8, 12)) d (sales)
    cross join generate_series(0, d.sales - 1) place
    cross join lateral (select 1000 * (day + 1) + place) n (number)
    cross join lateral (
        select n.number, demo.chance(n.number, 1) as luck,
            date_trunc('second', (first_day + day)::timestamptz
                + demo.time_of_day((place + demo.chance(n.number, 0)) / d.sales)) as at
    ) s
    join demo.product p on p.number = demo.pick(s.number, 2, (select count(*) from demo.product))
    cross join lateral (
        select * from (values
            (0.05, 'declined', false), (0.08, 'abandoned', false), (0.11, 'refunded', false),
            (0.14, 'partly refunded', false), (0.20, 'paid', true), (0.21, 'declined', true), (0.22, 'refunded', true),
            (0.25, 'paid from the wallet', true), (0.30, 'transfer', true), (0.33, 'reserved and confirmed', true),
            (0.34, 'reserved and cancelled', true), (1, 'paid', false)
        ) c (below, course, wallet)
        where s.luck < c.below and (not c.wallet or p.currency = 'CNY' and p.price < 100)
        order by c.below limit 1
    ) c
    cross join lateral (select demo.price(s.number, p.price)) a (amount)
    join demo.party payer on payer.name
        = demo.party_name(case when c.wallet then 'saver' else 'buyer' end, p.currency, s.number, 9)
    left join demo.party friend on (friend.role, friend.currency, friend.number) = ('buyer', 'CNY', payer.number)
    where s.at > first_day + interval '2 hours'
$$;
