-- An ALL bill with every column of the current layout. A refund's fee is negative there too.

\echo 交易时间,公众账号ID,商户号,特约商户号,设备号,微信订单号,商户订单号,用户标识,交易类型,交易状态,付款银行,货币种类,应结订单金额,代金券金额,微信退款单号,商户退款单号,退款金额,充值券退款金额,退款类型,退款状态,商品名称,商户数据包,手续费,费率,订单金额,申请退款金额,费率备注
copy (
    select concat('`', at, ',`wx0000000000000001,`1900000001,`0,`,`', channel_ref, ',`', order_no,
        ',`oBench000000000000', right(order_no, 10), ',`JSAPI,`',
        case kind
            when 'payment' then concat('SUCCESS,`OTHERS,`CNY,`', amount, ',`0.00,`0,`0,`0.00,`0.00,`,`')
            else concat('REFUND,`OTHERS,`CNY,`0.00,`0.00,`', channel_ref, ',`', ref, ',`', amount, ',`0.00,`ORIGINAL,`SUCCESS')
        end,
        ',`龙井茶礼盒,`,`', fee, '000,`0.60%,`',
        case kind when 'payment' then concat(amount, ',`0.00') else concat('0.00,`', amount) end, ',`')
    from bench.line where day between :'first_day' and :'last_day'
) to stdout;
\echo 总交易单数,应结订单总金额,退款总金额,充值券退款总金额,手续费总金额,订单总金额,申请退款总金额
copy (
    select format('`%s,`%s,`%s,`0.00,`%s000,`%2$s,`%3$s', count(*), sum(amount) filter (where kind = 'payment'),
        sum(amount) filter (where kind = 'refund'), sum(fee))
    from bench.line where day between :'first_day' and :'last_day'
) to stdout;
