-- Where the evidence table is stricter for a payout. Its money cannot be called back, and nothing caps it as an order
-- caps its refunds.

-- Whether a channel may have the payout. Anyone's word is enough, as it only stops things.
create or replace function payops.was_seen(r payops.stuck_record) returns boolean
language sql stable
return exists (select from payops.testimony_of(r) t where t.says in ('pending', 'paid'))
    or payops.booked_by(r) is not null;

-- Why the source would not send the payout now, or null. Only a source that is both told and asked can weigh its
-- money in doubt itself.
do $$
declare
    asked constant boolean := to_regprocedure('payops_source.resend_refusal(text)') is not null;
begin
    execute format('create or replace function payops.source_weighs_doubts() returns boolean
                    language sql stable return %s', (asked and payops.source_hears_doubts())::text);
    execute format('create or replace function payops.source_resend_refusal(payout_id text) returns jsonb
                    language sql stable set search_path = pg_catalog, pg_temp as %L',
        case when asked then 'select to_jsonb(payops_source.resend_refusal($1))' else 'select null::jsonb' end);
end $$;

-- For a payout that the channel last said it has not seen.
create or replace function payops.unseen_payout_ruling(r payops.stuck_record, channel text) returns payops.ruling
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    refusal jsonb;
begin
    -- A channel that has forgotten a number would not know a resend for a repeat.
    if payops.was_seen(r) then
        return payops.ruling('{query,close}', '{succeed,fail}',
            pay_base.message('conflict', 'evidence in conflict'),
            pay_base.message('seen_before',
                '%s does not find it, yet it was seen before, so a resend could pay twice. Ask again, or close it.',
                channel));
    end if;
    refusal := case when exists (
        select from payops.accounts_by_id(array[r.account_id]) a
        where a.state = 'frozen' or a.may_pay_out in ('false', '0'))
    then pay_base.message('may_not_resend',
        '%s has not seen it, and its account may no longer pay out. Close it there first.', channel)
    else coalesce(payops.source_resend_refusal(r.ref),
        case when not payops.source_weighs_doubts() then payops.rival_in_doubt(r) end) end;
    if refusal is not null then
        return payops.ruling('{close,query}', '{}', pay_base.message('not_found', '%s: not found', channel), refusal);
    end if;
    return payops.ruling('{resend,close,query}', '{}',
        pay_base.message('not_found', '%s: not found', channel),
        pay_base.message('may_resend_or_close',
            '%s has not seen it, but it may still arrive. Resend it under its number, or close it there.', channel));
end $$;

-- Failing a payout frees its money to be paid out again, so without the channel's word it takes two approvers.
create or replace function payops.risks_paying_twice(r payops.stuck_record, action text) returns boolean
language sql immutable
return r.entity = 'payout' and action = 'fail';
