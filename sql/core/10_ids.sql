-- Ids, each of which tells its shard.
--
--   P20261230420000018841   a letter, the UTC date, the shard (42), a number: orders (P), refunds (R), payouts (D),
--                           reservations (H), messages (M), conflicts (C), an order's or payout's transaction (X)
--   F0000000001884142       a letter, a number, the shard: flows (F), transfers (W)
--   A4200017                a letter, the shard, a number: accounts (A), users (U), linked accounts (L)
--   A42-CNY-fees            an account of the platform

create or replace function pay.shard_of_hash(hash integer) returns smallint
language sql immutable parallel safe
return (hash & 2147483647) % 100;

-- Any other text, such as a coordinator's xid or a number that only a channel knows, lies in the shard of its hash.
create or replace function pay.shard_of(id text) returns smallint
language sql immutable parallel safe
return case
    when id collate "C" ~ '^[AUL][0-9][0-9]' then substr(id, 2, 2)::smallint
    when id collate "C" ~ '^[PRDHMCX][0-9]{20}$' then substr(id, 10, 2)::smallint
    when id collate "C" ~ '^[FW][0-9]{16}$' then substr(id, 16, 2)::smallint
    else pay.shard_of_hash(hashtext(id collate "C"))
end;

-- Cheaper, where only an account is of use: null for what cannot be one.
create or replace function pay.account_shard(id text) returns smallint
language sql immutable parallel safe
return case when id collate "C" ~ '^A[0-9][0-9]' then substr(id, 2, 2)::smallint end;

create or replace function pay.short_id(letter text, shard smallint, number bigint) returns text
language sql immutable parallel safe
return letter || lpad(shard::text, 2, '0') || repeat('0', 5 - length(number::text)) || number::text;

create or replace function pay.dated_id(letter text, shard smallint, number bigint, at timestamptz) returns text
language sql stable parallel safe
return letter || to_char(at at time zone 'UTC', 'YYYYMMDD') || lpad(shard::text, 2, '0') || lpad(number::text, 10, '0');

-- An SQL body would depend on the sequence, which Citus would then look for on its workers.
create or replace function pay.new_id(letter text, shard smallint) returns text
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    return pay.dated_id(letter, shard, nextval('pay.record_number'), pay_base.now());
end $$;

-- With the shard last, each new id goes at the end of its index, where an insertion is cheapest.
create or replace function pay.serial_id(letter text, shard smallint, number bigint) returns text
language sql immutable parallel safe
return letter || lpad((number * 100 + shard)::text, 16, '0');

-- The account of one kind that the record `ref` posts to. `code` is that of pay.platform_kind.
create or replace function pay.platform_id(ref text, currency text, code text, channel text default null) returns text
language sql immutable parallel safe
return 'A' || lpad(pay.shard_of(ref)::text, 2, '0') || '-' || currency || '-' || code || coalesce('-' || channel, '');

create or replace function pay.receivable_id(ref text, currency text, channel text) returns text
language sql immutable parallel safe
return pay.platform_id(ref, currency, 'at', channel);
