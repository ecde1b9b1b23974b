-- What lets one ticket cost the same among ten thousand: a day's lines without a reference all share one `ref`, and a
-- channel's held surpluses one pool.

drop index payops.adjustment_ref_idx;
create index adjustment_pot on payops.adjustment (ref, subject);
create index adjustment_written_off on payops.adjustment (ref, channel) where resolution = 'write_off';

-- The sum of the holds and releases that stand. A trigger keeps it, and payops.verify checks it.
create table payops.held_surplus (
    channel text not null,
    currency text not null,
    amount numeric not null,
    primary key (channel, currency)
);
insert into payops.held_surplus
select a.channel, a.currency, sum(a.covers) from payops.adjustment a
where a.resolution in ('hold_for_refund', 'release_refund')
    and not exists (select from payops.adjustment r where r.reverses = a.id)
group by a.channel, a.currency;

drop index payops.adjustment_held;
drop function if exists payops.undo_adjustment(text, payops.ticket);
