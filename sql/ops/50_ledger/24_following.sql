-- The worker's job: the summaries follow the ledger, five minutes behind it. A day's sums grow as it goes by, and are
-- counted afresh once it has ended.

-- Adds the sealed flows up to `until` to the day that the summaries hold in part. An account is taken up once it has
-- four flows a minute, so no other has more than a few thousand for a report to read.
create or replace function payops.extend_summaries(until timestamptz) returns void
language plpgsql set search_path = pg_catalog, pg_temp set work_mem = '64MB' as $$
declare
    today constant date := payops.summarised_before();
    midnight constant timestamptz := payops.books_start(today);
    since constant timestamptz := payops.summarised_until();
    busy constant numeric := 4 * extract(epoch from until - since) / 60;
begin
    with found as materialized (
        select * from payops.flows_by_account(since, until)
    ), kept as materialized (
        select distinct s.account collate "default" as account from payops.account_sum s where s.day = today
    ), joining as materialized (
        select f.account from found f where f.account is not null group by f.account having sum(f.flows) >= busy
        except
        select k.account from kept k
    ), whole as (
        insert into payops.ledger_sum as s
        select today, f.account_kind, f.channel, f.currency, f.kind, sum(f.flows), sum(f.debits), sum(f.credits),
            sum(f.net)
        from found f group by f.account_kind, f.channel, f.currency, f.kind
        on conflict (day, account_kind, channel, currency, kind) do update
        set flows = s.flows + excluded.flows, debits = s.debits + excluded.debits,
            credits = s.credits + excluded.credits, net = s.net + excluded.net
    )
    insert into payops.account_sum as s
    select a.account, today, a.kind, sum(a.flows), sum(a.debits), sum(a.credits), sum(a.net)
    from (
        select f.account, f.kind, f.flows, f.debits, f.credits, f.net from found f join kept k on k.account = f.account
        union all
        select n.account, f.kind, f.flows, f.debits, f.credits, f.net
        from joining n, payops.flows_of_account(midnight, until, n.account) f
    ) a
    group by a.account, a.kind
    on conflict (account, day, kind) do update
    set flows = s.flows + excluded.flows, debits = s.debits + excluded.debits, credits = s.credits + excluded.credits,
        net = s.net + excluded.net;
    update payops.ledger_progress set summed_until = until;
end $$;

-- Whether the source has sealed its ledger up to a moment within a day. Reports are as right without that, and
-- whatever keeps it from sealing is told when the day ends.
create or replace function payops.try_seal(until timestamptz) returns boolean
language plpgsql set search_path = pg_catalog, pg_temp set lock_timeout = '1s' as $$
begin
    return payops.source_seal(until);
exception when others then
    return false;
end $$;

-- Takes the summaries an hour towards `until`, which lies in the day that they hold in part. Returns whether there is
-- more to do. Flows that have only a date cannot be parted within a day.
create or replace function payops.follow_ledger(until timestamptz) returns boolean
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    since constant timestamptz := payops.summarised_until();
    reached timestamptz;
begin
    if since >= until or payops.source_type('flows', 'created_at') = 'date'::regtype or not payops.try_seal(until) then
        return false;
    end if;
    reached := least(until, coalesce((select f.at from payops.first_flow_from(since) f), until) + interval '1 hour');
    perform payops.extend_summaries(reached);
    return reached < until;
end $$;

-- Whether the flows' times have no zone, and their clocks go back within two hours of `moment`. They then repeat, so
-- whatever the seal says, a later flow can bear an earlier time.
create or replace function payops.flow_times_repeat(moment timestamptz) returns boolean
language sql stable
return payops.source_type('flows', 'created_at') = 'timestamp'::regtype
    and timezone(payops.setting('source_zone'), moment + interval '2 hours')
        - timezone(payops.setting('source_zone'), moment - interval '2 hours') < interval '4 hours';

-- One pass. The five minutes let a transaction's flows keep the time at which it began.
create or replace function payops.worker_summarise(out behind boolean, out mended integer)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    until constant timestamptz := date_trunc('minute', pay_base.now() - interval '5 minutes', 'UTC');
begin
    perform payops.require_role('worker');
    behind := false;
    mended := 0;
    perform from payops.ledger_progress where payops.has_flows() for update skip locked;
    if not found then
        return;
    end if;
    -- The zone is read only once it can no longer change.
    perform payops.lock_summaries();
    if payops.flow_times_repeat(until) then
        return;
    elsif not payops.summarise_ledger(payops.day_of(until, payops.accounting_zone()) - 1, '1 second') then
        behind := true;
    elsif payops.ledger_can_seal() then
        behind := payops.follow_ledger(until);
    else
        mended := payops.recount_some_days();
    end if;
end $$;

grant execute on function payops.worker_summarise() to payops_worker;
