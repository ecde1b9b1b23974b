-- Risk rules and their decisions; routes, their breakers and the calls that those are judged by.

-- The rules that are switched on.
create table pay.risk_rule (
    code text collate "C" primary key,
    priority integer not null,
    action text not null check (action in ('flag', 'reject')),
    condition jsonpath not null
);

-- `id` is the kind and the value, as in 'device/4f1c'.
create table pay.blacklist (
    id text collate "C" primary key,
    created_at timestamptz not null,
    kind text collate "C" not null check (kind in ('account', 'device', 'ip')),
    value text collate "C" not null,
    network inet,
    added_by text not null,
    reason text not null,
    constraint blacklist_network check ((kind = 'ip') = (network is not null))
);
create index blacklist_newest on pay.blacklist (created_at, id);
create index blacklist_by_value on pay.blacklist (value);
create index blacklist_by_network on pay.blacklist using gist (network inet_ops) where network is not null;

-- `id` is the order's, or the one that a rejected order would have had.
create table pay.risk_decision (
    created_at timestamptz not null,
    shard smallint not null,
    id text collate "C" not null,
    decision text collate "C" not null check (decision in ('allow', 'flag', 'reject')),
    rule text collate "C",
    matched text[],
    unjudged text[],
    payer text collate "C" not null,
    merchant_order_no text collate "C" not null,
    facts jsonb not null,
    primary key (id, shard)
);
create index risk_decision_newest on pay.risk_decision (created_at, id);
create index risk_decision_by_decision on pay.risk_decision (decision, created_at, id);
create index risk_decision_by_payer on pay.risk_decision (payer, created_at, id);
create index risk_decision_by_rule on pay.risk_decision (rule, created_at, id) where rule is not null;
create index risk_decision_by_merchant_order_no on pay.risk_decision (merchant_order_no);

create table pay.route (
    channel text collate "C" primary key,
    weight integer not null check (weight between 0 and 1000),
    currencies text[] not null,
    pin text check (pin in ('open', 'closed')),
    pinned_at timestamptz,
    pinned_until timestamptz
);

-- One for each route. Payments only read it, but for a change of state, a trial call, and one summary a second.
create table pay.breaker (
    channel text collate "C" primary key,
    is_open boolean not null default false,
    since timestamptz not null default '-infinity',
    trials integer not null default 0,
    trials_since timestamptz not null default '-infinity',
    calls integer not null default 0,
    failures integer not null default 0,
    latency_ms integer,
    summed_at timestamptz not null default '-infinity'
) with (fillfactor = 10);

-- It begins when an order is routed or sent to the channel. `ok` is null until it ends.
create table pay.channel_call (
    began_at timestamptz not null,
    ended_at timestamptz,
    latency_ms integer,
    attempt smallint not null,
    shard smallint not null,
    ok boolean,
    order_id text collate "C" not null,
    channel text collate "C" not null,
    primary key (order_id, attempt, shard)
);
create index channel_call_newest on pay.channel_call (channel, ended_at) where ended_at is not null;

alter table pay.setting
    add breaker_calls integer not null default 100 check (breaker_calls between 1 and 1000),
    add breaker_failure_percent integer not null default 50 check (breaker_failure_percent between 1 and 100),
    add breaker_pause interval not null default '30 seconds' check (breaker_pause > '0'),
    add breaker_trials integer not null default 10 check (breaker_trials between 1 and 1000);
