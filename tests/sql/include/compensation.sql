-- Scenes for the compensation tests: records that get stuck, and on-call, the worker and approvers as their own logins.

set payops_test.now = '2024-12-30 13:00+08';
-- On Citus, sending a test's own functions to the workers would take longer than the test.
set citus.enable_ddl_propagation = off;

create schema scene;

create function scene.later(by interval default '1 hour') returns void language sql as $$
    select set_config('payops_test.now', (pay_base.now() + by)::text, false)
$$;

-- The first column of the first row that `query` gives to `login`.
create function scene.as_login(login text, query text, variadic args text[] default '{}') returns text
language plpgsql as $$
declare
    result text;
begin
    perform set_config('session_authorization', login, true);
    execute format(query, variadic args) into result;
    perform set_config('session_authorization', 'postgres', true);
    return result;
end $$;

create table scene.party as
select pay.open_account(gen_random_uuid(), pay.create_user(gen_random_uuid(), '王小明'), 'wallet', 'CNY') as buyer,
    pay.open_account(gen_random_uuid(), pay.create_user(gen_random_uuid(), '云南茶业'), 'merchant', 'CNY') as seller;

create function scene.pending(amount numeric default 100, wallet numeric default 0, channel text default 'wechat')
returns text language sql as $$
    select pay.create_order(gen_random_uuid(), buyer, seller, amount, 'CNY', gen_random_uuid()::text, channel, wallet)
    from scene.party
$$;

create function scene.order(amount numeric default 100, wallet numeric default 0, channel text default 'wechat')
returns text language plpgsql as $$
declare
    id text := scene.pending(amount, wallet, channel);
begin
    perform pay.send_order(gen_random_uuid(), id);
    perform scene.later();
    return id;
end $$;

create function scene.callback(id text, amount numeric default 100) returns text language sql as $$
    select pay.report_success(gen_random_uuid(), case left(id, 1) when 'P' then 'payment' when 'D' then 'payout'
        else 'refund' end, id, 'wechat', 'wx-' || id, amount, 'CNY')
$$;

create function scene.refund(amount numeric default 40) returns text language plpgsql as $$
declare
    id text := scene.order();
begin
    perform scene.callback(id);
    id := pay.create_refund(gen_random_uuid(), id, amount);
    perform scene.later();
    return id;
end $$;

create function scene.payout(amount numeric default 100, send boolean default true) returns text language plpgsql as $$
declare
    id text := (
        select pay.create_payout(gen_random_uuid(), buyer, pay.link_account(gen_random_uuid(), buyer, 'bank', 'ICBC',
            '6021'), amount, 'CNY', gen_random_uuid()::text, 'wechat')
        from scene.party);
begin
    perform pay.send_payout(gen_random_uuid(), id) where send;
    perform scene.later('3 hours');
    return id;
end $$;

-- Tries two branches of 10.00, lets their deadline pass, and returns the first.
create function scene.transaction(xid text, deadline interval default '5 minutes') returns text language plpgsql as $$
declare
    ids text[] := array(
        select pay.tcc_try(gen_random_uuid(), xid, b, buyer, seller, 10, 'CNY', pay_base.now() + deadline)
        from scene.party, unnest('{a,b}'::text[]) b);
begin
    perform scene.later();
    return ids[1];
end $$;

create function scene.dead_message(ref text) returns text language plpgsql as $$
declare
    message text := (select m.id from pay.message m where m.ref = dead_message.ref);
begin
    while pay.message_failed(gen_random_uuid(), message, 'HTTP 503') <> 'dead' loop
    end loop;
    perform scene.later();
    return message;
end $$;

create function scene.answer(id text, answer text, amount numeric default null, currency text default 'CNY',
    channel text default 'wechat', request bigint default null)
returns void language sql as $$
    select scene.later('1 second');
    select scene.as_login('worker',
        'select payops.record_answer(gen_random_uuid(), %L, %L, %L, %L, %L, %L, %L, channel_request => %L)',
        case left(id, 1) when 'R' then 'refund' when 'D' then 'payout' else 'order' end, id, channel, answer,
        amount::text, currency, case answer when 'paid' then 'wx-' || id end, request::text);
$$;

-- The request that the worker is handed for a record, if any.
create function scene.claim(id text) returns bigint language sql as $$
    select scene.as_login('worker',
        $q$select max(channel_request) from payops.claim_channel_requests('{wechat}') where id = %L$q$, id)::bigint
$$;

-- What on-call is offered, such as "succeed* query"; the star marks what is recommended.
create function scene.offers(id text, screen text default 'stuck') returns text language sql as $$
    select scene.as_login('oncall', $q$
        select coalesce(string_agg(action || case when recommended then '*' else '' end, ' ' order by not recommended, action), '')
        from payops.offers(%L, %L) where refusal is null$q$, screen, id)
$$;

create function scene.preview(action text, ids text[], args jsonb default '{}', screen text default 'stuck',
    login text default 'oncall')
returns jsonb language sql as $$
    select scene.as_login(login, 'select payops.preview(%L, %L, %L, %L)', screen, action, ids::text, args::text)::jsonb
$$;

-- Sends a request as a client does, but also where the preview refused. Returns the outcomes with their codes.
create function scene.act(action text, ids text[], args jsonb default '{}', screen text default 'stuck',
    login text default 'oncall', seen jsonb default null)
returns text language plpgsql as $$
declare
    request text := gen_random_uuid();
    expected text[] := array(select r ->> 'expected'
        from jsonb_array_elements(coalesce(seen, scene.preview(action, ids, args, screen, login)) -> 'records') r);
    remaining text := scene.as_login(login, 'select payops.act(%L, %L, %L, %L, %L, %L)', request, screen, action,
        ids::text, expected::text, (args || '{"reason": "as tested"}')::text);
begin
    while remaining <> '0' loop
        remaining := scene.as_login(login, 'select payops.resume(%L)', request);
    end loop;
    return (select string_agg(o.outcome || case o.outcome when 'refused' then ':' || (o.message ->> 'code') else '' end, ' ')
        from payops.outcomes(request::uuid) o);
end $$;

create function scene.do(action text, id text) returns text language sql as $$
    select scene.act(action, array[id])
$$;

create function scene.override(action text, variadic ids text[]) returns text language sql as $$
    select scene.act('override', ids, jsonb_build_object('to', action))
$$;

create function scene.ticket(ref text) returns text language sql as $$
    select max(o.ticket) from payops.override_record o where o.ref = ticket.ref
$$;

create function scene.approve(ticket text, login text default 'finance') returns text language sql as $$
    select scene.act('approve', array[ticket], screen => 'tickets', login => login)
$$;

create function scene.evidence(ref text) returns text language plpgsql as $$
begin
    return (select pay_base.render(s.evidence) from payops.stuck s where s.ref = evidence.ref);
end $$;

create function scene.status(id text) returns text language sql as $$
    select (pay.record_state(case left(id, 1) when 'P' then 'orders' when 'R' then 'refunds' when 'H' then 'reservations'
        when 'D' then 'payouts' else 'messages' end, id)).status
$$;

create function scene.branches(xid text) returns text language plpgsql as $$
begin
    return (select string_agg(r.status, ' ' order by r.branch) from pay.reservation r where r.xid = branches.xid);
end $$;

create function scene.errors(ref text) returns text language sql as $$
    select coalesce(string_agg(e.type || ' ' || trim_scale(e.difference), ', ' order by e.type), '')
    from payops.error e where e.ref = errors.ref and e.state = 'open'
$$;

create function scene.earned() returns numeric language sql as $$
    select a.balance from pay.account a, scene.party p where a.id = p.seller
$$;

do $$
declare
    top_up text := (
        select pay.create_order(gen_random_uuid(), buyer, buyer, 100000, 'CNY', 'top-up', 'wechat') from scene.party);
begin
    perform pay.send_order(gen_random_uuid(), top_up);
    perform scene.callback(top_up, 100000);
    perform scene.as_login('admin', $q$select payops.add_channel('wechat', 'csv', 'Asia/Shanghai')$q$);
    perform scene.claim('');
end $$;
