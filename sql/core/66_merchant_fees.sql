-- The fee that a merchant pays on a payment, and gets back in proportion with each refund or claw-back.

-- Null where no schedule applies. An account's own schedule goes before the default.
create or replace function pay.merchant_fee(payee text, amount numeric, currency text, paid_at timestamptz)
returns numeric
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    whose text;
    terms pay.fee_schedule;
    decimals integer;
begin
    foreach whose in array array[payee, '*'] loop
        select * into terms from pay.fee_schedule s
        where s.account_id = whose and s.currency = currency and s.starts_at <= paid_at
        order by s.starts_at desc, s.id desc limit 1;
        if terms.rate is not null then
            select c.decimals into decimals from pay_base.currency c where c.code = currency;
            return least(round(amount, decimals),
                pay_base.fee(amount, terms.rate, terms.fixed, terms.minimum, terms.cap, terms.rounding, decimals));
        end if;
    end loop;
    return null;
end $$;

-- A negative fee is given back.
create or replace function pay.merchant_fee_legs(payment pay.order, fee numeric, ref text) returns pay.leg[]
language sql immutable parallel safe
return case when fee <> 0 then pay.entry((payment).payee, pay.platform_id(ref, (payment).currency, 'earned'), fee,
    (payment).currency, 'merchant_fee', ref) end;

-- How much of an order's fee is given back once its payee has lost `refunded` and `taken_back` of it. It depends on
-- those totals alone, so they may rise and fall in any order, and all of the order brings all of the fee.
create or replace function pay.fee_returned(fee numeric, amount numeric, refunded numeric, taken_back numeric)
returns numeric language sql immutable parallel safe
return div(fee * least(refunded + greatest(taken_back, 0), amount), amount * pay_base.minor_unit(scale(fee)))
    * pay_base.minor_unit(scale(fee));

-- Comes after the legs that credit the payee, who may have nothing else to pay it with.
create or replace function pay.plan_merchant_fee(plan pay.plan) returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    payment pay.order := plan.payment;
    fee numeric := pay.merchant_fee(payment.payee, payment.amount, payment.currency, payment.paid_at);
begin
    if fee is null then
        return plan;
    elsif not pay.is_top_up(payment) then
        plan.payment.merchant_fee := fee;
        plan.legs := plan.legs || pay.merchant_fee_legs(payment, fee, payment.id)
            -- A dispute may have been booked before the payment was.
            || pay.merchant_fee_legs(payment,
                -pay.fee_returned(fee, payment.amount, 0, payment.taken_back), payment.id);
    end if;
    return plan;
end $$;

-- The legs that follow a change of the order's refunded total, or of what is taken back.
create or replace function pay.fee_return_legs(payment pay.order, refunded numeric, taken numeric, ref text)
returns pay.leg[] language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return pay.merchant_fee_legs(payment,
        pay.fee_returned(payment.merchant_fee, payment.amount, payment.refunded, payment.taken_back)
        - pay.fee_returned(payment.merchant_fee, payment.amount, payment.refunded + refunded,
            coalesce(payment.taken_back, 0) + taken), ref);
end $$;

-- For a ticket's legs that use up the order's refund cap, or give it back. The fee moves with the payee's share of
-- them, and its credit comes first, since the payee may have nothing else.
create or replace function pay.plan_taken_back(plan pay.plan) returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    payment constant pay.order := plan.payment;
    taken constant numeric := (select -sum(l.credit) from unnest(plan.legs) l where l.account_id = payment.payee);
    fee constant pay.leg[] := pay.fee_return_legs(payment, 0, taken, payment.id);
begin
    if taken <> 0 then
        plan.payment.taken_back := coalesce(payment.taken_back, 0) + taken;
        plan.legs := case when taken > 0 then fee || plan.legs else plan.legs || fee end;
    end if;
    return plan;
end $$;
