-- What each resolution asks of the source.

-- The acts that undo a ticket's journal. Undoing a hold that has been paid back would free its money a second time.
create or replace function payops.reversing_acts(ticket text) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    perform pay_base.refuse('paid_back',
        'What %s held has been paid back, so it cannot be reversed. Reverse the release first.', a.ticket)
    from payops.adjustment a
    where a.ticket = reversing_acts.ticket and case when a.resolution = 'hold_for_refund' and payops.stands(a)
        then payops.held_for_refund(a.channel, a.currency) < a.covers end;
    return payops.mirror_acts((payops.proposal_of(ticket)).acts);
end $$;

create or replace function payops.reversal_summary(ticket text) returns jsonb
language sql stable
return pay_base.message('reversal', 'Undo %s with its mirror journal.', ticket);

create or replace function payops.platform_roles() returns text[]
language sql immutable
return array['receivable', 'fees', 'refunds_payable', 'loss', 'other_income', 'bank', 'fee_income'];

-- Each of the platform's accounts has a resolution of its own, whose limits naming it would get round. And a credit
-- lowers the balance of some of them.
create or replace function payops.user_leg(account text) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    perform pay_base.refuse('platform_account',
        '%s is the platform''s own account. Choose another resolution, or make a manual adjustment.', account)
    from payops.accounts_by_id(array[account collate "default"]) a
    where a.kind = any (payops.platform_roles()) or a.kind = 'owed';
    return jsonb_build_object('account', account);
end $$;

create or replace function payops.named_account(error payops.error, record jsonb, account text) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if error.kind = 'payout' then
        account := coalesce(nullif(account, ''), record ->> 'account_id');
    end if;
    if coalesce(account, '') = '' then
        perform pay_base.refuse('no_account', 'Name the account: its id, or payer or payee.');
    elsif account in ('payer', 'payee') then
        if error.kind = 'refund' then
            record := payops.record_of('payment', record ->> 'order_id');
        elsif error.kind = 'payout' then
            record := jsonb_build_object(account, record -> 'account_id');
        end if;
        if record ->> account is null then
            perform pay_base.refuse('no_party', 'No %s is known for %s. Name the account by its id.', account,
                error.ref);
        end if;
        account := record ->> account;
    end if;
    return payops.user_leg(account);
end $$;

-- The line of the receivable's report to which a journal belongs, or null for an adjustment.
create or replace function payops.flow_kind(error payops.error, resolution text) returns text
language sql immutable
return case
    when resolution = 'book_settlement' then 'payout'
    when resolution = 'book_fee' or payops.cash_type(error.subject) = 'channel_fee' then 'fee'
    when payops.cash_type(error.subject) = 'dispute' then 'dispute'
end;

-- A journal for the whole remaining difference, between the channel's receivable and one other account.
create or replace function payops.settling_acts(
    error payops.error, record jsonb, resolution payops.resolution, args jsonb)
returns jsonb language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    flow_kind constant text := payops.flow_kind(error, resolution.name);
    held numeric;
    act jsonb;
begin
    if resolution.name = 'release_refund' then
        held := payops.held_for_refund(error.channel, error.currency);
        if held < -error.difference then
            perform pay_base.refuse('not_held', 'Only %s is held for refund at %s. Choose claw_back or write_off.',
                pay_base.money(held, error.currency), error.channel);
        end if;
    end if;
    -- Only money taken back from a payment lowers its refund cap, and only giving that back raises it.
    if resolution.journal = 'claw_back' and (error.kind <> 'payment' or record is null or flow_kind = 'fee'
        or (select sum(a.covers) from payops.pot_adjustments(error) a) > 0) then
        resolution.journal := 'adjustment';
    elsif resolution.name = 'credit_account' and record is not null
        and error.difference <= payops.clawed_back(error) then
        resolution.journal := 'claw_back';
    end if;
    act := payops.journal_act(
        case when error.kind = 'payout' and record is null then 'accounts' else payops.entity_of(error.kind) end,
        error.ref, resolution.journal, error.channel, error.currency, error.difference, '{"role": "receivable"}',
        case resolution.account
            when 'named' then payops.named_account(error, record, args ->> 'account')
            when 'own' then payops.user_leg(error.ref collate "default")
            else jsonb_build_object('role', resolution.account)
        end);
    return jsonb_build_array(jsonb_set_lax(act, '{args,flow_kind}', to_jsonb(flow_kind), true, 'return_target'));
end $$;

create or replace function payops.completing_acts(error payops.error, record jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    line record;
begin
    select * into line from payops.error_line(error.id);
    if not found or line.status <> 'success' or record is null then
        perform pay_base.refuse('not_paid', 'The channel does not report %s as paid.', error.ref);
    elsif (line.amount, line.currency) is distinct from ((record ->> 'charged')::numeric, record ->> 'currency') then
        perform pay_base.refuse('other_amount',
            'The channel has %s and the record %s. Treat it as a surplus or shortage.',
            pay_base.money(line.amount, line.currency),
            pay_base.money((record ->> 'charged')::numeric, record ->> 'currency'));
    elsif (record ->> 'paid')::boolean then
        perform pay_base.refuse('already', '%s is already %s.', error.ref, record ->> 'state');
    elsif record ->> 'channel' <> error.channel then
        perform pay_base.refuse('other_channel', '%s was not sent to %s.', error.ref, error.channel);
    end if;
    perform pay_base.refuse(payops.bar_against(payops.stuck_record_of(error), 'succeed') -> 'why');
    return jsonb_build_array(jsonb_build_object('action', 'succeed', 'entity', payops.entity_of(error.kind),
        'id', error.ref, 'args', jsonb_strip_nulls(jsonb_build_object('amount', line.amount::text,
            'currency', line.currency, 'channel', error.channel, 'channel_ref', line.channel_ref,
            'fee', case when coalesce(line.fee_currency, line.currency) = line.currency then line.fee::text end,
            'paid_at', to_char(line.occurred_at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')))));
end $$;

-- The channel whose receivable has the record's money.
create or replace function payops.booked_channel(error payops.error, record jsonb) returns text
language sql stable
return coalesce((select r.channel from payops.reclassification r where r.ref = error.ref and r.kind = error.kind),
    record ->> 'channel');

-- A wrong channel moves the gross and its fee between receivables. A journal has one currency, so a wrong currency
-- takes two, which meet in other income and leave the exchange difference there.
create or replace function payops.reclassifying_acts(error payops.error, record jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    entity text := payops.entity_of(error.kind);
    direction integer := payops.sign_of(error.kind);
    gross numeric := direction * (record ->> 'charged')::numeric;
    fee numeric := coalesce((record ->> 'fee')::numeric, 0);
    here jsonb := jsonb_build_object('role', 'receivable', 'channel', error.channel);
    there jsonb := jsonb_build_object('role', 'receivable', 'channel', payops.booked_channel(error, record));
    income jsonb := '{"role": "other_income"}'::jsonb;
    line record;
begin
    if error.type = 'channel_mismatch' and exists (
        select from payops.lines_of(error.kind, error.ref collate "default") l
        where l.channel = there ->> 'channel' and l.kind = error.kind and l.status = 'success' and not l.reversed)
    then
        perform pay_base.refuse('paid_at_both', '%s reports %s too, so the money moved twice and is in no wrong place.',
            there ->> 'channel', error.ref);
    elsif (record ->> 'paid')::boolean is not true then
        return '[]'::jsonb;
    elsif error.type = 'channel_mismatch' then
        return jsonb_build_array(
                payops.journal_act(entity, error.ref, 'repost', error.channel, record ->> 'currency', gross, here,
                    there))
            || case when fee = 0 then '[]' else jsonb_build_array(payops.journal_act(entity, error.ref, 'adjustment',
                error.channel, record ->> 'fee_currency', fee, there, here)) end;
    end if;
    select * into strict line from payops.error_line(error.id);
    return jsonb_build_array(
        payops.journal_act(entity, error.ref, 'adjustment', error.channel, record ->> 'currency', gross, income, here),
        payops.journal_act(entity, error.ref, 'adjustment', error.channel, line.currency, direction * line.amount, here,
            income));
end $$;

-- A link can be proposed from either end; `other` is the number at the far one.
create or replace function payops.link_ends(error payops.error, other text, out line_key text, out ref text)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if coalesce(other, '') = '' then
        perform pay_base.refuse('no_partner', 'Name the record or line to pair %s with.', error.ref);
    end if;
    line_key := case error.type when 'channel_missing' then other else error.ref end;
    ref := case error.type when 'channel_missing' then error.ref else other end;
    if payops.record_of(error.kind, ref) is null then
        perform pay_base.refuse('no_record', 'There is no %s %s.', error.kind, ref);
    elsif not exists (select from payops.error e where e.ref = line_key and e.channel = error.channel
        and e.kind = error.kind and e.type in ('platform_missing', 'settlement') and e.state = 'open'
        and e.ref <> payops.day_span(e.date, e.date) -- which stands for every line without a number
        and (e.id = error.id or not exists (select from payops.pot_adjustments(e) a where payops.stands(a)))) then
        perform pay_base.refuse('no_line', 'No line of %s with the number %s lacks a record.', error.channel, line_key);
    end if;
end $$;
