-- pay_base.fee against a computation in whole numbers, which shares no operator with it.
select no_plan();

select is(pay_base.fee(a, rate, fixed, minimum, cap, rounding, decimals)::text, fee, about)
from (values
    (128.00, 0.6, 0, null, null, 'half_up', 2, '0.77', 'a rate'),
    (45.50, 2.9, 0.30, null, null, 'half_up', 2, '1.62', 'a rate and a fixed part'),
    (12.50, 1, 0, null, null, 'half_up', 2, '0.13', 'a half goes up'),
    (12.50, 1, 0, null, null, 'half_even', 2, '0.12', 'or down to the even cent'),
    (13.50, 1, 0, null, null, 'half_even', 2, '0.14', 'or up to it'),
    (13.00, 1, 0, null, null, 'half_even', 2, '0.13', 'an exact odd cent stays'),
    (12.01, 1, 0, null, null, 'up', 2, '0.13', 'up takes any remainder'),
    (12.00, 1, 0, null, null, 'up', 2, '0.12', 'but no exact fee'),
    (12.99, 1, 0, null, null, 'down', 2, '0.12', 'down drops it'),
    (1.00, 0.6, 0, 0.1, null, 'half_up', 2, '0.10', 'the minimum'),
    (99999, 0.6, 0, 0.1, 25, 'half_up', 2, '25.00', 'the cap'),
    (250, 1, 0, null, null, 'half_even', 0, '2', 'yen'),
    (1.250, 1, 0, null, null, 'up', 3, '0.013', 'dinars'),
    (12.01, -1, 0, null, null, 'up', 2, '-0.13', 'a fee given back is rounded by its size'),
    (99999, -0.6, 0, null, 25, 'half_up', 2, '-25.00', 'and capped by it'),
    (100, 0, 0, null, null, 'up', 2, '0.00', 'nothing')
) c (a, rate, fixed, minimum, cap, rounding, decimals, fee, about);

select setseed(0.08);
-- Amounts are in minor units and rates in millionths of a percent. Coarse ones make halves common.
create table drawn as
select (1 + floor(random() * 10 ^ (1 + n % 10)))::bigint * case when n % 3 = 0 then 25 else 1 end as amount,
    case when n % 3 = 0 then floor(random() * 10)::bigint * 1000000 else floor(random() * 3e7)::bigint end as rate,
    (floor(random() * 50) * (random() < 0.5)::integer)::bigint as fixed,
    case when random() < 0.3 then floor(random() * 100)::bigint end as minimum,
    case when random() < 0.3 then 100 + floor(random() * 1e5)::bigint end as cap,
    ('{half_up,half_even,up,down}'::text[])[1 + floor(random() * 4)] as rounding,
    ('{0,2,3,4}'::integer[])[1 + floor(random() * 4)] as decimals,
    case when random() < 0.2 then -1 else 1 end as sign
from generate_series(1, 20000) n;

create table compared as
select d.*, rest, bounded * case when rate + fixed > 0 then sign else 1 end * unit as wanted,
    pay_base.fee(amount * unit, sign * rate * 0.000001, sign * fixed * unit, minimum * unit, cap * unit, rounding,
        decimals) as got
from drawn d,
lateral (select ('1e-' || decimals)::numeric, amount * rate / 100000000 + fixed, amount * rate % 100000000)
    x (unit, whole, rest),
lateral (select whole + (case rounding when 'down' then false when 'up' then rest > 0
    when 'half_up' then rest >= 50000000 else rest > 50000000 or (rest = 50000000 and whole % 2 = 1) end)::integer)
    r (f),
lateral (select case when f < minimum then minimum when f > cap then cap else f end) b (bounded);

select is_empty('select * from compared where got is distinct from wanted limit 5', '20,000 random fees agree');
select is_empty('select * from compared where scale(got) <> decimals limit 5', 'each has its currency''s decimals');
select cmp_ok(count(*), '>', 100::bigint, 'halves were among them: ' || rounding)
from compared where rest = 50000000 group by rounding;

select * from finish();
