-- Resolutions: which of them fit an error, the proposal that each makes of it, and which one is recommended.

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

-- Surpluses and shortages are never netted, so a resolution is for one sign, and for one pot of money. A cash line's
-- recovery is resolved as the line itself is, or reversed.
create or replace function payops.resolutions_for(error payops.error)
returns table (name text, advised boolean, rank integer) language sql stable
begin atomic
    select r.name, a.advised and (r.name <> 'recover_loss' or exists (
            select from payops.adjustment w
            where w.ref = error.ref and w.channel = error.channel and w.resolution = 'write_off'
                and w.currency = error.currency and payops.cash_type(w.subject) = 'dispute'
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

-- The first advised resolution that fits. Those that depend on more than the error's sign are tried out.
create or replace function payops.recommended_resolution(error_id bigint) returns text
language plpgsql stable security definer set search_path = pg_catalog, pg_temp
set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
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
