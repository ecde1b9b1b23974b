-- Sealing the ledger up to a moment, so that no flow can appear before it any more.
--
-- A posting first shows itself, by a shared advisory lock, and then reads the seal. The sealer first moves the seal,
-- and then looks who shows. So each posting either sees the new seal or is waited for. The sealer only watches those
-- locks and never asks for one, so no payment can queue behind it.

create or replace function pay.seal_key() returns integer
language sql immutable parallel safe
return 1885434220;

-- A posting shows itself under its minute, so a seal does not wait for those that began after it.
create or replace function pay.minute_of(at timestamptz) returns integer
language sql stable parallel safe
return floor(date_part('epoch', at) / 60);

-- The earliest time that this transaction's flows may have. It is one expression, which is inlined, and the CASE takes
-- the lock before the seal is read. The sequence is named as text, or Citus would look for it on its workers.
create or replace function pay.posting_time(at timestamptz) returns timestamptz
language sql
return case when pg_advisory_xact_lock_shared(pay.seal_key(), pay.minute_of(at)) is not null
    then greatest(at, to_timestamp(pg_sequence_last_value('pay.sealed_until'::text::regclass))) end;

-- The other transactions that may have dated a flow before `until`. A prepared one has lost its name, and is ''.
create or replace function pay.posting_before(until timestamptz) returns text[]
language sql set search_path = pg_catalog, pg_temp as $$
    select coalesce(array_agg(case when l.pid is null then '' else l.virtualtransaction end), '{}')
    from pg_locks l
    where l.locktype = 'advisory' and (l.classid, l.objsubid) = (pay.seal_key()::oid, 2)
        and l.objid <= pay.minute_of(until - interval '1 microsecond')::oid
        and l.database = (select d.oid from pg_database d where d.datname = current_database())
        and l.pid is distinct from pg_backend_pid()
$$;

-- The seal stays where it was put even if the caller rolls back, which only ever dates a late posting later. It waits
-- for `lock_timeout`, or else ten seconds.
create or replace function pay.seal(until timestamptz) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    patience constant interval := coalesce(nullif(current_setting('lock_timeout'), '0'), '10 s')::interval;
    began constant timestamptz := clock_timestamp();
    awaited text[];
begin
    if (isfinite(until) and until <= pay_base.now()) is not true then
        perform pay_base.refuse('seal_ahead', 'The ledger can only be sealed up to a moment that has passed.');
    end if;
    -- Two sealers take turns, so that the seal never moves back.
    perform pg_advisory_xact_lock(pay.seal_key()::bigint);
    perform setval('pay.sealed_until',
        greatest(pg_sequence_last_value('pay.sealed_until'), ceil(extract(epoch from until))::bigint));
    awaited := pay.posting_before(until) || ''::text;
    while pay.posting_before(until) && awaited loop
        if clock_timestamp() > began + patience then
            perform pay_base.refuse('seal_busy',
                'A transaction that has posted to the ledger is still open. Try again when it has ended.');
        end if;
        perform pg_sleep(0.01);
    end loop;
end $$;
