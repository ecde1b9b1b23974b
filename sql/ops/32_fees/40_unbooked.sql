-- The fees that a channel took and that no record carries, so that the ledger has not booked them. They are summed
-- for each day as they were charged, whatever a schedule says, and one ticket books the sum.

-- The client has counted the lines that have no row and whose records have no fee. The rules' `findings` have those
-- too, so they are taken off, and the sum is the same in whichever order the days are run. A fee waits with its line's
-- amount, since `complete` would book it with the record.
create or replace function payops.store_unbooked(channel text, kind text, refs text[], facts payops.record_fact[],
    lines payops.record_line[], findings payops.finding[])
returns void
language plpgsql set search_path = pg_catalog, pg_temp set enable_nestloop = off set enable_seqscan = off as $$
#variable_conflict use_variable
begin
    with settled as (
        select a.ref, a.subject from (select * from payops.adjustment a where a.ref = any (refs) offset 0) a
        where a.channel = channel and a.kind = kind
        group by 1, 2 having sum(a.covers) <> 0 or bool_or(a.resolution = 'reclassify')
    ), charged (ref, date, currency, amount) as (
        select f.ref, f.date, f.currency, f.difference
        from unnest(findings) f left join settled s on (s.ref, s.subject) = (f.ref, f.subject)
        where f.target = 'fee' and (f.subject is null or s.ref is not null)
        union all
        select l.ref, l.date, l.fee_currency, -l.fee
        from (
            select l.*, payops.line_address(l.id) as address
            from unnest(lines) l join unnest(facts) r on r.ref = l.ref
            where r.paid and r.fee is null and l.fee <> 0
            offset 0
        ) l
        where not exists (
            select from payops.line p
            where (p.delivery_id, p.partition, p.place)
                = ((l.address).delivery_id, (l.address).partition, (l.address).place)
            offset 0)
    ), pair as materialized (
        select k.id, w.*
        from (select c.ref, c.date, c.currency, sum(c.amount) as amount from charged c group by 1, 2, 3) w
        full join (
            select * from (select * from payops.unbooked_item i where i.ref = any (refs) offset 0) i
            where i.channel = channel and i.kind = kind
        ) k on (k.ref, k.date, k.currency, k.amount) = (w.ref, w.date, w.currency, w.amount)
        where k.id is null or w.ref is null
    ), gone as (
        delete from payops.unbooked_item i where i.id = any (array(select p.id from pair p where p.ref is null))
    )
    insert into payops.unbooked_item (channel, date, kind, ref, amount, currency)
    select channel, p.date, kind, p.ref, p.amount, p.currency from pair p where p.id is null and p.amount <> 0;
end $$;

-- While the source has not answered, a booking counts as made.
create or replace view payops.unbooked_fees as
select b.id || '/' || u.currency as id, b.channel, b.date,
    case when u.charged = u.booked then 'booked' else 'open' end as state,
    payops.scaled(u.charged, c.decimals) as charged, payops.scaled(u.booked, c.decimals) as booked,
    payops.scaled(u.charged - u.booked, c.decimals) as remaining, u.currency, b.id as batch_id
from payops.batch b
cross join lateral (
    select x.currency, sum(x.charged) as charged, sum(x.booked) as booked
    from (
        select t.currency, t.unbooked, 0 from payops.batch_total t where t.batch_id = b.id and t.unbooked <> 0
        union all
        select i.currency, i.amount, 0 from payops.unbooked_item i where (i.channel, i.date) = (b.channel, b.date)
        union all
        select k.currency, 0, k.amount from payops.fee_booking k join payops.ticket t on t.id = k.ticket
        where k.batch_id = b.id and t.state in ('executing', 'adjusted') and t.reversed_by is null
    ) x (currency, charged, booked)
    group by x.currency having sum(x.charged) <> 0 or sum(x.booked) <> 0
) u
left join pay_base.currency c on c.code = u.currency collate "C";

-- All fields are null if there is none.
create or replace function payops.unbooked_day(id text) returns payops.unbooked_fees
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    batch constant bigint := payops.number_in(split_part(id, '/', 1));
begin
    return (select u from payops.unbooked_fees u where u.batch_id = batch and u.id = unbooked_day.id);
end $$;

create or replace function payops.draft_fee_booking(step payops.step) returns payops.proposal
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    day constant payops.unbooked_fees := payops.unbooked_day(step.id);
    draft payops.proposal;
begin
    if day.id is null then
        perform payops.refuse_missing(step.id, step.screen);
    elsif day.remaining = 0 then
        perform pay_base.refuse('fees_all_booked', 'The fees of %s on %s are booked already.', day.channel,
            payops.day_span(day.date, day.date));
    end if;
    draft.resolution := 'book_fee';
    draft.reason := step.reason;
    draft.args := jsonb_build_object('day', day.id, 'amount', day.remaining::text);
    draft.summary := pay_base.message('book_fees', 'Book %s of fees that %s took on %s and no record carries.',
        pay_base.money(day.remaining, day.currency), day.channel, payops.day_span(day.date, day.date));
    draft.channels := array[day.channel];
    draft.concerns := day.date;
    draft.totals := jsonb_build_object(day.currency, abs(day.remaining));
    draft.acts := jsonb_build_array(jsonb_set(payops.journal_act('accounts', 'platform', 'adjustment', day.channel,
        day.currency, day.remaining, '{"role": "fees"}', '{"role": "receivable"}'), '{args,flow_kind}', '"fee"'));
    return draft;
end $$;

create or replace function payops.weigh_fee_bookings(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (
        select jsonb_object_agg(t.currency, t.amount)
        from (
            select u.currency, sum(abs(u.remaining)) as amount from unnest(step.ids) i, payops.unbooked_day(i) u
            where u.id is not null group by 1
        ) t);
end $$;

create or replace function payops.preview_fee_booking(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    draft constant payops.proposal := payops.draft_fee_booking(step);
begin
    return payops.preview_draft(draft, payops.record_key('unbooked_fees', step.id), step.totals)
        || jsonb_build_object('expected', draft.args -> 'amount', 'recommended', true);
end $$;

create or replace function payops.perform_fee_booking(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    draft constant payops.proposal := payops.draft_fee_booking(step);
begin
    if draft.args ->> 'amount' is distinct from step.expected then
        return payops.changed_meanwhile(step.id);
    end if;
    return payops.opened(payops.open_proposed('unbooked_fees', step.id, payops.tried(draft),
        payops.record_key('unbooked_fees', step.id), payops.approvals_for(step.totals)));
end $$;

-- The approver sees who summed the fees, and how many of them the schedule disputes.
create or replace function payops.preview_booking_ticket(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    day constant payops.unbooked_fees := payops.unbooked_day(step.args ->> 'day');
    seen constant jsonb := payops.preview_proposed_acts(step);
begin
    return seen || jsonb_build_object('notes', coalesce(nullif(seen -> 'notes', 'null'), '[]') || to_jsonb(array(
        select pay_base.message('fees_summed', 'The day was last checked by %s.', r.run_by)
        from payops.batch b join payops.run r on r.id = b.run_id where b.id = day.batch_id
        union all
        select pay_base.message('fees_disputed', 'Fees of that day that are off their schedule, and still open: %s.',
            count(*)::text)
        from payops.error e
        where (e.channel, e.date, e.state, e.subject) = (day.channel, day.date, 'open', 'schedule')
        having count(*) > 0)));
end $$;

create or replace function payops.perform_booking_ticket(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    day constant payops.unbooked_fees := payops.unbooked_day(step.args ->> 'day');
begin
    if day.remaining is distinct from (step.args ->> 'amount')::numeric then
        return payops.facts_changed();
    end if;
    insert into payops.fee_booking values (step.id, day.batch_id, day.remaining, day.currency);
    return payops.perform_proposed_acts(step);
end $$;

call payops.register_ticket_type('unbooked_fees', 'payops.preview_booking_ticket', 'payops.perform_booking_ticket');
call payops.register_action('unbooked_fees', 'book', '{operator,oncall}', 'payops.preview_fee_booking',
    'payops.perform_fee_booking', weigh => 'payops.weigh_fee_bookings');

grant select on payops.unbooked_fees to payops_viewer;
