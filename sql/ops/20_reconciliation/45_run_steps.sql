-- The steps by which a client brings statements into a run. All are in one transaction, which run_begin opens and
-- run_finish (50_run_finish.sql) lets commit. Until then nothing that they store counts as a current statement.

-- What the worker loads is evidence; what a person loads is not, whatever other roles they hold.
create or replace function payops.is_fetching() returns boolean
language sql stable
return payops.is_worker();

create or replace function payops.require_finished_run() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
    if not (select r.finished from payops.run r where r.id = new.id) then
        perform pay_base.refuse('unfinished_run', 'A dry or unfinished run cannot be committed. Use payops reconcile.');
    end if;
    return null;
end $$;

do $$
begin
    if not exists (select from pg_trigger where tgrelid = 'payops.run'::regclass and tgname = 'run_finishes') then
        create constraint trigger run_finishes after insert on payops.run deferrable initially deferred
        for each row execute function payops.require_finished_run();
    end if;
end $$;

-- An unfinished run is visible only to the transaction that began it.
create or replace function payops.run_in_progress(run_id bigint) returns payops.run
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    run payops.run;
begin
    select * into run from payops.run r where r.id = run_id and not r.finished;
    if not found then
        perform pay_base.refuse('no_run', 'This transaction has begun no such run. Use payops reconcile.');
    end if;
    return run;
end $$;

create or replace function payops.source_refusal() returns jsonb
language sql stable set search_path = pg_catalog, pg_temp as $$
    select pay_base.message('source_incomplete',
        'Reconciliation needs the column %s in the view payops_source.%s. Add it, then run payops db init again.',
        n.column_name, n.view_name)
    from (values ('orders', 'channel'), ('orders', 'paid_at'), ('refunds', 'channel'), ('refunds', 'refunded_at'),
        ('postings', 'channel'), ('postings', 'posted_at')) n (view_name, column_name)
    where (n.view_name = 'orders' or payops.source_has(n.view_name)) and not payops.source_has(n.view_name, n.column_name)
    limit 1
$$;

-- Waits for any other run of the channel.
create or replace function payops.run_begin(
    channel text, first_date date, last_date date, mode text, dry boolean, reason text,
    out run_id bigint, out profile text, out zone text, out currency text, out buffer_days integer)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
    perform payops.require_role('operator', 'worker');
    perform pay_base.refuse(coalesce(payops.text_refusal('reason', reason), payops.source_refusal()));
    if current_setting('transaction_isolation') <> 'read committed' then
        perform pay_base.refuse('isolation', 'A run needs READ COMMITTED, so that its second check sees new payments.');
    elsif (last_date - first_date between 0 and 365) is not true then
        perform pay_base.refuse('bad_range', 'A run takes from 1 to 366 days. Give a shorter range, earlier day first.');
    end if;
    select c.profile, c.zone, c.currency, c.buffer_days into profile, zone, currency, buffer_days
    from payops.channel c where c.name = channel for no key update;
    if not found then
        perform pay_base.refuse('no_channel', 'There is no channel %s. An admin registers it with payops channels add.',
            left(channel, 64));
    end if;
    insert into payops.run (channel, first_date, last_date, mode, dry, reason, run_at)
    values (channel, first_date, last_date, mode, dry, nullif(reason, ''), pay_base.now())
    returning id into run_id;
end $$;

-- The queries whose rows the client compares with a day's lines. They run as the login, each on its own connection.
--   each kind of record:  id, amount (null unless paid), currency, fee, fee_currency, and with a fee schedule
--                        its fee and tolerance
--   the same with _refs:  id, channel_ref
--   postings:             ref, kind (null for a payment: each value sent costs as much as finding the row), amount
create or replace function payops.day_queries(channel text, zone text, first_date date, last_date date)
returns table (day date, name text, query text)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    -- The server that runs the queries may have any date style, and this spelling suits them all.
    starts constant text[] := array(
        select quote_literal(
            to_char(payops.day_start(first_date + n, zone) at time zone 'UTC', 'YYYY-MM-DD HH24:MI:SS+00'))
        from generate_series(0, last_date - first_date + 1) n order by n);
    side record;
    fields text;
    rows text;
    bound text;
    has_refs boolean;
    of_day text;
begin
    for side in
        select k.kind as name, k.view_name, k.moment from payops.dated_kinds() k
        union all
        select 'postings', 'postings', 'posted_at' where payops.source_has('postings')
    loop
        fields := case side.name
            when 'postings' then $sql$s.ref::text, nullif(coalesce(s.kind::text, ''), 'payment'), s.amount::numeric$sql$
            else format('s.id::text, case when %s then %s end, s.currency::text, %s, %s',
                payops.source_state_test(side.view_name, payops.paid_states()),
                payops.source_expression(side.view_name, 'charged'), payops.source_expression(side.view_name, 'fee'),
                case when payops.source_has(side.view_name, 'fee_currency') then 's.fee_currency::text'
                    else 'null::text' end)
        end;
        rows := format(' from payops_source.%I s where %s', side.view_name,
            -- A plain comparison costs each row less than one with an array.
            case when (select t.typcategory from pg_type t where t.oid = payops.source_type(side.view_name, 'channel')) = 'S'
                then format('s.channel = %L', channel)
                else payops.source_key_test(side.view_name, 'channel', format('array[%L]', channel)) end);
        bound := payops.source_time(side.view_name, side.moment, '%s');
        has_refs := side.name <> 'postings' and payops.source_has(side.view_name, 'channel_ref');
        for n in 1 .. last_date - first_date + 1 loop
            day := first_date + n - 1;
            of_day := rows || format(' and s.%1$I >= %2$s and s.%1$I < %3$s', side.moment, format(bound, starts[n]),
                format(bound, starts[n + 1]));
            name := side.name;
            query := 'select ' || fields || case when name = 'postings' then ''
                else payops.schedule_columns(channel, name, day, side.view_name) end || of_day;
            return next;
            if has_refs then
                name := side.name || '_refs';
                query := 'select s.id::text, s.channel_ref::text' || of_day;
                return next;
            end if;
        end loop;
    end loop;
end $$;

-- For all of the run's days at once, since most of each query is the same on every day.
create or replace function payops.run_queries(run_id bigint) returns table (day date, name text, query text)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
    run constant payops.run := payops.run_in_progress(run_id);
begin
    return query select * from payops.day_queries(run.channel, (payops.channel_or_default(run.channel)).zone,
        run.first_date, run.last_date);
end $$;

-- The records that the client must pass on even if the day's three sides agree.
create or replace function payops.run_watched(run_id bigint, day date) returns table (ref text, kind text)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
    run constant payops.run := payops.run_in_progress(run_id);
begin
    return query
    select k.ref collate "default", k.kind
    from (
        select w.kind, w.ref from payops.watch w where w.date in (day, 'infinity') and w.channel = run.channel
        union all
        select e.kind, e.ref from payops.error e where e.state = 'open' and e.channel = run.channel and e.kind <> 'account'
        union all
        select i.kind, i.ref from payops.bridge_item i where i.reason = 'pool' and i.channel = run.channel
        union all
        select k.kind, n.ref from payops.link k, lateral (values (k.key), (k.ref)) n (ref) where k.channel = run.channel
        union all
        select n.kind, n.ref from payops.new_conflicts() n where n.channel = run.channel
        union all
        select l.record_kind, n.ref
        from payops.delivery d join payops.line l on l.delivery_id = d.id, lateral (values (l.key), (l.moved_to)) n (ref)
        where d.channel = run.channel and d.date = day and d.is_current and l.record_kind is not null and n.ref is not null
    ) k;
end $$;

create or replace function payops.day_span(first_date date, last_date date) returns text
language sql stable
return to_char(first_date, 'YYYY-MM-DD') || case when last_date <> first_date then to_char(last_date, '".."YYYY-MM-DD') else '' end;

-- `files` is [{name, sha256, lines, kinds}].
create or replace function payops.wrong_file_refusal(run payops.run, files jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (
        select pay_base.message('file_elsewhere',
            '%s is already loaded for %s on %s. Check the file and the date; to recheck a day, give no file.',
            f.name, d.channel, payops.day_span(r.first_date, r.last_date))
        from jsonb_to_recordset(files) f (name text, sha256 text, lines bigint)
        join payops.statement_file s on s.sha256 = decode(f.sha256, 'hex')
        join payops.delivery d on d.id = s.delivery_id
        join payops.run r on r.id = d.run_id
        where f.lines > 0 and d.is_current
            and (r.channel, r.first_date, r.last_date) <> (run.channel, run.first_date, run.last_date)
            and not (run.mode = 'replace' and d.channel = run.channel
                and d.date between run.first_date and run.last_date)
        limit 1);
end $$;

-- Decides what the run does with one day, whose share of `files` is `lines` lines. `delivery_id` is null for a recheck.
-- `stored` are the deliveries whose lines still count, and `kinds` what the day will be reconciled for.
create or replace function payops.run_day(
    run_id bigint, day date, profile text, files jsonb, lines bigint, format integer, partition_bits integer,
    out delivery_id bigint, out stored bigint[], out kinds text[])
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    run constant payops.run := payops.run_in_progress(run_id);
    label constant text := payops.day_span(day, day);
    batch payops.batch;
    action text;
begin
    if day not between run.first_date and run.last_date or format <> 1 then
        perform pay_base.refuse('bad_request', 'This program does not fit the database. Use the same version as it has.');
    end if;
    -- Two channels must not both find the same file new.
    perform pg_advisory_xact_lock(hashtext('payops file'), k)
    from (select distinct hashtext(f ->> 'sha256') from jsonb_array_elements(files) f
        where (f ->> 'lines')::bigint > 0 order by 1) h (k);
    perform pay_base.refuse(payops.wrong_file_refusal(run, files));

    select * into batch from payops.batch b where b.channel = run.channel and b.date = day;
    stored := array(select d.id from payops.delivery d where d.batch_id = batch.id and d.is_current order by d.id);
    action := case
        when batch.id is null then 'loaded'
        when run.mode = 'replace' and files <> '[]' then 'replaced'
        when not exists (
            select decode(f ->> 'sha256', 'hex') from jsonb_array_elements(files) f
            except select s.sha256 from payops.statement_file s where s.delivery_id = any (stored)) then 'rechecked'
        when run.mode = 'add' then 'added'
    end;
    if action is null then
        perform pay_base.refuse('day_loaded',
            '%s already has another statement for %s. Use --add for a further file, or --replace for a corrected one.',
            run.channel, label);
    elsif action = 'loaded' and files = '[]' then
        perform pay_base.refuse('day_not_loaded', '%s has no statement for %s to recheck. Give its file.', run.channel, label);
    elsif action = 'loaded' and lines = 0 and day > payops.day_of(pay_base.now(), (payops.channel_or_default(run.channel)).zone) then
        perform pay_base.refuse('day_to_come', '%s has not begun, so it cannot be an empty day. Check the date.', label);
    end if;

    insert into payops.batch as b (channel, date, three_way, run_id, action)
    values (run.channel, day, payops.source_has('postings'), run.id, action)
    on conflict on constraint batch_channel_date_key do update
    set three_way = excluded.three_way, run_id = run.id, action = action,
        revision = b.revision + (action = 'replaced')::integer
    returning * into batch;
    if action = 'replaced' then
        stored := '{}'::bigint[];
    end if;

    if action <> 'rechecked' then
        insert into payops.delivery (batch_id, channel, date, revision, run_id, loaded_by, loaded_at, fetched, profile,
            file_names, format, partition_bits)
        values (batch.id, run.channel, day, batch.revision, run.id, run.run_by, run.run_at, payops.is_fetching(), profile,
            array(select f ->> 'name' from jsonb_array_elements(files) f), format, partition_bits)
        returning id into delivery_id;
        insert into payops.statement_file
        select delivery_id, n, decode(f ->> 'sha256', 'hex'), (f ->> 'lines')::bigint,
            array(select jsonb_array_elements_text(f -> 'kinds'))
        from jsonb_array_elements(files) with ordinality e (f, n);
    end if;
    kinds := payops.covered_kinds(stored || delivery_id);
end $$;

create or replace function payops.covered_kinds(deliveries bigint[]) returns text[]
language plpgsql stable set search_path = pg_catalog, pg_temp
set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
declare
    kinds constant text[] := array(
        select k.kind from payops.record_kinds() with ordinality k
        where k.kind in (select unnest(s.kinds) from payops.statement_file s where s.delivery_id = any (deliveries))
        order by k.ordinality);
begin
    if 'payout' <> all (kinds) then
        return kinds;
    end if;
    return case when exists (select from payops.dated_kinds() d where d.kind = 'payout') then kinds
        else array_remove(kinds, 'payout') end;
end $$;

-- Takes one instalment of a day's comparison.
--   packs, ends, partitions  the packs end to end, where each ends, and its partition
--   loose                    lines to index, each as partition, tab, place, tab, and the packed line
--   keys                     the records to judge, each after the letter of its kind
-- Lines that have neither a number nor a channel reference stand under their day.
create or replace function payops.run_store(
    run_id bigint, day date, packs bytea, ends integer[], partitions integer[], loose bytea, keys text[])
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off
set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_variable
declare
    run constant payops.run := payops.run_in_progress(run_id);
    unnamed constant text := payops.day_span(day, day);
    delivery constant payops.delivery := (
        select d from payops.delivery d where d.channel = run.channel and d.date = day and d.run_id = run.id);
begin
    insert into payops.pack
    select delivery.id, delivery.batch_id, p.partition,
        substr(packs, coalesce(ends[p.n - 1], 0) + 1, ends[p.n] - coalesce(ends[p.n - 1], 0))
    from unnest(partitions) with ordinality p (partition, n);

    insert into payops.line
    select l.delivery_id, l.partition, l.place, l.file, l.number, l.occurred_at, l.record_kind,
        coalesce(nullif(l.key, ''), unnamed), l.moved_to, l.kind, l.status, nullif(l.order_no, ''), l.refund_no,
        l.channel_ref, l.amount, l.currency, l.fee, l.fee_currency, l.settled_amount, l.settled_currency
    from (
        select t.fields[1]::integer as partition, t.fields[2]::integer as place, t.fields[3:] as fields
        from (
            select string_to_array(line, e'\t', '') as fields
            from string_to_table(convert_from(loose, 'UTF8'), e'\n') line where line <> '' offset 0
        ) t offset 0
    ) s, payops.unpack(delivery.id, s.partition, s.place, s.fields) l;

    insert into payops.run_key
    select run.id, day, payops.kind_of_letter(left(k, 1)), coalesce(nullif(substr(k, 2), ''), unnamed)
    from unnest(keys) k;
end $$;

-- `totals` is [{side, kind, currency, count, amount, fee, unbooked}]; `lines` is how many the new delivery kept.
create or replace function payops.run_totals(run_id bigint, day date, lines bigint, totals jsonb) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    run constant payops.run := payops.run_in_progress(run_id);
    batch constant bigint := (
        select b.id from payops.batch b where b.channel = run.channel and b.date = day and b.run_id = run.id);
begin
    update payops.delivery d set lines = lines where d.batch_id = batch and d.run_id = run.id;
    delete from payops.batch_total t where t.batch_id = batch;
    insert into payops.batch_total
    select batch, t.side, t.kind, t.currency, t.count, payops.scaled(t.amount, c.decimals), payops.scaled(t.fee, c.decimals),
        coalesce(t.unbooked, 0)
    from jsonb_to_recordset(totals) t (side text, kind text, currency text, count bigint, amount numeric, fee numeric,
        unbooked numeric)
    left join pay_base.currency c on c.code = t.currency;
end $$;

grant execute on function payops.run_begin(text, date, date, text, boolean, text), payops.run_queries(bigint),
    payops.run_watched(bigint, date), payops.run_day(bigint, date, text, jsonb, bigint, integer, integer),
    payops.run_store(bigint, date, bytea, integer[], integer[], bytea, text[]),
    payops.run_totals(bigint, date, bigint, jsonb)
    to payops_operator, payops_worker;
