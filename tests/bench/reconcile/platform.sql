-- The day's records and postings, as both peers read them. A record that failed has no time but that of its creation.

create or replace view bench.day_record as
select 'payment' as kind, id as ref, status = 'succeeded' as paid, amount, fee, currency
from payops_source.orders
where channel = 'bench' and coalesce(paid_at, created_at) >= :'start' and coalesce(paid_at, created_at) < :'end'
union all
select 'refund', id, status = 'succeeded', amount, fee, currency
from payops_source.refunds
where channel = 'bench' and coalesce(refunded_at, created_at) >= :'start' and coalesce(refunded_at, created_at) < :'end';

create or replace view bench.day_posting as
select kind, ref, amount from payops_source.postings where channel = 'bench' and posted_at >= :'start' and posted_at < :'end';
