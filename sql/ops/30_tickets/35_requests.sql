-- Tickets that people open themselves: manual adjustments, reversals and unfreezing. Freezing needs none.

create or replace function payops.parse_amount(amount text, currency text) returns numeric
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    decimals integer := payops.decimals_of(currency);
begin
    if decimals is null then
        perform pay_base.refuse('bad_currency', 'Give the currency as an ISO 4217 code, such as CNY.');
    elsif coalesce(amount, '') !~ '^[0-9]{1,15}(\.[0-9]{1,15})?$' then
        perform pay_base.refuse('bad_amount', 'Give the amount as a plain decimal, such as 1280.50.');
    elsif amount::numeric <> round(amount::numeric, decimals) then
        perform pay_base.refuse('bad_amount', 'An amount in %s has at most %s decimals.', currency, decimals::text);
    end if;
    return round(amount::numeric, decimals);
end $$;

create or replace function payops.manual_leg(account text, channel text) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if coalesce(account, '') = '' then
        perform pay_base.refuse('no_account',
            'Debit and credit are each an account''s id, or one of %s.',
            array_to_string(payops.platform_roles(), ', '));
    elsif account = 'receivable' and channel is null then
        perform pay_base.refuse('no_channel', 'Name the channel whose receivable it is.');
    end if;
    return jsonb_build_object(
        case when account = any (payops.platform_roles()) then 'role' else 'account' end, account);
end $$;

create or replace function payops.draft_adjustment(step payops.step) returns payops.proposal
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    channel text := nullif(step.args ->> 'channel', '');
    currency text := upper(step.args ->> 'currency');
    debit jsonb := payops.manual_leg(step.args ->> 'debit', channel);
    credit jsonb := payops.manual_leg(step.args ->> 'credit', channel);
    amount numeric := payops.parse_amount(step.args ->> 'amount', currency);
    draft payops.proposal;
begin
    if amount = 0 then
        perform pay_base.refuse('bad_amount', 'An adjustment needs an amount above zero.');
    elsif debit = credit then
        perform pay_base.refuse('same_account', 'The debit and the credit name the same account.');
    elsif channel is not null and not exists (select from payops.channel c where c.name = channel) then
        perform pay_base.refuse('unknown_channel', 'There is no channel %s. See the channels screen.', channel);
    end if;
    draft.resolution := 'adjust';
    draft.reason := step.reason;
    draft.args := jsonb_strip_nulls(jsonb_build_object('account', coalesce(credit -> 'account', debit -> 'account')));
    draft.summary := pay_base.message('manual', 'Debit %s and credit %s with %s.', step.args ->> 'debit',
        step.args ->> 'credit', pay_base.money(amount, currency));
    draft.channels := array_remove(array[channel], null);
    draft.concerns := payops.day_corrected(nullif(step.args ->> 'corrects', ''));
    draft.totals := jsonb_build_object(currency, amount);
    draft.acts := jsonb_build_array(payops.journal_act('accounts', coalesce(draft.args ->> 'account', 'platform'),
        'adjustment', channel, currency, amount, debit, credit));
    return draft;
end $$;

create or replace function payops.preview_adjust(step payops.step) returns jsonb
language sql stable
return case step.detail when 'offer' then '{}' else payops.preview_draft(payops.draft_adjustment(step), null) end;

create or replace function payops.perform_adjust(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    draft payops.proposal := payops.tried(payops.draft_adjustment(step));
begin
    return payops.opened(payops.open_proposed('adjustment', draft.args ->> 'account', draft));
end $$;

-- A reversal holds the same record as any other proposal about it, so it cannot run beside a recovery's.
create or replace function payops.reversal_key(ticket text) returns text
language sql stable
return coalesce(payops.record_key(payops.error_of(ticket)), payops.record_key('ticket', ticket));

create or replace function payops.draft_reversal(step payops.step) returns payops.proposal
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    ticket payops.ticket := payops.ticket_named(step.id);
    undone payops.proposal := payops.proposal_of(step.id);
    draft payops.proposal;
begin
    if ticket.state <> 'adjusted' then
        perform pay_base.refuse('not_adjusted', 'The ticket %s has posted nothing: it is %s.', ticket.id, ticket.state);
    elsif ticket.reversed_by is not null then
        perform pay_base.refuse('reversed', 'The ticket %s has been reversed already.', ticket.id);
    elsif undone.resolution in ('reverse', 'reclassify') or undone.acts #>> '{0,action}' is distinct from 'post' then
        perform pay_base.refuse('not_reversible',
            'A ticket resolved by %s cannot be reversed. Make a manual adjustment.',
            undone.resolution);
    end if;
    draft.resolution := 'reverse';
    draft.reason := step.reason;
    draft.args := jsonb_build_object('reverses', ticket.id);
    draft.summary := payops.reversal_summary(ticket.id);
    draft.channels := undone.channels;
    draft.totals := undone.totals;
    draft.acts := payops.reversing_acts(ticket.id);
    return draft;
end $$;

create or replace function payops.preview_reverse(step payops.step) returns jsonb
language sql stable
return case when step.detail <> 'offer' or (payops.ticket_named(step.id)).state = 'adjusted' then
    payops.preview_draft(payops.draft_reversal(step), payops.reversal_key(step.id), step.totals)
end;

create or replace function payops.perform_reverse(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    perform from payops.ticket t where t.id = step.id for no key update;
    return payops.opened(payops.open_proposed('reversal', (payops.ticket_named(step.id)).ref,
        payops.tried(payops.draft_reversal(step)), payops.reversal_key(step.id), payops.approvals_for(step.totals)));
end $$;

-- A reversal's approval asks again whether its ticket can be undone.
create or replace function payops.preview_reversal(step payops.step) returns jsonb
language sql stable
return payops.preview_acts(payops.reversing_acts(step.args ->> 'reverses'), step.id);

create or replace function payops.perform_reversal(step payops.step) returns payops.effect
language sql volatile
return payops.perform_acts(step, payops.reversing_acts(step.args ->> 'reverses'));

create or replace function payops.draft_unfreeze(step payops.step) returns payops.proposal
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    draft payops.proposal;
begin
    if not exists (select from payops.accounts_by_id(array[step.id])) then
        perform pay_base.refuse('no_account', 'There is no account %s.', step.id);
    elsif payops.source_preview('unfreeze', 'accounts', step.id, '{}') -> 'changes' = '[]' then
        perform pay_base.refuse('not_frozen', 'The account %s is not frozen.', step.id);
    end if;
    draft.resolution := step.action;
    draft.reason := step.reason;
    draft.summary := pay_base.message('unfreeze', 'Unfreeze the account %s.', step.id);
    draft.acts := jsonb_build_array(jsonb_build_object('action', step.action, 'entity', 'accounts', 'id', step.id,
        'args', '{}'::jsonb));
    return draft;
end $$;

create or replace function payops.preview_unfreeze(step payops.step) returns jsonb
language sql stable
return payops.preview_draft(payops.draft_unfreeze(step), payops.record_key('frozen', step.id));

create or replace function payops.perform_unfreeze(step payops.step) returns payops.effect
language sql volatile
return payops.opened(payops.open_proposed('unfreeze', step.id, payops.tried(payops.draft_unfreeze(step)),
    payops.record_key('frozen', step.id)));

create or replace function payops.preview_freeze(step payops.step) returns jsonb
language sql stable
return payops.source_preview('freeze', 'accounts', step.id, '{}');

create or replace function payops.perform_freeze(step payops.step) returns payops.effect
language sql volatile
return (
    select payops.effect(a.outcome, a.message, case a.outcome when 'done' then '{"frozen": false}'::jsonb end,
        case a.outcome when 'done' then '{"frozen": true}'::jsonb end)
    from payops.ask_source(step.request_id, 'freeze', 'accounts', step.id, null, '{}') a);

call payops.register_ticket_type('adjustment', 'payops.preview_proposed_acts', 'payops.perform_proposed_acts');
call payops.register_ticket_type('reversal', 'payops.preview_reversal', 'payops.perform_reversal');
call payops.register_ticket_type('unfreeze', 'payops.preview_proposed_acts', 'payops.perform_proposed_acts');

call payops.register_action('tickets', 'adjust', '{operator,oncall}', 'payops.preview_adjust', 'payops.perform_adjust',
    on_row => false);
call payops.register_action('accounts', 'freeze', '{operator,oncall}', 'payops.preview_freeze',
    'payops.perform_freeze');
call payops.register_action('accounts', 'unfreeze', '{operator,oncall}', 'payops.preview_unfreeze',
    'payops.perform_unfreeze');
