-- What an account owes, or may owe, for a payout that arrived after its hold was released.

-- The platform's account that holds what a user's account owes it.
create or replace function pay.owed_id(account_id text, currency text) returns text
language sql immutable parallel safe
return pay.platform_id(account_id, currency, 'owed', account_id);

-- A leg that moves nothing, and has the payout's account checked at every later spending. As it writes the account's
-- row, a caller whose snapshot is older than the news cannot go on.
create or replace function pay.encumbrance(payout pay.payout) returns pay.leg[]
language sql immutable parallel safe
return array[((payout).account_id, (payout).currency, 0, 0, 'encumbrance', null, null)::pay.leg];

-- Locks an account that is to be paid out, and takes back what it owes as far as it can. Returns the account as that
-- leaves it. The two accounts are locked in the order of their ids, as a journal locks them.
create or replace function pay.lock_for_payout(account_id text, currency text) returns pay.account
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    home smallint := pay.account_shard(account_id);
    debt_id text := pay.owed_id(account_id, currency);
    owed numeric;
    account pay.account;
begin
    select a.balance into owed from pay.account a where a.id = debt_id and a.shard = home for no key update;
    perform pay.lock_record('accounts', account_id);
    account := pay.usable_account(account_id, currency, 'pay_out');
    owed := least(coalesce(owed, 0), account.balance - account.held);
    if owed > 0 then
        perform pay.post_journal(nextval('pay.journal_number'),
            pay.entry(account_id, debt_id, owed, currency, 'owed', account_id));
        account.balance := account.balance - owed;
    end if;
    return account;
end $$;

-- What channels say they paid for an account's failed payouts, and no ticket has booked yet. The core never hears of a
-- ticket that is dismissed, so the doubt lapses.
create or replace function pay.in_doubt(account pay.account) returns numeric
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    since timestamptz := pay_base.now() - (select s.payout_doubt from pay.setting s);
    said record;
    payout pay.payout;
    total numeric := 0;
begin
    for said in
        select c.ref, max(c.amount) as amount from pay.conflict c
        where c.shard = account.shard and c.kind = 'payout' and c.result = 'success' and c.created_at > since
            and c.currency = account.currency
        group by c.ref
    loop
        select * into payout from pay.payout p where p.id = said.ref and p.shard = account.shard;
        if payout.account_id = account.id and payout.status in ('failed', 'closed') then
            total := total + greatest(said.amount - coalesce(payout.adjusted, 0), 0);
        end if;
    end loop;
    return total;
end $$;

-- Refuses unless the account, as a spending leaves it, still has what it owes and what is in doubt.
create or replace function pay.require_own_money(account pay.account) returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    owed numeric := greatest((pay.find_account(pay.owed_id(account.id, account.currency))).balance, 0);
    doubt numeric := pay.in_doubt(account);
begin
    if owed > 0 and account.balance - account.held < owed then
        perform pay_base.refuse('account_owes', 'Account %s still owes %s from a payout that arrived after it failed.',
            account.id, pay_base.money(owed, account.currency));
    elsif doubt > 0 and account.balance - account.held < owed + doubt then
        perform pay_base.refuse('money_in_doubt',
            'Account %s must keep %s for a failed payout that its channel says it paid. Resolve that error first.',
            account.id, pay_base.money(doubt, account.currency));
    end if;
end $$;
