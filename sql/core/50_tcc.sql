-- Try, confirm, cancel. A try holds an amount on the payer's account; confirm pays it to the payee; cancel releases it.
--
-- The row of the global transaction is the fence: every call locks it, the first decision stays, and no branch is
-- tried or finished against it.

create or replace function pay.refuse_decided(xid text, decision text) returns void
language sql stable
return pay_base.refuse('decided', 'The decision on %s is %s, and nothing can go against it.', xid, decision);

-- Locks a coordinator's global transaction, making it if this is the first that we hear of it.
create or replace function pay.lock_global(xid text) returns pay.global_transaction
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    home smallint := pay.shard_of(pay.checked_text(xid, 'xid', 200));
    at timestamptz := pay_base.now();
    global pay.global_transaction;
begin
    if xid collate "C" ~ '^X[0-9]{20}$' then
        perform pay_base.refuse('xid_of_order', '%s is the xid of an order or payout, which its reservations follow.',
            xid);
    end if;
    insert into pay.global_transaction (id, shard, created_at) values (xid, home, at) on conflict do nothing;
    select * into strict global from pay.global_transaction t where t.id = xid and t.shard = home for no key update;
    return global;
end $$;

create or replace function pay.find_branch(xid text, branch text) returns pay.reservation
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    home smallint := pay.shard_of(xid);
    reservation pay.reservation;
begin
    perform pay.checked_text(branch, 'branch', 200);
    select * into reservation from pay.reservation r where r.xid = xid and r.branch = branch and r.shard = home;
    return reservation;
end $$;

-- Stores a branch and holds its amount; without an amount, stores the marker of an empty rollback.
create or replace function pay.add_branch(
    xid text, branch text, payer text default null, payee text default null, amount numeric default null,
    currency text default null, deadline timestamptz default null, order_id text default null,
    payout_id text default null
) returns text
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    home smallint := pay.shard_of(xid);
    reservation_id text := pay.new_id('H', home);
    at timestamptz := pay_base.now();
    first_status text := case when amount is null then 'cancelled' else 'try' end;
begin
    if payer = payee then
        perform pay.refuse_same_account(payer);
    elsif amount is not null and deadline is null then
        select at + s.reservation_timeout into deadline from pay.setting s;
    end if;
    insert into pay.reservation (
        id, shard, xid, branch, status, order_id, account_id, payee, amount, currency, deadline,
        payout_id, version, created_at, updated_at
    ) values (
        reservation_id, home, xid, branch, first_status, order_id, payer, payee, amount, currency, deadline,
        payout_id, 1, at, at
    );
    if amount is null then
        perform pay.note('reservations', reservation_id, first_status, 'before its try');
    else
        perform pay.note('reservations', reservation_id, first_status,
            format('holds %s on %s', pay_base.money(amount, currency), payer));
        perform pay.post_journal(null, array[(payer, currency, 0, amount, null, null,
            case when payout_id is null then 'pay' else 'pay_out' end)::pay.leg]);
    end if;
    return reservation_id;
end $$;

-- Adds the decision to the plan, unless it is stored already.
create or replace function pay.plan_decision(plan pay.plan, xid text, decision text) returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    home smallint := pay.shard_of(xid);
    stored text;
begin
    select t.decision into strict stored from pay.global_transaction t where t.id = xid and t.shard = home;
    if stored <> decision then
        perform pay.refuse_decided(xid, stored);
    elsif stored is null then
        plan.xid := xid;
        plan.decision := decision;
    end if;
    return plan;
end $$;

-- Adds the decision, and the end of every open branch or of just one.
create or replace function pay.plan_phase_two(plan pay.plan, xid text, decision text, branch text default null)
returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    home smallint := pay.shard_of(xid);
    tried pay.reservation;
    paid numeric;
    kind text;
    ref text;
begin
    plan := pay.plan_decision(plan, xid, decision);
    for tried in select * from pay.reservation r where r.xid = xid and r.shard = home order by r.branch loop
        continue when tried.status <> 'try' or tried.branch <> branch;
        plan := pay.plan_change(plan, 'reservations', tried.id, tried.status,
            case decision when 'confirm' then 'confirmed' else 'cancelled' end);
        -- A payout's hold is only released here. The payout's own legs then take the money.
        paid := case when decision = 'confirm' and tried.payout_id is null then tried.amount else 0 end;
        kind := case when tried.order_id is null then 'transfer' else 'payment' end;
        ref := coalesce(tried.order_id, tried.id);
        plan.legs := plan.legs || (tried.account_id, tried.currency, -paid, -tried.amount, kind, ref, null)::pay.leg;
        if paid > 0 then
            plan.legs := plan.legs || (tried.payee, tried.currency, paid, 0, kind, ref, null)::pay.leg;
        end if;
    end loop;
    return plan;
end $$;

-- A repeated try is answered from the reservation and not from the request: once that is cancelled, "held" is untrue.
create or replace function pay.tcc_try(
    request_id uuid, xid text, branch text, payer text, payee text, amount numeric, currency text,
    deadline timestamptz default null
) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    global pay.global_transaction;
    tried pay.reservation;
begin
    perform pay.claim(request_id,
        array['tcc_try', xid, branch, payer, payee, pay.canonical(amount), currency, pay.canonical(deadline)]);
    global := pay.lock_global(xid);
    tried := pay.find_branch(xid, branch);
    if tried.status = 'cancelled' then
        perform pay.refuse_decided(xid, 'cancel');
    elsif tried.id is not null then
        if (tried.account_id, tried.payee, tried.amount, tried.currency)
            is distinct from (payer, payee, amount, currency) then
            perform pay_base.refuse('branch_conflict', 'Branch %s of %s was already tried on other terms.',
                branch, xid);
        end if;
        return tried.id;
    elsif global.decision is not null then
        perform pay_base.refuse('try_too_late', 'The decision on %s is already %s, so it takes no new branch.',
            xid, global.decision);
    end if;
    amount := pay.checked_amount(amount, currency);
    perform pay.usable_account(payer, currency, 'pay');
    perform pay.usable_account(payee, currency, 'active');
    return pay.add_branch(xid, branch, payer, payee, amount, currency, pay.checked_time(deadline, 'deadline'));
end $$;

-- Stores the decision if there is none, and returns the one that stands. It finishes no branch.
create or replace function pay.tcc_decide(request_id uuid, xid text, decision text) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    global pay.global_transaction;
begin
    perform pay.claim(request_id, array['tcc_decide', xid, decision]);
    decision := pay.checked_choice(decision, 'decision', 'confirm', 'cancel');
    global := pay.lock_global(xid);
    if global.decision is not null then
        return global.decision;
    end if;
    if decision = 'confirm'
        and not exists (select from pay.reservation r where r.xid = xid and r.shard = global.shard) then
        perform pay_base.refuse('not_tried', 'Nothing is held for %s, so it cannot be confirmed.', xid);
    end if;
    perform pay.apply(pay.plan_decision(null, xid, decision));
    return decision;
end $$;

create or replace function pay.tcc_confirm(request_id uuid, xid text, branch text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
    if pay.claim(request_id, array['tcc_confirm', xid, branch]) is not null then
        return;
    end if;
    perform pay.lock_global(xid);
    if (pay.find_branch(xid, branch)).id is null then
        perform pay_base.refuse('not_tried', 'Nothing is held for %s, so it cannot be confirmed.',
            xid || '/' || branch);
    end if;
    perform pay.apply(pay.plan_phase_two(null, xid, 'confirm', branch));
end $$;

create or replace function pay.tcc_cancel(request_id uuid, xid text, branch text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
    if pay.claim(request_id, array['tcc_cancel', xid, branch]) is not null then
        return;
    end if;
    perform pay.lock_global(xid);
    if (pay.find_branch(xid, branch)).id is null then
        perform pay.add_branch(xid, branch);
    end if;
    perform pay.apply(pay.plan_phase_two(null, xid, 'cancel', branch));
end $$;

grant execute on function pay.tcc_try, pay.tcc_decide, pay.tcc_confirm, pay.tcc_cancel to pay_app;
