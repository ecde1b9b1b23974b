-- Alerts, what happened to each, and how far each receiver has been told.

-- `checker` names a function of no arguments that returns the kind's present set of payops.symptom.
create table payops.alert_kind (
    kind text primary key,
    severity text not null check (severity in ('critical', 'warning')),
    checker text not null
);
insert into payops.alert_kind values
    ('failure_rate', 'critical', 'payops.check_failure_rate'),
    ('breaker_open', 'critical', 'payops.check_breakers'),
    ('conflict', 'critical', 'payops.check_conflicts'),
    ('worker_silent', 'critical', 'payops.check_workers'),
    ('open_errors', 'warning', 'payops.check_errors'),
    ('balance_swing', 'warning', 'payops.check_swings'),
    ('backlog', 'warning', 'payops.check_backlog'),
    ('stuck_money', 'warning', 'payops.check_stuck'),
    ('missing_statement', 'warning', 'payops.check_statements'),
    ('job_failing', 'warning', 'payops.check_jobs'),
    ('audit_finding', 'warning', 'payops.check_findings');

-- `screen` and `filter` are the list behind it. `newest` is given where each further case is news, even to someone who
-- has acknowledged the earlier ones.
create type payops.symptom as (subject text, summary jsonb, screen text, filter text, newest timestamptz);

create sequence payops.alert_number;

create table payops.alert (
    id bigint primary key default nextval('payops.alert_number'),
    kind text not null references payops.alert_kind,
    subject text not null,
    state text not null default 'firing' check (state in ('firing', 'acknowledged', 'resolved')),
    active boolean not null generated always as (state <> 'resolved') stored,
    summary jsonb not null,
    screen text not null,
    filter text not null,
    newest timestamptz,
    environment text, -- as it was then: Alertmanager knows an alert by its labels
    opened_at timestamptz not null,
    clear_since timestamptz,
    resolved_at timestamptz,
    acknowledged_by text,
    note text
) with (fillfactor = 70);
create unique index alert_once on payops.alert (kind, subject) where active;
create index alert_order on payops.alert (active, id);

-- Written under the lock of payops.alert_pass, so ids are committed in order and a receiver's place is one number.
create table payops.alert_event (
    id bigint generated always as identity primary key,
    alert_id bigint not null references payops.alert,
    uuid uuid not null default gen_random_uuid(),
    at timestamptz not null,
    state text not null,
    summary jsonb not null,
    actor text,
    note text
);
create index alert_event_of_alert on payops.alert_event (alert_id, id);

-- `silence_id` is kept for the alert that no pass has been made, which has to show while nobody runs to store it.
create table payops.alert_pass (
    only_row boolean primary key default true check (only_row),
    passed_at timestamptz,
    silence_id bigint not null default nextval('payops.alert_number')
) with (fillfactor = 10);
insert into payops.alert_pass default values;

-- A receiver hears nothing of alerts that were resolved by the event `joined`.
create table payops.alert_receiver (
    name text primary key,
    joined bigint not null,
    told bigint not null
);

create type payops.sample as (name text, labels jsonb, value numeric);

-- A new value must match `shape`, where there is one, as `example` does.
alter table payops.setting add shape text, add example text;

insert into payops.setting (name, value, about) values
    ('alert_clear_after', '1 minute', 'How long its cause must stay away before an alert is resolved'),
    ('alert_failure_percent', '10', 'Alert when more than this percentage of a channel''s payments fail'),
    ('alert_failure_window', '5 minutes', 'The time over which the failure rate is taken'),
    ('alert_failure_orders', '20', 'How many orders must have ended for a failure rate to count'),
    ('alert_errors_count', '100', 'Alert when more errors than this are open'),
    ('alert_errors_amount', '10000', 'Alert when the open errors in a currency come to more than this'),
    ('alert_swing_percent', '50', 'Alert when a balance moves by more than this percentage'),
    ('alert_swing_amount', '50000', 'The amount above which a swing in a balance counts'),
    ('alert_swing_window', '15 minutes', 'The time over which a swing in a balance is taken'),
    ('alert_backlog_count', '1000', 'Alert when more messages than this are pending'),
    ('alert_backlog_age', '30 minutes', 'Alert when a message has been pending for longer than this'),
    ('alert_stuck_age', '30 minutes', 'Alert when a stuck record is older than this'),
    ('alert_statement_after', '1 day',
        'Alert when a statement that no worker fetches is missing this long after its day'),
    ('alert_conflict_window', '7 days', 'How long a contradicting result that is not dealt with stays an alert'),
    ('alert_job_failures', '3', 'Alert when a job has failed this many times in a row'),
    ('alert_worker_silence', '2 minutes', 'Alert when a worker has not been heard from for this long'),
    ('alerts_off', 'none', 'The kinds of alert that are not raised'),
    ('metrics_account_kinds', 'receivable, fees, loss, refunds_payable, other_income',
        'The kinds of account whose total balance is a metric'),
    ('metrics_accounts', 'none', 'The accounts whose own balance is a metric'),
    ('trace_url', 'none', 'The address of a trace in the team''s tracer, with {trace_id} for its id');

update payops.setting set shape = '^[0-9]{1,15}(, *[A-Z]{3} [0-9]{1,15})*$', example = '10000, JPY 1500000'
where name in ('alert_errors_amount', 'alert_swing_amount');
update payops.setting set shape = '^[0-9]{1,2}(\.[0-9]{1,2})?$', example = '2.5' where name = 'alert_failure_percent';
update payops.setting set shape = '^[0-9]{1,4}$', example = '20' where name = 'alert_failure_orders';
update payops.setting set shape = '^[^[:cntrl:]]+$', example = 'a, b' where name like 'metrics\_%';
update payops.setting
set shape = (select format('^(none|(%1$s)(, *(%1$s))*)$', string_agg(kind, '|')) from payops.alert_kind),
    example = 'balance_swing, backlog'
where name = 'alerts_off';
-- The id comes after the host, so that no id can choose where the link leads.
update payops.setting
set shape = '^(none|https?://[][A-Za-z0-9.:_-]+[/?#][!-~]*\{trace_id\}[!-~]*)$',
    example = 'https://tracer.example/trace/{trace_id}'
where name = 'trace_url';
