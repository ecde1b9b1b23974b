-- What a channel says of an order, refund or payout: applied if it fits the record, and else kept as a conflict.

create or replace function pay.entity_of(kind text) returns text
language sql stable
return case pay.checked_choice(kind, 'kind', 'payment', 'refund', 'payout')
    when 'payment' then 'orders' else kind || 's'
end;

-- A refund or payout that is not `needed` may be missing, which leaves the plan as it is.
create or replace function pay.plan_for(plan pay.plan, entity text, id text, needed boolean default true)
returns pay.plan
language sql stable
return case entity
    when 'orders' then pay.plan_for_order(plan, id)
    when 'refunds' then pay.plan_for_refund(plan, id, needed)
    else pay.plan_for_payout(plan, id, needed)
end;

-- The amount limit is for what we begin. What a channel has done is a fact, and need only fit in 64 bits.
create or replace function pay.checked_result(result pay.result) returns pay.result
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    result.channel := pay.checked_text(result.channel, 'channel', 100);
    result.channel_ref := pay.checked_text(result.channel_ref, 'channel_ref', 200, false);
    result.currency := upper(result.currency);
    result.amount := pay.checked_amount(result.amount, result.currency, 'positive', 1e14);
    if result.fee is not null then
        result.fee := pay.checked_amount(result.fee, result.currency, 'any');
    end if;
    result.paid_at := coalesce(pay.checked_time(result.paid_at, 'paid_at'), pay_base.now());
    return result;
end $$;

-- The plan's payout or refund, or else its order, as the channel should tell of it.
create or replace function pay.own_result(plan pay.plan) returns pay.result
language sql immutable parallel safe
return case when (plan).payout.id is not null
    then ((plan).payout.channel, (plan).payout.channel_ref, (plan).payout.amount, (plan).payout.currency,
        (plan).payout.fee, (plan).payout.paid_at)::pay.result
    when (plan).refund.id is null
    then ((plan).payment.channel, (plan).payment.channel_ref, (plan).payment.charged, (plan).payment.currency,
        (plan).payment.fee, (plan).payment.paid_at)::pay.result
    else ((plan).refund.channel, (plan).refund.channel_ref, (plan).refund.charged, (plan).refund.currency,
        (plan).refund.fee, (plan).refund.refunded_at)::pay.result
end;

create or replace function pay.plan_success(plan pay.plan, entity text, id text, result pay.result) returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    own pay.result;
begin
    plan := pay.plan_for(plan, entity, id);
    own := pay.own_result(plan);
    if own.channel is distinct from result.channel then
        perform pay_base.refuse('other_channel', '%s was not sent to %s.', id, result.channel);
    elsif (own.amount, own.currency) <> (result.amount, result.currency) then
        perform pay_base.refuse('other_amount', 'The channel says %s, but its part of %s is %s.',
            pay_base.money(result.amount, result.currency), id, pay_base.money(own.amount, own.currency));
    elsif own.channel_ref <> result.channel_ref then
        perform pay_base.refuse('paid_twice', '%s was already paid as %s, and this is %s.',
            id, own.channel_ref, result.channel_ref);
    end if;
    return case
        when own.paid_at is not null then plan
        when entity = 'orders' then pay.plan_order_success(plan, result)
        when entity = 'refunds' then pay.plan_refund_success(plan, result)
        else pay.plan_payout_success(plan, result)
    end;
end $$;

-- Ends the plan's payout or order unpaid: one that was never sent is closed, and one that was sent fails.
create or replace function pay.plan_giving_up(plan pay.plan, reason text) returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    status constant text := coalesce((plan.payout).status, (plan.payment).status);
    xid constant text := coalesce((plan.payout).xid, (plan.payment).xid);
    ending constant text := case status when 'pending' then 'closed' else 'failed' end;
begin
    if status in ('failed', 'closed') then
        return plan;
    end if;
    plan := case when (plan.payout).id is null then pay.plan_order_status(plan, ending, reason)
        else pay.plan_payout_status(plan, ending, reason) end;
    return case when xid is null then plan else pay.plan_phase_two(plan, xid, 'cancel') end;
end $$;

create or replace function pay.plan_failure(plan pay.plan, entity text, id text, reason text) returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    plan := pay.plan_for(plan, entity, id);
    reason := pay.checked_text(reason, 'reason', 4000, false);
    return case entity
        when 'refunds' then pay.plan_refund_failure(plan, reason)
        else pay.plan_giving_up(plan, reason)
    end;
end $$;

-- A channel repeats itself, so the same result is kept once.
create or replace function pay.keep_conflict(kind text, ref text, said text, result pay.result, detail text)
returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    home smallint := pay.shard_of(ref);
    conflict_id text := pay.new_id('C', home);
    at timestamptz := pay_base.now();
begin
    insert into pay.conflict (
        id, shard, created_at, kind, ref, result, channel, channel_ref, amount, currency, fee, occurred_at, detail
    ) values (
        conflict_id, home, at, kind, ref, said, result.channel, result.channel_ref, result.amount, result.currency,
        result.fee, result.paid_at, detail
    ) on conflict do nothing;
    if not found then
        return;
    end if;
    perform pay.note(pay.entity_of(kind), ref, 'conflict', detail);
    if kind <> 'payment' and said = 'success' then
        perform pay.doubt_callback(pay.plan_for(null, pay.entity_of(kind), ref, needed => false), conflict_id, result);
    end if;
end $$;

-- A record that was settled without the channel's reference takes the first that comes, so that a second payment is
-- not mistaken for the first one again.
create or replace function pay.keep_channel_ref(entity text, id text, channel_ref text) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    home smallint := pay.shard_of(id);
    at timestamptz := pay_base.now();
begin
    if entity = 'orders' then
        update pay.order r set channel_ref = channel_ref, version = r.version + 1, updated_at = at
        where r.id = id and r.shard = home;
    elsif entity = 'payouts' then
        update pay.payout r set channel_ref = channel_ref, version = r.version + 1, updated_at = at
        where r.id = id and r.shard = home;
    else
        update pay.refund r set channel_ref = channel_ref, version = r.version + 1, updated_at = at
        where r.id = id and r.shard = home;
    end if;
    perform pay.note(entity, id, 'channel_ref', channel_ref);
end $$;

-- Returns `done`, `already` or `conflict`. All three are final: the channel may be told that we have its notice.
create or replace function pay.report_success(
    request_id uuid, kind text, ref text, channel text, channel_ref text, amount numeric, currency text,
    fee numeric default null, paid_at timestamptz default null
) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    earlier text := pay.claim(request_id, array['report_success', kind, ref, channel, channel_ref,
        pay.canonical(amount), currency, pay.canonical(fee), pay.canonical(paid_at)], 'done');
    entity text := pay.entity_of(kind);
    result pay.result;
    plan pay.plan;
begin
    if earlier is not null then
        return earlier;
    end if;
    result := pay.checked_result((channel, channel_ref, amount, currency, fee, paid_at)::pay.result);
    perform pay.lock_record(entity, pay.checked_text(ref, 'ref', 200));
    begin
        plan := pay.plan_success(plan, entity, ref, result);
        -- Only here: payops knows which money each of its adjustments was for, and judges its own actions by that.
        if not pay.is_empty(plan)
            and (case kind when 'payment' then (plan.payment).adjusted when 'refund' then (plan.refund).adjusted
                else (plan.payout).adjusted end) >= amount then
            perform pay_base.refuse('already_adjusted', 'A ticket has already booked the money of %s.', ref);
        end if;
    exception when sqlstate 'PY001' then
        perform pay.keep_conflict(kind, ref, 'success', result, sqlerrm);
        return pay.answer(request_id, 'conflict');
    end;
    if pay.is_empty(plan) then
        if (pay.own_result(plan)).channel_ref is null and result.channel_ref is not null then
            perform pay.keep_channel_ref(entity, ref, result.channel_ref);
        end if;
        return pay.answer(request_id, 'already');
    elsif kind = 'payment' and exists (select from pay.route) then
        perform pay.end_call(plan.payment, true);
    end if;
    perform pay.apply(plan);
    return 'done';
end $$;

-- For the channel's final word only: a time-out is not a failure.
create or replace function pay.report_failure(request_id uuid, kind text, ref text, reason text default null)
returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    earlier text := pay.claim(request_id, array['report_failure', kind, ref, reason], 'done');
    entity text := pay.entity_of(kind);
    own pay.result;
    plan pay.plan;
begin
    if earlier is not null then
        return earlier;
    end if;
    reason := pay.checked_text(reason, 'reason', 4000, false);
    perform pay.lock_record(entity, ref);
    own := pay.own_result(pay.plan_for(plan, entity, ref));
    if own.paid_at is not null and own.channel is not null then
        perform pay.keep_conflict(kind, ref, 'failed',
            (own.channel, own.channel_ref, own.amount * 0, own.currency, null, pay_base.now())::pay.result,
            concat_ws(': ', 'The channel reports a failure after the success', reason));
        return pay.answer(request_id, 'conflict');
    end if;
    plan := pay.plan_failure(plan, entity, ref, reason);
    if pay.is_empty(plan) then
        return pay.answer(request_id, 'already');
    elsif kind = 'payment' and exists (select from pay.route) then
        perform pay.end_call(plan.payment, false);
    end if;
    perform pay.apply(plan);
    return 'done';
end $$;

grant execute on function pay.report_success, pay.report_failure to pay_app;
