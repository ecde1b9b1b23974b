-- Closed months with their frozen reports, and the daily summaries of the source's records that a report reads.

create type payops.month as (id text, first_day date, last_day date); -- the id is as 2026-12

create table payops.closed_period (
    id text primary key,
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
    aids jsonb, -- for the console: what the row opens, and its sentence as a message
    primary key (period, number)
);
create index period_line_of_part on payops.period_line (period, part, number);

create type payops.report_line as (part text, line text, aids jsonb);

create type payops.obstacle as (
    obstacle text, effect text, what jsonb, count bigint, amount text, currency text, screen text, filter text,
    link text
);

-- An order, refund or payout that has been paid. A channel that it lacks is the empty string.
create type payops.paid_record as (
    kind text, ref text, paid_at timestamptz, channel text, currency text, amount numeric, charged numeric, fee numeric,
    fee_currency text, merchant_fee numeric
);

-- The days that payops.business_sum holds. They can always be counted again.
create table payops.business_day (
    date date primary key,
    zones text not null -- in which it was cut
);

-- Without a `ref`, the total of the records paid on `date`. With one, a record that was paid on another day than it was
-- posted, of which `date` is either.
create table payops.business_sum (
    date date not null references payops.business_day on delete cascade,
    item text not null,
    channel text not null,
    currency text not null,
    records bigint not null,
    amount numeric not null,
    kind text,
    ref text,
    paid_on date,
    posted_on date
);
create index business_sum_by_date on payops.business_sum (date);
create index business_sum_by_paid on payops.business_sum (paid_on, ref) where paid_on is not null;

alter table payops.proposal
    add concerns date, -- the day whose money it is about; null if it is about none
    add corrects text, -- that day's period, if it was closed when the proposal was approved
    add done_at timestamptz; -- when it was carried out, which is never in a period that was closed by then
create index proposal_done on payops.proposal (done_at, id) where done_at is not null;

update payops.proposal p
set concerns = coalesce((select e.date from payops.error e where e.id = t.error_id),
        case when p.totals <> '{}' then p.created_at::date end),
    done_at = (select min(v.created_at) from payops.ticket_event v where v.ticket = t.id and v.to_state = 'adjusted')
from payops.ticket t where t.id = p.ticket and t.proposal_id = p.id;
