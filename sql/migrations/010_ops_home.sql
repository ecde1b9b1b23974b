-- What home reads in place of the orders, and each login's saved filters.

-- Orders by the quarter of an hour in which they were created. It can always be counted again from the source.
create table payops.volume (
    slice timestamptz not null,
    channel text not null, -- empty for none
    currency text not null,
    state text not null, -- empty for a status that is mapped to none
    orders bigint not null,
    amount numeric not null,
    primary key (slice, channel, currency, state)
) with (fillfactor = 70);

-- One row: how far the counting has come.
create table payops.volume_progress (
    bar interval not null, -- home draws 24 of these
    covered tstzrange not null, -- by the last count
    due tstzmultirange not null, -- what that count had no time for
    swept_to timestamptz, -- where the round of recounting goes on
    counted_at timestamptz,
    rests_until timestamptz
);
create unique index volume_progress_one_row on payops.volume_progress ((true));
insert into payops.volume_progress (bar, covered, due) values ('6 hours', 'empty', '{}');

create index error_open_by_age on payops.error (opened_at) where state = 'open';

create table payops.saved_filter (
    login text not null,
    name text not null,
    screen text not null,
    filter text not null,
    saved_at timestamptz not null,
    primary key (login, name)
);
