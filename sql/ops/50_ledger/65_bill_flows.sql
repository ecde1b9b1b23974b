-- The flows of a bill, each with the number that the merchant gave its order.

do $$
begin
    -- Those of the orders $1 that pay the account $2.
    perform payops.write_reader('merchant_numbers', 'text[], text', 'table (id text, number text)',
        case when payops.source_has('orders', 'merchant_order_no') and payops.source_has('orders', 'payee') then format(
            'select s.id::text collate "default", s.merchant_order_no::text collate "default"
            from payops_source.orders s where %s and s.payee::text = $2',
            payops.source_key_test('orders', 'id', '$1')) end, 1000);
end
$$;

-- An account's flows of these days, oldest first; or its `latest` ones, newest first.
create or replace function payops.flows_in_days(account text, first_day date, last_day date, latest integer)
returns table (id text, created_at timestamptz, kind text, ref text, amount numeric, currency text,
    balance_after numeric, memo text)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if payops.has_flows() then
        return query execute format(
            'select %s from payops_source.flows s where %s and %s order by s.account_id %4$s, s.created_at %4$s,
                s.id %4$s limit $4',
            (select string_agg(payops.source_expression('flows', c.name)
                    || case when c.name in ('id', 'kind', 'ref', 'memo') then ' collate "default"' else '' end,
                    ', ' order by c.place)
                from unnest('{id,created_at,kind,ref,amount,currency,balance_after,memo}'::text[])
                    with ordinality c (name, place)),
            payops.source_key_test('flows', 'account_id', '$1'), payops.within_day('flows', 's'),
            case when latest is null then 'asc' else 'desc' end)
        using array[account], payops.books_start(first_day), payops.books_start(last_day + 1), latest;
    end if;
end $$;

-- The merchant's number of each of these that is one of its orders, and of each that is a refund of one. Where a
-- source numbers orders and refunds alike, a ref may be both.
create or replace function payops.numbers_of_refs(refs text[], account text)
returns table (ref text, of_order text, of_refund text)
language sql stable set search_path = pg_catalog, pg_temp as $$
    with named as materialized (
        select r.ref, r.ref as order_id, true as is_order from unnest(refs) r (ref)
        union all
        select r.id, r.order_id, false from payops.refunds_by_id(refs) r
    )
    select n.ref, min(m.number) filter (where n.is_order), min(m.number) filter (where not n.is_order)
    from named n join payops.merchant_numbers(array(select o.order_id from named o), account) m on m.id = n.order_id
    group by n.ref
$$;

-- The orders are looked up some thousands at a time, as they need not lie where the flows do.
create or replace function payops.bill_flows(bill text, latest integer default null)
returns table (id text, created_at timestamptz, kind text, ref text, merchant_order_no text, amount numeric,
    currency text, balance_after numeric, memo text)
language sql stable security definer set search_path = pg_catalog, pg_temp set jit = off set work_mem = '64MB' as $$
    select f.id, f.created_at, f.kind, f.ref, f.number, f.amount, f.currency, f.balance_after, f.memo
    from payops.bill_named(bill) b, lateral (
        with flow as materialized (
            select * from payops.flows_in_days((b.account).id, b.first_day, b.last_day, latest) with ordinality
        ), batch as (
            select f.ordinality / 5000 as place, array_agg(distinct f.ref collate "C") as refs from flow f group by 1
        ), known as materialized (
            select c.place, n.* from batch c, payops.numbers_of_refs(c.refs collate "default", (b.account).id) n
        )
        select f.*, case
                when f.kind = 'payment' then k.of_order
                when f.kind = 'refund' then k.of_refund
                when f.kind in ('payout', 'transfer') or k.of_order <> k.of_refund then null
                else coalesce(k.of_order, k.of_refund) end as number
        from flow f left join known k on (k.place, k.ref) = (f.ordinality / 5000, f.ref)
    ) f
    order by f.ordinality
$$;

grant execute on function payops.bill_flows(text, integer) to payops_viewer;
