-- From the fields that a person fills in to a change of a fee schedule, as 30_schedule_changes.sql takes it.

create or replace function payops.schedule_zone(change jsonb) returns text
language sql stable
return (payops.channel_or_default(change ->> 'channel')).zone;

create or replace function payops.channel_scope(args jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    channel constant payops.channel := (select c from payops.channel c where c.name = args ->> 'channel');
    kind constant text := coalesce(args ->> 'kind', 'payment');
begin
    if args ->> 'channel' is null then
        perform pay_base.refuse('no_channel', 'Name the channel.');
    elsif channel.name is null then
        perform pay_base.refuse('unknown_channel', 'There is no channel %s. See the channels screen.',
            left(args ->> 'channel', 64));
    elsif kind not in ('payment', 'refund', 'payout') then
        perform pay_base.refuse('bad_kind', 'A schedule is for a payment, a refund or a payout.');
    end if;
    return jsonb_build_object('channel', channel.name, 'kind', kind,
        'currency', coalesce(upper(args ->> 'currency'), channel.currency));
end $$;

create or replace function payops.merchant_scope(args jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    id constant text := coalesce(args ->> 'account', '*');
    account constant payops.source_accounts := (select a from payops.accounts_by_id(array[id]) a);
    currency constant text := coalesce(upper(args ->> 'currency'), account.currency);
begin
    if id <> '*' and account.kind is distinct from 'merchant' then
        perform pay_base.refuse('no_merchant', 'There is no merchant''s account %s.', left(id, 64));
    elsif account.currency <> currency then
        perform pay_base.refuse('account_currency', 'Account %s holds %s, not %s.', id, account.currency,
            left(currency, 8));
    end if;
    return jsonb_build_object('account_id', id, 'currency', currency);
end $$;

create or replace function payops.first_day_asked(day text, zone text) returns date
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if day is not null and payops.date_in(day) is null then
        perform pay_base.refuse('bad_day', 'Give the first day as a date, such as 2026-12-01.');
    end if;
    return coalesce(payops.date_in(day), payops.day_of(pay_base.now(), zone));
end $$;

-- The percent sign is asked for so that nobody gives 0.006 for 0.6%.
create or replace function payops.terms_asked(args jsonb, currency text, kind text) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    rate constant text := coalesce(args ->> 'rate', '');
    fixed constant text := coalesce(args ->> 'fixed', '0');
    s payops.fee_schedule;
begin
    if rate !~ '^(0|-?(100|[0-9]{1,2}(\.[0-9]{1,6})?) ?%)$' then
        perform pay_base.refuse('bad_rate', 'Give the rate with its percent sign and up to 6 decimals, such as %s.',
            '0.6%');
    end if;
    s.rate := trim_scale(rtrim(rate, '% ')::numeric);
    s.fixed := payops.parse_amount(regexp_replace(fixed, '^-', ''), currency)
        * case when starts_with(fixed, '-') then -1 else 1 end;
    s.minimum := case when args ->> 'minimum' <> 'none' then payops.parse_amount(args ->> 'minimum', currency) end;
    s.cap := case when args ->> 'cap' <> 'none' then payops.parse_amount(args ->> 'cap', currency) end;
    s.rounding := coalesce(args ->> 'rounding', 'half_up');
    s.tolerance := case when kind is not null
        then payops.parse_amount(coalesce(args ->> 'tolerance', '0'), currency) end;
    perform pay_base.refuse(case
        when s.rounding not in ('half_up', 'half_even', 'up', 'down') then
            pay_base.message('bad_rounding', 'The rounding is half_up, half_even, up or down.')
        when least(s.rate, s.fixed) < 0 and kind is distinct from 'refund' then
            pay_base.message('negative_fee', 'Only a channel''s schedule for refunds can give a fee back.')
        when s.rate * s.fixed < 0 then
            pay_base.message('mixed_signs', 'The rate and the fixed part are both charged, or both given back.')
        when s.cap < s.minimum then pay_base.message('cap_too_low', 'The cap is below the minimum.')
    end);
    return (select jsonb_object_agg(t.key, t.value) from jsonb_each_text(jsonb_strip_nulls(to_jsonb(s))) t);
end $$;

-- The row that an action is on, as the fields that would ask for it.
create or replace function payops.schedule_fields(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    named constant jsonb := payops.schedule_named(step.screen, payops.number_in(step.id));
begin
    if named is null then
        perform payops.refuse_missing(step.id, step.screen);
    end if;
    return jsonb_strip_nulls(jsonb_build_object('channel', named ->> 'channel', 'kind', named ->> 'kind',
        'account', named ->> 'account_id', 'currency', named ->> 'currency', 'rate', (named ->> 'rate') || '%',
        'fixed', named ->> 'fixed', 'minimum', coalesce(named ->> 'minimum', 'none'),
        'cap', coalesce(named ->> 'cap', 'none'), 'rounding', named ->> 'rounding',
        'tolerance', named ->> 'tolerance'));
end $$;

-- Refuses a bad one.
create or replace function payops.schedule_asked(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    args jsonb := coalesce((select jsonb_object_agg(a.key, btrim(a.value)) from jsonb_each_text(step.args) a
        where btrim(a.value) <> ''), '{}');
    change jsonb;
    day date;
begin
    if step.screen <> 'fees' and not payops.has_merchant_fees() then
        perform pay_base.refuse('needs_core', 'Only the bundled core has fee schedules for merchants.');
    elsif step.action <> 'add' then
        args := payops.schedule_fields(step) || (args - '{channel,kind,account,currency}'::text[]);
    end if;
    change := case step.screen when 'fees' then payops.channel_scope(args) else payops.merchant_scope(args) end;
    day := payops.first_day_asked(args ->> 'from', payops.schedule_zone(change));
    if step.screen <> 'fees' and day < payops.day_of(pay_base.now(), payops.schedule_zone(change)) then
        perform pay_base.refuse('fees_booked',
            'A merchant''s fees are booked with each payment, so a schedule cannot start in the past.');
    end if;
    return change || jsonb_build_object('starts_on', payops.day_span(day, day)) || case step.action when 'end' then '{}'
        else payops.terms_asked(args, change ->> 'currency', change ->> 'kind') end;
end $$;
