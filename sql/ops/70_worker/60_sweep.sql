-- The sweep: the worker takes the action that `stuck` recommends to on-call, through the same function, where
-- payops.repair lets it. It has no rules of evidence of its own.

-- Brings payops.overdue into line with `stuck`. A row that is in use is left for the next time.
create or replace function payops.note_overdue() returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
begin
    perform payops.require_worker();
    perform pg_advisory_xact_lock(hashtext('payops overdue'), 0);
    -- A full join is never a nested loop, however wrong the statistics are after an outage.
    with differing as materialized (
        select coalesce(s.entity, o.entity) as entity, coalesce(s.ref, o.ref) as ref, s.channel, s.since,
            o.ref is null as is_new
        from (select k.entity, k.ref, k.channel, k.since from payops.stuck k where k.entity <> 'message') s
        full join payops.overdue o on (o.ref, o.entity) = (s.ref, s.entity)
        where s.ref is null or o.ref is null or o.channel is distinct from s.channel
    ), gone as (
        delete from payops.overdue o where o.ctid = any (array(
            select x.ctid from differing d, lateral (
                select x.ctid from payops.overdue x where (x.ref, x.entity) = (d.ref, d.entity)
                for update skip locked) x
            where not d.is_new))
    )
    insert into payops.overdue (entity, ref, channel, since, ask_at, weigh_at)
    select d.entity, d.ref, d.channel, d.since, case when d.entity <> 'reservation' then pay_base.now() end,
        pay_base.now()
    from differing d where d.is_new
    on conflict do nothing;
end $$;

-- The repairs that the recommended action would be. A record may be paid by an answer and by a statement alike.
create or replace function payops.repairs_meant(r payops.stuck_record, ruling payops.ruling) returns text[]
language sql stable
return case
    when ruling.recommended = 'cancel' and ruling.brief ->> 'code' = 'expired' then '{cancel_expired}'
    when ruling.recommended in ('confirm', 'cancel') then '{finish_decided}'
    when ruling.recommended = 'succeed' then array(
        select case t.origin when 'answer' then 'succeed_paid' when 'statement' then 'succeed_listed' end
        from payops.testimony_of(r) t where t.says = 'paid')
    when ruling.recommended = 'fail' then '{fail_unpaid}'
    when r.entity = 'payout' then case ruling.recommended when 'resend' then array['resend_payout'] end
    when ruling.recommended = 'close' then '{close_unknown}'
    when ruling.recommended = 'resend' then '{resend_unknown}'
end;

-- An amount that the source does not show may be any amount. The fee is posted on the channel's word alone.
create or replace function payops.below_threshold(r payops.stuck_record, ruling payops.ruling) returns boolean
language sql stable
return r.amount is not null and r.currency is not null
    and payops.approvals_for(payops.override_totals(array[r])) = 1
    and not payops.reaches_threshold((ruling.proof ->> 'fee')::numeric, r.currency);

-- The automatic repair that covers what the ruling recommends, or null. The worker leaves alone a record on which a
-- person has a proposal, and asks for nothing a second time that was queued and then came to nothing.
create or replace function payops.repair_due(r payops.stuck_record, ruling payops.ruling) returns text
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    meant text[] := payops.repairs_meant(r, ruling);
    chosen text;
begin
    if meant is null or not (payops.source_writable() or payops.for_the_worker(ruling.recommended))
        or payops.live_override(r) is not null
        or payops.holds_refusal(payops.record_key(payops.entity_kind(r.entity), r.ref)) is not null
        or exists (
            select from payops.audit_entry a
            where a.ref = r.ref and a.screen = payops.entity_view(r.entity) and a.outcome = 'queued'
                and a.action = ruling.recommended)
    then
        return null;
    end if;
    -- The lock makes an approval that switches it off wait for this one, and stop the next.
    select p.name into chosen from payops.repair p
    where p.name = any (meant) and (p.mode = 'on' or (p.mode = 'limited' and payops.below_threshold(r, ruling)))
    order by p.position limit 1 for share;
    return chosen;
end $$;

-- Weighs a record and, if a repair is due, does it. `step` is null where none was.
create or replace function payops.repair_record(o payops.overdue, out step payops.step, out effect payops.effect)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    r payops.stuck_record;
    ruling payops.ruling;
    repair text;
begin
    perform payops.lock_books_of(payops.stuck_record_of(o.entity, o.ref));
    r := payops.stuck_record_of(o.entity, o.ref);
    ruling := payops.ruling_on(r);
    repair := payops.repair_due(r, ruling);
    if repair is not null then
        step := payops.step('stuck', ruling.recommended,
            jsonb_build_object('reason', 'automatic repair', 'repair', repair), gen_random_uuid());
        step.id := payops.stuck_id(r.entity, r.ref);
        step.expected := payops.stuck_expected(r);
        effect := payops.perform_compensation(step);
    end if;
end $$;

-- Only what has been heard of can be repaired, and that is far quicker to see than a ruling.
create or replace function payops.worth_weighing(o payops.overdue) returns boolean
language sql stable
return o.entity = 'reservation' or payops.has_indexed_line(o.ref) or exists (
    select from payops.channel_answer a
    where a.ref = o.ref and a.entity = o.entity and a.answer not in ('pending', 'no_answer'));

-- Weighs up to 100 records that are due, and stops at the first that it acts on: one transaction moves one record's
-- money, so it takes its locks in the order that a payment does. No row means that nothing is due; `outcome` is null
-- where nothing was done.
create or replace function payops.sweep_next() returns table (id text, outcome text, message jsonb)
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off set enable_seqscan = off
set plan_cache_mode = force_generic_plan as $$
declare
    patience text := current_setting('lock_timeout');
    again constant timestamptz := pay_base.now() + interval '1 minute';
    o payops.overdue;
    step payops.step;
    effect payops.effect;
    tried record;
    detail text;
begin
    perform payops.require_worker();
    perform payops.require_read_committed();
    for n in 1 .. 100 loop
        select * into o from payops.overdue x where x.weigh_at <= pay_base.now()
        order by x.weigh_at, x.since limit 1 for no key update skip locked;
        if not found then
            return query select null::text, null::text, null::jsonb where n > 1;
            return;
        end if;
        update payops.overdue x set weigh_at = again where (x.ref, x.entity) = (o.ref, o.entity);
        exit when payops.worth_weighing(o);
    end loop;

    perform set_config('lock_timeout', '500ms', true);
    begin
        tried := payops.repair_record(o);
        step := tried.step;
        effect := tried.effect;
    exception
        when lock_not_available or deadlock_detected then
            -- Most likely a reconciliation holds the channel's books. Other channels need not wait for it.
            update payops.overdue x set weigh_at = pay_base.now() + interval '10 seconds'
            where x.ctid = any (array(
                select y.ctid from payops.overdue y
                where (y.channel = o.channel and y.weigh_at <= pay_base.now()) or (y.ref, y.entity) = (o.ref, o.entity)
                for no key update skip locked));
        when others then
            -- One record that the source chokes on must not stand in the way of the rest.
            get stacked diagnostics detail = pg_exception_detail;
            step := payops.step('stuck', 'repair', '{"reason": "automatic repair"}');
            effect := payops.effect('refused',
                case sqlstate when 'PY001' then coalesce(nullif(detail, '')::jsonb, to_jsonb(sqlerrm))
                    else to_jsonb(sqlerrm) end,
                screen => payops.entity_view(o.entity), ref => o.ref);
    end;
    perform set_config('lock_timeout', patience, true);

    if effect.outcome = 'refused' then
        update payops.overdue x set setbacks = o.setbacks + 1, weigh_at = pay_base.now() + payops.back_off(o.setbacks)
        where (x.ref, x.entity) = (o.ref, o.entity);
    end if;
    if effect.outcome in ('done', 'queued', 'refused') then
        perform payops.audit_append(step, array[effect]);
    end if;
    return query select payops.stuck_id(o.entity, o.ref), effect.outcome, effect.message;
end $$;

-- A minute at first, and doubling up to six hours.
create or replace function payops.back_off(times integer) returns interval
language sql immutable
return least(interval '1 minute' * 2 ^ least(times, 10), interval '6 hours');

grant execute on function payops.note_overdue(), payops.sweep_next() to payops_worker;
