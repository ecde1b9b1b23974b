-- Resolutions: which of them fit an error, what each would ask of the source, and which one is recommended.

create or replace function payops.resolution_about(resolution text) returns jsonb
language sql stable
return case resolution
    when 'complete' then pay_base.message(resolution, 'Mark the record paid, as the channel reports it.')
    when 'reverse' then pay_base.message(resolution, 'Undo an earlier adjustment with its mirror journal.')
    when 'book_fee' then pay_base.message(resolution, 'Book the fee difference; the payee is untouched.')
    when 'repost' then pay_base.message(resolution, 'Post what the ledger lacks or has too much of.')
    when 'reclassify' then pay_base.message(resolution, 'Move it to the channel or currency of the statement.')
    when 'book_settlement' then pay_base.message(resolution, 'Book it as moved between the channel and our bank.')
    when 'recover_loss' then pay_base.message(resolution, 'Credit the surplus to loss, undoing a write-off.')
    when 'hold_for_refund' then pay_base.message(resolution, 'Hold the surplus until it is paid back.')
    when 'credit_account' then pay_base.message(resolution, 'Credit the surplus to an account.')
    when 'take_as_income' then pay_base.message(resolution, 'Take the surplus as other income.')
    when 'release_refund' then pay_base.message(resolution, 'Release a held surplus that the channel paid back.')
    when 'claw_back' then pay_base.message(resolution, 'Take the shortage back from an account.')
    when 'write_off' then pay_base.message(resolution, 'Write the shortage off as a loss.')
    when 'link' then pay_base.message(resolution, 'Pair the line and the record for every later check.')
    when 'correct_balance' then pay_base.message(resolution, 'Bring the account to the channel''s balance.')
    when 'dismiss' then pay_base.message(resolution, 'Close the error and post nothing.')
end;

-- The order, refund or payout that an error is about, or null.
create or replace function payops.record_of(kind text, ref text) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    keys text[] collate "default" := array[ref]; -- an error's ref is "C", which the source's index is not
begin
    if kind = 'payment' then
        return (select to_jsonb(o) || jsonb_build_object('paid', o.state = any (payops.paid_states()))
            from payops.orders_by_id(keys) o);
    elsif kind = 'refund' then
        return (select to_jsonb(r) || jsonb_build_object('paid', r.state = 'succeeded')
            from payops.refunds_by_id(keys) r);
    elsif kind = 'payout' then
        return (select to_jsonb(p) || jsonb_build_object('paid', p.state = 'succeeded')
            from payops.payouts_by_id(keys) p);
    end if;
    return null;
end $$;

-- Surpluses and shortages are never netted, so a resolution is for one sign, and for one pot of money. A cash line's
-- recovery is resolved as the line itself is, or reversed.
create or replace function payops.resolutions_for(error payops.error)
returns table (name text, advised boolean, rank integer) language sql stable
begin atomic
    select r.name, a.advised and (r.name <> 'recover_loss' or exists (
            select from payops.adjustment w
            where w.ref = error.ref and w.resolution = 'write_off' and payops.cash_type(w.subject) = 'dispute'
                and not exists (select from payops.adjustment u where u.reverses = w.id)))
            or ((r.name, error.kind, error.subject) = ('credit_account', 'payout', 'gross')
                and error.type in ('status_mismatch', 'recovery') and error.platform_amount is not null),
        r.position
    from payops.error_resolution a join payops.resolution r on r.name = a.resolution
    where a.error_type = case r.name when 'reverse' then error.type
            else coalesce(payops.cash_type(error.subject), error.type) end
        and (r.sign is null or r.sign = sign(error.difference))
        and (r.pot is null or payops.cash_type(error.subject) is not null
            or r.pot = case when error.subject in ('fee', 'ledger') then error.subject else 'cash' end)
        -- A fee that is off its schedule is booked as it was charged, with its record or with its day.
        and (error.subject <> 'schedule' or r.name = 'dismiss')
        and (r.account is null or error.difference <> 0)
        and (r.name <> 'correct_balance'
            or (error.subject = 'closing' and num_nulls(error.platform_amount, error.channel_amount) = 0))
        and (r.name <> 'book_settlement' or error.kind in ('payout', 'line') and error.subject <> 'ledger'
            and (payops.cash_type(error.subject) is not null or payops.record_of(error.kind, error.ref) is null))
        and (r.name <> 'link' or error.type <> 'recovery')
        -- A refund's surplus is the payer's money, and a payout's the account holder's.
        and not (r.name = 'take_as_income' and error.kind in ('refund', 'payout'))
        and not (r.name = 'hold_for_refund' and error.kind = 'payout')
        -- With the sign that its kind does not have, it is the channel that did not pay.
        and not (r.name = 'complete'
            and ((error.difference > 0) <> (error.kind = 'payment') or error.subject <> 'gross'));
end;

create or replace function payops.entity_of(kind text) returns text
language sql immutable
return coalesce(payops.screen_of(kind), 'accounts');

create or replace function payops.record_key(kind text, ref text) returns text
language sql immutable
return kind || '/' || ref;

-- Each cash line is money of its own, so several under one number can be in review together.
create or replace function payops.record_key(error payops.error) returns text
language sql immutable
return payops.record_key(error.kind, error.ref collate "default")
    || case when payops.cash_type(error.subject) is null then '' else '/' || error.channel || '/' || error.subject end;

create or replace function payops.pot_adjustments(error payops.error) returns setof payops.adjustment
language sql stable
begin atomic
    select a.* from payops.adjustment a
    where a.ref = error.ref and a.channel = error.channel and a.kind = error.kind and a.subject = error.subject
        and a.currency = error.currency;
end;

create or replace function payops.stands(adjustment payops.adjustment) returns boolean
language sql stable
return adjustment.reverses is null and not exists (select from payops.adjustment r where r.reverses = adjustment.id);

-- The adjustment that `reverse` undoes on a recovery error: one that fits into what must be recovered.
create or replace function payops.adjustment_to_recover(error payops.error) returns payops.adjustment
language sql stable
return (
    select a from payops.pot_adjustments(error) a
    where payops.stands(a) and sign(a.covers) = -sign(error.difference) and abs(a.covers) <= abs(error.difference)
        and (a.covers <> 0 or a.resolution = 'reclassify')
    order by a.covers = -error.difference desc, a.id desc limit 1);

-- What can be paid back of the surpluses held at a channel. While the source has not answered, money counts as gone
-- and not as come.
create or replace function payops.held_for_refund(channel text, currency text) returns numeric
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
begin
    return (
        select coalesce(sum(a.covers), 0) from payops.adjustment a
        where a.resolution in ('hold_for_refund', 'release_refund') and a.channel = channel and a.currency = currency
            and payops.stands(a) and (a.covers < 0 or a.ticket not in (
                select coalesce(p.args ->> 'reverses', t.id)
                from payops.ticket t join payops.proposal p on p.id = t.proposal_id where t.state = 'executing')));
end $$;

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

-- What stands clawed back from the error's pot, and so lowers its order's refund cap. A dispute that is won is a pot of
-- its own, so a record's disputes count together.
create or replace function payops.clawed_back(error payops.error) returns numeric
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (
        select -sum(a.covers) from payops.adjustment a
        where a.ref = error.ref and (a.channel, a.kind, a.currency) = (error.channel, error.kind, error.currency)
            and (a.subject = error.subject
                or (payops.cash_type(a.subject), payops.cash_type(error.subject)) = ('dispute', 'dispute'))
            and payops.stands(a) and (payops.proposal_of(a.ticket)).acts #>> '{0,args,kind}' = 'claw_back');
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
    elsif resolution.name = 'credit_account' and error.difference <= payops.clawed_back(error) then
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

create or replace function payops.stuck_record_of(error payops.error) returns payops.stuck_record
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return payops.stuck_record_of(case error.kind when 'payment' then 'order' else error.kind end,
        error.ref collate "default");
end $$;

-- A record that the source has been asked to settle still looks unsettled, and its money must not be booked meanwhile.
create or replace function payops.settling_refusal(r payops.stuck_record) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return case when (payops.unanswered_request(payops.entity_view(r.entity), r.ref)).id is not null
        or (select t.state from payops.ticket t where t.id = payops.live_override(r)) = 'executing'
    then payops.settling(r.ref) end;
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

create or replace function payops.facts_of(error payops.error, record jsonb) returns jsonb
language sql stable
return jsonb_build_object('error', payops.error_facts(error), 'paid', record -> 'paid');

-- The proposal that a resolution makes of an error as it stands now. Refuses what cannot be done.
create or replace function payops.draft_resolution(error payops.error, record jsonb, name text, args jsonb)
returns payops.proposal language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    resolution payops.resolution;
    undone payops.adjustment;
    draft payops.proposal;
begin
    select r.* into resolution from payops.resolution r
    where r.name = draft_resolution.name and r.name in (select f.name from payops.resolutions_for(error) f);
    if not found then
        perform pay_base.refuse('wrong_resolution', 'Choose a resolution that fits this %s: %s.', error.type,
            (select string_agg(f.name, ', ' order by f.rank) from payops.resolutions_for(error) f));
    elsif coalesce(args ->> 'account', '') <> '' and resolution.account is distinct from 'named' then
        perform pay_base.refuse('unused_account', 'The resolution %s takes no account. Leave it out.', name);
    elsif record ->> 'state' = 'processing' and error.subject = 'gross' then
        perform pay_base.refuse(payops.settling_refusal(payops.stuck_record_of(error)));
    end if;

    draft.ticket := error.ticket;
    draft.resolution := name;
    draft.args := jsonb_strip_nulls(jsonb_build_object('account', nullif(args ->> 'account', ''),
        'with', case name when 'link' then args -> 'with' end));
    draft.summary := payops.resolution_about(name);
    draft.channels := array[error.channel];
    draft.totals := jsonb_build_object(error.currency, payops.at_stake(error));
    draft.facts := payops.facts_of(error, record);
    draft.acts := '[]'::jsonb;
    if resolution.account is not null then
        draft.acts := payops.settling_acts(error, record, resolution, args);
    elsif name = 'complete' then
        draft.acts := payops.completing_acts(error, record);
        -- The part that a wallet pays moves too.
        draft.totals := jsonb_build_object(error.currency,
            greatest(payops.at_stake(error), (record ->> 'amount')::numeric));
    elsif name = 'reclassify' then
        draft.acts := payops.reclassifying_acts(error, record);
        -- Approval judges the record there too, and must not wait for those books while it holds their accounts.
        draft.channels := array_remove(array[error.channel, record ->> 'channel'], null);
    elsif name = 'link' then
        select pay_base.message('link_pair', 'Pair the line %s with the record %s for every later check.', l.line_key,
            l.ref)
        into draft.summary from payops.link_ends(error, args ->> 'with') l;
    elsif name = 'reverse' then
        undone := payops.adjustment_to_recover(error);
        if undone.id is null then
            perform pay_base.refuse('nothing_to_reverse',
                'No earlier adjustment fits this difference. Choose another resolution.');
        end if;
        draft.args := jsonb_build_object('reverses', undone.ticket);
        draft.summary := payops.reversal_summary(undone.ticket);
        draft.acts := payops.reversing_acts(undone.ticket);
    end if;
    if name in ('reclassify', 'reverse') then
        draft.totals := draft.totals || coalesce((
            select jsonb_object_agg(a #>> '{args,currency}', (a #>> '{args,legs,0,amount}')::numeric)
            from jsonb_array_elements(draft.acts) a where a #>> '{args,currency}' <> error.currency), '{}');
    end if;
    return draft;
end $$;

create or replace function payops.reversal_summary(ticket text) returns jsonb
language sql stable
return pay_base.message('reversal', 'Undo %s with its mirror journal.', ticket);

-- The first advised resolution that fits. Those that depend on more than the error's sign are tried out.
create or replace function payops.recommended_resolution(error_id bigint) returns text
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
    error payops.error;
    name text;
begin
    select * into error from payops.error e where e.id = error_id and e.state = 'open';
    for name in select f.name from payops.resolutions_for(error) f where f.advised order by f.rank loop
        if name not in ('complete', 'reverse', 'release_refund', 'reclassify') then
            return name;
        end if;
        begin
            perform payops.tried(payops.draft_resolution(error, payops.record_of(error.kind, error.ref), name, '{}'));
            return name;
        exception when sqlstate 'PY001' then
            continue;
        end;
    end loop;
    return null;
end $$;

grant execute on function payops.recommended_resolution(bigint) to payops_viewer;
