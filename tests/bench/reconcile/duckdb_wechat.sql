-- The two rows of totals have too few columns, so ignore_errors drops them.
create view line as
select if(交易状态 = '`REFUND', 'refund', 'payment') as kind, if(交易状态 = '`REFUND', 商户退款单号, 商户订单号)[2:] as ref,
    if(交易状态 = '`REFUND', 申请退款金额, 订单金额)[2:]::decimal(18, 2) as amount, 手续费[2:]::decimal(18, 2) as fee,
    货币种类[2:] as currency
from read_csv(getenv('STATEMENT'), header = true, delim = ',', quote = '', all_varchar = true, ignore_errors = true,
    sample_size = 100)
where 交易状态 = '`SUCCESS' or 退款状态 = '`SUCCESS';
