-- Payouts: made, sent to a channel once, and ended. Until then the amount is a reservation that follows the payout.

-- A plan that is about a payout, and so far changes nothing.
create or replace function pay.plan_for_payout(plan pay.plan, payout_id text, needed boolean default true)
returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    home smallint := pay.shard_of(payout_id);
    payout pay.payout;
begin
    select * into payout from pay.payout p where p.id = payout_id and p.shard = home;
    if found then
        plan.payout := payout;
    elsif needed then
        perform pay.refuse_unknown('payouts', payout_id);
    end if;
    return plan;
end $$;

create or replace function pay.plan_payout_status(plan pay.plan, status text, detail text default null) returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    plan := pay.plan_change(plan, 'payouts', (plan.payout).id, (plan.payout).status, status, detail);
    plan.payout.status := status;
    return plan;
end $$;

create or replace function pay.plan_payout_success(plan pay.plan, result pay.result) returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    payout pay.payout := plan.payout;
    account pay.account;
begin
    -- The result proves that it reached the channel, whether or not the service got to say so.
    if payout.status = 'pending' then
        plan := pay.plan_payout_status(plan, 'processing');
    end if;
    plan := pay.plan_payout_status(plan, 'succeeded', concat_ws(' ', result.channel, result.channel_ref));
    plan.payout.channel_ref := result.channel_ref;
    plan.payout.fee := result.fee;
    plan.payout.paid_at := result.paid_at;
    if payout.status in ('failed', 'closed') then
        -- Its hold was released, and the money may be gone. What the account lacks is advanced to it, and owed.
        account := pay.find_account(payout.account_id);
        plan.legs := plan.legs || pay.encumbrance(account.id, account.currency);
        plan.legs := plan.legs || pay.entry(pay.owed_id(account.id, account.currency), account.id,
            greatest(payout.amount - (account.balance - account.held), 0), account.currency, 'owed', payout.id);
    else
        plan := pay.plan_phase_two(plan, payout.xid, 'confirm');
    end if;
    return pay.plan_channel_legs(plan, 'payout', payout.id, payout.account_id, result);
end $$;

-- The part of a new payout that says where it goes.
create or replace function pay.payout_to(account_id text, linked_id text, channel text) returns pay.payout
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    home smallint := pay.account_shard(account_id);
    payout pay.payout;
begin
    perform pay.require_user_account(account_id);
    select l.id, l.provider || ' ****' || l.last_digits into payout.linked_id, payout.destination
    from pay.linked_account l where l.id = linked_id and l.shard = home and l.account_id = account_id;
    if not found then
        perform pay_base.refuse('not_linked', '"%s" is not a linked account of %s.', coalesce(linked_id, ''),
            account_id);
    end if;
    payout.channel := pay.checked_text(channel, 'channel', 100);
    return payout;
end $$;

-- Asked before the insertion too, which would wait for whoever is updating that payout, and they for the account.
create or replace function pay.require_free_payout_no(payout pay.payout) returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    taken_by text;
begin
    select p.id into taken_by from pay.payout p
    where p.payout_no = payout.payout_no and p.owner = payout.owner and p.shard = payout.shard;
    if found then
        perform pay_base.refuse('payout_no_taken', 'The payout number %s already belongs to payout %s.',
            payout.payout_no, taken_by);
    end if;
end $$;

-- Stores a payout and holds its amount. `account` is what pay.lock_for_payout returned.
create or replace function pay.add_payout(payout pay.payout, account pay.account) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    at timestamptz := pay_base.now();
    deadline timestamptz := at + (select s.payout_timeout from pay.setting s);
begin
    select account.shard, account.id, account.name, account.owner, account.currency, 'pending', 1, at, at,
        'X' || substr(payout.id, 2)
    into payout.shard, payout.account_id, payout.account_name, payout.owner, payout.currency, payout.status,
        payout.version, payout.created_at, payout.updated_at, payout.xid;
    perform pay.require_free_payout_no(payout);
    insert into pay.payout values (payout.*) on conflict on constraint payout_no_once do nothing;
    if not found then
        perform pay.require_free_payout_no(payout);
    end if;
    perform pay.note('payouts', payout.id, 'created', payout.memo);
    insert into pay.global_transaction (id, shard, created_at) values (payout.xid, payout.shard, at);
    perform pay.add_branch(payout.xid, 'payout', account.id, null, payout.amount, account.currency, deadline,
        payout_id => payout.id);
end $$;

-- It draws on the orders' numbers, because its global transaction is named after it as an order's is.
create or replace function pay.new_payout_id(account_id text) returns text
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    return pay.dated_id('D', pay.shard_of(account_id), nextval('pay.order_number'), pay_base.now());
end $$;

create or replace function pay.create_payout(
    request_id uuid, account_id text, linked_id text, amount numeric, currency text, payout_no text, channel text,
    memo text default null
) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    payout_id text := pay.new_payout_id(account_id);
    earlier text := pay.claim(request_id, array['create_payout', account_id, linked_id, pay.canonical(amount),
        currency, payout_no, channel, memo], payout_id);
    payout pay.payout;
begin
    if earlier is not null then
        return earlier;
    end if;
    payout := pay.payout_to(account_id, linked_id, channel);
    payout.id := payout_id;
    payout.amount := pay.checked_amount(amount, currency);
    payout.payout_no := pay.checked_text(payout_no, 'payout_no', 200);
    payout.memo := pay.checked_text(memo, 'memo', 4000, false);
    perform pay.add_payout(payout, pay.lock_for_payout(account_id, currency));
    return payout_id;
end $$;

-- Refuses if anything says that a channel has paid this payout, or another attempt at the same settlement.
create or replace function pay.require_unpaid(payout pay.payout) returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    attempt pay.payout;
begin
    for attempt in
        select * from pay.payout p
        where (p.id = payout.id or (p.account_id = payout.account_id and p.period = payout.period))
            and p.shard = payout.shard
    loop
        if attempt.status = 'succeeded' or attempt.adjusted > 0 or exists (
            select from pay.doubt d
            where d.account_id = attempt.account_id and d.ref = attempt.id and d.shard = attempt.shard)
        then
            perform pay_base.refuse('may_be_paid', 'A channel says that it has paid %s, so this would pay twice.',
                attempt.id);
        end if;
    end loop;
end $$;

-- What must hold whenever a channel is asked to pay it, the first time or again.
create or replace function pay.require_sendable(payout pay.payout) returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    perform pay.require_unpaid(payout);
    perform pay.require_own_money(pay.usable_account(payout.account_id, payout.currency, 'pay_out'));
end $$;

-- Returns `send` once in a payout's life: commit, and then call the channel. Every other call, a retry with the same
-- request id included, gets `already_sent`, or `closed`. A caller that lost its `send` leaves the payout to
-- compensation, since nothing here can tell it from a twin that is calling the channel.
create or replace function pay.send_payout(request_id uuid, payout_id text) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    earlier text := pay.claim(request_id, array['send_payout', payout_id], 'already_sent');
    plan pay.plan;
    payout pay.payout;
begin
    if earlier is not null then
        return earlier;
    end if;
    perform pay.lock_record('payouts', payout_id);
    plan := pay.plan_for_payout(plan, payout_id);
    payout := plan.payout;
    if payout.status <> 'pending' then
        return pay.answer(request_id, case payout.status when 'closed' then 'closed' else 'already_sent' end);
    end if;
    -- With the account locked, no payout starts after a freeze has returned.
    perform pay.lock_record('accounts', payout.account_id);
    perform pay.require_sendable(payout);
    plan.payout.sent_at := pay_base.now();
    perform pay.apply(pay.plan_payout_status(plan, 'processing', 'routed to ' || payout.channel));
    return 'send';
end $$;

-- Closes only a payout that was never sent; returns the status that stands.
create or replace function pay.close_payout(request_id uuid, payout_id text, reason text default null) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    earlier text := pay.claim(request_id, array['close_payout', payout_id, reason], 'closed');
    status text;
begin
    if earlier is not null then
        return earlier;
    end if;
    perform pay.lock_record('payouts', payout_id);
    status := (pay.record_state('payouts', payout_id)).status;
    if status <> 'pending' then
        return pay.answer(request_id, status);
    end if;
    perform pay.apply(pay.plan_failure(null, 'payouts', payout_id, reason));
    return 'closed';
end $$;

grant execute on function pay.create_payout, pay.send_payout, pay.close_payout to pay_app;
