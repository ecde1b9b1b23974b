-- The channels' statements, as the text of their files.

-- The worker fetches them all but the last of WeChat's, which waits for the newcomer.
create view demo.statement as
select c.channel, w.today - ago as first_date, w.today - ago as date,
    least(w.today - ago + interval '1 day 09:00' + c.delay, w.until) as at,
    case when (c.channel, ago) <> ('wechat', 1) then 'worker' end as login
from demo.week w
cross join generate_series(1, 6) ago
cross join (values ('wechat', interval '4 s'), ('alipay', '2 min 11 s'), ('stripe', '5 min 37 s')) c (channel, delay)
union all
select * from demo.range_statement;

create function demo.csv_statement(lines demo.line[]) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
    select E'kind,order_no,refund_no,channel_ref,amount,currency,fee,occurred_at\n' || coalesce(string_agg(
        format(E'%s,%s,%s,%s,%s,%s,%s,%s\n', l.kind, l.order_no, l.refund_no, l.channel_ref, l.amount, l.currency,
            l.fee, to_char(l.at, 'YYYY-MM-DD"T"HH24:MI:SSTZH:TZM')),
        '' order by l.position), '')
    from unnest(lines) l
$$;

create function demo.wechat_row(variadic cells text[]) returns text
language sql immutable parallel safe
return '`' || array_to_string(cells, ',`', '') || E'\r\n';

-- The layout ALL.
create function demo.wechat_statement(lines demo.line[]) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
    select U&'\FEFF' || '交易时间,公众账号ID,商户号,特约商户号,设备号,微信订单号,商户订单号,用户标识,交易类型,交易状态,'
        || '付款银行,货币种类,应结订单金额,代金券金额,微信退款单号,商户退款单号,退款金额,充值券退款金额,退款类型,退款状态,'
        || E'商品名称,商户数据包,手续费,费率,订单金额,申请退款金额,费率备注\r\n'
        || coalesce(string_agg(demo.wechat_row(
            to_char(l.at, 'YYYY-MM-DD HH24:MI:SS'), 'wx0000000000000de0', '1900000001', '0', '', l.order_ref,
            l.order_no,
            'o' || left(md5(l.order_no), 27), 'JSAPI', case when k.refund then 'REFUND' else 'SUCCESS' end, 'OTHERS',
            l.currency, a.paid::text, '0.00', case when k.refund then l.channel_ref else '0' end,
            coalesce(l.refund_no, '0'), a.refunded::text, '0.00', case when k.refund then 'ORIGINAL' end,
            case when k.refund then 'SUCCESS' end, l.subject, '', round(l.fee, 5)::text,
            to_char(abs(l.fee) / l.amount * 100, 'FM0.0"0%"'), a.paid::text, a.refunded::text, ''
        ), '' order by l.position), '')
        || E'总交易单数,应结订单总金额,退款总金额,充值券退款总金额,手续费总金额,订单总金额,申请退款总金额\r\n'
        || demo.wechat_row(count(*)::text, coalesce(sum(a.paid), 0.00)::text, coalesce(sum(a.refunded), 0.00)::text,
            '0.00',
            coalesce(sum(l.fee), 0.00)::text, coalesce(sum(a.paid), 0.00)::text, coalesce(sum(a.refunded), 0.00)::text)
    from unnest(lines) l
    cross join lateral (select l.kind = 'refund') k (refund)
    cross join lateral (
        select case when k.refund then 0.00 else l.amount end, case when k.refund then l.amount else 0.00 end
    ) a (paid, refunded)
$$;

create function demo.statement_text(channel text, first_date date, date date) returns text
language sql stable
return (
    select case statement_text.channel when 'wechat' then demo.wechat_statement(lines)
        else demo.csv_statement(lines) end
    from (select array_agg(l) from demo.line l
          where l.channel = statement_text.channel
            and l.at::date between statement_text.first_date and statement_text.date) found (lines)
);

-- Alipay also keeps a virtual account for each merchant. Yesterday it took a charge that the platform knows nothing of.
create function demo.report_text(channel text, date date) returns text
language sql stable
return (
    with kept as (select p.account from demo.party p where p.role = 'merchant' and p.currency = 'CNY'), moved as (
        select f.account_id as account, f.ref, f.amount, f.created_at::date as day
        from kept k join pay.flow f on f.account_id = k.account collate "C"
        where f.created_at >= report_text.date and f.created_at < report_text.date + 1
        union all
        select f.account_id, null, f.balance_after, report_text.date - 1
        from kept k, lateral (
            select * from pay.flow b where b.account_id = k.account collate "C" and b.created_at < report_text.date
            order by b.created_at desc, b.id desc limit 1
        ) f
        union all
        select p.account, 'ANNUAL-FEE', -15.00, w.today - 1 from demo.party p, demo.week w where p.name = '云南茶业'
    )
    select E'kind,account,ref,amount\n' || string_agg(l.line, '' order by l.line collate "C")
    from (
        select format(E'balance,%s,,%s\n', k.account, coalesce(sum(m.amount), 0))
        from kept k left join moved m on m.account = k.account collate "C" and m.day <= report_text.date
        group by k.account
        union all
        select format(E'transaction,%s,%s,%s\n', m.account, m.ref, m.amount) from moved m where m.day = report_text.date
    ) l (line)
    where report_text.channel = 'alipay' and report_text.date >= (select w.today - 6 from demo.week w)
);
