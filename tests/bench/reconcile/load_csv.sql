-- The peers keep a day's lines in a table of its own, so they can freeze it as they load and index it afterwards.

begin;
set local maintenance_work_mem = '512MB';
create table peer.statement (
    kind text, order_no text collate "C", refund_no text collate "C", channel_ref text, status text, amount numeric,
    fee numeric, currency text, occurred_at timestamp);
\copy peer.statement from program 'cat "$STATEMENT"' (format csv, header, freeze)
create index on peer.statement (order_no);
create view peer.line as
select kind, coalesce(refund_no, order_no) as ref, amount, fee, currency from peer.statement where status = 'success';
commit;
