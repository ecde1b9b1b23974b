-- The audit chain: one row for every change, refusal and export by a person or the worker.

-- A JSON array keeps the fields apart, and the epoch keeps the session's zone and date style out of the hash.
create or replace function payops.audit_hash(previous bytea, entry payops.audit_entry) returns bytea
language sql stable
return sha256(previous || convert_to(jsonb_build_array(
    entry.id, extract(epoch from entry.created_at), entry.actor, entry.origin, entry.application, entry.request_id,
    entry.action, entry.screen, entry.ref, entry.outcome, entry.reason, entry.fields, entry.message, entry.before,
    entry.after)::text, 'UTF8'));

-- Appends one row per effect. It takes the chain's lock until commit, so it is the last thing a transaction does.
create or replace function payops.audit_append(step payops.step, effects payops.effect[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    entry payops.audit_entry;
    entries payops.audit_entry[] := '{}'::payops.audit_entry[];
    effect payops.effect;
begin
    -- Every action queues behind this lock, so a transaction forgotten in psql must not keep it.
    perform set_config('idle_in_transaction_session_timeout', '60s', true);
    select h.id, h.hash into strict entry.id, entry.hash from payops.audit_head h for update;

    entry.created_at := pay_base.now();
    entry.actor := session_user;
    entry.origin := coalesce(host(inet_client_addr()), 'local');
    entry.application := nullif(current_setting('application_name'), '');
    entry.request_id := step.request_id;
    entry.action := step.action;
    entry.reason := step.reason;
    entry.fields := nullif(step.args - 'reason', '{}');
    foreach effect in array effects loop
        entry.id := entry.id + 1;
        entry.screen := coalesce(effect.screen, step.screen);
        entry.ref := coalesce(effect.ref, nullif(effect.id, ''));
        entry.outcome := effect.outcome;
        entry.message := effect.message;
        entry.before := effect.before;
        entry.after := effect.after;
        entry.hash := payops.audit_hash(entry.hash, entry);
        entries := entries || entry;
    end loop;

    insert into payops.audit_entry select * from unnest(entries);
    update payops.audit_head set id = entry.id, hash = entry.hash;
end $$;

-- `screen` and `ref` say what the audit row links to, where that is not the row that was acted on.
create or replace function payops.effect(
    outcome text, message jsonb default null, before jsonb default null, after jsonb default null, id text default null,
    screen text default null, ref text default null)
returns payops.effect language sql immutable
return row(outcome, message, before, after, id, screen, ref)::payops.effect;

create or replace function payops.step(screen text, action text, args jsonb, request_id uuid default null)
returns payops.step language sql immutable
return row(screen, action, null, null, coalesce(args, '{}'), args ->> 'reason', request_id, 'full', null, null,
    null)::payops.step;

-- For changes that do not come through the action gate, which writes its own rows.
create or replace function payops.audit_log(
    action text, screen text, ref text, reason text, before jsonb, after jsonb, request_id uuid default null)
returns void language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    perform payops.audit_append(
        payops.step(screen, action, jsonb_build_object('reason', reason), request_id),
        array[payops.effect('done', null, before, after, ref)]);
end $$;

create or replace function payops.text_refusal(what text, value text) returns jsonb
language sql stable
return case when length(value) > 4000 then
    pay_base.message('too_long', 'The %s has %s characters and the limit is 4,000. Shorten it.',
        what, length(value)::text)
end;

create or replace function payops.record_export(screen text, filter text, rows bigint) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
    perform pay_base.refuse(coalesce(payops.text_refusal('screen', screen), payops.text_refusal('filter', filter)));
    perform payops.audit_log('export', screen, null, null, null, jsonb_build_object('filter', filter, 'rows', rows));
end $$;

-- The export of one record with its sections.
create or replace function payops.record_export_of(screen text, id text, format text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
    perform pay_base.refuse(coalesce(payops.text_refusal('screen', screen), payops.text_refusal('id', id),
        payops.text_refusal('format', format)));
    perform payops.audit_log('export', screen, id, null, null, jsonb_build_object('format', format));
end $$;

create or replace view payops.audit as
select e.id, e.created_at, e.actor, e.action, e.screen, e.ref, e.outcome, e.reason, e.fields, e.message, e.before,
    e.after, e.origin, e.application, e.request_id, encode(e.hash, 'hex') as hash
from payops.audit_entry e;

-- Who can log in and holds one of our roles. A superuser holds them all.
create or replace view payops.access as
select l.rolname::text as id,
    string_agg(regexp_replace(g.name, '^payops_', ''), ', ' order by g.position) as roles,
    l.rolsuper as superuser,
    nullif(l.rolvaliduntil, 'infinity') as valid_until
from pg_catalog.pg_roles l
join unnest(array['payops_viewer', 'payops_operator', 'payops_oncall', 'payops_approver', 'payops_admin',
    'payops_worker', 'pay_app', 'payops_owner', 'pay_owner']) with ordinality g (name, position)
    on pg_catalog.pg_has_role(l.oid, pg_catalog.to_regrole(g.name), 'member')
where l.rolcanlogin
group by l.rolname, l.rolsuper, l.rolvaliduntil;

grant select on payops.audit, payops.access to payops_viewer;
grant execute on function payops.record_export(text, text, bigint), payops.record_export_of(text, text, text)
    to payops_viewer;
