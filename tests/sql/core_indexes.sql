-- Every list and look-up on the core's views has an index that serves all of its conditions and its order.
select no_plan();

set enable_seqscan = off;
set enable_bitmapscan = off;
set enable_sort = off;

-- The lines of the plan that would take longer on a bigger table.
create function pg_temp.unindexed(query text) returns setof text language plpgsql as $$
declare
    line text;
begin
    for line in execute 'explain (costs off) ' || query loop
        if line ~ 'Seq Scan|Sort|Filter' then
            return next line;
        end if;
    end loop;
end $$;

select is(array(select pg_temp.unindexed(format($$
        select id from payops_source.%s where %s (created_at, id) < ('2026-12-30', 'P')
        order by created_at desc, id desc limit 50
    $$, name, filter || $$ = 'x' and$$))), '{}', concat_ws(' by ', name || ', newest first', filter))
from (values
    ('orders', '{null,status,channel,payer,payee}'::text[]),
    ('refunds', '{null,status,channel,payer,payee}'),
    ('accounts', '{null,status,kind}'),
    ('flows', '{null,account_id}'),
    ('reservations', '{null,status,account_id,payee}'),
    ('messages', '{null,status}'),
    ('conflicts', '{null}')
) lists (name, filters), unnest(filters) filter;

select is(array(select pg_temp.unindexed(format($$select * from payops_source.%s where %s = 'x'$$, name, key))), '{}',
    format('%s by %s', name, key))
from (values
    ('orders', '{id,channel_ref,trace_id,merchant_order_no}'::text[]),
    ('refunds', '{id,order_id,channel_ref}'),
    ('flows', '{id,ref}'),
    ('postings', '{ref}'),
    ('messages', '{id,ref}'),
    ('history', '{ref}'),
    ('conflicts', '{id,ref}')
) lookups (name, keys), unnest(keys) key;

select is(array(select pg_temp.unindexed('select 1 from payops_source.' || query)), '{}', query)
from unnest(array[
    $$accounts where id = 'x'$$, $$accounts where owner = 'x'$$, $$accounts where name = 'x'$$,
    $$reservations where id = 'x'$$, $$reservations where xid = 'x'$$, $$reservations where order_id = 'x'$$,
    $$orders where id >= 'P2026' and id < 'P2027'$$,
    $$orders where channel = 'x' and paid_at >= '2026-12-30' and paid_at < '2026-12-31'$$,
    $$refunds where channel = 'x' and refunded_at >= '2026-12-30' and refunded_at < '2026-12-31'$$,
    $$postings where channel = 'x' and posted_at >= '2026-12-30' and posted_at < '2026-12-31'$$
]) query;

select * from finish();
