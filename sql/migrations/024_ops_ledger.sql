-- Daily summaries of the source's flows. They can always be counted again.

insert into payops.setting (name, value, about)
values ('accounting_zone', 'UTC', 'The time zone in which the ledger''s days and periods are cut');

-- What the source does not tell is the empty string, as is the channel of any account but a receivable.
create type payops.flow_total as (
    account_kind text, channel text, currency text, kind text, flows bigint, debits numeric, credits numeric,
    net numeric
);

create table payops.ledger_sum (
    day date not null,
    account_kind text not null,
    channel text not null,
    currency text not null,
    kind text not null,
    flows bigint not null,
    debits numeric not null,
    credits numeric not null,
    net numeric not null, -- the change of the balances
    primary key (day, account_kind, channel, currency, kind)
);

-- An account has all of a day's flows here if that day was a busy one for it, and otherwise none.
create table payops.account_sum (
    account text collate "C" not null,
    day date not null,
    kind text not null,
    flows bigint not null,
    debits numeric not null,
    credits numeric not null,
    net numeric not null,
    primary key (account, day, kind)
);
create index account_sum_by_day on payops.account_sum (day);

-- One row: how far the summaries have come.
create table payops.ledger_progress (
    next_day date not null, -- every earlier day is summarised
    zones text, -- in which the days were cut
    reader text, -- the query by which they were read
    recounted date, -- the last day of the round of recounts, on a source that cannot be sealed
    rests_until timestamptz -- of that round
);
create unique index ledger_progress_one_row on payops.ledger_progress ((true));
insert into payops.ledger_progress (next_day) values ('-infinity');

-- The rows of the reports' screens. A figure opens `screen` under its own filter, or else under `filter`.
create type payops.roll_step as (
    step text, flows bigint, money_in numeric, money_out numeric, amount numeric, currency text, is_total boolean,
    screen text, filter text, money_in_filter text, money_out_filter text
);

create type payops.receivable as (
    id text, period text, first_day date, last_day date, zone text, state text, channel text, currency text,
    opening numeric, payments numeric, refunds numeric, fees numeric, disputes numeric, payouts numeric,
    adjustments numeric, closing numeric, kinds text[], screen text, opening_filter text, payments_filter text,
    refunds_filter text, fees_filter text, disputes_filter text, payouts_filter text, adjustments_filter text,
    closing_filter text
);

create type payops.bill as (
    id text, account_id text, name text, period text, first_day date, last_day date, zone text, state text,
    currency text, opening numeric, money_in numeric, money_out numeric, fees numeric, closing numeric, flows bigint,
    screen text, opening_filter text, money_in_filter text, money_out_filter text, fees_filter text,
    closing_filter text, flows_filter text
);
