-- The evidence table for a reservation: its transaction decides, and else its order or payout and its deadline.

-- For a reservation that holds a payout's money, where the payout's state decides; else null.
create or replace function payops.payout_hold_ruling(payout_id text) returns payops.ruling
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    payout constant payops.stuck_record := payops.stuck_record_of('payout', payout_id);
    state constant text := payout.state;
begin
    if state = 'pending' and payops.was_seen(payout) then
        return payops.ruling('{}', '{cancel}',
            pay_base.message('conflict', 'evidence in conflict'),
            pay_base.message('unsent_seen',
                'Its payout %s counts as unsent, yet its channel knows of it. Resolve that, or open an override.',
                payout_id));
    elsif state in ('pending', 'failed', 'closed') then
        return null;
    elsif state = 'processing' then
        return payops.ruling('{}', '{}',
            pay_base.message('payout_at_channel', 'settle its payout first'),
            pay_base.message('settle_payout',
                'Its payout %s is at the channel. Settle the payout, and its reservation follows.', payout_id));
    elsif state = 'succeeded' then
        return payops.ruling('{}', '{confirm}',
            pay_base.message('payout_paid', 'payout paid'),
            pay_base.message('payout_paid_held',
                'Its payout %s is paid, yet the money is still held. Only an approved override can confirm it.',
                payout_id));
    end if;
    return payops.ruling('{}', '{confirm,cancel}',
        pay_base.message('outcome_unknown', 'outcome unknown'),
        pay_base.message('payout_unseen', 'The source does not show how its payout %s stands. Open an override.',
            payout_id));
end $$;

create or replace function payops.reservation_ruling(r payops.stuck_record) returns payops.ruling
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    decision text;
    confirmed boolean;
    cancelled boolean;
    order_ids text[];
    sent payops.source_orders;
    orders_found bigint;
    payout_id text;
    by_payout payops.ruling;
begin
    select max(b.decision), bool_or(b.decision = 'confirm' or b.state = 'confirmed'),
        bool_or(b.decision = 'cancel' or b.state = 'cancelled'),
        array_agg(distinct b.order_id) filter (where b.order_id is not null), max(b.payout_id)
    into decision, confirmed, cancelled, order_ids, payout_id
    from payops.branches_of(r) b;
    if payout_id is not null then
        by_payout := payops.payout_hold_ruling(payout_id);
    end if;

    if by_payout.allowed is not null then
        return by_payout;
    elsif confirmed and cancelled then
        return payops.ruling('{}', case when decision is null then '{confirm,cancel}' else array[decision] end,
            pay_base.message('conflict', 'evidence in conflict'),
            pay_base.message('branches_conflict',
                'Its transaction is partly confirmed and partly cancelled. Only an approved override can finish it.'));
    elsif confirmed then
        return payops.ruling('{confirm}', '{}',
            case when decision is null then pay_base.message('sibling_confirmed', 'a sibling is confirmed')
                else pay_base.message('decided_confirm', 'decided: confirm') end,
            pay_base.message('must_confirm',
                'Its transaction is confirmed, so confirm is the only way, however old it is.'));
    elsif cancelled then
        return payops.ruling('{cancel}', '{}',
            case when decision is null then pay_base.message('sibling_cancelled', 'a sibling is cancelled')
                else pay_base.message('decided_cancel', 'decided: cancel') end,
            pay_base.message('must_cancel', 'Its transaction is cancelled, so cancel is the only way.'));
    end if;

    if order_ids is not null then
        select * into sent from payops.orders_by_id(order_ids) o
        where coalesce(o.state, '') not in ('pending', 'closed', 'failed')
        order by o.state = 'processing' desc nulls last, o.id limit 1;
        orders_found := (select count(*) from payops.orders_by_id(order_ids));
    end if;

    if sent.state = 'processing' then
        return payops.ruling('{}', '{}',
            pay_base.message('order_at_channel', 'settle its order first'),
            pay_base.message('settle_order',
                'Its order %s is at the channel. Settle the order, and its reservations follow.', sent.id));
    elsif payops.action_reached('succeed', sent.state) then
        return payops.ruling('{}', '{confirm,cancel}',
            pay_base.message('order_paid', 'undecided, order paid'),
            pay_base.message('order_paid_undecided',
                'Its order %s is paid, yet no decision is stored. Only an approved override can finish it.', sent.id));
    elsif sent.id is not null or orders_found < cardinality(order_ids)
        or not (payops.source_has('reservations', 'decision') and payops.source_has('reservations', 'order_id'))
        or r.deadline is null
        or (order_ids is null and payops.source_has('payouts') and not payops.source_has('reservations', 'payout_id'))
    then
        -- What the source does not show cannot be taken for "undecided" or "never sent".
        return payops.ruling('{}', '{confirm,cancel}',
            pay_base.message('outcome_unknown', 'outcome unknown'),
            pay_base.message('source_silent',
                'The source does not show that it is undecided, expired and never sent. Open an override.'));
    elsif r.deadline > pay_base.now() then
        return payops.ruling('{}', case when payout_id is null then '{confirm,cancel}' else '{cancel}' end::text[],
            pay_base.message('not_expired', 'undecided, not expired'),
            pay_base.message('before_deadline',
                'Its deadline has not passed, so its owner may still decide. Wait for that.'));
    end if;
    return payops.ruling('{cancel}', '{}',
        pay_base.message('expired', 'expired, undecided'),
        pay_base.message('may_cancel',
            'It is undecided, expired and not at a channel, so it can only be cancelled, with every branch.'));
end $$;
