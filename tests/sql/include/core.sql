-- Shorthand for tests of the bundled core, in the schema t. It calls only what a service or payops could call.
-- What reads a table is PL/pgSQL, as Citus cannot plan it in an SQL function.

-- On Citus, sending a test's own functions to the workers would take longer than the test.
set citus.enable_ddl_propagation = off;

create schema t;
grant usage on schema t to pay_owner;

create function t.r() returns uuid language sql return gen_random_uuid();

-- The code with which a statement is refused, or null if it is not.
create function t.refusal(statement text, variadic args text[] default '{}') returns text language plpgsql as $$
declare
    detail text;
begin
    execute format(statement, variadic args);
    return null;
exception when sqlstate 'PY001' then
    get stacked diagnostics detail = pg_exception_detail;
    return detail::jsonb ->> 'code';
end $$;

-- On Citus no other role can read a shard that the core has just written, so some helpers read as its owner.
create procedure t.give_to_core(helper regproc) language plpgsql as $$
begin
    execute format('alter function %s owner to %s', helper,
        (select proowner::regrole from pg_proc where oid = 'pay.transfer'::regproc));
end $$;

create function t.currency(account text) returns text language plpgsql security definer as $$
begin
    return (pay.find_account(account)).currency;
end $$;

create function t.linked(account text) returns text language plpgsql security definer as $$
begin
    return (select min(l.id) from pay.linked_account l where l.account_id = account);
end $$;

call t.give_to_core('t.currency');
call t.give_to_core('t.linked');

-- An order that is at the channel.
create function t.sent(payer text, payee text, amount numeric, wallet numeric default 0) returns text
language plpgsql as $$
declare
    currency text := t.currency(payer);
    id text := pay.create_order(t.r(), payer, payee, amount, currency, t.r()::text, 'wechat', wallet);
begin
    perform pay.send_order(t.r(), id);
    return id;
end $$;

create function t.succeed(id text, amount numeric, fee numeric default null, currency text default 'CNY') returns text
language sql
return pay.report_success(t.r(), case left(id, 1) when 'R' then 'refund' when 'D' then 'payout' else 'payment' end, id,
    'wechat', 'wx' || id, amount, currency, fee);

create function t.paid(payer text, payee text, amount numeric, wallet numeric default 0) returns text
language plpgsql as $$
declare
    id text := t.sent(payer, payee, amount, wallet);
begin
    perform t.succeed(id, amount - wallet, null, t.currency(payer));
    return id;
end $$;

create function t.account(name text, funds numeric default 0, kind text default 'wallet', currency text default 'CNY')
returns text language plpgsql as $$
declare
    id text := pay.open_account(t.r(), pay.create_user(t.r(), name), kind, currency);
begin
    if funds > 0 then
        perform t.paid(id, id, funds);
    end if;
    return id;
end $$;

-- A linked account of this account, made if it has none.
create function t.bank(account text) returns text language plpgsql as $$
begin
    return coalesce(t.linked(account), pay.link_account(t.r(), account, 'bank', 'ICBC', '6021'));
end $$;

create function t.payout(account text, amount numeric, send boolean default true) returns text language plpgsql as $$
declare
    id text := pay.create_payout(t.r(), account, t.bank(account), amount, 'CNY', t.r()::text, 'wechat');
begin
    perform pay.send_payout(t.r(), id) where send;
    return id;
end $$;

-- Some columns of the one row of a source view that has this key, with spaces between them.
create function t.read(columns text, view_name text, key_column text, key text) returns text language plpgsql as $$
declare
    seen text;
begin
    execute format('select concat_ws('' '', %s) from payops_source.%I where %I = %L', columns, view_name, key_column,
        key)
    into strict seen;
    return seen;
end $$;

-- Balance and held amount, as in '72.00/28.00'.
create function t.funds(account text) returns text language plpgsql as $$
begin
    return (select balance || '/' || held from payops_source.accounts where id = account);
end $$;

-- The sum over all shards of the platform's accounts of one kind.
create function t.platform(text) returns numeric language plpgsql as $$
begin
    return (select coalesce(sum(balance), 0) from payops_source.accounts where kind = $1);
end $$;

create function t.status(text) returns text language plpgsql as $$
begin
    return (
        select status from (
            select id, status from payops_source.orders
            union all select id, status from payops_source.refunds
            union all select id, status from payops_source.payouts
            union all select id, status from payops_source.reservations
            union all select id, status from payops_source.messages
            union all select id, status from payops_source.accounts
        ) records where id = $1
    );
end $$;

-- The outcome of an action, with the code of its refusal. It fails unless the preview told the same: the same refusal,
-- or the changes and flows that were then written.
create function t.act(action text, entity text, id text, args jsonb default '{}', expected jsonb default null)
returns text language plpgsql security definer as $$
declare
    shown jsonb := payops_source.preview(action, entity, id, args);
    last_journal bigint := (select coalesce(max(journal_id), 0) from payops_source.flows);
    last_change bigint := (select coalesce(max(position), 0) from payops_source.history);
    done record := payops_source.act(t.r(), action, entity, id, expected, args);
    written jsonb := to_jsonb(array(
        select jsonb_build_object('account', f.account_id, 'name', a.name, 'side', f.side,
            'amount', abs(f.amount)::text, 'currency', f.currency, 'before', (f.balance_after - f.amount)::text,
            'after', f.balance_after::text)
        from payops_source.flows f join payops_source.accounts a on a.id = f.account_id and a.shard = f.shard
        where f.journal_id > last_journal));
    changed jsonb := to_jsonb(array(
        select jsonb_build_object('entity', h.entity, 'id', h.ref,
            'from', split_part(h.event, ' ', 1), 'to', split_part(h.event, ' ', 3))
        from payops_source.history h where h.position > last_change order by h.position));
begin
    if done.outcome = 'stale' then
        assert written = '[]' and changed = '[]', 'a stale action wrote something';
        return done.outcome;
    end if;
    assert written @> (shown -> 'postings') and written <@ (shown -> 'postings') and changed = shown -> 'changes',
        format('shown %s, but wrote %s and %s', shown, changed, written);
    assert shown -> 'refusal' = case done.outcome when 'refused' then done.message else 'null' end,
        format('shown %s, but answered %s', shown, done);
    return case done.outcome when 'refused' then 'refused ' || (done.message ->> 'code') else done.outcome end;
end $$;
call t.give_to_core('t.act');

-- The arguments of `succeed`.
create function t.said(amount numeric, ticket text default null) returns jsonb language sql
return jsonb_build_object('amount', amount::text, 'currency', 'CNY', 'channel', 'wechat', 'channel_ref', 'wx-said',
    'ticket', ticket);

-- The arguments of `post`. A side is an account's id or a role.
create function t.journal(kind text, debit text, credit text, amount numeric) returns jsonb language sql
return jsonb_build_object('ticket', 'T-1', 'kind', kind, 'channel', 'wechat', 'currency', 'CNY', 'legs', array(
    select jsonb_build_object('side', side, 'amount', amount::text,
        case when name like 'A%' then 'account' else 'role' end, name)
    from (values ('debit', debit), ('credit', credit)) leg (side, name)));

create function t.violations() returns text language plpgsql as $$
begin
    return (select string_agg(distinct invariant, ' ') from payops_source.violations);
end $$;
