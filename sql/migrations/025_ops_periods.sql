-- Closed months with their frozen reports, and the daily summaries of the source's records that a report reads.

create table payops.closed_period (
    id text primary key, -- as 2026-12
    first_day date not null unique,
    last_day date not null unique,
    ticket text not null unique references payops.ticket,
    heading jsonb not null, -- the report's own fields, as its first lines have them
    hash bytea not null
);

-- The text of a frozen report, which is what is hashed, shown and exported. A line with a `part` is one of its rows.
create table payops.period_line (
    period text not null references payops.closed_period,
    number integer not null,
    part text,
    line text not null,
    link jsonb, -- the screen and filter that the row opens
    primary key (period, number)
);
create index period_line_of_part on payops.period_line (period, part, number);

-- The days of which the two tables below hold all.
create table payops.business_day (date date primary key);

-- The source's records by the day on which they were paid. `item` is payment, refund, payout or fee.
create table payops.business_total (
    date date not null references payops.business_day on delete cascade,
    item text not null,
    channel text not null,
    currency text not null,
    records bigint not null,
    amount numeric not null,
    primary key (date, item, channel, currency)
);

-- A record that the ledger has on another day than the source, as seen from `date`, which is one of the two.
create table payops.business_crossing (
    date date not null references payops.business_day on delete cascade,
    paid_on date not null,
    posted_on date,
    kind text not null,
    ref text not null,
    channel text not null,
    currency text not null,
    amount numeric not null,
    fee numeric not null,
    fee_currency text not null,
    primary key (date, kind, ref)
);
create index business_crossing_paid on payops.business_crossing (paid_on);
create index business_crossing_posted on payops.business_crossing (posted_on);

-- The closed period that a proposal's postings correct.
alter table payops.proposal add corrects text;

-- A month's adjustments are found by when they were carried out.
create index ticket_event_adjusted on payops.ticket_event (created_at) where to_state = 'adjusted';
