-- Payouts in the source contract, in compensation and among the repairs.

create type payops.source_payouts as (
    id text, created_at timestamptz, status text, state text, amount numeric, currency text, charged numeric,
    account_id text, channel text, channel_ref text, fee numeric, fee_currency text, paid_at timestamptz,
    updated_at timestamptz, version text
);

alter type payops.source_reservations add attribute payout_id text;
alter type payops.source_accounts add attribute may_pay_out text;
alter type payops.stuck_record add attribute account_id text;

alter table payops.channel_request drop constraint channel_request_entity_check,
    add check (entity in ('order', 'refund', 'payout'));
alter table payops.channel_answer drop constraint channel_answer_entity_check,
    add check (entity in ('order', 'refund', 'payout'));

insert into payops.repair values ('resend_payout', 'off', 8);

insert into payops.setting (name, value, about)
values ('payout_stuck_after', '2 hours', 'How long a payout may stay at its channel before it is listed as stuck');
