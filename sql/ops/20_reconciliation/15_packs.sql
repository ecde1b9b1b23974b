-- Reading packed lines. src/recon/pack.c writes them, and the two must agree.
--
-- Format 1: each line ends in a newline and has these fields between tabs, empty where absent:
--    1  what the line is about, as payops.kind_of_letter() reads it, or 'o' for nothing; then the key
--    2  a digit for the kind, a digit for the status, and 'c' if the line quotes no number of ours
--    3  the other number: a refund's order_no, or else the refund_no
--    4  channel_ref    5  amount    6  currency    7  fee    8  the fee's currency, if it is another
--    9  settled_amount    10  settled_currency    11  Unix time    12  the file    13  the line's number in it

create or replace function payops.partition_of(key text, bits integer) returns integer
language plpgsql immutable strict parallel safe set search_path = pg_catalog, pg_temp as $$
declare
    digits text := encode(convert_to(key, 'UTF8'), 'hex');
    hash bigint := 0;
begin
    for start in 1..length(digits) by 8 loop
        hash := ((hash # ('x' || substr(digits, start, 8))::bit(32)::bigint) * 1540483477) & 4294967295;
        hash := hash # (hash >> 15);
    end loop;
    return ((hash * 1540483477) & 4294967295) >> (32 - bits);
end $$;

create or replace function payops.unpack(delivery_id bigint, partition integer, place integer, fields text[])
returns setof payops.line language sql stable
begin atomic
    select delivery_id, partition, place, fields[12]::integer, fields[13]::bigint, to_timestamp(fields[11]::bigint),
        payops.kind_of_letter(left(fields[1], 1)),
        substr(fields[1], 2),
        null::text,
        (array['payment', 'refund', 'reversal', 'dispute', 'payout', 'fee', 'other', 'balance'])[ascii(fields[2]) - 47],
        (array['success', 'failed', 'pending'])[ascii(substr(fields[2], 2)) - 47],
        case when left(fields[1], 1) = 'r' then fields[3] when length(fields[2]) = 2 then substr(fields[1], 2) end,
        case when left(fields[1], 1) <> 'r' then fields[3] when length(fields[2]) = 2 then substr(fields[1], 2) end,
        fields[4], fields[5]::numeric, fields[6], fields[7]::numeric,
        case when fields[7] is not null then coalesce(fields[8], fields[6]) end,
        fields[9]::numeric, fields[10];
end;

-- The lines of one pack that begin with `prefix`.
create or replace function payops.pack_lines(delivery_id bigint, partition integer, prefix text)
returns setof payops.line language sql stable
begin atomic
    select l.*
    from (
        select t.place::integer, string_to_array(t.line, e'\t', '') as fields
        from payops.pack p, string_to_table(convert_from(p.lines, 'UTF8'), e'\n') with ordinality t (line, place)
        where p.delivery_id = pack_lines.delivery_id and p.partition = pack_lines.partition
            and position(convert_to(prefix, 'UTF8') in p.lines) > 0
            and t.line <> '' and starts_with(t.line collate "C", prefix)
        offset 0
    ) s, payops.unpack(delivery_id, partition, s.place, s.fields) l;
end;

-- A key's lines in one delivery that have no row. A key has rows for all of its lines there, or for none.
create or replace function payops.packed_lines(delivery_id bigint, bits integer, kind text, key text)
returns setof payops.line language sql stable
begin atomic
    select l.*
    from (
        select payops.partition_of(key, bits) as partition
        where not exists (
            -- Only the key may choose the index: a delivery's rows can number millions before they have statistics.
            select from payops.line r
            where r.key = packed_lines.key and r.delivery_id + 0 = packed_lines.delivery_id
                and r.record_kind = packed_lines.kind)
        offset 0
    ) s, payops.pack_lines(delivery_id, s.partition, payops.letter_of_kind(kind) || key || e'\t') l;
end;

create or replace function payops.line_id(delivery_id bigint, partition integer, place integer) returns text
language sql immutable
return 'L' || delivery_id::text || '.' || partition::text || '.' || place::text;

grant select on payops.pack to payops_operator, payops_worker;
