-- The ledger: the function that posts a journal, and its twin that only shows what it would do.

-- The two legs that debit one account and credit another; none for nothing.
create or replace function pay.entry(debit text, credit text, amount numeric, currency text, kind text, ref text)
returns pay.leg[]
language sql immutable parallel safe
return case when amount <> 0 then array[
    (debit, currency, -amount, 0, kind, ref, null)::pay.leg,
    (credit, currency, amount, 0, kind, ref, null)::pay.leg
] end;

-- The platform's account with this id as it is before its first flow, or null if the id is not of one.
create or replace function pay.unused_account(account_id text) returns pay.account
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    part text[] := regexp_match(account_id collate "C", '^A[0-9][0-9]-([A-Z]{3})-([a-z]+)(?:-(.+))?$');
    account pay.account;
begin
    select k.kind, k.debit_normal, concat_ws(' ', part[3], k.name)
    into account.kind, account.debit_normal, account.name
    from pay.platform_kind k
    where k.code = part[2] and k.per_channel = (part[3] is not null);
    if not found then
        return null;
    end if;
    account.id := account_id;
    account.shard := pay.shard_of(account_id);
    account.currency := part[1];
    account.channel := part[3];
    account.balance := pay.checked_amount(0, account.currency, 'any');
    account.held := account.balance;
    account.may_pay := false;
    account.may_pay_out := false;
    account.status := 'active';
    account.version := 1;
    account.created_at := pay_base.now();
    account.updated_at := account.created_at;
    return account;
end $$;

-- All fields are null if there is none.
create or replace function pay.find_account(account_id text) returns pay.account
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    home smallint := pay.account_shard(account_id);
    account pay.account;
begin
    select * into account from pay.account a where a.id = account_id and a.shard = home;
    return account;
end $$;

-- What is wrong with a leg, judged by the account as the leg leaves it. It is apart from pay.refuse_leg so that the
-- usual answer, null, costs no call.
create or replace function pay.leg_fault(leg pay.leg, account pay.account) returns text
language sql immutable parallel safe
return case
    when (account).id is null then 'account_unknown'
    when (account).currency <> (leg).currency then 'account_currency'
    when (account).owner is null then case when (leg).needs is not null then 'account_of_platform' end
    when (leg).needs is not null and (account).status = 'frozen' then 'account_frozen'
    when (leg).needs = 'pay' and not (account).may_pay then 'account_may_not_pay'
    when (leg).needs = 'pay_out' and not (account).may_pay_out then 'account_may_not_pay_out'
    when (account).balance < (account).held then 'insufficient_funds'
end;

create or replace function pay.refuse_leg(leg pay.leg, account pay.account) returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    fault text := pay.leg_fault(leg, account);
begin
    perform pay_base.refuse(case fault
        when 'account_unknown' then
            pay_base.message(fault, 'There is no account "%s".', coalesce(leg.account_id, ''))
        when 'account_currency' then
            pay_base.message(fault, 'Account %s holds %s, not %s.', account.id, account.currency, leg.currency)
        when 'account_of_platform' then
            pay_base.message(fault, 'Account %s belongs to the platform. Name the account of a user.', account.id)
        when 'account_frozen' then
            pay_base.message(fault, 'Account %s is frozen. A ticket can unfreeze it.', account.id)
        when 'account_may_not_pay' then
            pay_base.message(fault, 'Account %s may not pay.', account.id)
        when 'account_may_not_pay_out' then
            pay_base.message(fault, 'Account %s may not pay out.', account.id)
        when 'insufficient_funds' then
            pay_base.message(fault, 'Account %s has %s available, and this needs %s.', account.id,
                pay_base.money(account.balance - account.held + leg.hold - leg.credit, account.currency),
                pay_base.money(leg.hold - leg.credit, account.currency))
    end);
end $$;

-- A user's account that may take part in something new, without locking it. `needs` is as in pay.leg.
create or replace function pay.usable_account(account_id text, currency text, needs text) returns pay.account
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    account pay.account := pay.find_account(account_id);
    leg pay.leg := (account_id, currency, 0, 0, null, null, needs);
begin
    if pay.leg_fault(leg, account) is not null then
        perform pay.refuse_leg(leg, account);
    end if;
    return account;
end $$;

-- Posts one journal. Accounts are locked in the order of their ids, and are the last rows that a transaction locks, so
-- call this once, and last.
--
-- All its flows have one time, which it returns, so no day ever holds half a journal. They are numbered under their
-- accounts' locks and never dated before the seal or any of these accounts' last flows, so that (created_at, id) is
-- also the order in which the balances follow each other.
create or replace function pay.post_journal(journal_id bigint, legs pay.leg[], memo text default null)
returns timestamptz
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    at timestamptz := pay.posting_time(pay_base.now());
    flows pay.flow[];
    flow pay.flow;
    leg pay.leg;
    home smallint;
    account pay.account;
    unbalanced numeric := 0;
    mixed boolean := false;
begin
    for leg in
        select l.account_id, l.currency, l.credit, l.hold, l.kind, l.ref, l.needs
        from unnest(legs) with ordinality l
        order by l.account_id, l.ordinality
    loop
        mixed := mixed or leg.currency <> legs[1].currency;
        home := pay.account_shard(leg.account_id);
        loop
            update pay.account a
            set balance = a.balance + case when a.debit_normal then -leg.credit else leg.credit end,
                held = a.held + leg.hold,
                moved_at = greatest(a.moved_at, at),
                encumbered = case when leg.kind = 'encumbrance' then true else a.encumbered end
            where a.id = leg.account_id and a.shard = home
            returning * into account;
            exit when found;
            account := pay.unused_account(leg.account_id);
            exit when account.id is null;
            insert into pay.account values (account.*) on conflict do nothing;
        end loop;
        if account.encumbered and leg.needs is not null and leg.credit < leg.hold then
            perform pay.require_own_money(account);
        end if;
        if pay.leg_fault(leg, account) is not null then
            perform pay.refuse_leg(leg, account);
        end if;
        at := account.moved_at;
        continue when leg.credit = 0;
        unbalanced := unbalanced + leg.credit;
        flows := flows || (
            at, journal_id, home, leg.credit < 0, pay.serial_id('F', home, nextval('pay.flow_number')), account.id,
            leg.kind, leg.ref, leg.currency, case when account.debit_normal then -leg.credit else leg.credit end,
            account.balance, memo, account.kind, case account.kind when 'receivable' then account.channel end
        )::pay.flow;
    end loop;
    if mixed then
        select max(abs(c.total)) into unbalanced
        from (select sum(l.credit) as total from unnest(legs) l group by l.currency) c;
    end if;
    if unbalanced <> 0 then
        raise exception 'journal % does not balance', journal_id using errcode = 'check_violation';
    end if;
    foreach flow in array coalesce(flows, '{}') loop
        if flow.created_at < at then
            flow.created_at := at;
            update pay.account a set moved_at = at where a.id = flow.account_id and a.shard = flow.shard;
        end if;
        insert into pay.flow values (flow.*);
    end loop;
    return at;
end $$;

-- The flows that pay.post_journal would write now, in the order of the legs; it refuses what that would refuse.
create or replace function pay.preview_journal(legs pay.leg[])
returns table (account_id text, name text, side text, amount numeric, currency text, before numeric, after numeric,
    ref text)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    leg pay.leg;
    account pay.account;
    seen text[];
    latest pay.account[];
begin
    foreach leg in array coalesce(legs, '{}') loop
        account := latest[array_position(seen, leg.account_id)];
        if account.id is null then
            account := pay.find_account(leg.account_id);
        end if;
        if account.id is null then
            account := pay.unused_account(leg.account_id);
        end if;
        before := account.balance;
        account.balance := account.balance + case when account.debit_normal then -leg.credit else leg.credit end;
        account.held := account.held + leg.hold;
        perform pay.refuse_leg(leg, account);
        seen := leg.account_id || seen;
        latest := account || latest;
        continue when leg.credit = 0;
        account_id := account.id;
        name := account.name;
        side := case when leg.credit < 0 then 'debit' else 'credit' end;
        amount := abs(leg.credit);
        currency := leg.currency;
        after := account.balance;
        ref := leg.ref;
        return next;
    end loop;
end $$;

create or replace function pay.refuse_same_account(payer text) returns void
language sql stable
return pay_base.refuse('same_account', 'Account %s cannot pay itself.', payer);
