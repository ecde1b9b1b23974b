-- How the business totals read the source's records and their postings: functions written to fit it.

create or replace function payops.business_views()
returns table (kind text, view_name text, paid_at text, usable boolean)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select v.*, payops.source_has(v.view_name, v.paid_at) and payops.source_has(v.view_name, 'channel')
    from (values ('payment', 'orders', 'paid_at'), ('refund', 'refunds', 'refunded_at'),
        ('payout', 'payouts', 'paid_at')) v (kind, view_name, paid_at)
$$;

-- A query for the paid records of every kind: those named in $1, or else those paid from $1 up to $2 at one of the
-- channels $3 or at none.
create or replace function payops.paid_records_query(by_id boolean) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
    select string_agg(format($sql$
        select %L, %s collate "default", %s, coalesce(%s, '') collate "default", coalesce(%s, '') collate "default",
            %s, %s, %s, coalesce(%s, '') collate "default", %s::numeric
        from payops_source.%I s where %s and %s$sql$,
        v.kind, payops.source_expression(v.view_name, 'id'), payops.source_expression(v.view_name, v.paid_at),
        payops.source_expression(v.view_name, 'channel'), payops.source_expression(v.view_name, 'currency'),
        payops.source_expression(v.view_name, 'amount'), payops.source_expression(v.view_name, 'charged'),
        payops.source_expression(v.view_name, 'fee'), payops.source_expression(v.view_name, 'fee_currency'),
        payops.source_expression(v.view_name, case v.kind when 'payment' then 'merchant_fee' else 'none' end),
        v.view_name, payops.source_state_test(v.view_name, payops.paid_states()),
        case when by_id then payops.source_key_test(v.view_name, 'id', '$1')
        else format('s.%1$I >= %2$s and s.%1$I < %3$s and (%4$s or s.channel is null)', v.paid_at,
            payops.source_time(v.view_name, v.paid_at, '$1'), payops.source_time(v.view_name, v.paid_at, '$2'),
            payops.source_key_test(v.view_name, 'channel', '$3')) end), ' union all ')
    from payops.business_views() v where v.usable
$$;

-- A query for when each record was last posted: those named in $1, or else those posted from $1 up to $2. A refund
-- has an earlier journal too, which touches no receivable.
create or replace function payops.posted_records_query(by_ref boolean) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
    select format($sql$
        select s.kind::text collate "default", s.ref::text collate "default", max(%s) from payops_source.flows s
        where (s.kind::text = 'payment' or s.kind::text in ('refund', 'payout') and %s) and %s
        group by s.kind, s.ref$sql$,
        payops.source_expression('flows', 'created_at'),
        case when payops.source_has('flows', 'account_kind') then $sql$s.account_kind::text = 'receivable'$sql$
            else 'true' end,
        case when by_ref then payops.source_key_test('flows', 'ref', '$1')
        else format('s.created_at >= %s and s.created_at < %s', payops.source_time('flows', 'created_at', '$1'),
            payops.source_time('flows', 'created_at', '$2')) end)
    where payops.has_flows() and payops.source_has('flows', 'kind') and payops.source_has('flows', 'ref')
$$;

-- A query for the merchants' fees that were charged again from $1 up to $2, as the refunds that returned them failed
-- or the claw-backs were undone. They are no payment's, so they are taken off the ledger's side.
create or replace function payops.fees_again_query() returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
    select format($sql$
        select r.currency collate "default", sum(r.amount) from (
            select %1$s as currency, sum(s.amount::numeric) filter (where s.kind::text = 'merchant_fee') as amount
            from payops_source.flows s
            where s.created_at >= %2$s and s.created_at < %3$s and (
                s.kind::text in ('refund', 'dispute', 'claw_back', 'adjustment')
                or s.kind::text = 'merchant_fee' and s.account_kind::text = 'fee_income' and s.amount > 0)
            group by s.journal_id, 1 having bool_or(s.kind::text <> 'merchant_fee')
        ) r where r.amount > 0 group by 1$sql$,
        payops.source_expression('flows', 'currency'), payops.source_time('flows', 'created_at', '$1'),
        payops.source_time('flows', 'created_at', '$2'))
    where payops.posted_records_query(false) is not null and payops.source_has('flows', 'account_kind')
        and payops.source_has('flows', 'journal_id') and payops.source_has('orders', 'merchant_fee')
$$;

do $$
declare
    posted constant text := 'table (kind text, ref text, posted_at timestamptz)';
    reader record;
begin
    for reader in
        select * from (values
            ('records_paid', 'timestamptz, timestamptz, text[]', 'setof payops.paid_record',
                payops.paid_records_query(false)),
            ('records_paid_of', 'text[]', 'setof payops.paid_record', payops.paid_records_query(true)),
            ('records_posted', 'timestamptz, timestamptz', posted, payops.posted_records_query(false)),
            ('records_posted_of', 'text[]', posted, payops.posted_records_query(true)),
            ('fees_charged_again', 'timestamptz, timestamptz', 'table (currency text, amount numeric)',
                payops.fees_again_query())
        ) r (name, arguments, result, query)
    loop
        -- What was read from other views is counted anew.
        if payops.write_reader(reader.name, reader.arguments, reader.result, reader.query, 10000) then
            delete from payops.business_day;
        end if;
    end loop;
end
$$;
