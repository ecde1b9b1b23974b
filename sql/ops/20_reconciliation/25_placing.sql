-- Which record a line belongs to, where its own number does not say.

-- Gives each indexed line that quotes no number of ours, or a linked one, to its record. Returns the numbers that
-- gained or lost a line.
create or replace function payops.place_lines(
    channel payops.channel, kind text, refs text[], facts payops.record_fact[])
returns text[] language plpgsql set search_path = pg_catalog, pg_temp set enable_seqscan = off as $$
#variable_conflict use_variable
declare
    keys constant text[] := refs || array(select f.channel_ref from unnest(facts) f where f.channel_ref is not null);
    linked constant text[] := array(select k.key from payops.link k where k.key = any (keys) or k.ref = any (refs));
    touched text[] := '{}'::text[];
    candidates payops.line[];
    owners payops.record_fact[];
    move record;
begin
    candidates := array(
        select l from (
            select l from payops.line l
            where (l.key = any (keys) and case l.kind when 'refund' then l.refund_no else l.order_no end is null)
                or l.key = any (linked) or l.moved_to = any (refs)
            offset 0
        ) x
        where (l).record_kind = kind
            and (select d.channel from payops.delivery d where d.id = (l).delivery_id) = channel.name);
    if cardinality(candidates) = 0 then
        return touched;
    end if;
    owners := payops.channel_ref_owners(channel, kind, array(
        select distinct l.channel_ref from unnest(candidates) l
        where case kind when 'refund' then l.refund_no else l.order_no end is null));

    for move in select * from payops.line_moves(channel.name, kind, candidates, owners) loop
        update payops.line l set moved_to = nullif(move.ref, l.key)
        where (l.delivery_id, l.partition, l.place) = (move.delivery_id, move.partition, move.place);
        touched := touched || move.was::text || move.ref::text;
    end loop;
    return touched;
end $$;

create or replace function payops.channel_ref_owners(channel payops.channel, kind text, channel_refs text[])
returns payops.record_fact[] language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return array(
        select row(r.id, r.state, r.state = any (payops.paid_states()), r.channel, r.channel, r.channel_ref, null, null,
            null, null, r.paid_at, payops.day_of(r.paid_at, channel.zone), null, null)::payops.record_fact
        from payops.source_records(kind, channel_refs, true) r);
end $$;

-- Where several records share a channel reference, the line goes to this channel's, paid, on the line's own day.
create or replace function payops.line_moves(channel text, kind text, lines payops.line[], owners payops.record_fact[])
returns table (delivery_id bigint, partition integer, place integer, was text, ref text)
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_nestloop = off as $$
begin
    return query
    with named as (
        select distinct on (l.delivery_id, l.partition, l.place) l.delivery_id, l.partition, l.place,
            coalesce(l.moved_to, l.key) as was, coalesce(l.quoted collate "C", o.ref, l.channel_ref, l.key) as ref
        from (select *, case line_moves.kind when 'refund' then refund_no else order_no end as quoted
            from unnest(lines)) l
        left join unnest(owners) o on o.channel_ref = l.channel_ref and l.quoted is null
        order by l.delivery_id, l.partition, l.place, o.channel is distinct from line_moves.channel,
            o.paid_on is distinct from (select d.date from payops.delivery d where d.id = l.delivery_id),
            o.paid is not true, o.ref
    ), linked as (
        select n.delivery_id, n.partition, n.place, n.was, coalesce((
            select k.ref from payops.link k
            where (k.key, k.channel, k.kind) = (n.ref, line_moves.channel, line_moves.kind)), n.ref) as ref
        from named n
    )
    select k.delivery_id, k.partition, k.place, k.was collate "default", k.ref collate "default"
    from linked k where k.was <> k.ref;
end $$;
