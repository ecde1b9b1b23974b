-- The contract's two action functions. Both make the same plan; one shows it and the other applies it.

-- The reservation of an order or payout follows it, so it can be cancelled only by closing one that was never sent.
create or replace function pay.plan_reservation(plan pay.plan, reservation_id text, decision text) returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    home smallint := pay.shard_of(reservation_id);
    reservation pay.reservation;
begin
    select * into reservation from pay.reservation r where r.id = reservation_id and r.shard = home;
    if not found then
        perform pay.refuse_unknown('reservations', reservation_id);
    elsif coalesce(reservation.order_id, reservation.payout_id) is null or reservation.status <> 'try' then
        return pay.plan_phase_two(plan, reservation.xid, decision);
    elsif reservation.payout_id is not null then
        plan := pay.plan_for_payout(plan, reservation.payout_id);
        if decision = 'confirm' or (plan.payout).status <> 'pending' then
            perform pay_base.refuse('follows_payout', '%s follows payout %s, which is %s. Settle the payout.',
                reservation_id, reservation.payout_id, (plan.payout).status);
        end if;
        return pay.plan_giving_up(plan, 'its reservation was cancelled');
    end if;
    plan := pay.plan_for_order(plan, reservation.order_id);
    if decision = 'confirm' or (plan.payment).status <> 'pending' then
        perform pay_base.refuse('follows_order', '%s follows order %s, which is %s. Settle the order.',
            reservation_id, reservation.order_id, (plan.payment).status);
    end if;
    return pay.plan_giving_up(plan, 'its reservation was cancelled');
end $$;

create or replace function pay.plan_action(action text, entity text, id text, args jsonb) returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    plan pay.plan;
begin
    plan.ticket := pay.checked_text(args ->> 'ticket', 'ticket', 200, false);
    plan.memo := 'corrects ' || pay.checked_text(args ->> 'corrects', 'corrects', 20, false);
    case
        when action = 'succeed' and entity in ('orders', 'refunds', 'payouts') then
            return pay.plan_success(plan, entity, id, pay.checked_result((
                args ->> 'channel', args ->> 'channel_ref', args ->> 'amount', args ->> 'currency', args ->> 'fee',
                args ->> 'paid_at'
            )::pay.result));
        when action = 'fail' and entity in ('orders', 'refunds', 'payouts') then
            return pay.plan_failure(plan, entity, id, args ->> 'reason');
        when action in ('confirm', 'cancel') and entity = 'reservations' then
            return pay.plan_reservation(plan, id, action);
        when action = 'retry' and entity = 'messages' then
            return pay.plan_status(plan, entity, id, 'pending');
        when action in ('freeze', 'unfreeze') and entity = 'accounts' then
            return pay.plan_account_status(plan, id, case action when 'freeze' then 'frozen' else 'active' end,
                args ->> 'reason');
        when action = 'post' and entity in ('orders', 'refunds', 'payouts', 'accounts') then
            return pay.plan_post(plan, entity, coalesce(id, ''), args);
        else
            perform pay_base.refuse('action_unknown', 'There is no action "%s" on %s.',
                coalesce(action, ''), coalesce(entity, ''));
            return null;
    end case;
exception when data_exception then
    perform pay_base.refuse('argument_invalid', 'An argument cannot be read: %s', sqlerrm);
    return null;
end $$;

create or replace function payops_source.preview(action text, entity text, id text, args jsonb) returns jsonb
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
    plan pay.plan;
    refusal text;
begin
    plan := pay.plan_action(action, entity, id, args);
    return jsonb_build_object(
        'refusal', null,
        'changes', array(
            select jsonb_build_object('entity', c.entity, 'id', c.id, 'from', c.from_status, 'to', c.to_status)
            from unnest(plan.changes) c
        ),
        'postings', array(
            select jsonb_build_object('account', f.account_id, 'name', f.name, 'side', f.side, 'amount', f.amount::text,
                'currency', f.currency, 'before', f.before::text, 'after', f.after::text)
                || case when action = 'post' and f.ref <> plan.ticket then jsonb_build_object('ref', f.ref)
                    else '{}' end
            from pay.preview_journal(plan.legs) f
        )
    );
exception when sqlstate 'PY001' then
    get stacked diagnostics refusal = pg_exception_detail;
    return jsonb_build_object('refusal', refusal::jsonb, 'changes', '[]'::jsonb, 'postings', '[]'::jsonb);
end $$;

-- `already` goes before `stale`: if what was asked for has happened, it does not matter what the person saw. A request
-- that is stale or refused stores nothing.
create or replace function payops_source.act(
    request_id uuid, action text, entity text, id text, expected jsonb, args jsonb, out outcome text, out message jsonb
)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    actual record;
    stale jsonb;
    plan pay.plan;
    refusal text;
begin
    outcome := pay.claim(request_id, array['act', action, entity, id, expected::text, args::text], 'done');
    if outcome is null then
        -- The accounts of a journal are locked by the journal, in its order.
        if (action, entity) <> ('post', 'accounts') then
            perform pay.lock_record(entity, id);
        end if;
        actual := pay.record_state(entity, id);
        if expected ->> 'status' <> actual.status or expected ->> 'version' <> actual.version::text then
            stale := pay_base.message('stale', '%s has changed since you saw it, and is now %s. Look at it again.',
                id, actual.status);
        end if;
        plan := pay.plan_action(action, entity, id, args);
        if pay.is_empty(plan) then
            outcome := pay.answer(request_id, 'already');
        else
            perform pay_base.refuse(stale);
            if action = 'post' then
                perform pay.checked_text(plan.ticket, 'ticket', 200);
            end if;
            perform pay.apply(plan);
            outcome := 'done';
        end if;
    end if;
    if outcome = 'already' then
        message := pay_base.message('already', 'This was already done to %s.', id);
    end if;
exception when sqlstate 'PY001' then
    get stacked diagnostics refusal = pg_exception_detail;
    outcome := case when stale is null then 'refused' else 'stale' end;
    message := coalesce(stale, refusal::jsonb);
end $$;

-- Null if a channel may be asked for the payout again.
create or replace function payops_source.resend_refusal(payout_id text) returns jsonb
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
    refusal text;
begin
    perform pay.require_sendable((pay.plan_for_payout(null, payout_id)).payout);
    return null;
exception when sqlstate 'PY001' then
    get stacked diagnostics refusal = pg_exception_detail;
    return refusal::jsonb;
end $$;
