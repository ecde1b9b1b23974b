-- A claw-back returns the merchant's fee as a refund does.

alter table pay.order add column taken_back numeric;
comment on column pay.order.taken_back is
    'What tickets took from the payee in place of a refund, less what they gave back.';

drop function if exists pay.preview_journal(pay.leg[]);
drop function if exists pay.fee_return_legs(pay.order, numeric, text);
