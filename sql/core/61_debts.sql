-- What an account owes for a payout that arrived after its hold was released.

-- The platform's account that holds what a user's account owes it.
create or replace function pay.owed_id(account_id text, currency text) returns text
language sql immutable parallel safe
return pay.platform_id(account_id, currency, 'owed', account_id);

-- A leg that moves nothing, and has the account checked at every later spending. As it writes the account's
-- row, a caller whose snapshot is older than the news cannot go on.
create or replace function pay.encumbrance(account_id text, currency text) returns pay.leg[]
language sql immutable parallel safe
return array[(account_id, currency, 0, 0, 'encumbrance', null, null)::pay.leg];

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

-- Refuses unless the account, as a spending leaves it, still has what it owes and what is in doubt.
create or replace function pay.require_own_money(account pay.account) returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    owed numeric := greatest((pay.find_account(pay.owed_id(account.id, account.currency))).balance, 0);
    doubt numeric := (pay.in_doubt(account.id)).amount;
begin
    if owed > 0 and account.balance - account.held < owed then
        perform pay_base.refuse('account_owes', 'Account %s still owes %s from a payout that arrived after it failed.',
            account.id, pay_base.money(owed, account.currency));
    elsif doubt > 0 and account.balance - account.held < owed + doubt then
        perform pay_base.refuse('money_in_doubt',
            'Account %s must keep %s for a failed payout or refund that may have been paid. Resolve that error first.',
            account.id, pay_base.money(doubt, account.currency));
    end if;
end $$;
