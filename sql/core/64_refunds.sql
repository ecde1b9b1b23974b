-- Refunds. The money leaves the payee when a refund starts and waits in refunds payable, so that the channel's word
-- can always be booked, whatever the payee has done since.

-- A plan that is about a refund and its order, and so far changes nothing.
create or replace function pay.plan_for_refund(plan pay.plan, refund_id text, needed boolean default true)
returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    home smallint := pay.shard_of(refund_id);
    refund pay.refund;
begin
    select * into refund from pay.refund r where r.id = refund_id and r.shard = home;
    if found then
        plan.refund := refund;
        plan := pay.plan_for_order(plan, refund.order_id);
    elsif needed then
        perform pay.refuse_unknown('refunds', refund_id);
    end if;
    return plan;
end $$;

-- What channels have paid the payer beyond the order's refunds, as far as tickets have booked it.
create or replace function pay.overpaid(payment pay.order) returns numeric
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    total numeric;
begin
    select sum(r.overpaid) into total from pay.refund r
    where r.order_id = payment.id and r.shard = payment.shard and r.overpaid > 0;
    return coalesce(total, 0);
end $$;

create or replace function pay.refund_room(payment pay.order, overpaid numeric) returns numeric
language sql immutable parallel safe
return greatest((payment).amount - (payment).refunded - (payment).clawed_back - overpaid, 0);

create or replace function pay.require_refund_room(payment pay.order, amount numeric, overpaid numeric default 0)
returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    room numeric := pay.refund_room(payment, overpaid);
begin
    if amount > room then
        perform pay_base.refuse('over_refund_cap',
            'After its refunds and claw-backs only %s is left of order %s, and this takes %s.',
            pay_base.money(room, payment.currency), payment.id, pay_base.money(amount, payment.currency));
    end if;
end $$;

-- Takes a refund's amount from the payee and from the order's cap. `needs` is as in pay.leg.
create or replace function pay.plan_refund_start(plan pay.plan, refund_id text, amount numeric, needs text)
returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    payment pay.order := plan.payment;
    legs pay.leg[] := pay.entry(payment.payee, pay.platform_id(refund_id, payment.currency, 'refunds'),
        amount, payment.currency, 'refund', refund_id);
begin
    if not pay.is_paid(payment.status) then
        perform pay_base.refuse('order_not_paid', 'Order %s is %s. Only a paid order can be refunded.',
            payment.id, payment.status);
    end if;
    perform pay.require_refund_room(payment, amount, pay.overpaid(payment));
    if payment.status <> 'refund_pending' then
        plan := pay.plan_order_status(plan, 'refund_pending', refund_id);
    end if;
    plan.payment.refunded := payment.refunded + amount;
    legs[1].needs := needs;
    -- The fee comes back first, or a merchant who has only this payment could not refund all of it.
    plan.legs := plan.legs || pay.fee_return_legs(payment, amount, 0, refund_id) || legs;
    return plan;
end $$;

-- Ends the plan's refund. The order leaves refund_pending with the last of its refunds.
create or replace function pay.plan_refund_end(plan pay.plan, to_status text, detail text) returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    refund pay.refund := plan.refund;
begin
    plan := pay.plan_change(plan, 'refunds', refund.id, refund.status, to_status, detail);
    plan.refund.status := to_status;
    if (select bool_or(r.status = 'processing') from pay.refund r
        where r.order_id = refund.order_id and r.shard = refund.shard and r.id <> refund.id) then
        return plan;
    end if;
    return pay.plan_order_status(plan,
        case when (plan.payment).refunded = (plan.payment).amount then 'refunded' else 'succeeded' end, refund.id);
end $$;

create or replace function pay.plan_refund_success(plan pay.plan, result pay.result) returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    refund pay.refund := plan.refund;
    payable text := pay.platform_id(refund.id, refund.currency, 'refunds');
begin
    -- Its failure gave the money and the room under the cap back.
    if refund.status = 'failed' then
        plan := pay.plan_refund_start(plan, refund.id, refund.amount, null);
    end if;
    plan := pay.plan_refund_end(plan, 'succeeded', nullif(concat_ws(' ', result.channel, result.channel_ref), ''));
    plan.refund.channel_ref := result.channel_ref;
    plan.refund.fee := result.fee;
    plan.refund.refunded_at := result.paid_at;
    plan.legs := plan.legs
        || pay.entry(payable, refund.payer, refund.amount - refund.charged, refund.currency, 'refund', refund.id);
    return pay.plan_channel_legs(plan, 'refund', refund.id, payable, result);
end $$;

create or replace function pay.plan_refund_failure(plan pay.plan, reason text) returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    refund pay.refund := plan.refund;
begin
    if refund.status = 'failed' then
        return plan;
    end if;
    plan.legs := plan.legs
        || pay.entry(pay.platform_id(refund.id, refund.currency, 'refunds'), refund.payee, refund.amount,
            refund.currency, 'refund', refund.id)
        || pay.fee_return_legs(plan.payment, -refund.amount, 0, refund.id);
    plan.payment.refunded := (plan.payment).refunded - refund.amount;
    return pay.plan_refund_end(plan, 'failed', reason);
end $$;

-- Sending such an order's money back through its channel is a payout. A merchant's refund to a customer is none.
create or replace function pay.is_top_up(payment pay.order) returns boolean
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    payee pay.account := pay.find_account(payment.payee);
begin
    return payee.kind = 'wallet' or payee.owner = (pay.find_account(payment.payer)).owner;
end $$;

-- What the channel was charged goes back first, and the wallet's part last. A refund that is all the wallet's
-- succeeds at once.
create or replace function pay.create_refund(request_id uuid, order_id text, amount numeric, reason text default null)
returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    refund_id text := pay.new_id('R', pay.shard_of(order_id));
    earlier text := pay.claim(request_id, array['create_refund', order_id, pay.canonical(amount), reason], refund_id);
    at timestamptz := pay_base.now();
    plan pay.plan;
    payment pay.order;
    refund pay.refund;
    charged numeric;
    doubt record;
begin
    if earlier is not null then
        return earlier;
    end if;
    perform pay.lock_record('orders', order_id);
    plan := pay.plan_for_order(plan, order_id);
    payment := plan.payment;
    amount := pay.checked_amount(amount, payment.currency);
    reason := pay.checked_text(reason, 'reason', 4000, false);

    select coalesce(sum(r.charged) filter (where r.status <> 'failed'), 0) into charged
    from pay.refund r where r.order_id = order_id and r.shard = payment.shard;
    doubt := pay.in_doubt(payment.payee, order_id);
    charged := greatest(amount * 0,
        least(amount, payment.charged - payment.clawed_back - pay.overpaid(payment) - doubt.charged - charged));
    plan := pay.plan_refund_start(plan, refund_id, amount,
        case when charged > 0 and pay.is_top_up(payment) then 'pay_out' else 'active' end);
    if doubt.amount > 0 and amount > pay.refund_room(payment, pay.overpaid(payment) + doubt.amount) then
        perform pay_base.refuse('money_in_doubt',
            'Order %s must keep %s for a failed refund that a channel says it paid. Resolve that error first.',
            order_id, pay_base.money(doubt.amount, payment.currency));
    end if;
    insert into pay.refund (
        id, shard, order_id, status, amount, charged, currency, channel, payer, payee, reason,
        version, created_at, updated_at
    ) values (
        refund_id, payment.shard, order_id, 'processing', amount, charged, payment.currency,
        case when charged > 0 then payment.channel end, payment.payer, payment.payee, reason, 1, at, at
    ) returning * into refund;
    perform pay.note('refunds', refund_id, 'created', reason);
    if charged = 0 then
        plan.refund := refund;
        plan := pay.plan_refund_success(plan, pay.wallet_result(refund.currency));
    end if;
    perform pay.apply(plan);
    return refund_id;
end $$;

grant execute on function pay.create_refund to pay_app;
