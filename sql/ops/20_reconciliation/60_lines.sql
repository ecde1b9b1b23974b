-- The lines screen. Packed lines have no index of their own, so a list starts from a batch, a delivery or a number.

create or replace view payops.all_lines as
select payops.line_id(l.delivery_id, l.partition, l.place) as id, p.batch_id, d.channel, d.date, l.kind,
    l.key collate "default" as ref, l.status as state, l.amount, l.currency, l.fee, l.fee_currency, l.order_no,
    l.refund_no, l.channel_ref collate "default" as channel_ref, l.settled_amount, l.settled_currency, l.occurred_at,
    payops.screen_of(l.record_kind) as screen,
    d.file_names[l.file] as file, l.number as line,
    (select encode(f.sha256, 'hex') from payops.statement_file f where (f.delivery_id, f.file) = (d.id, l.file))
        as sha256,
    d.loaded_by, d.loaded_at, d.fetched, d.revision, not d.is_current as replaced, p.delivery_id,
    p.delivery_id * 16777216 + p.partition as pack, l.place
from payops.pack p
cross join lateral (select * from payops.delivery d where d.id = p.delivery_id offset 0) d
cross join lateral (
    select t.place::integer, string_to_array(t.line, e'\t', '') as fields
    from string_to_table(convert_from(p.lines, 'UTF8'), e'\n') with ordinality t (line, place)
    where t.line <> '' offset 0
) s
cross join lateral payops.unpack(p.delivery_id, p.partition, s.place, s.fields) l;

create or replace view payops.lines as
select * from payops.all_lines l where not l.replaced;

create or replace function payops.line_address(id text, out delivery_id bigint, out partition integer,
    out place integer)
language sql immutable
begin atomic
    select m[1]::bigint, m[2]::integer, m[3]::integer
    from regexp_match(id, '^L([0-9]{1,11})\.([0-9]{1,8})\.([0-9]{1,9})$') m;
end;

-- Finds replaced lines too.
create or replace function payops.lines_by_id(ids text[]) returns setof payops.lines
language plpgsql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
begin
    return query
    select l.*
    from (select distinct unnest(ids) as id) i, payops.line_address(i.id) a,
    lateral (
        select * from payops.all_lines l
        where l.batch_id = (select d.batch_id from payops.delivery d where d.id = a.delivery_id)
            and l.pack = a.delivery_id * 16777216 + a.partition and l.place = a.place
        offset 0
    ) l;
end $$;

-- Takes our numbers and the channel's. An order's number also finds the lines of its refunds.
create or replace function payops.lines_by_ref(refs text[]) returns setof payops.lines
language plpgsql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
begin
    return query
    select * from payops.lines_by_id(array(
        select l.id
        from (
            select k.kind, r.ref from unnest(refs) r (ref), payops.record_kinds() k
            union
            select k.kind, r.id from payops.record_kinds() k, payops.source_records(k.kind, refs, true) r
            union
            select 'refund', r.id from payops.refunds_by_order_id(refs) r
        ) n, payops.lines_of(n.kind, n.ref) l
        union all
        select payops.line_id(l.delivery_id, l.partition, l.place)
        from payops.line l
        where l.key = any (refs) and (select d.is_current from payops.delivery d where d.id = l.delivery_id)));
end $$;

create or replace function payops.lines_by_delivery(ids text[]) returns setof payops.lines
language plpgsql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
begin
    return query
    select l.* from payops.all_lines l
    where l.delivery_id = any (array(select payops.number_in(i) from unnest(ids) i));
end $$;

grant select on payops.lines to payops_viewer;
grant execute on function payops.lines_by_id(text[]), payops.lines_by_ref(text[]), payops.lines_by_delivery(text[]),
    payops.unpack(bigint, integer, integer, text[]), payops.line_id(bigint, integer, integer) to payops_viewer;
