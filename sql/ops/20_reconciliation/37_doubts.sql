-- Money in doubt: a channel is said to have paid a refund or payout that the source does not have as paid. The source
-- is told, so that it does not pay that money out again before the error is decided. Nothing is posted.

-- What an error or a finding says that the channel has paid beyond the books, or null.
create or replace function payops.paid_unbooked(type text, subject text, difference numeric, channel_amount numeric)
returns numeric language sql immutable
return case when subject = 'gross' or starts_with(subject, 'line:') then case
    when type = 'channel_mismatch' then channel_amount
    when type in ('status_mismatch', 'duplicate', 'recovery') and difference < 0 then -difference
end end;

-- What is said to have been paid for those of `refs` that have, or had, anything in doubt. `amount` is null where all
-- is decided. An answer counts until it has become a conflict; from then on its error does.
create or replace function payops.said_paid(channel text, kind text, refs text[])
returns table (ref text, currency text, amount numeric, answered boolean, conflict text)
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_seqscan = off set jit = off as $$
#variable_conflict use_variable
begin
    return query
    select e.ref, e.currency, payops.paid_unbooked(e.type, e.subject, e.difference, e.channel_amount), false, null::text
    from (select * from payops.error e where e.ref = any (refs) offset 0) e
    where e.channel = channel and e.kind = kind and e.state = 'open'
        and payops.paid_unbooked(e.type, e.subject, e.difference, e.channel_amount) is not null
    union all
    select a.ref collate "C", a.currency, a.amount, true, null
    from (select * from payops.channel_answer a where a.ref = any (refs) offset 0) a
    where a.channel = channel and a.entity = kind and a.answer = 'paid' and not exists (
        select from payops.conflict c
        where c.ref = a.ref collate "C" and (c.channel, c.kind, c.status) = (channel, kind, 'success') offset 0)
    union all
    select c.ref, null, null, false, c.source_id
    from (select * from payops.conflict c where c.ref = any (refs) offset 0) c
    where c.channel = channel and c.kind = kind and c.status = 'success' and c.source_id is not null
    union all
    select d.ref, null, null, false, null
    from (select * from payops.doubt d where d.ref = any (refs) offset 0) d
    where d.channel = channel and d.kind = kind;
end $$;

-- Money in doubt can leave once its error closes or shrinks, so a person's file holds such an error as it was, as a
-- replacement does, until an approver accepts the file. Returns the findings without those of the held errors.
create or replace function payops.hold_doubts(
    channel text, kind text, facts payops.record_fact[], findings payops.finding[], run payops.run)
returns payops.finding[]
language plpgsql set search_path = pg_catalog, pg_temp set enable_nestloop = off set enable_seqscan = off as $$
#variable_conflict use_variable
declare
    unpaid constant text[] := array(
        select f.ref from unnest(facts) f where kind in ('refund', 'payout') and f.state is not null and not f.paid);
    by_hand boolean;
    held payops.error[];
begin
    if cardinality(unpaid) = 0 then
        return findings;
    end if;
    run.dry := false;
    by_hand := payops.files_by_hand(run, kind) is not null;
    held := array(
        with near as materialized (select * from payops.error e where e.ref = any (unpaid))
        select row(e.*)::payops.error from near e
        left join unnest(findings) f
            on (f.target, f.ref, f.type, f.line_ref, f.currency) = ('error', e.ref, e.type, e.line_ref, e.currency)
        where e.channel = channel and e.kind = kind and e.state = 'open' and (by_hand or e.held_by is not null)
            and payops.paid_unbooked(e.type, e.subject, e.difference, e.channel_amount)
                > coalesce(payops.paid_unbooked(f.type, f.subject, f.difference, f.channel_amount), 0));
    if cardinality(held) = 0 then
        return findings;
    end if;
    update payops.error e set held_by = run.id
    where e.id = any (array(select h.id from unnest(held) h where h.held_by is null));
    return array(
        select f from unnest(findings) f where not exists (
            select from unnest(held) h
            where (f.target, f.ref, f.type, f.line_ref) = ('error', h.ref, h.type, h.line_ref)));
end $$;

-- Makes payops.doubt say what the errors and answers do. The caller holds the channel's books, and calls
-- payops.tell_doubts before it commits. Of a sum in another currency, the record's own amount is in doubt.
create or replace function payops.store_doubts(channel text, kind text, refs text[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp set jit = off as $$
#variable_conflict use_variable
begin
    if kind not in ('refund', 'payout') then
        return;
    end if;
    with said as materialized (
        select * from payops.said_paid(channel, kind, refs)
    ), record as materialized (
        select r.id, r.state, r.charged, r.currency, r.order_id as drawn_on
        from payops.refunds_by_id(array(select distinct s.ref collate "default" from said s)) r
        where kind = 'refund' and exists (select from said)
        union all
        select p.id, p.state, p.charged, p.currency, p.account_id
        from payops.payouts_by_id(array(select distinct s.ref collate "default" from said s)) p
        where kind = 'payout' and exists (select from said)
    ), weighed as (
        -- A full join is never a nested loop.
        select s.*, r.drawn_on, case when s.amount is null or r.id is null or r.state = 'succeeded' then null
            when s.currency <> r.currency then r.charged else s.amount end as unbooked
        from said s full join record r on r.id = s.ref collate "default"
    ), doubt as (
        select w.ref, max(w.drawn_on) as drawn_on,
            greatest(sum(w.unbooked) filter (where not w.answered), max(w.unbooked), 0) as amount,
            array_remove(array_agg(w.conflict order by w.conflict), null) as conflicts,
            bool_or(w.answered and w.unbooked is not null) as awaits_record
        from weighed w group by w.ref
    )
    insert into payops.doubt as old (ref, kind, channel, drawn_on, amount, conflicts, awaits_record)
    select d.ref, kind, channel, d.drawn_on, d.amount, d.conflicts, d.awaits_record from doubt d
    where d.amount > 0 or d.conflicts <> '{}' or exists (select from payops.doubt k where k.ref = d.ref offset 0)
    on conflict on constraint doubt_pkey do update
    set (drawn_on, amount, conflicts, awaits_record)
            = (excluded.drawn_on, excluded.amount, excluded.conflicts, excluded.awaits_record),
        told = old.told and old.amount > 0 and (old.amount, old.conflicts) = (excluded.amount, excluded.conflicts)
    where (old.amount, old.conflicts, old.awaits_record)
        <> (excluded.amount, excluded.conflicts, excluded.awaits_record);
end $$;

-- Tells the source what has changed, in one call. That may lock its rows, so it comes as late as it can. What stands
-- waits for a source that cannot be told yet.
create or replace function payops.tell_doubts(variadic channels text[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp set jit = off as $$
#variable_conflict use_variable
declare
    hears constant boolean := payops.source_hears_doubts();
    news jsonb;
begin
    with ended as (
        delete from payops.doubt d where d.channel = any (channels) and not d.told and d.amount = 0 returning d.*
    ), standing as (
        update payops.doubt d set told = true
        where d.channel = any (channels) and not d.told and d.amount > 0 and hears returning d.*
    )
    select jsonb_agg(jsonb_build_object('entity', payops.screen_of(n.kind), 'id', n.ref, 'channel', n.channel,
        'amount', n.amount::text, 'conflicts', n.conflicts))
    into news from (table ended union all table standing) n;
    if news is not null then
        perform payops.source_doubt(news);
    end if;
end $$;
