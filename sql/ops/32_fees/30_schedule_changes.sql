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
