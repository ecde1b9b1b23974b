-- Where the evidence table is stricter for a payout. Its money cannot be called back, and nothing caps it as an order
-- caps its refunds.

-- For a payout that the channel last said it has not seen.
create or replace function payops.unseen_payout_ruling(r payops.stuck_record, channel text) returns payops.ruling
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    -- A channel that has forgotten a number would not know a resend for a repeat. Anyone's word is enough to stop one.
    if exists (select from payops.testimony_of(r) t where t.says in ('pending', 'paid'))
        or payops.booked_by(r) is not null
    then
        return payops.ruling('{query,close}', '{succeed,fail}',
            pay_base.message('conflict', 'evidence in conflict'),
            pay_base.message('seen_before',
                '%s does not find it, yet it was seen before, so a resend could pay twice. Ask again, or close it.',
                channel));
    elsif exists (
        select from payops.accounts_by_id(array[r.account_id]) a
        where a.state = 'frozen' or a.may_pay_out in ('false', '0'))
    then
        return payops.ruling('{close,query}', '{}',
            pay_base.message('not_found', '%s: not found', channel),
            pay_base.message('may_not_resend',
                '%s has not seen it, and its account may no longer pay out. Close it there first.', channel));
    end if;
    return payops.ruling('{resend,close,query}', '{}',
        pay_base.message('not_found', '%s: not found', channel),
        pay_base.message('may_resend_or_close',
            '%s has not seen it, but it may still arrive. Resend it under its number, or close it there.', channel));
end $$;

-- For a reservation that holds a payout's money, where the payout's state decides; else null.
create or replace function payops.payout_hold_ruling(payout_id text) returns payops.ruling
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    state text := (select p.state from payops.payouts_by_id(array[payout_id]) p);
begin
    if state in ('pending', 'failed', 'closed') then
        return null;
    elsif state = 'processing' then
        return payops.ruling('{}', '{}',
            pay_base.message('payout_at_channel', 'settle its payout first'),
            pay_base.message('settle_payout',
                'Its payout %s is at the channel. Settle the payout, and its reservation follows.', payout_id));
    elsif state = 'succeeded' then
        return payops.ruling('{}', '{confirm}',
            pay_base.message('payout_paid', 'payout paid'),
            pay_base.message('payout_paid_held',
                'Its payout %s is paid, yet the money is still held. Only an approved override can confirm it.',
                payout_id));
    end if;
    return payops.ruling('{}', '{confirm,cancel}',
        pay_base.message('outcome_unknown', 'outcome unknown'),
        pay_base.message('payout_unseen', 'The source does not show how its payout %s stands. Open an override.',
            payout_id));
end $$;

-- Failing a payout frees its money to be paid out again, so without the channel's word it takes two approvers.
create or replace function payops.risks_paying_twice(r payops.stuck_record, action text) returns boolean
language sql immutable
return r.entity = 'payout' and action = 'fail';
