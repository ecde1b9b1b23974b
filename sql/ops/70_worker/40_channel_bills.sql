-- Our bill for a channel that reconciles on its side: a day's paid records, as the profile csv reads them.

create or replace function payops.bill(channel text, day date)
returns table (kind text, order_no text, refund_no text, channel_ref text, amount numeric, currency text, fee numeric,
    fee_currency text, occurred_at text)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
    zone constant text := (payops.channel_or_default(channel)).zone;
    side record;
begin
    perform pay_base.refuse(payops.source_refusal());
    for side in
        select k.*, case k.kind when 'refund' then 'r.order_id, r.id' else 'r.id, null::text' end as numbers
        from payops.dated_kinds() k
    loop
        return query execute format($sql$
            select %1$L::text, %2$s, r.channel_ref,
                payops.scaled(case %1$L when 'payout' then -r.charged else r.charged end, c.decimals), r.currency,
                payops.scaled(r.fee, f.decimals), case when r.fee is not null then r.fee_currency end,
                to_char(r.moment at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"')
            from (select %3$s from payops_source.%4$I s where %5$s and %6$s and s.%7$I >= %8$s and s.%7$I < %9$s)
                r (id, order_id, channel_ref, charged, currency, fee, fee_currency, moment)
            left join pay_base.currency c on c.code = r.currency
            left join pay_base.currency f on f.code = r.fee_currency
            order by r.moment, r.id collate "C"$sql$,
            side.kind, side.numbers,
            (select string_agg(payops.source_expression(side.view_name, n.name), ', ' order by n.place)
            from unnest('{id, order_id, channel_ref, charged, currency, fee, fee_currency}'::text[] || side.moment)
                with ordinality n (name, place)),
            side.view_name, payops.source_key_test(side.view_name, 'channel', format('array[%L]', channel)),
            payops.source_state_test(side.view_name, payops.paid_states()), side.moment,
            payops.source_time(side.view_name, side.moment, '$1'),
            payops.source_time(side.view_name, side.moment, '$2'))
        using payops.day_start(day, zone), payops.day_start(day + 1, zone);
    end loop;
end $$;

grant execute on function payops.bill(text, date) to payops_viewer;
