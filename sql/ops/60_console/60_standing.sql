-- What kind of server this is and, of a standby, how fresh its data is.
--
-- The age of the last replayed commit is no lag, as it grows while the primary is idle. A standby is current if it is
-- receiving and has replayed what it had received. Otherwise that age is the most by which it can be behind.
--
-- It runs as the caller: a login with pg_read_all_stats also sees what the primary has written but not yet sent.
create or replace function payops.standing(
    out started_at timestamptz, out is_standby boolean, out is_read_only boolean, out is_streaming boolean,
    out is_current boolean, out behind bigint)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    known pg_lsn;
begin
    started_at := pg_postmaster_start_time();
    is_standby := pg_is_in_recovery();
    is_read_only := current_setting('transaction_read_only')::boolean;
    if not is_standby then
        return;
    end if;
    select greatest(pg_last_wal_receive_lsn(), r.latest_end_lsn) into known from pg_stat_wal_receiver r;
    is_streaming := found;
    -- Under traffic something has always just arrived.
    for moment in 1 .. 25 loop
        is_current := coalesce(pg_last_wal_replay_lsn() >= known, false);
        exit when is_current or not is_streaming;
        perform pg_sleep(0.01);
    end loop;
    if not is_current then
        behind := ceil(extract(epoch from clock_timestamp() - pg_last_xact_replay_timestamp()));
    end if;
end $$;

grant execute on function payops.standing() to payops_viewer;
