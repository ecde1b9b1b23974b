-- The demo's data is a script that is played through the real functions. This schema holds the script, and is dropped
-- once it has been played.
--
-- A sale is one thing that a person sets out to do. Its course lists what then happens, step by step, each after some
-- time. All the steps of all sales are played in the order of their times, under a clock that stands at each.

create schema demo;

create table demo.week (
    today date not null,
    until timestamptz not null,
    real_clock text not null -- the definition of pay_base.now(), to put back
);

create table demo.party (
    name text primary key,
    number integer not null, -- from 0 among those of its role
    role text not null, -- 'merchant', 'saver' (keeps money in a wallet), 'buyer' or 'suspect'
    currency text not null,
    owner text,
    account text
);

create table demo.product (
    number integer primary key,
    merchant text not null,
    currency text not null,
    subject text not null,
    price numeric not null
);

create table demo.sale (
    number integer primary key,
    course text not null,
    at timestamptz not null,
    payer text not null,
    payee text not null,
    subject text,
    channel text,
    amount numeric not null,
    wallet numeric not null default 0,
    currency text not null,
    ordinary boolean not null default false,
    order_id text,
    refund_id text,
    refund numeric
);

create table demo.course (
    course text not null,
    after interval not null,
    step text not null,
    args jsonb not null,
    position integer generated always as identity
);

-- What the channels will put on their statements.
create table demo.line (
    position integer generated always as identity,
    channel text not null,
    at timestamptz not null,
    kind text not null,
    order_no text not null,
    order_ref text not null,
    refund_no text,
    channel_ref text not null,
    amount numeric not null,
    currency text not null,
    fee numeric,
    subject text
);

create table demo.event (
    at timestamptz not null,
    sale integer not null,
    position integer not null,
    step text not null,
    args jsonb not null
);

-- From 0 up to 1. It depends only on the seed and its arguments, so no order of evaluation can change the data.
create function demo.chance(number bigint, aspect integer) returns double precision
language sql stable parallel safe
return (hashint8extended(number * 16 + aspect, current_setting('demo.seed')::bigint) & 2147483647) / 2147483648::float8;

create function demo.pick(number bigint, aspect integer, choices bigint) returns integer
language sql stable parallel safe
return floor(demo.chance(number, aspect) * choices);

-- The time of day by which this share of a day's sales has been made: a quiet night, and peaks at noon and after eight.
create function demo.time_of_day(share double precision) returns interval
language sql immutable parallel safe
return interval '1 hour' * case
    when share < 0.02 then share / 0.02
    when share < 0.05 then 1 + (share - 0.02) / 0.03 * 6
    when share < 0.23 then 7 + (share - 0.05) / 0.18 * 4
    when share < 0.41 then 11 + (share - 0.23) / 0.18 * 2
    when share < 0.66 then 13 + (share - 0.41) / 0.25 * 6
    when share < 0.93 then 19 + (share - 0.66) / 0.27 * 3
    else 22 + (share - 0.93) / 0.07 * 1.98
end;

create function demo.person(number bigint, currency text) returns text
language sql immutable parallel safe
return case currency
    when 'CNY' then ('{王,李,张,刘,陈,杨,黄,赵,周,吴,欧阳,孙,林}'::text[])[1 + number % 13]
        || ('{小明,秀英,伟,静,子涵,建国,雨桐,磊,丽娟,浩然,思琪,强,婷婷,宇轩,敏,志远,欣怡}'::text[])[1 + number % 17]
    else ('{Emma,José,Zoë,Liam,Amara,Søren,Chloé}'::text[])[1 + number % 7] || ' '
        || ('{Walker,García,Müller,O''Brien,Okafor,Lindqvist,Dubois,Nguyen,Rossi,Patel,Novák}'::text[])[1 + number % 11]
end;

create function demo.price(number bigint, usual numeric) returns numeric
language sql stable parallel safe
return round(usual * (1 + demo.pick(number, 3, 3)) * (100 - 5 * demo.pick(number, 4, 4)) / 100, 2);

create function demo.channel_for(number bigint, currency text) returns text
language sql stable parallel safe
return case when currency = 'USD' then 'stripe' when demo.chance(number, 5) < 0.6 then 'wechat' else 'alipay' end;

-- Only WeChat gives the fee back with a refund.
create function demo.fee(channel text, kind text, amount numeric) returns numeric
language sql immutable parallel safe
return round(case
    when kind = 'refund' then case channel when 'wechat' then -amount * 0.006 else 0 end
    when kind = 'payout' then 0
    when channel = 'stripe' then amount * 0.029 + 0.30
    else amount * 0.006
end, 2);

-- A channel's own number for one movement of a sale.
create function demo.channel_ref(channel text, kind text, at timestamptz, number bigint) returns text
language sql stable parallel safe
return case channel
    when 'stripe' then case kind when 'payment' then 'ch_' when 'refund' then 're_' else 'dp_' end
        || left(md5(kind || number::text), 24)
    when 'wechat' then case kind when 'refund' then '5030000721' else '4200002417' end
        || to_char(at, 'YYYYMMDD') || lpad(number::text, 10, '0')
    else to_char(at, 'YYYYMMDD') || case kind when 'refund' then '2300149' when 'payout' then '1100700'
        else '2200149' end
        || lpad(number::text, 13, '0')
end;

create function demo.merchant_order_no(at timestamptz, number bigint) returns text
language sql stable parallel safe
return 'SO' || to_char(at, 'YYMMDD') || '-' || number::text;

create function demo.trace_id(number bigint) returns text
language sql stable parallel safe
return md5(current_setting('demo.seed') || '/' || number::text);

create sequence demo.request_number;

create function demo.request() returns uuid
language sql volatile
return md5('demo request ' || nextval('demo.request_number')::text)::uuid;

create function demo.set_clock(at timestamptz) returns text
language sql volatile
return set_config('demo.now', at::text, false);

-- Until the transaction ends. Others can read none of these tables, so come back before the next step.
create function demo.become(login text) returns text
language sql volatile
return set_config('session_authorization', login, true);

grant usage on schema demo to payops_viewer;
