-- The matching rules, as docs/reconciliation.md states them. They read no clock and no earlier verdict but approved
-- adjustments, so the outcome cannot depend on the order in which days are run. 32_cash_lines.sql has the rest.

-- The paid records of other channels whose own channel lists them too, as a movement that is none of `lines`.
create or replace function payops.paid_elsewhere(channel text, kind text, facts payops.record_fact[],
    lines payops.record_line[])
returns text[] language plpgsql stable set search_path = pg_catalog, pg_temp set enable_nestloop = off as $$
#variable_conflict use_variable
declare
    home record;
    refs text[] := '{}'::text[];
begin
    for home in
        select f.channel, f.source_channel, array_agg(f.ref collate "default") as refs
        from unnest(facts) f where f.paid and f.channel <> channel group by 1, 2
    loop
        refs := refs || array(
            select h.ref
            from unnest(payops.record_lines(home.channel, kind,
                payops.record_facts(payops.channel_or_default(home.source_channel), kind, home.refs))) h
            where h.kind = kind and h.status = 'success' and not h.reversed
                and not exists (select from unnest(lines) l where (l.ref, l.channel_ref) = (h.ref, h.channel_ref)));
    end loop;
    return refs;
end $$;

create or replace function payops.apply_rules(
    channel payops.channel, kind text, facts payops.record_fact[], lines payops.record_line[])
returns payops.finding[]
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_nestloop = off as $$
#variable_conflict use_variable
declare
    sign constant integer := payops.sign_of(kind);
    three_way constant boolean := payops.source_has('postings');
    scheduled constant boolean := payops.has_schedules(channel.name, kind);
    elsewhere constant text[] := payops.paid_elsewhere(channel.name, kind, facts, lines);
    reconciled constant datemultirange := coalesce((
        select range_agg(daterange(b.date, b.date + 1)) from payops.batch b
        where b.channel = channel.name and kind = any (b.kinds)), '{}');
begin
    return array(
        with record as (
            select f.*, f.paid and f.channel is not distinct from channel.name as due, e.ref is not null as settled
            from unnest(facts) f left join (select distinct unnest(elsewhere) collate "C" as ref) e on e.ref = f.ref
        ), claim as (
            -- Lines that say that money moved, best first. A conflict that only repeats a paid record says nothing.
            select l.id, l.ref, l.date, l.kind = 'conflict' as conflict, l.status, l.channel_ref, l.amount, l.currency,
                l.fee, l.fee_currency,
                row_number() over ranking = 1 and not r.settled
                    and not (l.kind = 'conflict' and r.due and coalesce(l.channel_ref <> r.channel_ref, false)) as own,
                row_number() over ranking as rank
            from unnest(lines) l join record r on r.ref = l.ref
            where l.kind in (kind, 'conflict') and l.status <> 'failed' and not l.reversed
                and not (l.kind = 'conflict' and r.due and coalesce(l.channel_ref = r.channel_ref, true)
                    and l.amount = r.amount and l.currency = r.currency)
            window ranking as (partition by l.ref order by l.status = 'pending', l.kind = 'conflict',
                (l.channel_ref = r.channel_ref) is not true, l.date, l.occurred_at, l.channel_ref, l.amount, l.currency,
                l.fee)
        ), further as (
            select c.*,
                case when c.channel_ref is not null and c.nth > 1 then 'repeated_line' else 'duplicate' end as type
            from (
                select c.*, row_number() over (partition by c.ref, c.channel_ref order by c.rank) as nth
                from claim c
                where c.status = 'success' and c.ref in (select x.ref from claim x where not x.own)
            ) c
            where not c.own
        ), denial as (
            select distinct on (l.ref) l.ref, l.id, l.date
            from unnest(lines) l
            where (l.kind in (kind, 'conflict') and (l.status = 'failed' or l.reversed))
                or (l.kind = 'reversal' and l.status = 'success')
            order by l.ref, l.date, l.occurred_at, l.channel_ref
        ), judged as (
            select r.*, coalesce(o.id, d.id) as line_id, coalesce(o.date, d.date, r.paid_on) as date,
                o.amount as line_amount, o.currency as line_currency, o.fee as line_fee,
                o.fee_currency as line_fee_currency,
                o.status = 'success' and not o.conflict as listed, o.conflict,
                o.currency = r.currency and r.due as compared,
                case
                    when o.id is not null then case
                        when r.state is null then 'platform_missing'
                        when r.channel <> channel.name or (r.paid and not r.due) then 'channel_mismatch'
                        when not r.paid then case o.status when 'success' then 'status_mismatch' end
                        when o.currency <> r.currency then 'currency_mismatch'
                        when r.amount < o.amount then 'platform_amount_low'
                        when r.amount > o.amount then 'platform_amount_high'
                    end
                    when not r.due or r.amount = 0 then null
                    when d.id is not null then 'status_mismatch'
                    when (reconciled @> r.paid_on) is not true then null
                    when reconciled @> daterange(
                        r.paid_on - (r.paid_at < payops.day_start(r.paid_on, channel.zone)
                            + interval '1 hour')::integer,
                        r.paid_on + channel.buffer_days, '[]') then 'channel_missing'
                    else 'pool'
                end as type
            from record r
            left join claim o on o.ref = r.ref and o.own
            left join denial d on d.ref = r.ref
        ), unbooked as (
            select j.*, case when j.due then j.amount else 0 end as owed,
                case when j.due then j.paid_on else (select min(d) from unnest(j.posted_on) d where reconciled @> d) end
                    as booked_on
            from judged j
            where three_way and j.posted <> case when j.due then j.amount else 0 end
        ), error (ref, date, type, difference, currency, line_ref, subject, platform_amount, channel_amount,
            line_id) as (
            select j.ref, j.date, j.type,
                case when j.type in ('channel_mismatch', 'currency_mismatch') then 0
                    else sign * (coalesce(j.line_amount, 0) - case when j.due then j.amount else 0 end) end,
                case when j.due then j.currency else j.line_currency end, '', 'gross', j.amount, j.line_amount,
                j.line_id
            from judged j where j.type <> 'pool'
            union all
            select j.ref, j.date, 'fee_mismatch', j.fee - j.line_fee, j.fee_currency, '', 'fee', j.fee, j.line_fee,
                j.line_id
            from judged j where j.compared and j.fee_currency = j.line_fee_currency and j.fee <> j.line_fee
            union all
            -- Where the record does not dispute the fee, its schedule may, unless it fits either side's amount.
            select j.ref, j.date, 'fee_mismatch', j.fee_due - j.line_fee, j.currency, 'schedule', 'schedule', j.fee_due,
                j.line_fee, j.line_id
            from (
                select j.*,
                    payops.fee_missed(channel.name, kind, j.date, j.line_amount, j.currency, j.line_fee) as fee_due
                from judged j
                where scheduled and j.compared and j.listed and j.line_fee_currency = j.currency
                    and (j.fee_currency = j.currency and j.fee <> j.line_fee) is not true
                offset 0
            ) j
            where j.fee_due is not null and (j.amount = j.line_amount
                or payops.fee_missed(channel.name, kind, j.date, j.amount, j.currency, j.line_fee) is not null)
            union all
            select u.ref, u.booked_on, 'ledger_mismatch', sign * (u.owed - u.posted),
                coalesce(u.currency, u.line_currency, channel.currency, 'XXX'), '', 'ledger', u.amount, u.posted, null
            from unbooked u where reconciled @> u.booked_on
            union all
            -- A reference that is repeated often is one error. Lines without one are told apart by their order.
            select f.ref, f.date, f.type, case f.type when 'duplicate' then sign * f.amount else 0 end, f.currency,
                n.line_ref, case f.type when 'duplicate' then 'line:' else 'repeat:' end || n.line_ref, null, f.amount,
                f.id
            from further f, lateral (select coalesce(f.channel_ref, '#' || f.nth) as line_ref) n
            where f.type = 'duplicate' or f.nth = 2
        ), bridge (ref, date, reason, amount, currency) as (
            -- The record leaves its day's platform total, unless a line of that day stands for it ...
            select j.ref, j.paid_on,
                case when j.conflict then case when reconciled @> j.paid_on then 'pool' end
                    when j.listed then case when j.compared then 'other_days' else j.type end
                    when not j.listed then 'pending' else j.type end,
                -j.amount, j.currency
            from judged j where j.due and (j.listed and j.compared and j.date = j.paid_on) is not true
            union all
            -- ... and its line enters the channel's total of the line's day.
            select j.ref, j.date, 'other_days', j.amount, j.currency
            from judged j where j.listed and j.compared and j.date is distinct from j.paid_on
            union all
            select j.ref, j.date, j.type, j.line_amount - case when j.compared then j.amount else 0 end, j.line_currency
            from judged j where j.listed and j.type is not null
            union all
            select f.ref, f.date, f.type, f.amount, f.currency from further f where not f.conflict
            union all
            select l.ref, l.date, 'reversed', l.amount, l.currency
            from unnest(lines) l where l.reversed and l.status = 'success'
            union all
            select r.ref, r.paid_on, 'reclassified', case when r.due then r.amount else -r.amount end, r.currency
            from record r where r.paid and r.due <> (r.source_channel is not distinct from channel.name)
        ), cancelled as (
            select l.*, row_number() over (partition by l.ref, l.kind order by l.date, l.occurred_at, l.fee) as nth
            from (
                select distinct on (l.ref, l.kind, coalesce(l.channel_ref, l.id)) l.* from unnest(lines) l
                where l.status = 'success' and (l.reversed or l.kind = 'reversal')
                order by l.ref, l.kind, coalesce(l.channel_ref, l.id), l.date, l.occurred_at, l.fee
            ) l
        ), fee (ref, date, amount, currency, waits_for) as (
            -- The ledger has a paid record's fee, and a fee_mismatch mends that against the record's own line. These
            -- are the fees of all other lines, each with the pot whose booking it waits for ...
            select j.ref, j.date, j.line_fee, j.line_fee_currency,
                case when not j.due or j.fee is not null then 'gross' end
            from judged j where j.listed and (j.compared and j.fee is not null) is not true
            union all
            select f.ref, f.date, f.fee, f.fee_currency, 'line:' || coalesce(f.channel_ref, '#' || f.nth)
            from further f where f.type = 'duplicate'
            union all
            -- The fee for returning a payout is a cash line.
            select c.ref, c.date, c.fee, c.fee_currency, null from cancelled c
            where (c.kind, c.record_kind) <> ('reversal', 'payout')
            union all
            -- ... less the record's, where one of those takes its place, or where the money never moved.
            select j.ref, j.date, -j.fee, j.fee_currency, 'gross'
            from judged j where j.due and j.listed and not j.compared and j.line_fee is not null
            union all
            select j.ref, c.date, -j.fee, j.fee_currency, null
            from judged j join cancelled c on c.ref = j.ref
            where j.due and j.line_amount is null and c.reversed and c.nth = 1 and c.fee is not null
            union all
            select j.ref, case when reconciled @> j.paid_on then j.paid_on else j.date end, -j.fee, j.fee_currency,
                'gross'
            from judged j
            where j.due and j.line_amount is null and (reconciled @> j.paid_on or starts_with(j.line_id, 'L'))
                and not exists (select from cancelled c where c.ref = j.ref)
        ), watched as (
            select l.ref from unnest(lines) l join record r on r.ref = l.ref
            where l.kind = 'conflict'
                or (l.kind <> 'dispute' and l.status <> 'failed' and l.date is distinct from r.paid_on)
            union
            select u.ref from unbooked u where u.posted_on is not null and (u.paid_on = all (u.posted_on)) is not true
            union
            select r.ref from record r where r.channel is distinct from r.source_channel
        )
        select row('error', e.*)::payops.finding from error e
        union all
        select row('bridge', b.ref, b.date, b.reason, sign * sum(b.amount), b.currency, null, null, null, null,
            null)::payops.finding
        from bridge b where b.date is not null and b.reason is not null
        group by b.ref, b.date, b.reason, b.currency having sum(b.amount) <> 0
        union all
        select row('fee', f.ref, f.date, null, f.amount, f.currency, null, f.waits_for, null, null,
            null)::payops.finding
        from fee f where f.amount <> 0
        union all
        select row('watch', r.ref, coalesce(r.paid_on, 'infinity'), null, null, null, null, null, null, null,
            null)::payops.finding
        from record r join watched w on w.ref = r.ref);
end $$;

-- Money that an adjustment stands for is no error, and an adjusted error never comes back. What differs from the facts
-- that were adjusted or dismissed is a `recovery`.
create or replace function payops.less_adjustments(
    channel text, kind text, refs text[], facts payops.record_fact[], findings payops.finding[])
returns payops.finding[]
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_nestloop = off set enable_seqscan = off as $$
#variable_conflict use_variable
declare
    adjusted payops.error[] := array(
        with near as materialized (select e from payops.error e where e.ref = any (refs) and e.adjusted)
        select n.e from near n where (n.e).channel = channel and (n.e).kind = kind);
begin
    if cardinality(adjusted) = 0 then
        return findings;
    end if;
    return array(
        with pot as (
            select a.ref, a.subject, a.currency, sum(a.covers) as covers, count(*) as adjustments, min(e.date) as date,
                (array_agg(case a.resolution when 'dismiss' then e.difference end order by a.id desc))[1] as dismissed
            from (select * from payops.adjustment a where a.ref = any (refs) offset 0) a
            join unnest(adjusted) e on e.id = a.error_id
            group by a.ref, a.subject, a.currency
        ), weighed as (
            select f as finding, coalesce(f.ref, p.ref) as ref, coalesce(f.subject, p.subject) as subject,
                coalesce(f.currency, p.currency) as currency, coalesce(f.date, p.date) as date, p.adjustments,
                p.dismissed, coalesce(f.difference, 0) - coalesce(p.covers, 0) as remains,
                f.ref is not null and e.id is null and coalesce(p.covers, 0) = 0 as stands
            from (select * from unnest(findings) f where f.target = 'error') f
            full join pot p on (p.ref, p.subject, p.currency) = (f.ref, f.subject, f.currency)
            left join unnest(adjusted) e on (e.ref, e.type, e.line_ref) = (f.ref, f.type, f.line_ref)
        )
        select row((w.finding).*)::payops.finding from weighed w where w.stands
        union all
        select row('error', w.ref, w.date, 'recovery', w.remains, w.currency,
            format('%s %s #%s', w.subject, w.currency, coalesce(w.adjustments, 0)), w.subject,
            (w.finding).platform_amount, (w.finding).channel_amount, (w.finding).line_id)::payops.finding
        from weighed w where not w.stands and w.remains <> 0 and w.remains is distinct from w.dismissed
        union all
        -- The journals that changed a record's currency cover nothing, yet are wrong once the currencies agree.
        select row('error', e.ref, e.date, 'recovery', 0, e.currency, 'reclassified', e.subject, e.platform_amount,
            e.channel_amount, null)::payops.finding
        from unnest(adjusted) e
        where e.type = 'currency_mismatch'
            and exists (select from payops.adjustment a
                where a.error_id = e.id and a.resolution = 'reclassify' offset 0)
            and not exists (select from unnest(findings) f where (f.target, f.ref, f.type) = ('error', e.ref, e.type))
        union all
        select f from unnest(findings) f where f.target = 'bridge'
        union all
        select row('watch', r.ref, coalesce(r.paid_on, 'infinity'), null, null, null, null, null, null, null,
            null)::payops.finding
        from unnest(facts) r
        where r.ref in (
            select f.ref from unnest(findings) f where f.target = 'watch'
            union all
            select e.ref from unnest(adjusted) e where payops.cash_type(e.subject) is null));
end $$;
