copy (
    select kind, order_no, case when kind = 'refund' then ref end as refund_no, channel_ref, 'success' as status, amount,
        fee, 'CNY' as currency, at as occurred_at
    from bench.line where day between :'first_day' and :'last_day'
) to stdout (format csv, header);
