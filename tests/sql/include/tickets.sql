-- Shorthand for tests of tickets: statement lines without a file, and actions taken as a login would take them.
\ir core.sql
set payops_test.now = '2026-12-30 12:00+00';

insert into payops.channel (name, profile, zone, buffer_days, added_at)
select name, 'csv', 'UTC', 0, pay_base.now() from unnest('{wechat,alipay}'::text[]) name;
with run as (
    insert into payops.run (channel, first_date, last_date, mode, dry, run_at, finished)
    select name, '2026-12-30', '2026-12-30', 'load', false, pay_base.now(), true from payops.channel returning *
), batch as (
    insert into payops.batch (channel, date, kinds, three_way, run_id, action)
    select channel, first_date, '{payment,refund}', true, id, 'loaded' from run returning *
)
insert into payops.delivery (batch_id, channel, date, revision, is_current, run_id, loaded_by, loaded_at, fetched,
    profile,
    file_names, format, partition_bits)
select id, channel, date, 1, true, run_id, 'worker', pay_base.now(), true, 'csv', '{day.csv}', 1, 1 from batch;

create sequence t.line_number;

create function t.kind(ref text) returns text language sql
return case left(ref, 1) when 'R' then 'refund' when 'D' then 'payout' else 'payment' end;

create function t.judge(ref text, channel text default 'wechat') returns void language sql
return payops.judge_records(channel, array[t.kind(ref)], array[ref]);

-- Adds a line to the channel's statement, and judges its record.
create function t.line(ref text, amount numeric, fee numeric default null, channel text default 'wechat',
    currency text default 'CNY', kind text default null, channel_ref text default null, status text default 'success')
returns text language plpgsql as $$
begin
    insert into payops.line (delivery_id, partition, place, file, number, occurred_at, record_kind, key, kind, status,
        order_no, refund_no, channel_ref, amount, currency, fee, fee_currency)
    select d.id, 0, nextval('t.line_number'), 1, currval('t.line_number'), pay_base.now(), t.kind(ref), ref,
        coalesce(line.kind, t.kind(ref)), status, ref, case t.kind(ref) when 'refund' then ref end,
        coalesce(channel_ref, 'wx' || ref), amount, currency, fee, currency
    from payops.delivery d where d.channel = line.channel;
    perform t.judge(ref, channel);
    return ref;
end $$;

-- Adds a payout, fee or other line, signed as cash, and judges it. `number` is the one that it gives as ours.
create function t.cash(kind text, channel_ref text, amount numeric, fee numeric default null, number text default null,
    status text default 'success', at timestamptz default pay_base.now())
returns text language plpgsql as $$
declare
    about text := case kind when 'payout' then kind else 'line' end;
    ref text := coalesce(number, channel_ref);
begin
    insert into payops.line (delivery_id, partition, place, file, number, occurred_at, record_kind, key, kind, status,
        order_no, channel_ref, amount, currency, fee, fee_currency)
    select d.id, 0, nextval('t.line_number'), 1, currval('t.line_number'), at, about, ref, kind, status, number,
        channel_ref, round(amount, 2), 'CNY', round(fee, 2), 'CNY'
    from payops.delivery d where d.channel = 'wechat';
    perform payops.judge_records('wechat', array[about], array[ref]);
    return ref;
end $$;

-- The ticket of the record's newest error, or of its newest one of a type.
create function t.ticket(ref text, type text default null) returns text language sql
return (select e.ticket from payops.error e where e.ref = ticket.ref and e.type = coalesce(ticket.type, e.type)
    order by e.id desc limit 1);

create function t.newest() returns text language sql
return (select id from payops.ticket order by created_at desc, id desc limit 1);

create function t.state(ticket text) returns text language sql
return (select k.state from payops.ticket k where k.id = ticket);

-- The record's open errors, as in 'recovery -10.00'.
create function t.errors(ref text) returns text language sql
return (select string_agg(e.type || ' ' || e.difference, ', ' order by e.type) from payops.error e
    where e.ref = errors.ref and e.state = 'open');

-- The flows that a ticket made, as in 'debit loss 10.00, credit receivable 10.00'.
create function t.posted(ticket text) returns text language plpgsql security definer as $$
begin
    return (
        select string_agg(concat_ws(' ', f.side, a.channel, case when a.owner like 'U%' then a.name else a.kind end,
            abs(f.amount)), ', ' order by f.journal_id, f.side desc)
        from payops_source.flows f join payops_source.accounts a on a.id = f.account_id and a.shard = f.shard
        where f.ref = ticket);
end $$;
call t.give_to_core('t.posted');

-- The first value of a query, run as a login.
create function t.as(login text, query text, variadic args text[] default '{}') returns text language plpgsql as $$
declare
    value text;
begin
    perform set_config('session_authorization', login, true);
    execute format(query, variadic args) into value;
    reset session authorization;
    return value;
end $$;

create function t.preview(login text, action text, ids text[], args jsonb default '{}', screen text default 'tickets')
returns jsonb language sql
return t.as(login, 'select payops.preview(%L, %L, %L, %L)', screen, action, ids::text, args::text)::jsonb;

-- By index, so that what counts the rows read counts only the product's.
create function t.seen(ticket text) returns text language sql set enable_seqscan = off
return (select payops.ticket_token(k) from payops.ticket k where k.id = ticket);

-- Acts on records to the end, and sums up the outcomes, as in 'done' or '2 done, 1 refused own_proposal'.
create function t.all(login text, action text, ids text[], args jsonb default '{}', screen text default 'tickets',
    expected text[] default null)
returns text language plpgsql as $$
declare
    request uuid := t.r();
    remaining text;
begin
    expected := coalesce(expected, array(select t.seen(case screen
        when 'errors' then (select e.ticket from payops.error e where e.id::text = i) else i end) from unnest(ids) i));
    remaining := t.as(login, 'select payops.act(%L, %L, %L, %L, %L, %L)', request::text, screen, action, ids::text,
        expected::text, ('{"reason": "checked"}' || args)::text);
    while remaining <> '0' loop
        remaining := t.as(login, 'select payops.resume(%L)', request::text);
    end loop;
    return (
        select string_agg(concat_ws(' ', case when cardinality(ids) > 1 then n end, said), ', ' order by said)
        from (
            select concat_ws(' ', outcome, case when outcome in ('refused', 'stale')
                then message ->> 'code' end) as said,
                count(*) as n
            from payops.outcomes(request) group by 1
        ) o);
end $$;

create function t.do(login text, action text, id text, args jsonb default '{}', screen text default 'tickets',
    expected text default null)
returns text language sql
return t.all(login, action, array_remove(array[id], null), args, screen, case when expected is not null
    then array[expected] end);

create function t.propose(ticket text, resolution text, args jsonb default '{}') returns text language sql
return t.do('ops', 'propose', ticket, args || jsonb_build_object('resolution', resolution));

-- Proposes and approves, and answers with what was posted, or else with the first outcome that was not `done`.
create function t.resolve(ticket text, resolution text, args jsonb default '{}') returns text language plpgsql as $$
declare
    outcome text := t.propose(ticket, resolution, args);
begin
    if outcome = 'done' then
        outcome := t.do('finance', 'approve', ticket);
    end if;
    return case outcome when 'done' then coalesce(t.posted(ticket), 'nothing') else outcome end;
end $$;

-- What a login is offered, as in 'approve, propose:missing_role'.
create function t.offers(login text, id text, screen text default 'tickets') returns text language sql
return t.as(login, $$select string_agg(concat_ws(':', action, refusal ->> 'code'), ', ' order by action)
    from payops.offers(%L, %L)$$, screen, id);

create function t.broken() returns text language sql
return (select string_agg(distinct invariant, ' ') from payops.verify());

create table t.party as select t.account('Payer', 1000) as payer, t.account('Shop', kind => 'merchant') as shop;

-- An order that the platform has as paid, with its fee.
create function t.order(amount numeric, fee numeric default null) returns text language plpgsql as $$
declare
    id text := (select t.sent(payer, shop, amount) from t.party);
begin
    perform t.succeed(id, amount, fee);
    return id;
end $$;

create function t.unpaid(amount numeric) returns text language sql
return (select t.sent(payer, shop, amount) from t.party);

-- The ticket of a new shortage.
create function t.short(amount numeric) returns text language plpgsql as $$
declare
    id text := t.line(t.order(amount + 90), 90);
begin
    return t.ticket(id);
end $$;
