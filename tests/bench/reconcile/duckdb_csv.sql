create view line as
select kind, coalesce(refund_no, order_no) as ref, amount, fee, currency
from read_csv(getenv('STATEMENT'), auto_detect = false, header = true, columns = {
    kind: 'text', order_no: 'text', refund_no: 'text', channel_ref: 'text', status: 'text', amount: 'decimal(18, 2)',
    fee: 'decimal(18, 2)', currency: 'text', occurred_at: 'timestamp'})
where status = 'success';
