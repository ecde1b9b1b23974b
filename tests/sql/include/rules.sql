-- Shorthand for tests of rules and routes.
\ir tickets.sql
update payops.rule_stream set read_until = pay_base.now() - interval '1 second';

create function t.wait(length interval) returns void language sql
return set_config('payops_test.now', (pay_base.now() + length)::text, false);

-- An action as the console takes it: previewed first.
create function t.steer(login text, screen text, action text, id text, args jsonb default '{}') returns text
language sql
return t.do(login, action, id, args, screen, coalesce((payops.preview(screen, action,
    array_remove(array[id], null), args)) #>> '{records,0,expected}', ''));

create function t.approved(outcome text) returns text language plpgsql as $$
begin
    return case outcome when 'done' then t.do('finance', 'approve', t.newest()) else outcome end;
end $$;

create function t.add_rule(code text, "group" text, condition text, more jsonb default '{}') returns text language sql
return t.do('admin', 'add', null, jsonb_build_object('code', code, 'group', "group", 'condition', condition) || more,
    'rules');

-- Adds a rule and switches it on, with the approval that it may need.
create function t.rule(code text, "group" text, condition text, more jsonb default '{}') returns void
language plpgsql as $$
begin
    assert t.add_rule(code, "group", condition, more) = 'done';
    assert t.steer('admin', 'rules', 'enable', code) = 'done';
    if more ->> 'action' = 'reject' then
        assert t.approved('done') = 'done';
    end if;
end $$;

create function t.create(amount numeric, device text default null, ip text default null, channel text default null,
    request uuid default t.r())
returns text language sql
return (select pay.create_order(request, payer, shop, amount, 'CNY', request::text, channel, device => device, ip => ip)
    from t.party);

-- Lets time go by, and runs the rules to the end.
create function t.pass(length interval default '10 seconds', most integer default 2000) returns void
language plpgsql as $$
begin
    perform t.wait(length);
    while payops.run_rules(most) loop
    end loop;
end $$;

create function t.found(ref text) returns text language sql
return (select string_agg(f.rule, ' ' order by f.rule) from payops.findings f where f.ref = found.ref);

create function t.deliver() returns void language plpgsql as $$
begin
    perform pay.message_sent(t.r(), id) from pay.take_messages(t.r(), 10000);
end $$;
