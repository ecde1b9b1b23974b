-- An alert's life: a pass opens and resolves it, and a person may acknowledge it in between.

-- The alert that no pass has been made, worked out by whoever looks. It is stored, under the id that it already shows,
-- when someone acknowledges it or the next pass comes. Where no worker has ever run, none is missed.
create or replace view payops.silence as
select p.silence_id as id, s.since + payops.setting('alert_worker_silence')::interval as opened_at,
    pay_base.message('worker_silent', 'No worker is checking for alerts.') as summary
from payops.alert_pass p,
    lateral (select coalesce(p.passed_at, (select max(w.seen_at) from payops.worker w))) s (since)
where s.since < pay_base.now() - payops.setting('alert_worker_silence')::interval
    and payops.setting('alerts_off') !~ 'worker_silent'
    and not exists (select from payops.alert a where a.active and a.kind = 'worker_silent' and a.subject = '');

create or replace view payops.alerts as
select a.id, a.active, a.state, (select k.severity from payops.alert_kind k where k.kind = a.kind) as severity, a.kind,
    nullif(a.subject, '') as subject, a.summary, a.opened_at, a.clear_since, a.resolved_at, a.acknowledged_by, a.note,
    a.screen, a.filter
from (
    select id, active, state, kind, subject, summary, opened_at, clear_since, resolved_at, acknowledged_by, note,
        screen,
        filter
    from payops.alert
    union all
    select id, true, 'firing', 'worker_silent', '', summary, opened_at, null, null, null, null, 'jobs', ''
    from payops.silence
) a;

create or replace view payops.alert_history as
select e.id, e.alert_id, e.at, e.state, e.actor, coalesce(to_jsonb(e.note), e.summary) as says
from payops.alert_event e;

-- Records the present state of these alerts as news for the receivers.
create or replace function payops.announce_alerts(ids bigint[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    insert into payops.alert_event (alert_id, at, state, summary, actor, note)
    select a.id, case when a.state = 'firing' and not exists (select from payops.alert_event e where e.alert_id = a.id)
            then a.opened_at else pay_base.now() end,
        a.state, a.summary, case a.state when 'acknowledged' then a.acknowledged_by end,
        case a.state when 'acknowledged' then a.note end
    from payops.alert a where a.id = any (ids) order by a.id;
    if found then
        perform payops.wake_job('notify');
    end if;
end $$;

-- Comes before any change to alerts, and holds them until commit.
create or replace function payops.lock_alerts() returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    stored bigint;
begin
    perform from payops.alert_pass for update;
    insert into payops.alert (id, kind, subject, summary, screen, filter, environment, opened_at)
    select s.id, 'worker_silent', '', s.summary, 'jobs', '', payops.setting('environment'), s.opened_at
    from payops.silence s
    returning id into stored;
    if found then
        update payops.alert_pass set silence_id = default;
        perform payops.announce_alerts(array[stored]);
    end if;
end $$;

-- Brings the alerts of one kind in line with its symptoms. Only what differs is written.
create or replace function payops.track_alerts(
    kind text, symptoms payops.symptom[], out opened bigint[], out resolved bigint[])
language plpgsql set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    at constant timestamptz := pay_base.now();
begin
    with again as (
        update payops.alert a set state = 'firing', acknowledged_by = null, note = null
        from unnest(symptoms) s
        where a.active and (a.kind, a.subject) = (kind, s.subject) and a.state = 'acknowledged' and s.newest > a.newest
        returning a.id
    ), new as (
        insert into payops.alert (kind, subject, summary, screen, filter, newest, environment, opened_at)
        select kind, s.subject, s.summary, s.screen, s.filter, s.newest, payops.setting('environment'), at
        from unnest(symptoms) s
        where not exists (select from payops.alert a where a.active and (a.kind, a.subject) = (kind, s.subject))
        order by s.subject
        returning id
    )
    select array(select id from again union all select id from new) into opened;

    update payops.alert a
    set summary = s.summary, filter = s.filter, newest = greatest(a.newest, s.newest), clear_since = null
    from unnest(symptoms) s
    where a.active and (a.kind, a.subject) = (kind, s.subject)
        and (a.summary <> s.summary or a.filter <> s.filter or s.newest > a.newest or a.clear_since is not null);

    update payops.alert a set clear_since = at
    where a.active and a.kind = kind and a.clear_since is null
        and a.subject <> all (array(select s.subject from unnest(symptoms) s));
    -- The silence ends with this very pass, and cannot flicker.
    with ended as (
        update payops.alert a set state = 'resolved', resolved_at = greatest(at, a.opened_at), clear_since = null
        where a.active and a.kind = kind
            and (a.clear_since <= payops.setting_ago('alert_clear_after')
                or (a.kind, a.subject) = ('worker_silent', ''))
        returning a.id
    )
    select array(select id from ended) into resolved;
    perform payops.announce_alerts(opened || resolved);
end $$;

-- One pass. A check that fails leaves its own alerts as they are, stops no other, and is named in `faults`.
create or replace function payops.check_alerts(out opened integer, out resolved integer, out faults text)
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
    known payops.alert_kind;
    symptoms payops.symptom[];
    seen jsonb := '{}'::jsonb;
    tracked record;
    patience constant text := current_setting('lock_timeout');
begin
    perform payops.require_worker();
    perform payops.require_read_committed();
    perform pg_advisory_xact_lock(hashtext('payops alerts'));
    perform set_config('lock_timeout', '2s', true);
    for known in select * from payops.alert_kind k order by k.kind loop
        begin
            symptoms := '{}';
            if known.kind <> all (payops.setting_list('alerts_off')) then
                execute format('select array(
                    select distinct on (left(s.subject, 200)) row(left(s.subject, 200), s.summary, s.screen,
                        coalesce(s.filter, ''''), s.newest)::payops.symptom
                    from %s() s where s.subject is not null order by left(s.subject, 200) limit 200)', known.checker)
                into symptoms;
            end if;
            seen := seen || jsonb_build_object(known.kind, symptoms);
        exception when others then
            faults := concat_ws('; ', faults, known.kind || ': ' || sqlerrm);
        end;
    end loop;
    perform set_config('lock_timeout', patience, true);

    -- Taken only now, so that nobody who acknowledges waits for the source.
    perform payops.lock_alerts();
    update payops.alert_pass set passed_at = pay_base.now();
    select 0, 0 into opened, resolved;
    -- The list is newest first, so the critical ones come last.
    for known in select * from payops.alert_kind k where seen ? k.kind order by k.severity = 'critical', k.kind loop
        tracked := payops.track_alerts(known.kind,
            array(select s from jsonb_populate_recordset(null::payops.symptom, seen -> known.kind) s));
        opened := opened + cardinality(tracked.opened);
        resolved := resolved + cardinality(tracked.resolved);
    end loop;
end $$;

create or replace function payops.alert_named(id text) returns payops.alerts
language sql stable
return payops.existing((select a from payops.alerts a where a.id = payops.number_in(alert_named.id)), id, 'alerts');

create or replace function payops.preview_acknowledge(step payops.step) returns jsonb
language sql stable
return (
    select jsonb_build_object('expected', a.state, 'recommended', a.state = 'firing',
        'refusal', case a.state
            when 'resolved' then pay_base.message('alert_resolved', 'This alert is resolved.')
            when 'acknowledged' then
                pay_base.message('acknowledged', '%s has acknowledged this alert already.', a.acknowledged_by) end,
        'notes', jsonb_build_array(a.summary),
        'changes', jsonb_build_array(
            jsonb_build_object('entity', 'alerts', 'id', a.id::text, 'from', a.state, 'to', 'acknowledged')))
    from payops.alert_named(step.id) a);

create or replace function payops.perform_acknowledge(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    alert payops.alerts;
begin
    perform payops.lock_alerts();
    alert := payops.alert_named(step.id);
    if alert.state = 'acknowledged' then
        return payops.effect('already');
    elsif alert.state = 'resolved' then
        return payops.effect('stale', pay_base.message('alert_resolved', 'This alert is resolved.'));
    end if;
    update payops.alert a set state = 'acknowledged', acknowledged_by = session_user, note = step.reason
    where a.id = alert.id;
    perform payops.announce_alerts(array[alert.id]);
    return payops.effect('done', null, '{"state": "firing"}', '{"state": "acknowledged"}');
end $$;

call payops.register_action('alerts', 'acknowledge', '{operator,oncall,approver}', 'payops.preview_acknowledge',
    'payops.perform_acknowledge');

grant select on payops.alerts, payops.silence, payops.alert_history to payops_viewer;
grant execute on function payops.check_alerts() to payops_worker;
