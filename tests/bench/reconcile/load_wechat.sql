-- As load_csv.sql. Only the columns that matter reach the server, without their backticks or the two rows of totals.

begin;
set local maintenance_work_mem = '512MB';
create table peer.statement (
    occurred_at timestamp, channel_ref text, order_no text collate "C", kind text, currency text, refund_ref text,
    refund_no text collate "C", refund_status text, fee numeric, amount numeric, refund_amount numeric);
\copy peer.statement from program 'head -n -2 "$STATEMENT" | LC_ALL=C cut -d, -f1,6,7,10,12,15,16,20,23,25,26 | tr -d "\140"' (format csv, header, freeze)
create index on peer.statement (order_no);
create view peer.line as
select case kind when 'REFUND' then 'refund' else 'payment' end as kind,
    case kind when 'REFUND' then refund_no else order_no end as ref,
    case kind when 'REFUND' then refund_amount else amount end as amount, fee, currency
from peer.statement where kind = 'SUCCESS' or refund_status = 'SUCCESS';
commit;
