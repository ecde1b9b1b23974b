-- What approved tickets have done about each pot of money, and what of it still stands.

create or replace function payops.pot_adjustments(error payops.error) returns setof payops.adjustment
language sql stable
begin atomic
    select a.* from payops.adjustment a
    where a.ref = error.ref and a.channel = error.channel and a.kind = error.kind and a.subject = error.subject
        and a.currency = error.currency;
end;

create or replace function payops.stands(adjustment payops.adjustment) returns boolean
language sql stable
return adjustment.reverses is null and not exists (select from payops.adjustment r where r.reverses = adjustment.id);

-- The adjustment that `reverse` undoes on a recovery error: one that fits into what must be recovered.
create or replace function payops.adjustment_to_recover(error payops.error) returns payops.adjustment
language sql stable
return (
    select a from payops.pot_adjustments(error) a
    where payops.stands(a) and sign(a.covers) = -sign(error.difference) and abs(a.covers) <= abs(error.difference)
        and (a.covers <> 0 or a.resolution = 'reclassify')
    order by a.covers = -error.difference desc, a.id desc limit 1);

-- What stands clawed back from the error's pot, and so lowers its order's refund cap. A dispute that is won is a pot of
-- its own, so a record's disputes count together.
create or replace function payops.clawed_back(error payops.error) returns numeric
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (
        select -sum(a.covers) from payops.adjustment a
        where a.ref = error.ref and (a.channel, a.kind, a.currency) = (error.channel, error.kind, error.currency)
            and (a.subject = error.subject
                or (payops.cash_type(a.subject), payops.cash_type(error.subject)) = ('dispute', 'dispute'))
            and payops.stands(a) and (payops.proposal_of(a.ticket)).acts #>> '{0,args,kind}' = 'claw_back');
end $$;

create or replace function payops.moves_held(resolution text) returns boolean
language sql immutable
return resolution in ('hold_for_refund', 'release_refund');

create or replace function payops.count_held() returns trigger
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    if payops.moves_held(coalesce(
        (select a.resolution from payops.adjustment a where a.id = new.reverses), new.resolution))
    then
        insert into payops.held_surplus as h values (new.channel, new.currency, new.covers)
        on conflict (channel, currency) do update set amount = h.amount + excluded.amount;
    end if;
    return null;
end $$;

create or replace trigger count_held after insert on payops.adjustment
for each row when (payops.moves_held(new.resolution) or new.reverses is not null) execute function payops.count_held();

-- What can be paid back of the surpluses held at a channel. While the source has not answered, money counts as gone
-- and not as come.
create or replace function payops.held_for_refund(channel text, currency text) returns numeric
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_seqscan = off as $$
#variable_conflict use_variable
begin
    return coalesce((select h.amount from payops.held_surplus h where h.channel = channel and h.currency = currency), 0)
        - (select coalesce(sum(a.covers), 0) from payops.adjustment a
            where a.ticket = any (array(
                    select (select coalesce(p.args ->> 'reverses', t.id) from payops.proposal p
                        where p.id = t.proposal_id and p.resolution in ('hold_for_refund', 'reverse'))
                    from payops.ticket t where t.state = 'executing'))
                and a.resolution = 'hold_for_refund' and a.channel = channel and a.currency = currency
                and payops.stands(a));
end $$;

-- Notes what a resolution covers: nothing where it changes the facts instead, as a repost does. A queued one is noted
-- at once, so that nobody pays the same money meanwhile.
create or replace function payops.note_adjustment(error payops.error, proposal payops.proposal) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    insert into payops.adjustment (error_id, ticket, channel, kind, ref, subject, resolution, covers, currency)
    select error.id, proposal.ticket, error.channel, error.kind, error.ref, error.subject, r.name,
        case when r.journal <> 'repost' then error.difference else 0 end, error.currency
    from payops.resolution r where r.name = proposal.resolution and r.name <> 'reverse';
end $$;

-- Cancels the standing adjustment of the ticket `undone` by its opposite.
create or replace function payops.cancel_adjustment(undone text, ticket payops.ticket) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    insert into payops.adjustment
        (error_id, ticket, channel, kind, ref, subject, resolution, covers, currency, reverses)
    select coalesce(ticket.error_id, a.error_id), ticket.id, a.channel, a.kind, a.ref, a.subject, 'reverse', -a.covers,
        a.currency, a.id
    from payops.adjustment a where a.ticket = undone and payops.stands(a);
end $$;
