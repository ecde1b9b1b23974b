-- What channels may charge, and the fees on their statements that no record carries.

-- Rows are only added. The one in force is the last to have started, and of two that start together the newer.
create table payops.fee_schedule (
    id bigint generated always as identity primary key,
    created_at timestamptz not null default pay_base.now(),
    channel text not null references payops.channel,
    currency text not null,
    kind text not null check (kind in ('payment', 'refund', 'payout')),
    starts_on date not null, -- in the channel's zone
    rate numeric check (rate between -100 and 100), -- in percent; null in a row that only ends the one before it
    fixed numeric check (abs(fixed) < 'Infinity' and rate * fixed >= 0),
    minimum numeric check (minimum >= 0 and minimum < 'Infinity'),
    cap numeric check (cap >= coalesce(minimum, 0) and cap < 'Infinity'),
    rounding text check (rounding in ('half_up', 'half_even', 'up', 'down')),
    tolerance numeric check (tolerance >= 0 and tolerance < 'Infinity'),
    ticket text,
    after_run bigint not null default 0, -- runs up to this one did not know it
    check (num_nulls(rate, fixed, rounding, tolerance) in (0, 4))
);
create index on payops.fee_schedule (channel, kind, currency, starts_on, id);

-- On the channel's side: the fees of the lines that the client dismissed and whose records have none.
alter table payops.batch_total add column unbooked numeric not null default 0;

-- What the rules add to that, or take from it, for the records that they judged.
create table payops.unbooked_item (
    id bigint generated always as identity primary key,
    channel text not null,
    date date not null,
    kind text not null,
    ref text collate "C" not null,
    amount numeric not null,
    currency text not null
);
create index on payops.unbooked_item (ref);
create index on payops.unbooked_item (channel, date);

-- An approved booking of a day's unbooked fees. It counts unless its ticket was refused or reversed.
create table payops.fee_booking (
    ticket text primary key references payops.ticket,
    batch_id bigint not null references payops.batch,
    amount numeric not null,
    currency text not null
);
create index on payops.fee_booking (batch_id);
