-- Shorthand for tests of fee schedules.
\ir tickets.sql

-- Proposes and approves, and answers with the first outcome that was not `done`.
create function t.schedule(screen text, args jsonb, action text default 'add', id text default null) returns text
language plpgsql as $$
declare
    outcome text := t.do('admin', action, id, args, screen);
begin
    return case outcome when 'done' then t.do('finance', 'approve', t.newest()) else outcome end;
end $$;

create function t.notes(preview jsonb) returns text language sql
return (select string_agg(pay_base.render(n), e'\n') from jsonb_array_elements(preview -> 'notes') n);

create function t.receivable(channel text default 'wechat') returns numeric language plpgsql as $$
begin
    return (select sum(a.balance) from payops_source.accounts a
        where a.kind = 'receivable' and a.channel = receivable.channel);
end $$;
