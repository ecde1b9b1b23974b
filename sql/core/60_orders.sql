-- Orders: made, sent to a channel, and ended. The part that a wallet pays is a reservation that follows the order.

create or replace function pay.is_paid(status text) returns boolean
language sql immutable parallel safe
return status in ('succeeded', 'refund_pending', 'refunded');

-- All fields are null if there is none and none is needed.
create or replace function pay.find_order(order_id text, needed boolean default true) returns pay.order
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    home smallint := pay.shard_of(order_id);
    payment pay.order;
begin
    select * into payment from pay.order o where o.id = order_id and o.shard = home;
    if needed and not found then
        perform pay.refuse_unknown('orders', order_id);
    end if;
    return payment;
end $$;

-- A plan that is about an order, and so far changes nothing.
create or replace function pay.plan_for_order(plan pay.plan, order_id text) returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    plan.payment := pay.find_order(order_id);
    return plan;
end $$;

create or replace function pay.plan_order_status(plan pay.plan, status text, detail text default null) returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    plan := pay.plan_change(plan, 'orders', (plan.payment).id, (plan.payment).status, status, detail);
    plan.payment.status := status;
    return plan;
end $$;

-- Adds the channel's side of a success: the gross between its receivable and `other`, and its fee.
create or replace function pay.plan_channel_legs(plan pay.plan, kind text, ref text, other text, result pay.result)
returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    receivable text := pay.receivable_id(ref, result.currency, result.channel);
begin
    if result.amount = 0 then
        return plan;
    end if;
    plan.legs := plan.legs
        || case kind
            when 'payment' then pay.entry(receivable, other, result.amount, result.currency, kind, ref)
            else pay.entry(other, receivable, result.amount, result.currency, kind, ref)
        end
        || pay.entry(pay.platform_id(ref, result.currency, 'fees'), receivable, result.fee, result.currency,
            'fee', ref);
    plan.postings := plan.postings || (
        result.paid_at, null, pay.shard_of(ref), ref, kind, result.channel, result.currency, result.amount
    )::pay.posting;
    return plan;
end $$;

-- The success of an order or refund in which no channel has a part.
create or replace function pay.wallet_result(currency text) returns pay.result
language sql stable
return (null, null, 0, currency, null, pay_base.now())::pay.result;

create or replace function pay.plan_order_success(plan pay.plan, result pay.result) returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    payment pay.order := plan.payment;
begin
    -- The result proves that the order reached the channel, whether or not the service got to say so.
    if payment.status = 'pending' then
        plan := pay.plan_order_status(plan, 'processing');
    end if;
    plan := pay.plan_order_status(plan, 'succeeded', nullif(concat_ws(' ', result.channel, result.channel_ref), ''));
    plan.payment.channel_ref := result.channel_ref;
    plan.payment.fee := result.fee;
    plan.payment.paid_at := result.paid_at;
    if payment.xid is not null then
        plan := pay.plan_phase_two(plan, payment.xid, 'confirm');
    end if;
    return pay.plan_merchant_fee(pay.plan_channel_legs(plan, 'payment', payment.id, payment.payee, result));
end $$;

create or replace function pay.require_free_order_no(merchant text, merchant_order_no text) returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    home smallint := pay.shard_of_hash(hashtext(merchant_order_no));
    order_id text;
begin
    select c.order_id into order_id from pay.order_claim c
    where c.merchant = merchant and c.merchant_order_no = merchant_order_no and c.shard = home;
    if found then
        perform pay_base.refuse('order_no_taken', 'The merchant''s order number %s already belongs to order %s.',
            merchant_order_no, order_id);
    end if;
end $$;

create or replace function pay.claim_order_no(merchant text, merchant_order_no text, order_id text) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    home smallint := pay.shard_of_hash(hashtext(merchant_order_no));
begin
    insert into pay.order_claim (merchant, merchant_order_no, shard, order_id)
    values (merchant, merchant_order_no, home, order_id)
    on conflict do nothing;
    if not found then
        perform pay.require_free_order_no(merchant, merchant_order_no);
    end if;
end $$;

-- `wallet_amount` is held on the payer's account, and the channel is charged the rest. An order whose payer is also
-- its payee tops that account up. Returns the order's id, or `rejected` if a risk rule says so.
create or replace function pay.create_order(
    request_id uuid, payer text, payee text, amount numeric, currency text, merchant_order_no text,
    channel text default null, wallet_amount numeric default 0, subject text default null, trace_id text default null,
    device text default null, ip text default null
) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    home smallint := pay.shard_of(payer);
    at timestamptz := pay_base.now();
    order_id text := pay.dated_id('P', home, nextval('pay.order_number'), at);
    -- A retry is traced afresh and may come another way, so trace id, device and IP are no part of the payload.
    earlier text := pay.claim(request_id, array['create_order', payer, payee, pay.canonical(amount), currency,
        merchant_order_no, channel, pay.canonical(wallet_amount), subject], order_id);
    buyer pay.account;
    seller pay.account;
    global_id text;
    address inet;
    draft pay.order;
begin
    if earlier is not null then
        return earlier;
    end if;
    amount := pay.checked_amount(amount, currency);
    if wallet_amount is distinct from 0 then
        wallet_amount := pay.checked_amount(wallet_amount, currency);
        global_id := 'X' || substr(order_id, 2);
    else
        wallet_amount := 0;
    end if;
    if wallet_amount > amount then
        perform pay_base.refuse('wallet_over_amount', 'The wallet cannot pay %s of an order of %s.',
            pay_base.money(wallet_amount, currency), pay_base.money(amount, currency));
    end if;
    channel := case when wallet_amount < amount then pay.checked_text(channel, 'channel', 100, false) end;
    subject := pay.checked_text(subject, 'subject', 4000, false);
    trace_id := pay.checked_text(trace_id, 'trace_id', 200, false);
    buyer := pay.usable_account(payer, currency, 'pay');
    seller := pay.usable_account(payee, currency, 'active');
    merchant_order_no := pay.checked_text(merchant_order_no, 'merchant_order_no', 200);
    if device is not null or ip is not null then
        device := pay.checked_text(btrim(device), 'device', 200, false);
        address := host(pay.checked_address(ip))::inet;
    end if;
    if exists (select from pay.risk_rule) then
        select order_id, home, at, amount, amount - wallet_amount, currency, channel, payer, payee, merchant_order_no
        into draft.id, draft.shard, draft.created_at, draft.amount, draft.charged, draft.currency, draft.channel,
            draft.payer, draft.payee, draft.merchant_order_no;
        if pay.judge_risk(draft, buyer.owner, device, address) = 'reject' then
            -- Or a merchant that asks again under a new request id would take an order that may be paid for rejected.
            perform pay.require_free_order_no(seller.owner, merchant_order_no);
            return pay.answer(request_id, 'rejected');
        end if;
    end if;
    perform pay.claim_order_no(seller.owner, merchant_order_no, order_id);

    insert into pay.order (
        id, shard, status, amount, charged, currency, channel, refunded, clawed_back, payer, payee, payer_name,
        payee_name, merchant_order_no, subject, trace_id, xid, version, created_at, updated_at
    ) values (
        order_id, home, 'pending', amount, amount - wallet_amount, currency, channel, amount * 0, amount * 0, payer,
        payee, buyer.name, seller.name, merchant_order_no, subject, trace_id, global_id, 1, at, at
    );
    perform pay.note('orders', order_id, 'created', null);
    if global_id is not null then
        insert into pay.global_transaction (id, shard, order_id, created_at) values (global_id, home, order_id, at);
        perform pay.add_branch(global_id, 'wallet', payer, payee, wallet_amount, currency, order_id => order_id);
    end if;
    return order_id;
end $$;

-- Commit this before the channel is called: from then on only the channel's word ends the order. Returns the new
-- status, which is `succeeded` if the wallet pays it all.
create or replace function pay.send_order(request_id uuid, order_id text, channel text default null) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    earlier text := pay.claim(request_id, array['send_order', order_id, channel], 'processing');
    plan pay.plan;
    payment pay.order;
begin
    if earlier is not null then
        return earlier;
    end if;
    perform pay.lock_record('orders', order_id);
    plan := pay.plan_for_order(plan, order_id);
    payment := plan.payment;
    perform pay.usable_account(payment.payer, payment.currency, 'pay');
    perform pay.usable_account(payment.payee, payment.currency, 'active');
    if payment.charged = 0 then
        plan := pay.plan_order_status(plan, 'processing');
        perform pay.answer(request_id, 'succeeded');
        perform pay.apply(pay.plan_order_success(plan, pay.wallet_result(payment.currency)));
        return 'succeeded';
    end if;
    channel := pay.checked_text(coalesce(channel, payment.channel), 'channel', 100);
    plan.payment.channel := channel;
    plan := pay.plan_order_status(plan, 'processing', 'routed to ' || channel);
    -- It never picks another channel, since the caller is about to call the one that it knows.
    if exists (select from pay.route r where r.channel = (plan.payment).channel) then
        if not pay.begin_call(payment, channel) then
            perform pay_base.refuse('breaker_open', 'The breaker of %s is open. Route %s again.', channel, payment.id);
        end if;
    end if;
    perform pay.apply(plan);
    return 'processing';
end $$;

-- For a time-out or a buyer who gave up. Closes only an order that was never sent; returns the status that stands.
create or replace function pay.close_order(request_id uuid, order_id text, reason text default null) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    earlier text := pay.claim(request_id, array['close_order', order_id, reason], 'closed');
    plan pay.plan;
begin
    if earlier is not null then
        return earlier;
    end if;
    perform pay.lock_record('orders', order_id);
    plan := pay.plan_for_order(plan, order_id);
    if (plan.payment).status <> 'pending' then
        return pay.answer(request_id, (plan.payment).status);
    end if;
    perform pay.apply(pay.plan_giving_up(plan, pay.checked_text(reason, 'reason', 4000, false)));
    return 'closed';
end $$;

grant execute on function pay.create_order, pay.send_order, pay.close_order to pay_app;
