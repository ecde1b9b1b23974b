-- The rules of account reconciliation, as docs/balances.md states them, and judging accounts by them.
--
-- An account's findings must be complete, since an open error that is not among them closes. So each rule looks at the
-- day that is being checked, which is null in a recheck of errors, and at whatever has an open error.

create or replace function payops.account_finding(
    account text, day date, subject text, difference numeric, currency text, ours numeric, theirs numeric)
returns payops.finding language sql immutable
return row('error', account, day, 'balance_mismatch', difference, coalesce(currency, 'XXX'), subject, subject, ours,
    theirs, null)::payops.finding;

create or replace function payops.ledger_findings(zone text, day date, accounts text[], known payops.error[])
returns payops.finding[]
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_nestloop = off as $$
#variable_conflict use_variable
declare
    checked constant date := coalesce(day, payops.day_of(pay_base.now(), zone));
begin
    return array(
        with unsettled as (
            select e.ref collate "default" as account, e.date, e.subject from unnest(known) e where e.state = 'open'
        ), figures as (
            select checked as date, d.* from payops.account_days(accounts, checked, zone) d
            union all
            select o.date, (payops.account_days(array_agg(o.account), o.date, zone)).*
            from unsettled o where starts_with(o.subject, 'flows ') and o.date <> checked group by o.date
        ), compared (account, date, subject, currency, stated, reckoned) as (
            select f.account, f.date, 'flows ' || payops.day_span(f.date, f.date), f.currency, f.closing,
                f.opening + f.net
            from figures f
            union all
            select f.account, f.date, 'balance', f.currency, f.balance, f.latest from figures f where f.date = checked
            union all
            select f.account, f.date, 'held', f.currency, f.held, f.reserved from figures f where f.date = checked
        )
        select payops.account_finding(c.account, coalesce(o.date, c.date), c.subject, c.stated - c.reckoned, c.currency,
            c.stated, c.reckoned)
        from compared c left join unsettled o on (o.account, o.subject) = (c.account, c.subject)
        where c.stated <> c.reckoned);
end $$;

-- A difference lasts from day to day, so only the channel's latest balances are judged. A correction that was approved
-- after that day counts towards it.
create or replace function payops.closing_findings(channel payops.channel, accounts text[]) returns payops.finding[]
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_seqscan = off as $$
#variable_conflict use_variable
declare
    day constant date := (
        select max(r.date) from payops.account_report r
        where r.channel = channel.name and r.is_current and r.has_balances);
    ends constant timestamptz := payops.day_start(day + 1, channel.zone);
begin
    return array(
        select payops.account_finding(b.account, day, 'closing',
            case when b.currency <> (b.figures).currency then 0
                else coalesce(b.reported, 0) - coalesce(o.closing, 0) end,
            b.currency, o.closing, b.reported)
        from payops.closing_balances(channel, accounts, day) b, lateral (
            select (b.figures).closing + coalesce(sum(a.covers), 0) as closing
            from payops.adjustment a
            where a.ref = b.account collate "C" and a.channel = channel.name and a.kind = 'account'
                and a.created_at >= ends
        ) o
        where case when (b.figures).account is null then b.reported is not null
            else coalesce(b.reported, 0) <> o.closing or b.currency <> (b.figures).currency end);
end $$;

-- Transactions and flows are summed by account and ref, over all reported days, so either side may be the later one.
create or replace function payops.transaction_findings(
    channel payops.channel, day date, accounts text[], known payops.error[])
returns payops.finding[]
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_seqscan = off as $$
#variable_conflict use_variable
declare
    covered constant datemultirange := coalesce((
        select range_agg(daterange(r.date, r.date + 1)) from payops.account_report r
        where r.channel = channel.name and r.is_current and r.has_transactions), '{}');
begin
    return array(
        with wanted (account, ref) as materialized (
            select f.account_id, f.ref from payops.account_flows(accounts, day, channel.zone) f where f.ref is not null
            union
            select a.id, r.ref from unnest(accounts) a (id), lateral (
                select r.ref from payops.reported r
                where r.channel = channel.name and r.account = a.id and r.date = day and r.ref is not null offset 0) r
            union
            select e.ref collate "default", substr(e.subject, 5) from unnest(known) e
            where e.state = 'open' and starts_with(e.subject, 'ref ')
        ), side (account, ref, currency, date, ours, theirs, is_wanted) as (
            select w.account, w.ref, null::text, null::date, null::numeric, null::numeric, true from wanted w
            union all
            select w.account, w.ref, r.currency, r.date, null, r.amount, false from wanted w, lateral (
                select * from payops.reported r where r.ref = w.ref and r.account = w.account offset 0) r
            where r.channel = channel.name and r.is_current
            union all
            -- A correction has no twin at the channel, which had the money already.
            select f.account_id, f.ref, f.currency, payops.day_of(f.created_at, channel.zone), f.amount, null, false
            from payops.flows_by_ref(array(select distinct w.ref from wanted w)) f
            where not exists (
                select from payops.adjustment a
                where a.ticket = f.ref and a.kind = 'account' and a.channel = channel.name
                offset 0)
        ), summed as (
            select s.account, s.ref, min(s.currency) as currency, min(s.currency) <> max(s.currency) as mixed,
                min(s.date) filter (where covered @> s.date and s.date >= k.since) as date,
                sum(s.ours) filter (where covered @> s.date and s.date >= k.since) as ours,
                sum(s.ours) as ours_ever, sum(s.theirs) as theirs
            from side s full join payops.kept_accounts(channel.name, accounts) k on k.account = s.account
            group by s.account, s.ref having bool_or(s.is_wanted)
        )
        select payops.account_finding(s.account, s.date, 'ref ' || s.ref,
            case when s.mixed then 0 else coalesce(s.theirs, 0) - coalesce(o.amount, 0) end, s.currency, o.amount,
            s.theirs)
        from summed s, lateral (select coalesce(s.ours, s.ours_ever)) o (amount)
        where s.date is not null and (s.mixed or (
            coalesce(s.theirs, 0) <> coalesce(o.amount, 0) and coalesce(s.theirs, 0) <> coalesce(s.ours_ever, 0))));
end $$;

-- A dismissal stands for as long as the difference stays the same. After that, or after a correction, a new difference
-- is a new error, numbered in its line_ref.
create or replace function payops.account_findings(channel payops.channel, day date, accounts text[])
returns payops.finding[]
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_seqscan = off as $$
#variable_conflict use_variable
declare
    known constant payops.error[] := array(
        with near as materialized (select e from payops.error e where e.ref = any (accounts))
        select n.e from near n where (n.e).channel = channel.name and (n.e).kind = 'account');
    findings payops.finding[];
begin
    if channel.name = '' then
        findings := payops.ledger_findings(channel.zone, day, accounts, known);
    else
        findings := payops.closing_findings(channel, accounts) || case when payops.source_has('flows', 'ref')
            then payops.transaction_findings(channel, day, accounts, known) end;
    end if;
    return array(
        select row(f.target, f.ref, f.date, f.type, f.difference, f.currency,
            concat('#' || (p.count + 1) || ' ', f.subject), f.subject, f.platform_amount, f.channel_amount,
            null)::payops.finding
        from unnest(findings) f
        full join (
            select distinct on (e.ref, e.subject) e.ref, e.subject, e.difference, e.currency,
                count(*) over (partition by e.ref, e.subject) as count,
                exists (select from payops.adjustment a where a.error_id = e.id and a.resolution = 'dismiss')
                    as dismissed
            from unnest(known) e where e.adjusted order by e.ref, e.subject, e.id desc
        ) p on (p.ref, p.subject) = (f.ref, f.subject)
        where f.ref is not null
            and (p.dismissed and (p.difference, p.currency) = (f.difference, f.currency)) is not true);
end $$;

-- Judges distinct `accounts`. The caller holds the channel's books. What differs is read a second time, for a source
-- that is spread over servers and so has no one snapshot. `run` is for a replacement or a person's report.
create or replace function payops.judge_accounts(channel payops.channel, day date, accounts text[], run payops.run)
returns payops.verdict
language plpgsql set search_path = pg_catalog, pg_temp set jit = off set work_mem = '64MB' as $$
declare
    findings payops.finding[] := payops.account_findings(channel, day, accounts);
    again payops.finding[];
    verdict payops.verdict;
begin
    if cardinality(findings) > 0 then
        again := payops.account_findings(channel, day,
            array(select distinct f.ref collate "default" from unnest(findings) f));
        findings := array(
            select a from unnest(again) a
            full join unnest(findings) f on (f.ref, f.line_ref, f.difference) = (a.ref, a.line_ref, a.difference)
            where num_nonnulls(a.ref, f.ref) = 2);
    end if;
    verdict := payops.store_errors(channel.name, 'account', accounts, findings, run);
    perform payops.tickets_follow_errors(verdict.opened || verdict.closed || verdict.changed);
    return verdict;
end $$;
