-- Lines that move cash for which the platform has no record: settlements, fees, disputes and the like. Each is an error
-- until a ticket books it. Its identity is what it says, never where it stands, so no order of loading can change it.

-- The numbers whose payout lines are the channel's settlements, since they name no payout of ours. Money that went out
-- under a number given as ours is no settlement, but a payout that the platform lacks.
create or replace function payops.settlement_refs(facts payops.record_fact[], lines payops.record_line[])
returns text[] language plpgsql stable set search_path = pg_catalog, pg_temp set enable_nestloop = off as $$
declare
    has_payouts constant boolean := payops.source_has('payouts');
begin
    return array(
        select l.ref from unnest(lines) l join unnest(facts) f on f.ref = l.ref
        where f.state is null
        group by l.ref having not bool_or(has_payouts and l.quoted and l.kind = 'payout'));
end $$;

-- The errors for the cash lines among `lines`. `unposted` are those of `settlements` that the ledger lacks.
create or replace function payops.cash_findings(
    facts payops.record_fact[], lines payops.record_line[], settlements text[], unposted text[])
returns payops.finding[]
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_nestloop = off as $$
begin
    return array(
        with line as (
            select l.id, l.ref, l.date, l.kind, l.channel_ref, l.occurred_at, l.number, l.currency, l.fee,
                l.fee_currency, s.ref is not null as settles, s.ref is not null and u.ref is null as posted,
                case l.kind when 'payout' then -l.amount else l.amount end as amount,
                case when l.currency = f.currency then f.amount end as recorded
            from unnest(lines) l
            join unnest(facts) f on f.ref = l.ref
            left join (select unnest(settlements) collate "C" as ref) s on s.ref = l.ref
            left join (select unnest(unposted) collate "C" as ref) u on u.ref = l.ref
            where l.status = 'success' and (s.ref is not null or l.kind in ('dispute', 'fee', 'other')
                or (l.kind, l.record_kind) = ('reversal', 'payout'))
        ), counted as (
            -- A dispute's every turn may have one reference, and so may every month's fee; the time tells them apart.
            select l.*, case when l.channel_ref is null then 1 else row_number() over (
                partition by l.ref, l.kind, l.channel_ref, l.amount, l.currency,
                    case when l.kind not in ('payout', 'reversal') then l.occurred_at end
                order by l.fee desc nulls last, l.date, l.occurred_at, l.number) end as listing
            from line l
        ), paid as (
            select l.ref, l.amount, l.currency,
                row_number() over (partition by l.ref order by l.date, l.occurred_at, l.amount) as nth
            from (
                select distinct on (l.ref, coalesce(l.channel_ref, l.id)) l.* from unnest(lines) l
                where l.reversed and l.kind = 'payout' and l.status = 'success'
                order by l.ref, coalesce(l.channel_ref, l.id), l.date, l.occurred_at, l.amount
            ) l
        ), moved as (
            -- A return cancels a payout's line whole, so what is left is what came back less, or more. The record
            -- stands in for a line that no statement has.
            select c.*, case when c.kind <> 'reversal' or c.settles or c.listing > 1 then c.amount
                when p.ref is not null then case when p.currency = c.currency then c.amount - p.amount else 0 end
                when c.nth = 1 then coalesce(c.amount - c.recorded, 0)
                else c.amount end as rest
            from (
                select c.*, row_number() over (
                    partition by c.ref, c.kind, c.listing order by c.date, c.occurred_at, c.amount) as nth
                from counted c
            ) c
            left join paid p on (p.ref, p.nth) = (c.ref, c.nth)
        ), part as (
            select c.id, c.ref, c.date, c.occurred_at, c.number, p.type, p.amount, p.currency,
                concat_ws(' ', nullif(c.channel_ref, c.ref), p.amount, p.currency) as says
            from moved c, lateral (values
                (case when c.listing = 2 then 'repeated_line' when c.settles then 'settlement'
                    else case c.kind when 'dispute' then 'dispute' when 'fee' then 'channel_fee'
                        else 'other_movement' end end, case when not c.posted then c.rest end, c.currency),
                (case when c.listing = 1 then 'channel_fee' end, -c.fee, c.fee_currency)) p (type, amount, currency)
            where c.listing <= 2 and p.type is not null and p.amount <> 0
        )
        select row('error', p.ref, p.date, p.type, case p.type when 'repeated_line' then 0 else p.amount end,
            p.currency, p.line_ref, case p.type when 'repeated_line' then 'repeat' else p.type end || ':' || p.line_ref,
            null, p.amount, p.id)::payops.finding
        from (
            select p.*, concat(p.says, ' #' || nullif(row_number() over (
                partition by p.ref, p.type, p.says order by p.date, p.occurred_at, p.number, p.id), 1)) as line_ref
            from part p
        ) p
        union all
        -- A day's total of payouts has every line that paid out, whoever got the money.
        select row('bridge', l.ref, l.date, 'settlement', sum(l.amount), l.currency, null, null, null, null,
            null)::payops.finding
        from line l where l.settles and l.amount < 0 group by l.ref, l.date, l.currency);
end $$;

-- A statement overrules a callback, but a payout's line says nothing of a return that came after it. Until a statement
-- lists that return, the source's notice of it cancels one line, and stands beside it.
create or replace function payops.with_returns(
    channel payops.channel, refs text[], facts payops.record_fact[], lines payops.record_line[])
returns payops.record_line[]
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_nestloop = off set enable_seqscan = off as $$
declare
    notices constant payops.conflict[] := array(
        select c from payops.conflict c
        where c.ref = any (refs) and c.kind = 'payout' and c.channel = (with_returns.channel).name
            and c.status = 'failed' and c.source_id is not null);
begin
    if cardinality(notices) = 0 then
        return lines;
    end if;
    return array(
        with returned as (
            select distinct on (l.ref) l.id, payops.as_record_line(c, channel.zone) as notice
            from unnest(lines) l join unnest(facts) f on f.ref = l.ref join unnest(notices) c on c.ref = l.ref
            where f.paid and l.kind = 'payout' and l.status = 'success' and (c.occurred_at < l.occurred_at) is not true
                and l.ref not in (select b.ref from unnest(lines) b where b.kind = 'reversal' and b.status = 'success')
            order by l.ref, (l.channel_ref = c.channel_ref) is not true, l.date, l.occurred_at, l.number, c.id
        )
        select case when r.id is null then l else jsonb_populate_record(l, '{"reversed": true}') end
        from unnest(lines) l left join returned r on r.id = l.id
        union all
        select r.notice from returned r);
end $$;

-- All that the rules find, before adjustments. `lines` are the statements'.
create or replace function payops.findings_of(
    channel payops.channel, kind text, refs text[], facts payops.record_fact[], lines payops.record_line[])
returns payops.finding[]
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_nestloop = off as $$
#variable_conflict use_variable
declare
    settlements text[] := '{}'::text[];
    unposted text[] := '{}'::text[];
    cash payops.finding[];
begin
    if kind = 'payout' then
        settlements := payops.settlement_refs(facts, lines);
        -- A team's ledger may post its settlements itself, as payouts under the channel's reference.
        unposted := array(
            select l.ref from unnest(lines) l join unnest(facts) f on f.ref = l.ref
            where l.status = 'success' and l.ref in (select unnest(settlements) collate "C")
            group by l.ref, f.posted
            having f.posted = 0 or f.posted <> sum(case l.kind when 'payout' then l.amount else -l.amount end));
    end if;
    if kind in ('payout', 'line') or exists (select from unnest(lines) l where l.kind = 'dispute') then
        cash := payops.cash_findings(facts, lines, settlements, unposted);
    end if;
    if kind = 'line' then
        return cash;
    elsif cardinality(settlements) > 0 then
        facts := array(
            select f from unnest(facts) f
            where f.posted = 0 or f.ref not in (
                select unnest(settlements) collate "C" except select unnest(unposted) collate "C"));
        lines := array(select l from unnest(lines) l where l.ref not in (select unnest(settlements) collate "C"));
    end if;
    if kind = 'payout' then
        lines := payops.with_returns(channel, refs, facts, lines);
    end if;
    return cash || payops.apply_rules(channel, kind, facts, lines || payops.conflict_lines(channel, kind, refs, lines));
end $$;
