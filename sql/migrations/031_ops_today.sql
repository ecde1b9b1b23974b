-- The summaries follow the first day that they do not hold whole, and a bill's flows tell the merchant's order number.
alter table payops.ledger_progress add summed_until timestamptz; -- how much of next_day they hold; null for none

drop function if exists payops.bill_flows(text, integer);
