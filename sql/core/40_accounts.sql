-- Users, their accounts, and the controls on those.

create or replace function pay.create_user(request_id uuid, name text) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    number bigint := nextval('pay.user_number');
    home smallint := number % 100;
    user_id text := pay.short_id('U', home, number);
    earlier text := pay.claim(request_id, array['create_user', name], user_id);
    at timestamptz := pay_base.now();
begin
    if earlier is not null then
        return earlier;
    end if;
    name := pay.checked_text(name, 'name', 200);
    insert into pay.user (id, shard, name, created_at) values (user_id, home, name, at);
    return user_id;
end $$;

-- The account takes the user's name unless it is given its own.
create or replace function pay.open_account(
    request_id uuid, user_id text, kind text, currency text, name text default null
) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    home smallint := pay.shard_of(user_id);
    account_id text := pay.short_id('A', home, nextval('pay.account_number'));
    earlier text := pay.claim(request_id, array['open_account', user_id, kind, currency, name], account_id);
    at timestamptz := pay_base.now();
    holder pay.user;
    zero numeric;
begin
    if earlier is not null then
        return earlier;
    end if;
    select * into holder from pay.user u where u.id = user_id and u.shard = home;
    if not found then
        perform pay_base.refuse('user_unknown', 'There is no user "%s".', coalesce(user_id, ''));
    end if;
    kind := pay.checked_choice(kind, 'kind', 'wallet', 'merchant');
    name := pay.checked_text(coalesce(name, holder.name), 'name', 200);
    zero := pay.checked_amount(0, currency, 'any');
    insert into pay.account (
        id, shard, owner, kind, name, currency, debit_normal, balance, held,
        status, may_pay, may_pay_out, version, created_at, updated_at
    ) values (account_id, home, user_id, kind, name, currency, false, zero, zero, 'active', true, true, 1, at, at);
    return account_id;
end $$;

-- Refuses an id that is not of a user's account, frozen or not.
create or replace function pay.require_user_account(account_id text) returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    account pay.account := pay.find_account(account_id);
begin
    if account.owner is null then
        perform pay.usable_account(account_id, account.currency, 'active');
    end if;
end $$;

-- A control that is null stays as it is.
create or replace function pay.set_controls(
    request_id uuid, account_id text, may_pay boolean default null, may_pay_out boolean default null
) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    home smallint := pay.shard_of(account_id);
    at timestamptz := pay_base.now();
begin
    if pay.claim(request_id, array['set_controls', account_id, may_pay::text, may_pay_out::text]) is not null then
        return;
    end if;
    perform pay.require_user_account(account_id);
    update pay.account a
    set may_pay = coalesce(may_pay, a.may_pay), may_pay_out = coalesce(may_pay_out, a.may_pay_out),
        version = a.version + 1, updated_at = at
    where a.id = account_id and a.shard = home;
    perform pay.note('accounts', account_id, 'controls',
        concat_ws(', ', 'may_pay ' || may_pay::text, 'may_pay_out ' || may_pay_out::text));
end $$;

create or replace function pay.plan_account_status(plan pay.plan, account_id text, status text, reason text)
returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    perform pay.require_user_account(account_id);
    return pay.plan_status(plan, 'accounts', account_id, status, pay.checked_text(reason, 'reason', 4000, false));
end $$;

-- A service can freeze an account, but not unfreeze one: that takes a ticket.
create or replace function pay.freeze_account(request_id uuid, account_id text, reason text default null) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
    if pay.claim(request_id, array['freeze_account', account_id, reason]) is null then
        perform pay.lock_record('accounts', account_id);
        perform pay.apply(pay.plan_account_status(null, account_id, 'frozen', reason));
    end if;
end $$;

-- Takes only the last digits, so that a full number never reaches the database.
create or replace function pay.link_account(
    request_id uuid, account_id text, kind text, provider text, last_digits text
) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    home smallint := pay.shard_of(account_id);
    link_id text := pay.short_id('L', home, nextval('pay.account_number'));
    earlier text := pay.claim(request_id, array['link_account', account_id, kind, provider, last_digits], link_id);
    at timestamptz := pay_base.now();
begin
    if earlier is not null then
        return earlier;
    end if;
    perform pay.require_user_account(account_id);
    kind := pay.checked_choice(kind, 'kind', 'bank', 'channel');
    provider := pay.checked_text(provider, 'provider', 100);
    last_digits := pay.checked_text(last_digits, 'last_digits', 4);
    insert into pay.linked_account (id, shard, account_id, kind, provider, last_digits, created_at)
    values (link_id, home, account_id, kind, provider, last_digits, at);
    update pay.account a set linked = coalesce(a.linked || ', ', '') || provider || ' ****' || last_digits
    where a.id = account_id and a.shard = home;
    return link_id;
end $$;

grant execute on function pay.create_user, pay.open_account, pay.set_controls, pay.freeze_account, pay.link_account
    to pay_app;
