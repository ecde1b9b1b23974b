-- The action `post`: a ticket's journal, planned from its JSON legs.

-- A named account must exist, so that a slip of the finger opens no new receivable. A role's account is made on use.
create or replace function pay.account_of_leg(plan pay.plan, id text, args jsonb, leg jsonb) returns pay.account
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    role text := leg ->> 'role';
    account pay.account;
    platform pay.platform_kind;
begin
    if (leg ->> 'account' is null) = (role is null) then
        perform pay_base.refuse('leg_invalid', 'A leg names either an account or a role.');
    elsif role = 'counterparty' and (plan.payment).id is null and (plan.payout).id is null then
        perform pay_base.refuse('no_counterparty', 'There is no record "%s" to take the account from. Name one.', id);
    end if;
    if role is null or role = 'counterparty' then
        account := pay.find_account(coalesce(leg ->> 'account', (plan.payment).payee, (plan.payout).account_id));
        if account.id is null then
            perform pay.require_user_account(leg ->> 'account');
        end if;
        return account;
    end if;
    perform pay.checked_choice(role, 'role',
        variadic array(select k.kind from pay.platform_kind k order by k.kind) || 'counterparty'::text);
    select * into platform from pay.platform_kind k where k.kind = role;
    return pay.unused_account(pay.platform_id(id, upper(args ->> 'currency'), platform.code, case
        when platform.per_channel then pay.checked_text(coalesce(leg ->> 'channel', args ->> 'channel'), 'channel', 100)
    end));
end $$;

-- `debited` is what the journal adds to each channel's receivable, as {channel: amount}.
create or replace function pay.plan_repost(plan pay.plan, entity text, id text, currency text, debited jsonb)
returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    perform pay.checked_choice(entity, 'entity', 'orders', 'refunds', 'payouts');
    plan.postings := array(
        select (
            pay_base.now(), null, pay.shard_of(id), id,
            case entity when 'orders' then 'payment' else rtrim(entity, 's') end,
            d.key, currency, case entity when 'orders' then 1 else -1 end * d.value::numeric
        )::pay.posting
        from jsonb_each(debited) d
    );
    plan.payment := null;
    plan.refund := null;
    plan.payout := null;
    return plan;
end $$;

-- Notes on the plan's record that a journal adds `received` to the receivables, and drops a record that this leaves as
-- it is. What is clawed back can no longer be refunded. What is booked for an unpaid record is not booked again by its
-- callback, but a dispute is other money. What loss or a user has `borne` of a refund has reached the payer, so it
-- cannot be refunded either; that is a fact, and needs no room. The mirror journal undoes each.
create or replace function pay.plan_adjusted(plan pay.plan, kind text, currency text, received numeric, borne numeric)
returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    payment pay.order := plan.payment;
    refund pay.refund := plan.refund;
    payout pay.payout := plan.payout;
begin
    if payment.currency = currency and received <> 0 then
        if kind = 'claw_back' then
            perform pay.require_refund_room(payment, -received);
            plan.payment.clawed_back := greatest(payment.clawed_back - received, received * 0);
        end if;
        if payment.paid_at is null and (plan.legs[1]).kind <> 'dispute' then
            plan.payment.adjusted := coalesce(payment.adjusted, 0) + received;
        elsif refund.status <> 'succeeded' then
            plan.refund.adjusted := coalesce(refund.adjusted, 0) - received;
        end if;
        if refund.id is not null and borne <> 0 then
            plan.refund.overpaid := coalesce(refund.overpaid, 0) + borne;
        end if;
        if kind = 'claw_back' or refund.id is not null then
            plan := pay.plan_taken_back(plan);
        end if;
    end if;
    if payout.currency = currency and payout.paid_at is null and received <> 0 then
        plan.payout.adjusted := coalesce(payout.adjusted, 0) - received;
        plan.legs := plan.legs || pay.encumbrance(payout.account_id, currency);
    elsif payout.currency = currency and received <> 0 and borne <> 0 then
        plan.payout.returned := coalesce(payout.returned, 0) - borne;
    end if;
    plan.payout := nullif(plan.payout, payout);
    plan.payment := nullif(plan.payment, payment);
    plan.refund := nullif(plan.refund, refund);
    return plan;
end $$;

create or replace function pay.plan_post(plan pay.plan, entity text, id text, args jsonb) returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    kind text := pay.checked_choice(args ->> 'kind', 'kind', 'adjustment', 'claw_back', 'repost');
    flow_kind text := case when args ? 'flow_kind'
        then pay.checked_choice(args ->> 'flow_kind', 'flow_kind', 'payout', 'fee', 'dispute') else kind end;
    currency text := upper(args ->> 'currency');
    leg jsonb;
    account pay.account;
    credit numeric;
    unbalanced numeric := 0;
    debited jsonb := '{}'::jsonb;
    borne numeric := 0;
begin
    if entity = 'orders' then
        plan.payment := pay.find_order(id, needed => false);
    elsif entity = 'refunds' then
        plan := pay.plan_for_refund(plan, id, needed => false);
    elsif entity = 'payouts' then
        plan := pay.plan_for_payout(plan, id, needed => false);
    end if;
    if jsonb_typeof(args -> 'legs') is distinct from 'array' or jsonb_array_length(args -> 'legs') < 2 then
        perform pay_base.refuse('legs_missing', 'A journal needs at least two legs.');
    end if;
    for leg in select jsonb_array_elements(args -> 'legs') loop
        credit := pay.checked_amount((leg ->> 'amount')::numeric, currency)
            * case pay.checked_choice(leg ->> 'side', 'side', 'debit', 'credit') when 'credit' then 1 else -1 end;
        account := pay.account_of_leg(plan, id, args, leg);
        plan.legs := plan.legs || (account.id, currency, credit, 0, flow_kind, plan.ticket, null)::pay.leg;
        unbalanced := unbalanced + credit;
        if account.kind = 'receivable' then
            debited := debited
                || jsonb_build_object(account.channel, coalesce((debited -> account.channel)::numeric, 0) - credit);
        elsif account.kind = 'loss' or account.owner is not null then
            borne := borne - credit;
        end if;
    end loop;
    if unbalanced <> 0 then
        perform pay_base.refuse('journal_unbalanced', 'The debits and the credits differ by %s.',
            pay_base.money(abs(unbalanced), currency));
    end if;
    plan.memo := nullif(concat_ws('; ', plan.memo, nullif(id, '')), '');
    if kind = 'repost' then
        return pay.plan_repost(plan, entity, id, currency, debited);
    end if;
    -- A fee is no part of the record's amount.
    return pay.plan_adjusted(plan, kind, currency,
        case flow_kind when 'fee' then 0 else (select sum(d.value::numeric) from jsonb_each(debited) d) end, borne);
end $$;
