-- Changes to fee schedules. An admin proposes each, and someone else approves it.
--
-- A change is the row to add, as JSON with texts for values. A channel's has `channel`, `kind` and `tolerance`, and a
-- merchant's has `account_id`. Without `rate` it ends the schedule before it.

create or replace function payops.terms_of(change jsonb) returns payops.fee_schedule
language sql stable
return jsonb_populate_record(null::payops.fee_schedule, change);

-- Whose schedule it is, such as "wechat/payment/CNY".
create or replace function payops.schedule_key(change jsonb) returns text
language sql stable
return concat_ws('/', change ->> 'channel', change ->> 'kind', change ->> 'account_id', change ->> 'currency');

create or replace function payops.schedule_zone(change jsonb) returns text
language sql stable
return (payops.channel_or_default(change ->> 'channel')).zone;

-- A merchant's fee is booked with the payment, so its schedule starts no sooner than it is approved.
create or replace function payops.merchant_start(change jsonb) returns timestamptz
language sql stable
return greatest(payops.day_start((change ->> 'starts_on')::date, payops.schedule_zone(change)), pay_base.now());

-- The schedule that would be in force at the start of a change without it.
create or replace function payops.schedule_before(change jsonb) returns payops.fee_schedule
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    wanted constant payops.fee_schedule := payops.terms_of(change);
    found jsonb;
begin
    if wanted.channel is not null then
        return payops.schedule_on(wanted.channel, wanted.kind, wanted.currency, wanted.starts_on);
    end if;
    execute format('select to_jsonb(s) from payops_source.%I s where s.account_id = $1 and s.currency = $2
        and s.starts_at <= $3 order by s.starts_at desc, s.id desc limit 1', 'fee_schedules')
    into found using change ->> 'account_id', wanted.currency, payops.merchant_start(change);
    return payops.terms_of(found);
end $$;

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
    if day !~ '^2[0-9]{3}-[0-9]{2}-[0-9]{2}$' then
        raise invalid_datetime_format;
    end if;
    return coalesce(day::date, payops.day_of(pay_base.now(), zone));
exception when data_exception then
    perform pay_base.refuse('bad_day', 'Give the first day as a date, such as 2026-12-01.');
    return null;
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

create or replace function payops.schedule_refusal(change jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    wanted constant payops.fee_schedule := payops.terms_of(change);
    closed constant date := payops.closed_through();
begin
    return case
        when wanted.channel is not null and wanted.starts_on <= closed then pay_base.message('period_closed',
            'The books are closed through %s. Let the schedule start after that.', payops.day_span(closed, closed))
        when payops.terms_text(payops.schedule_before(change)) = payops.terms_text(wanted) then
            pay_base.message('no_change', 'This would leave %s as it is.', payops.schedule_key(change))
    end;
end $$;

-- Where a later schedule takes over, and which days have been checked under the one before.
create or replace function payops.reach_notes(wanted payops.fee_schedule) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    next constant date := (
        select min(s.starts_on) from payops.fee_schedule s
        where (s.channel, s.kind, s.currency) = (wanted.channel, wanted.kind, wanted.currency)
            and s.starts_on > wanted.starts_on);
begin
    return to_jsonb(array(
        select pay_base.message('schedule_follows', 'A later schedule takes over on %s.', payops.day_span(next, next))
        where next is not null
        union all
        select pay_base.message('days_to_recheck', 'These days then need a recheck: payops reconcile %s',
            format('--channel %s --date %s', wanted.channel, payops.day_span(lower(days), upper(days) - 1)))
        from unnest((
            select range_agg(daterange(b.date, b.date + 1)) from payops.batch b
            where b.channel = wanted.channel and daterange(wanted.starts_on, next) @> b.date)) days));
end $$;

-- A change as the one who asks for it and the one who approves it both see it.
create or replace function payops.schedule_shown(change jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    wanted constant payops.fee_schedule := payops.terms_of(change);
begin
    return jsonb_build_object('refusal', payops.schedule_refusal(change), 'notes',
        jsonb_build_array(pay_base.message('schedule_before', 'Until then: %s',
            payops.terms_text(payops.schedule_before(change))))
        || to_jsonb(array(select e.arithmetic from payops.fee_examples(wanted, wanted.channel is null) e))
        || case
            when wanted.channel is not null then payops.reach_notes(wanted)
            when wanted.rate is null and change ->> 'account_id' <> '*' then jsonb_build_array(
                pay_base.message('default_applies', 'The default then applies: %s',
                    payops.terms_text(payops.schedule_before(change || '{"account_id": "*"}'))))
            else '[]'
        end);
end $$;

create or replace function payops.schedule_summary(change jsonb) returns jsonb
language sql stable
return case when change ? 'rate'
    then pay_base.message('schedule_set', '%s from %s: %s', payops.schedule_key(change), change ->> 'starts_on',
        payops.terms_text(payops.terms_of(change)))
    else pay_base.message('schedule_ended', '%s has no schedule from %s.', payops.schedule_key(change),
        change ->> 'starts_on')
end;

create or replace function payops.preview_schedule(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    change jsonb;
    shown jsonb;
begin
    if step.detail = 'offer' and step.action = 'edit' then
        change := payops.schedule_fields(step);
        return jsonb_build_object('choices', change || jsonb_build_object('rounding', (
            select jsonb_agg(jsonb_build_object('value', r, 'recommended', r = change ->> 'rounding'))
            from unnest('{half_up,half_even,up,down}'::text[]) r)));
    elsif step.detail = 'offer' and step.screen = 'fees' and step.action = 'add' then
        return jsonb_build_object('choices', jsonb_build_object('channel', (
            select jsonb_agg(jsonb_build_object('value', c.name) order by c.name) from payops.channel c)));
    elsif step.detail = 'offer' then
        return '{}'::jsonb;
    end if;
    change := payops.schedule_asked(step);
    shown := payops.schedule_shown(change);
    return jsonb_build_object(
        'refusal', coalesce(payops.holds_refusal(payops.record_key('fees', payops.schedule_key(change))),
            shown -> 'refusal'),
        'notes', payops.schedule_summary(change) || (shown -> 'notes') || payops.approvals_note(1));
end $$;

create or replace function payops.perform_schedule(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    change constant jsonb := payops.schedule_asked(step);
begin
    perform pay_base.refuse(payops.schedule_refusal(change));
    return payops.opened(payops.open_ticket('fee_schedule', step.action, step.reason, change,
        payops.schedule_summary(change), ref => payops.schedule_key(change),
        holds => payops.record_key('fees', payops.schedule_key(change))));
end $$;

create or replace function payops.store_schedule(change jsonb, ticket text) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    s constant payops.fee_schedule := payops.terms_of(change);
begin
    if s.channel is null then
        perform payops.commit_as_one();
        execute format('select payops_source.%I($1)', 'schedule_fee')
        using change || jsonb_build_object('starts_at', payops.merchant_start(change), 'ticket', ticket);
        return;
    end if;
    -- Waits out a run of the channel, whose client and rules must both see the same schedules.
    perform from payops.channel c where c.name = s.channel for no key update;
    insert into payops.fee_schedule
        (channel, currency, kind, starts_on, rate, fixed, minimum, cap, rounding, tolerance, ticket, after_run)
    select s.channel, s.currency, s.kind, s.starts_on, s.rate, s.fixed, s.minimum, s.cap, s.rounding, s.tolerance,
        ticket, coalesce(max(b.run_id), 0)
    from payops.batch b where b.channel = s.channel;
end $$;

create or replace function payops.preview_schedule_ticket(step payops.step) returns jsonb
language sql stable
return payops.schedule_shown(step.args);

-- The ticket holds the schedule, so only time and a closing can have changed what the proposer saw.
create or replace function payops.perform_schedule_ticket(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    key constant text := payops.schedule_key(step.args);
    earlier constant text := payops.terms_text(payops.schedule_before(step.args));
begin
    perform payops.hold_periods();
    perform pay_base.refuse(payops.schedule_refusal(step.args));
    perform payops.store_schedule(step.args, step.id);
    return payops.effect('done', payops.reach_notes(payops.terms_of(step.args)) -> -1, jsonb_build_object(key, earlier),
        jsonb_build_object(key, payops.terms_text(payops.terms_of(step.args)), 'from', step.args -> 'starts_on'));
end $$;

call payops.register_ticket_type('fee_schedule', 'payops.preview_schedule_ticket', 'payops.perform_schedule_ticket');

do $$
declare
    known record;
begin
    for known in
        select * from unnest('{fees,merchant_fees}'::text[]) screen, unnest('{add,edit,end}'::text[]) action
    loop
        call payops.register_action(known.screen, known.action, '{admin}', 'payops.preview_schedule',
            'payops.perform_schedule', on_row => known.action <> 'add');
    end loop;
end $$;
