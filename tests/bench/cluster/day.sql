-- A day of paid orders with their postings, written straight into the core. Prints the statement, in which
-- one line in 10,000 is a yuan higher.
insert into pay.order (id, shard, created_at, updated_at, paid_at, version, status, amount, charged, currency, channel,
    channel_ref, fee, refunded, clawed_back, payer, payee, payer_name, payee_name, merchant_order_no)
select pay.dated_id('P', shard, n, at), shard, at, at, at, 3, 'succeeded', amount, amount, 'CNY', 'bench', 'c' || n,
    0.60, 0, 0, pay.short_id('A', shard, 1), 'A0000002', 'payer', 'payee', n
from generate_series(1, :lines) n,
    lateral (select (n % 100)::smallint,
                 :'day'::date::timestamp at time zone 'UTC' + (n - 1) * interval '1 day' / :lines,
                 (200 + n::bigint * 7919 % 99800) * 0.01) v (shard, at, amount);

insert into pay.posting (posted_at, journal_id, shard, ref, kind, channel, currency, amount)
select paid_at, merchant_order_no::bigint, shard, id, 'payment', channel, currency, amount from pay.order;

copy (
    select id as order_no, channel_ref, amount + (merchant_order_no::bigint % 10000 = 1)::integer as amount,
        fee, currency
    from pay.order
) to stdout (format csv, header);
