-- What one ticket costs must not depend on how many there are. Rows read are counted, not seconds.
\ir include/tickets.sql
select no_plan();

-- The statistics say that every table is tiny. The bulk actions make their plans while there are no proposals yet.
select t.resolve(t.short(1), 'write_off');
vacuum analyze;

create table t.many as select t.order(100, 1) as id from generate_series(1, 400);
insert into payops.line (delivery_id, partition, place, file, number, record_kind, key, kind, status, order_no, amount,
    currency, fee, fee_currency)
select d.id, 1, row_number() over (), 1, 1, 'payment', m.id, 'payment', 'success', m.id, 100, 'CNY', 2, 'CNY'
from t.many m, payops.delivery d where d.channel = 'wechat';
select payops.judge_records('wechat', array_agg('payment'::text), array_agg(id)) from t.many;
discard plans;
select array_agg(id order by id) as ks from payops.ticket where state = 'pending' \gset
select is(t.all('ops', 'propose', (:'ks'::text[])[2:], '{"resolution": "book_fee"}'), '399 done', 'a bulk proposal');
select is(t.all('finance', 'approve', (:'ks'::text[])[200:]), '201 done', 'and a bulk approval');
select (:'ks'::text[])[1] as k \gset

create function t.rows_read() returns table (name text, count bigint) language sql as $$
    select coalesce(i.indrelid, c.oid)::regclass::text, sum(pg_stat_get_xact_tuples_returned(c.oid))::bigint
    from pg_class c left join pg_index i on i.indexrelid = c.oid
    where c.relnamespace = 'payops'::regnamespace and c.relkind in ('r', 'i') group by 1
$$;

-- The tables of which a statement reads as many rows as there are tickets in any one state.
create function t.scanned(statement text, ticket text) returns text language plpgsql as $$
declare
    before jsonb := (select jsonb_object_agg(name, count) from t.rows_read());
begin
    execute format(statement, ticket);
    return (select string_agg(name, ' ') from t.rows_read() where count - (before ->> name)::bigint >= 190);
end $$;

select is(t.scanned('select count(*) from payops.ticket where id <> %L', :'k'), 'payops.ticket',
    'a scan would be seen');
select is(t.scanned(statement, :'k'), null, statement)
from unnest(array[
    $$select t.offers('ops', %L)$$,
    $$select t.preview('ops', 'propose', array[%L], '{"resolution": "book_fee"}')$$,
    $$select t.propose(%L, 'book_fee')$$,
    $$select t.do('ops', 'comment', %L)$$,
    $$select t.preview('finance', 'approve', array[%L])$$,
    $$select t.do('finance', 'approve', %L)$$,
    $$select t.do('ops', 'reverse', %L)$$,
    $$select t.do('finance', 'approve', t.newest())$$
]) statement;
select is(t.errors((select ref from payops.ticket where id = :'k')), 'recovery -1.00', 'and each of them did its work');
select * from finish();
