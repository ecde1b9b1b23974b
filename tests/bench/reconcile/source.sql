-- A team's own tables behind the source contract, and the invented days that fill them and the statements.

create schema bench;

-- What happened on each of `days` days. Each fault strikes one movement in 10,000, and `wrong_fees` strikes them all.
-- Ids are as long as the bundled core's, and like those they are not in the order of time.
create function bench.movements(first_day date, days integer, lines integer, wrong_fees boolean)
returns table (day date, kind text, ref text, order_no text, channel_ref text, at timestamp, amount numeric,
    fee numeric, fault text)
language sql immutable
begin atomic
    select d.day, k.kind, k.letter || d.digits || (10 + n * 37 % 64) || (1000000000 + n),
        'P' || d.digits || (10 + k.paid * 37 % 64) || (1000000000 + k.paid),
        '4200000001' || d.digits || (1000000000 + n), d.day + (n - 1) * 86400 / lines * interval '1 second',
        k.cents * 0.01, k.sign * (k.cents * 6 / 1000) * 0.01,
        case when wrong_fees then 'fee_mismatch' else
            (array['platform_missing', 'platform_amount_low', 'platform_amount_high', 'fee_mismatch', 'status_mismatch',
                'currency_mismatch', 'duplicate', 'ledger_mismatch', 'pool'])[n % 10007 - 500] end
    from (
        select first_day + i as day, translate((first_day + i)::text, '-', '') as digits, i
        from generate_series(0, days - 1) i offset 0
    ) d,
    lateral (select generate_series(1::bigint, lines) as n where d.i >= 0) s,
    lateral (
        select case when n % 19 = 0 then 'refund' else 'payment' end as kind,
            case when n % 19 = 0 then 'R' else 'P' end as letter, case when n % 19 = 0 then -1 else 1 end as sign,
            case when n % 19 = 0 then n - 1 else n end as paid, 200 + n * 7919 % 99800 as cents
    ) k;
end;

create view bench.movement as
select * from bench.movements(:'first_day', :days, :lines, :wrong_fees);

create view bench.record as
select kind, ref as id, order_no, greatest(at - interval '5 seconds', day) at time zone 'Asia/Shanghai' as created_at,
    case when fault = 'status_mismatch' then 'failed' else 'succeeded' end as status,
    case fault when 'platform_amount_low' then amount - 1 when 'platform_amount_high' then amount + 1 else amount end as amount,
    case when fault = 'currency_mismatch' then 'USD' else 'CNY' end as currency, 'bench'::text as channel, channel_ref,
    case when fault = 'fee_mismatch' then fee + 0.01 else fee end as fee,
    case when fault is distinct from 'status_mismatch' then at at time zone 'Asia/Shanghai' end as done_at, fault
from bench.movement
where fault is distinct from 'platform_missing';

create table bench.orders as
select id collate "C", created_at, status, amount, currency, channel, channel_ref collate "C", fee, done_at as paid_at
from bench.record where kind = 'payment';

create table bench.refunds as
select id collate "C", order_no collate "C" as order_id, created_at, status, amount, currency, channel,
    channel_ref collate "C", fee, done_at as refunded_at
from bench.record where kind = 'refund';

create table bench.postings as
select kind, id collate "C" as ref, channel, done_at as posted_at,
    case when fault = 'ledger_mismatch' then amount - 1 else amount end as amount
from bench.record where done_at is not null;

set maintenance_work_mem = '1GB';
alter table bench.orders add primary key (id);
alter table bench.refunds add primary key (id);
create index on bench.orders (channel, paid_at);
create index on bench.refunds (channel, refunded_at);
create index on bench.postings (channel, posted_at);
create index on bench.orders (channel_ref);
create index on bench.refunds (channel_ref);
create index on bench.refunds (order_id);
create index on bench.postings (ref);

create view payops_source.orders as select * from bench.orders;
create view payops_source.refunds as select * from bench.refunds;
create view payops_source.postings as select * from bench.postings;

-- What every way of reconciling must find.
create table bench.planted as
select day, kind, ref, fault as type,
    case when fault = 'fee_mismatch' then 0.01 else case kind when 'refund' then -1 else 1 end * case fault
        when 'platform_amount_low' then 1 when 'platform_amount_high' then -1 when 'ledger_mismatch' then 1
        when 'currency_mismatch' then 0 when 'pool' then -amount else amount end
    end as difference
from bench.movement
where fault is not null;

create view bench.line as
select day, kind, ref, order_no, case when copy = 2 then channel_ref || '2' else channel_ref end as channel_ref, at, amount, fee
from (select *, generate_series(1, case when fault = 'duplicate' then 2 else 1 end) as copy from bench.movement) m
where fault is distinct from 'pool';

vacuum (freeze, analyze) bench.orders, bench.refunds, bench.postings, bench.planted;
