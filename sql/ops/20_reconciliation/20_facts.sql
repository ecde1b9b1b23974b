-- What the three sides say of some records now. Everything here takes one kind of record, and writes nothing.
--
-- These queries run in the transaction that has just filled their tables, when statistics say nothing. So each function
-- forbids the plans that could turn quadratic. The source is read apart: its views may well need a nested loop.

create or replace function payops.paid_states() returns text[] language sql immutable
return array['succeeded', 'refund_pending', 'refunded'];

-- Orders, refunds or payouts in one shape, found by their ids or by their channel references.
create or replace function payops.source_records(kind text, keys text[], by_channel_ref boolean default false)
returns table (id text, status text, state text, channel text, channel_ref text, amount numeric, currency text,
    fee numeric, fee_currency text, paid_at timestamptz)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if kind = 'payment' then
        return query
        select o.id, o.status, o.state, o.channel, o.channel_ref, o.charged, o.currency, o.fee, o.fee_currency,
            o.paid_at
        from (
            select * from payops.orders_by_id(keys collate "default") where not by_channel_ref
            union all
            select * from payops.orders_by_channel_ref(keys collate "default") where by_channel_ref
        ) o;
    elsif kind = 'refund' then
        return query
        select r.id, r.status, r.state, r.channel, r.channel_ref, r.charged, r.currency, r.fee, r.fee_currency,
            r.refunded_at
        from (
            select * from payops.refunds_by_id(keys collate "default") where not by_channel_ref
            union all
            select * from payops.refunds_by_channel_ref(keys collate "default") where by_channel_ref
        ) r;
    elsif kind = 'payout' then
        return query
        select p.id, p.status, p.state, p.channel, p.channel_ref, p.charged, p.currency, p.fee, p.fee_currency,
            p.paid_at
        from (
            select * from payops.payouts_by_id(keys collate "default") where not by_channel_ref
            union all
            select * from payops.payouts_by_channel_ref(keys collate "default") where by_channel_ref
        ) p;
    end if;
end $$;

create or replace function payops.merged_facts(
    channel payops.channel, kind text, refs text[], records payops.record_fact[], postings payops.source_postings[])
returns payops.record_fact[]
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_nestloop = off set enable_seqscan = off as $$
#variable_conflict use_variable
begin
    return array(
        with record as (
            select w.ref, r.state, coalesce(r.paid, false) as paid, coalesce(c.channel, r.channel) as channel,
                r.channel as source_channel, r.channel_ref, r.amount, r.currency, r.fee, r.fee_currency, r.paid_at
            from (select u collate "C" as ref from unnest(refs) u) w
            left join unnest(records) r on r.ref = w.ref
            left join (select * from payops.reclassification x where x.ref = any (refs) and x.kind = kind) c
                on c.ref = w.ref
        ), booked as (
            -- A reclassified record's postings count together, whether or not its journal moved them.
            select r.ref, sum(p.amount) as posted, array_agg(payops.day_of(p.posted_at, channel.zone)) as posted_on
            from record r join unnest(postings) p on p.ref collate "C" = r.ref
            where p.kind = kind and case
                when r.channel is not distinct from r.source_channel then p.channel = channel.name
                when r.channel = channel.name then p.channel in (r.channel, r.source_channel)
                else p.channel = channel.name and p.channel <> r.source_channel
            end
            group by r.ref
        )
        select row(r.ref, r.state, r.paid, r.channel, r.source_channel, r.channel_ref, r.amount, r.currency, r.fee,
            r.fee_currency, r.paid_at, case when r.paid then payops.day_of(r.paid_at, channel.zone) end,
            coalesce(b.posted, 0), b.posted_on)::payops.record_fact
        from record r left join booked b on b.ref = r.ref);
end $$;

-- One fact for each of `refs`, which must be distinct. Being stable, it reads records and postings in one snapshot, so
-- a payment that commits meanwhile is seen on both sides or on neither. An unmapped status shows as '?' and itself.
create or replace function payops.record_facts(channel payops.channel, kind text, refs text[])
returns payops.record_fact[] language plpgsql stable set search_path = pg_catalog, pg_temp set enable_seqscan = off
set jit = off as $$
begin
    return payops.merged_facts(channel, kind, refs,
        array(
            select row(r.id,
                case when r.state = any (payops.paid_states() || '{pending,processing,failed,closed}') then r.state
                    else '?' || coalesce(r.status, 'null') end,
                r.state = any (payops.paid_states()), r.channel, null, nullif(r.channel_ref, ''), r.amount, r.currency,
                r.fee, r.fee_currency, r.paid_at, null, null, null)::payops.record_fact
            from payops.source_records(kind, refs) r),
        array(select p from payops.postings_by_ref(refs collate "default") p));
end $$;

-- A reversal cancels the payments or payouts with its channel reference, or else the last one that stands. A pending
-- line is overtaken by a later day's failed one.
create or replace function payops.with_reversals(lines payops.record_line[]) returns payops.record_line[]
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if not exists (select from unnest(lines) l where l.kind = 'reversal' or l.status = 'pending') then
        return lines;
    end if;
    return array(
        with named as (
            select l.*, l.kind = l.record_kind and l.status = 'success' as pays,
                l.kind = 'reversal' and l.status = 'success' as cancels,
                l.channel_ref is not null and bool_or(l.kind = l.record_kind and l.status = 'success') over movement
                    and bool_or(l.kind = 'reversal' and l.status = 'success') over movement as paired,
                l.status = 'pending' and l.date < max(l.date) filter (where l.status = 'failed') over movement
                    as overtaken,
                l.channel_ref is not null
                    and row_number() over (movement order by l.kind <> 'reversal', l.status <> 'success') > 1
                    as again
            from unnest(lines) l
            window movement as (partition by l.channel, l.ref, l.channel_ref)
        ), counted as (
            select n.*, count(*) filter (where n.cancels and not n.paired and not n.again) over record as spare,
                count(*) filter (where n.pays and not n.paired) over (record
                    order by n.date desc, n.occurred_at desc, n.channel_ref desc,
                        n.amount desc rows unbounded preceding)
                    as from_last
            from named n
            window record as (partition by n.channel, n.ref)
        )
        select row(c.id, c.channel, c.date, c.batch_id, c.record_kind, c.ref, c.kind, c.status, c.channel_ref, c.amount,
            c.currency, c.fee, c.fee_currency, c.occurred_at,
            (c.pays and (c.paired or c.from_last <= c.spare)) or c.overtaken is true,
            c.fetched, c.loaded_by, c.loaded_at, c.file_name, c.number, c.quoted)::payops.record_line
        from counted c);
end $$;

-- A payout's line is signed as cash. Here it takes a refund's shape, and money that came back is its reversal.
create or replace function payops.as_record_line(l payops.line, d payops.delivery) returns payops.record_line
language sql stable
return row(payops.line_id(l.delivery_id, l.partition, l.place), d.channel, d.date, d.batch_id, l.record_kind,
    coalesce(l.moved_to, l.key),
    case when l.kind = 'payout' and l.amount > 0 and l.status = 'success' then 'reversal' else l.kind end, l.status,
    l.channel_ref, case l.kind when 'payout' then abs(l.amount) else l.amount end, l.currency, l.fee, l.fee_currency,
    l.occurred_at, false, d.fetched, d.loaded_by, d.loaded_at, d.file_names[l.file], l.number,
    case l.kind when 'refund' then l.refund_no else l.order_no end is not null)::payops.record_line;

-- The records' lines on current statements: the rows, and what is packed on the day on which each was paid.
create or replace function payops.record_lines(channel text, kind text, facts payops.record_fact[])
returns payops.record_line[]
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_seqscan = off set enable_bitmapscan = off
set jit = off as $$
#variable_conflict use_variable
begin
    return payops.with_reversals(array(
        select payops.as_record_line(x.l, d)
        from unnest(facts) f,
        lateral (
            select l from payops.line l where l.key = f.ref and l.record_kind = kind and l.moved_to is null
            union all
            select l from payops.line l where l.moved_to = f.ref and l.record_kind = kind
            union all
            select l
            from (
                select p.id, p.partition_bits from payops.delivery p
                where p.channel = f.source_channel and p.date = f.paid_on and p.is_current offset 0
            ) p, payops.packed_lines(p.id, p.partition_bits, kind, f.ref) l
            offset 0
        ) x,
        lateral (select * from payops.delivery d where d.id = (x.l).delivery_id offset 0) d
        where d.is_current and d.channel = coalesce(channel, d.channel)));
end $$;

create or replace function payops.as_record_line(c payops.conflict, zone text) returns payops.record_line
language sql stable
return row('C' || c.id::text, c.channel, payops.day_of(c.occurred_at, zone), null, c.kind, c.ref, 'conflict', c.status,
    c.channel_ref, c.amount, c.currency, null, null, c.occurred_at, false, false, null, c.occurred_at, null,
    null, true)::payops.record_line;

-- Conflicts stand in for lines until a statement reports the same money. Of several about one movement, the first
-- counts.
create or replace function payops.conflict_lines(
    channel payops.channel, kind text, refs text[], lines payops.record_line[])
returns payops.record_line[]
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_nestloop = off set enable_seqscan = off as $$
#variable_conflict use_variable
declare
    conflicts payops.conflict[] := array(
        select c from payops.conflict c where c.ref = any (refs) and c.kind = kind and c.channel = channel.name);
begin
    if cardinality(conflicts) = 0 then
        return '{}'::payops.record_line[];
    end if;
    return array(
        select payops.as_record_line(c, channel.zone)
        from unnest(conflicts) c
        where not exists (
                select from unnest(lines) l
                where l.ref = c.ref and l.kind = kind and l.status = 'success'
                    and coalesce(l.channel_ref = c.channel_ref, true))
            and not exists (
                select from unnest(conflicts) o
                where o.ref = c.ref and o.status = c.status and coalesce(o.channel_ref = c.channel_ref, true)
                    and (o.channel_ref is null, o.id) < (c.channel_ref is null, c.id)));
end $$;

create or replace function payops.lines_of(kind text, ref text) returns setof payops.record_line
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
    home payops.channel := payops.channel_or_default((select min(r.channel)
        from payops.source_records(kind, array[ref]) r));
begin
    return query
    select l.* from unnest(payops.record_lines(null, kind, payops.record_facts(home, kind, array[ref]))) l
    order by l.date, l.occurred_at, l.channel_ref, l.number;
end $$;

grant execute on function payops.lines_of(text, text) to payops_viewer;
