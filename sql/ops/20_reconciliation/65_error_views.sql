-- The errors and pool screens, and an error's three sides.

create or replace view payops.errors as
select e.id, e.channel, e.date, e.kind, e.ref, e.type, e.state, e.platform_amount, e.channel_amount, e.difference,
    e.currency, e.ticket,
    -- A cash line's amount is part of its identity, and has its own column.
    nullif(case when starts_with(e.subject, e.type || ':')
        then ltrim(regexp_replace(e.line_ref, ' ?-?[0-9.]+ [A-Z]{3}( #[0-9]+)?$', '\1')) else e.line_ref end, '')
        as line_ref,
    e.adjusted, e.held_by is not null as held,
    b.id as batch_id, case when starts_with(e.line_id, 'L') then e.line_id end as line_id,
    payops.record_screen(e.kind, e.type, e.subject) as screen, e.opened_at, e.closed_at,
    case when e.state = 'open' then (
        select (select p.resolution from payops.proposal p where p.id = t.proposal_id and t.holds is not null)
        from payops.ticket t where t.id = e.ticket) end as proposed,
    coalesce(case when e.state = 'open' then (
        select case when t.holds is not null then t.state end from payops.ticket t where t.id = e.ticket) end,
        e.state) as stage
from payops.error e
left join payops.batch b on (b.channel, b.date) = (e.channel, e.date);

create or replace view payops.pool as
select i.id, i.channel, i.date, i.kind, i.ref,
    -payops.sign_of(i.kind) * i.amount as amount, i.currency,
    i.date + c.buffer_days as waits_until, b.id as batch_id, payops.screen_of(i.kind) as screen
from payops.bridge_item i
left join payops.channel c on c.name = i.channel
left join payops.batch b on (b.channel, b.date) = (i.channel, i.date)
where i.reason = 'pool';

-- The line or conflict behind an error, even if a replacement has since removed it. Its `reversed` says nothing.
create or replace function payops.error_line(error_id bigint) returns setof payops.record_line
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    error constant payops.error := (select e from payops.error e where e.id = error_id);
    address constant record := payops.line_address(error.line_id);
begin
    if starts_with(error.line_id, 'C') then
        return query
        select (payops.as_record_line(c, (payops.channel_or_default(c.channel)).zone)).*
        from payops.conflict c where c.id = substr(error.line_id, 2)::bigint;
    elsif error.line_id is not null then
        return query
        select r.* from payops.line l join payops.delivery d on d.id = l.delivery_id, payops.as_record_line(l, d) r
        where (l.delivery_id, l.partition, l.place) = (address.delivery_id, address.partition, address.place);
        if not found then
            return query select * from payops.lines_of(error.kind, error.ref) l where l.id = error.line_id;
        end if;
    end if;
end $$;

create or replace function payops.line_origin(line payops.record_line, is_current boolean) returns jsonb
language sql stable
return case
    when line.kind = 'conflict' then pay_base.message('line_reported', 'reported outside any statement')
    when not is_current then pay_base.message('line_replaced', '%s line %s, since replaced',
        payops.day_span(line.date, line.date), line.number::text)
    when line.fetched then pay_base.message('line_fetched', '%s line %s, fetched',
        payops.day_span(line.date, line.date), line.number::text)
    else pay_base.message('line_loaded', '%s line %s, by %s',
        payops.day_span(line.date, line.date), line.number::text, line.loaded_by)
end;

-- A cash line has no record to be compared with: its sides are the line, signed as cash, and what tickets have booked.
create or replace function payops.cash_sides(error payops.error)
returns table (side text, state text, amount numeric, fee numeric, currency text, differs text, note jsonb)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return query
    select 'channel', case l.kind when 'reversal' then 'returned' else l.kind end,
        case l.kind when 'payout' then -l.amount else l.amount end, l.fee, l.currency, null,
        payops.line_origin(l, (select d.is_current from payops.delivery d
            where d.id = (payops.line_address(l.id)).delivery_id))
    from payops.error_line(error.id) l;
    if not found then
        return query values ('channel', 'none', null::numeric, null::numeric, null, 'state',
            pay_base.message('no_line_side', 'on no statement'));
    end if;
    return query
    select 'ledger', case when sum(a.covers) <> 0 then 'posted' else 'none' end, nullif(sum(a.covers), 0),
        null::numeric, error.currency, case when error.state = 'open' and error.line_id is not null then 'state' end,
        case when sum(a.covers) <> 0 then pay_base.message('booked_by', 'booked by %s', max(a.ticket))
            else pay_base.message('not_booked', 'not booked') end
    from payops.adjustment a
    where a.ref = error.ref and (a.channel, a.kind, a.subject) = (error.channel, error.kind, error.subject);
end $$;

-- Platform, channel and ledger as they are now. `differs` names the field that the error is about.
create or replace function payops.error_sides(error_id bigint)
returns table (side text, state text, amount numeric, fee numeric, currency text, differs text, note jsonb)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
    error constant payops.error := (select e from payops.error e where e.id = error_id);
    fact payops.record_fact;
    lines payops.record_line[];
    field constant text := case
        when error.subject in ('fee', 'schedule') then 'fee'
        when error.type = 'currency_mismatch' then 'currency'
        when error.type in ('status_mismatch', 'repeated_line') then 'state'
        when error.type not in ('channel_mismatch', 'platform_missing', 'channel_missing') then 'amount'
    end;
begin
    if error.id is null then
        return;
    elsif error.kind = 'account' then
        return query select * from payops.account_sides(error);
        return;
    elsif error.kind = 'line' or payops.cash_type(error.subject) <> 'dispute' then
        return query select * from payops.cash_sides(error);
        return;
    end if;
    fact := (payops.record_facts(payops.channel_or_default(error.channel), error.kind,
        array[error.ref collate "default"]))[1];
    lines := payops.record_lines(error.channel, error.kind, array[fact]);

    return query values ('platform', coalesce(ltrim(fact.state, '?'), 'none'), fact.amount, fact.fee, fact.currency,
        case when error.type in ('platform_missing', 'channel_mismatch') then 'state' end,
        case when fact.state is null then pay_base.message('no_record_side', 'no record')
            when fact.channel <> error.channel then
                pay_base.message('other_channel', 'names the channel %s', fact.channel)
            when fact.paid_on is not null then
                pay_base.message('paid_on', 'paid on %s', payops.day_span(fact.paid_on, fact.paid_on)) end);

    return query
    select 'channel', case when l.reversed and l.status = 'success' then 'reversed'
            when (l.kind, l.record_kind) = ('reversal', 'payout') then 'returned'
            when l.kind in ('reversal', 'dispute') then l.kind else l.status end,
        l.amount, l.fee, l.currency, case when l.id = error.line_id then field end, payops.line_origin(l, x.is_current)
    from (
        select l, true as is_current from unnest(lines) l
        union all
        select l, false from payops.error_line(error.id) l where l.id not in (select c.id from unnest(lines) c)
    ) x, unnest(array[x.l]) l
    order by row_number() over (order by l.id is distinct from error.line_id) > 10, l.date, l.occurred_at, l.number
    limit 10;
    if not found then
        return query values ('channel', 'none', null::numeric, null::numeric, null,
            case when error.subject = 'gross' then 'state' end, pay_base.message('no_line_side', 'on no statement'));
    end if;

    return query
    select 'schedule', null, s.amount, s.fee, s.currency, null, to_jsonb(s.terms)
    from payops.error_schedule(error.id) s;

    if payops.source_has('postings') then
        return query values ('ledger', case when fact.posted_on is null then 'none' else 'posted' end,
            case when fact.posted_on is not null then fact.posted end, null::numeric,
            coalesce(fact.currency, error.currency),
            case when error.subject <> 'ledger' then null when fact.posted_on is null then 'state' else 'amount' end,
            case when cardinality(fact.posted_on) > 1 then
                pay_base.message('postings', 'the sum of %s postings', cardinality(fact.posted_on)::text) end);
    end if;
end $$;

create or replace view payops.error_adjustments as
select e.id as error_id, a.id, a.created_at, a.ticket, a.resolution, a.covers, a.currency
from payops.error e
join payops.adjustment a on (a.ref, a.channel, a.kind, a.subject) = (e.ref, e.channel, e.kind, e.subject);

grant select on payops.errors, payops.pool, payops.error_adjustments to payops_viewer;
grant execute on function payops.error_sides(bigint) to payops_viewer;
