-- payops on pgledger: its accounts and entries, and adjustments through pgledger_create_transfer.
-- Load it after `payops db init --no-core`, as a login that may make transfers, and run that command again.
-- pgledger is taken to be in the schema public. If it is not, change the search_path of `act`.

create view payops_source.accounts as
select id, currency, balance, name from pgledger_accounts;

-- `ref` is the key "ref" of the transfer's metadata, where an adjustment has its ticket.
create view payops_source.flows as
select e.id, e.account_id, e.created_at, e.amount, a.currency, e.account_current_balance as balance_after,
    t.metadata ->> 'ref' as ref
from pgledger_entries e
join pgledger_accounts a on a.id = e.account_id
join pgledger_transfers t on t.id = e.transfer_id;

create view payops_source.violations as
select 'balance_equals_flows' as invariant, a.id as ref, format('%s, but %s in entries', a.balance, e.total) as detail
from pgledger_accounts a
left join (select account_id, sum(amount) as total from pgledger_entries group by 1) e on e.account_id = a.id
where a.balance <> coalesce(e.total, 0);

-- Fill this in: the account that plays each role. Only a receivable has a channel.
create table payops_source.role_account (
    role text not null
        check (role in ('receivable', 'fees', 'refunds_payable', 'loss', 'other_income', 'fee_income', 'bank')),
    channel text not null default '' check ((channel <> '') = (role = 'receivable')),
    currency text not null check (currency = upper(currency)),
    account_id text not null,
    primary key (role, channel, currency)
);

-- pgledger has no request ids, so this is what makes a repeated request post once.
create table payops_source.posted (request_id uuid primary key, args jsonb not null);

-- A debit is the transfer's `from`, and lowers the balance. `account` is null where there is none in the currency.
create function payops_source.legs(args jsonb)
returns table (side text, named text, account text, name text, amount numeric, before numeric, after numeric,
    allowed boolean)
language sql stable
begin atomic
    select l.side, coalesce(l.account, l.role), a.id, a.name, l.amount, a.balance, b.after,
        (b.after >= 0 or a.allow_negative_balance) and (b.after <= 0 or a.allow_positive_balance)
    from jsonb_to_recordset(args -> 'legs') l (side text, account text, role text, channel text, amount numeric)
    left join payops_source.role_account r on r.role = l.role and r.currency = upper(args ->> 'currency')
        and r.channel in ('', coalesce(l.channel, args ->> 'channel'))
    left join pgledger_accounts a
        on a.id = coalesce(l.account, r.account_id) and upper(a.currency) = upper(args ->> 'currency')
    cross join lateral (select a.balance + case l.side when 'debit' then -l.amount else l.amount end) b (after);
end;

create function payops_source.preview(action text, entity text, id text, args jsonb) returns jsonb
language sql stable security definer set search_path = pg_catalog, pg_temp
return (
    select jsonb_build_object('refusal', case
        when action <> 'post' or args ->> 'kind' is distinct from 'adjustment' then
            pay_base.message('pgledger_only', 'pgledger has only transfers, so it takes only a plain adjustment.')
        when count(*) > count(l.account) then
            pay_base.message('pgledger_account',
                'pgledger has no account %s in %s. A role needs a row in role_account.',
                min(l.named) filter (where l.account is null), args ->> 'currency')
        when count(*) <> 2 or count(distinct l.account) <> 2 or sum(l.after - l.before) <> 0 or min(l.amount) <= 0 then
            pay_base.message('pgledger_legs', 'A transfer moves one amount from one account to another.')
        when not bool_and(l.allowed) then
            pay_base.message('pgledger_limit', 'pgledger does not allow the balance that this would give %s.',
                min(l.name) filter (where not l.allowed))
        end,
        'postings', jsonb_agg(jsonb_build_object('account', l.account, 'name', l.name, 'side', l.side,
            'amount', l.amount::text, 'currency', upper(args ->> 'currency'), 'before', l.before::text,
            'after', l.after::text) order by l.side desc))
    from payops_source.legs(args) l);

create function payops_source.act(request_id uuid, action text, entity text, id text, expected jsonb, args jsonb,
    out outcome text, out message jsonb)
language plpgsql security definer set search_path = pg_catalog, public, pg_temp as $$
begin
    outcome := 'done';
    insert into payops_source.posted values (request_id, args) on conflict do nothing;
    if not found then
        if args <> (select p.args from payops_source.posted p where p.request_id = act.request_id) then
            raise 'This request id was used for another journal.';
        end if;
        return;
    end if;
    message := nullif(payops_source.preview(action, entity, id, args) -> 'refusal', 'null');
    if message is not null then
        raise 'refused';
    end if;
    perform pgledger_create_transfer(d.account, c.account, d.amount,
        metadata => jsonb_build_object('ref', args ->> 'ticket', 'request_id', request_id))
    from payops_source.legs(args) d, payops_source.legs(args) c where d.side = 'debit' and c.side = 'credit';
exception when raise_exception then
    -- pgledger checks the balances again, under its locks.
    outcome := 'refused';
    message := coalesce(message, to_jsonb(sqlerrm));
end $$;

revoke all on function payops_source.legs, payops_source.preview, payops_source.act from public;
