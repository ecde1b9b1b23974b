-- What the receivers of alerts are told. Each has a place among the events, which moves only once it has answered.

create or replace function payops.utc_text(moment timestamptz) returns text
language sql stable
return to_char(moment at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"');

-- The next events for a receiver. A new one starts with the alerts that are active.
create or replace function payops.untold_events(receiver text, most integer) returns setof payops.alert_event
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    place payops.alert_receiver := (select r from payops.alert_receiver r where r.name = receiver);
begin
    perform payops.require_worker();
    if place.name is null then
        insert into payops.alert_receiver
        select receiver, l.id, coalesce(
            (select min(e.id) - 1 from payops.alert a join payops.alert_event e on e.alert_id = a.id
                where a.active), l.id)
        from (select coalesce(max(id), 0) from payops.alert_event) l (id)
        returning * into place;
    end if;
    return query
    select e.* from payops.alert_event e
    where e.id > place.told and (e.id > place.joined or not exists (
        select from payops.alert_event r
        where r.alert_id = e.alert_id and r.state = 'resolved' and r.id <= place.joined))
    order by e.id limit most;
end $$;

-- A webhook gets one event at a time, in order.
create or replace function payops.alert_webhooks(receiver text, most integer)
returns table (upto bigint, id text, body text)
language sql security definer set search_path = pg_catalog, pg_temp as $$
    select e.id, 'alert_' || e.uuid, jsonb_build_object('type', 'alert.' || e.state, 'timestamp', payops.utc_text(e.at),
        'data', jsonb_build_object('id', a.id, 'kind', a.kind, 'subject', nullif(a.subject, ''), 'severity', k.severity,
            'summary', pay_base.render(e.summary), 'environment', a.environment, 'database', current_database(),
            'opened_at', payops.utc_text(a.opened_at), 'actor', e.actor, 'note', e.note, 'screen', a.screen,
            'filter', a.filter))::text
    from payops.untold_events(receiver, most) e
    join payops.alert a on a.id = e.alert_id
    join payops.alert_kind k on k.kind = a.kind
    order by e.id
$$;

-- Alertmanager forgets at a restart, so each post has every active alert, beside those that have news. It resolves an
-- alert by itself at endsAt, which lies a day ahead so that a dead worker does not sound the all-clear.
create or replace function payops.alertmanager_post(receiver text, most integer)
returns table (upto bigint, events bigint, body text)
language sql security definer set search_path = pg_catalog, pg_temp as $$
    with news as materialized (select e.id, e.alert_id from payops.untold_events(receiver, most) e)
    select (select max(id) from news), (select count(*) from news), jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
        'labels', jsonb_build_object('alertname', 'payops_' || a.kind, 'alert_id', a.id::text, 'severity', k.severity,
            'subject', nullif(a.subject, ''), 'environment', a.environment, 'database', current_database()),
        'annotations', jsonb_build_object('summary', pay_base.render(a.summary), 'screen', a.screen,
            'filter', nullif(a.filter, ''), 'acknowledged_by', a.acknowledged_by, 'note', a.note),
        'startsAt', payops.utc_text(a.opened_at),
        'endsAt', payops.utc_text(coalesce(a.resolved_at, pay_base.now() + interval '24 hours')))) order by a.id)::text
    from payops.alert a join payops.alert_kind k on k.kind = a.kind
    where a.id = any (array(select alert_id from news union select o.id from payops.alert o where o.active))
    having count(*) > 0
$$;

create or replace function payops.alerts_told(receiver text, upto bigint) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
    perform payops.require_worker();
    update payops.alert_receiver r set told = upto
    where r.name = receiver and r.told < upto and exists (select from payops.alert_event e where e.id = upto);
end $$;

grant execute on function payops.alert_webhooks(text, integer), payops.alertmanager_post(text, integer),
    payops.alerts_told(text, bigint) to payops_worker;
