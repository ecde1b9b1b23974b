-- Rules, what they found, and how far they have read.

-- `condition` is kept as it was typed. `kind` is the record that the rule judges.
create table payops.rule (
    code text primary key,
    "group" text not null check ("group" in ('format', 'audit', 'risk')),
    kind text not null check (kind in ('payment', 'refund')),
    priority integer not null,
    action text not null check (action in ('flag', 'alert', 'reject')),
    condition text not null,
    about text,
    is_on boolean not null default false,
    version bigint not null,
    changed_by text,
    changed_at timestamptz not null
);

-- One sequence for all, so that a rule which is removed and added again is not taken for the one that somebody saw.
create sequence payops.rule_version;

insert into payops.rule (code, "group", kind, priority, action, is_on, condition, about, version, changed_at)
select r.*, nextval('payops.rule_version'), pay_base.now() from (values
    ('paid_twice', 'audit', 'payment', 10, 'alert', true, '$.times_paid > 1', 'Paid twice'),
    ('not_delivered', 'audit', 'payment', 20, 'alert', true,
        '$.paid == true && ($.delivery == "dead" || $.undelivered_minutes >= 30)', 'Paid but never delivered'),
    ('refund_failed', 'audit', 'refund', 30, 'alert', true, '$.state == "failed"', 'Refund failed'),
    ('large_amount', 'audit', 'payment', 40, 'flag', true, '$.paid == true && $.amount >= $.threshold', 'Large amount'),
    ('unusual_frequency', 'audit', 'payment', 50, 'flag', true, '$.orders_last_hour > 20', 'Unusual frequency')
) r;

-- Apart from the rule, so that a pass never waits for someone who is changing it.
create table payops.rule_fault (
    rule text primary key,
    version bigint not null,
    count bigint not null,
    last_at timestamptz not null,
    last_ref text not null
);

create table payops.rule_finding (
    id bigint generated always as identity primary key,
    created_at timestamptz not null,
    reviewed_at timestamptz,
    rule text not null,
    "group" text not null,
    action text not null,
    state text not null default 'open' check (state in ('open', 'reviewed')),
    kind text not null,
    ref text not null,
    order_id text,
    amount numeric,
    currency text,
    channel text,
    condition text not null,
    facts jsonb not null,
    reviewed_by text,
    review text,
    constraint rule_finding_once unique (ref, kind, rule)
);
create index rule_finding_time on payops.rule_finding (created_at, id);
create index rule_finding_rule on payops.rule_finding (rule, created_at, id);
create index rule_finding_state on payops.rule_finding (state, created_at, id);
create index rule_finding_order on payops.rule_finding (order_id);
create index rule_finding_alerting on payops.rule_finding (rule, id) where action = 'alert' and state = 'open';

-- Its row lock lets one pass run at a time. `running` has the transactions that the last pass saw, each with the
-- earliest time at which it can have begun.
create table payops.rule_pass (
    only_row boolean primary key default true check (only_row),
    passed_at timestamptz,
    running jsonb not null default '{}'
) with (fillfactor = 10);
insert into payops.rule_pass default values;

-- For each view of the source, the created_at up to which it has been read, and the spans to read again.
create table payops.rule_stream (
    name text primary key,
    read_until timestamptz not null,
    again tstzmultirange not null default '{}'
) with (fillfactor = 10);
insert into payops.rule_stream select unnest('{orders,refunds,conflicts,messages}'::text[]), pay_base.now();

-- Records that are to be judged: new ones at once, and unfinished ones again later.
create table payops.rule_watch (
    due_at timestamptz not null,
    kind text not null,
    ref text not null,
    primary key (ref, kind)
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);
create index rule_watch_due on payops.rule_watch (due_at);

create type payops.rule_record as (ref text, created_at timestamptz, facts jsonb);

insert into payops.setting (name, value, about) values
    ('rule_delay', '5 seconds', 'How far a record''s time may lie before the start of the transaction that stores it'),
    ('rule_watch', '7 days', 'How long the audit rules look again at a record that is unfinished or undelivered');
