-- What a channel is said to have paid for a refund or payout that the source does not have as paid.
create table payops.doubt (
    ref text collate "C" not null,
    kind text not null check (kind in ('refund', 'payout')),
    channel text not null,
    -- A payout's account, or a refund's order.
    drawn_on text,
    -- In the record's currency. A row with 0 stays only until the source has been told.
    amount numeric not null check (amount >= 0),
    -- The source's ids of its own conflicts that the amount takes account of.
    conflicts text[] not null,
    -- True while it rests on an answer that has raised no error, as the record was still processing.
    awaits_record boolean not null,
    told boolean not null default false,
    primary key (ref, kind, channel)
);
create index on payops.doubt (drawn_on);
create index on payops.doubt (channel) where not told;
create index on payops.doubt (channel) where awaits_record;
