-- Plans. Whatever changes a status is first planned, by a function that writes nothing and refuses what may not be;
-- the plan is then either applied or shown. So a preview cannot differ from the act.
--
-- Rows are locked in this order: request, user, order or payout, breaker, global transaction, message, accounts,
-- doubts. The lock on an order also covers its refunds, that on an order or payout its global transaction, and that on
-- a global transaction its reservations.

create or replace function pay.refuse_unknown(entity text, id text) returns void
language sql stable
return pay_base.refuse('record_unknown', 'There is no "%s" among the %s.', coalesce(id, ''), entity);

-- Locks what guards a record, if there is such a record.
create or replace function pay.lock_record(entity text, id text) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    home smallint := pay.shard_of(id);
    order_id text;
    payout_id text;
    xid text;
begin
    case entity
        when 'orders' then
            order_id := id;
        when 'refunds' then
            select r.order_id into order_id from pay.refund r where r.id = id and r.shard = home;
        when 'payouts' then
            payout_id := id;
        when 'reservations' then
            select r.order_id, r.payout_id, r.xid into order_id, payout_id, xid from pay.reservation r
            where r.id = id and r.shard = home;
        when 'messages' then
            perform from pay.message m where m.id = id and m.shard = home for no key update;
        when 'accounts' then
            perform from pay.account a where a.id = id and a.shard = home for no key update;
        else
            null;
    end case;
    if order_id is not null then
        perform from pay.order o where o.id = order_id and o.shard = home for no key update;
    elsif payout_id is not null then
        perform from pay.payout p where p.id = payout_id and p.shard = home for no key update;
    elsif xid is not null then
        perform from pay.global_transaction t where t.id = xid and t.shard = home for no key update;
    end if;
end $$;

-- Nulls if there is no such record.
create or replace function pay.record_state(entity text, id text, out status text, out version integer)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    home smallint := pay.shard_of(id);
begin
    case entity
        when 'orders' then
            select r.status, r.version into status, version from pay.order r where r.id = id and r.shard = home;
        when 'refunds' then
            select r.status, r.version into status, version from pay.refund r where r.id = id and r.shard = home;
        when 'payouts' then
            select r.status, r.version into status, version from pay.payout r where r.id = id and r.shard = home;
        when 'reservations' then
            select r.status, r.version into status, version from pay.reservation r where r.id = id and r.shard = home;
        when 'messages' then
            select r.status, r.version into status, version from pay.message r where r.id = id and r.shard = home;
        when 'accounts' then
            select r.status, r.version into status, version from pay.account r where r.id = id and r.shard = home;
        else
            null;
    end case;
end $$;

-- Adds a change of status to the plan, if pay.transition has it.
create or replace function pay.plan_change(
    plan pay.plan, entity text, id text, from_status text, to_status text, detail text default null
) returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    transition pay.transition;
begin
    select * into transition from pay.transition t
    where t.entity = entity and t.from_status = from_status and t.to_status = to_status;
    if not found then
        perform pay_base.refuse('transition_refused', '%s is %s, and cannot become %s.', id, from_status, to_status);
    elsif transition.needs_ticket and plan.ticket is null then
        perform pay_base.refuse('ticket_needed', '%s is %s. Only an approved ticket can make it %s.',
            id, from_status, to_status);
    end if;
    plan.changes := plan.changes || (
        entity, id, from_status, to_status, transition.topic,
        nullif(concat_ws('; ', detail, 'ticket ' || plan.ticket), '')
    )::pay.change;
    return plan;
end $$;

-- The same for a record of which nothing else changes. The plan stays empty if it has that status already.
create or replace function pay.plan_status(
    plan pay.plan, entity text, id text, to_status text, detail text default null
) returns pay.plan
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    status text := (pay.record_state(entity, id)).status;
begin
    if status is null then
        perform pay.refuse_unknown(entity, id);
    elsif status = to_status then
        return plan;
    end if;
    return pay.plan_change(plan, entity, id, status, to_status, detail);
end $$;

create or replace function pay.is_empty(plan pay.plan) returns boolean
language sql immutable parallel safe
return (plan).changes is null and (plan).legs is null and (plan).decision is null;

create or replace function pay.note(entity text, ref text, event text, detail text) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    number bigint := nextval('pay.history_number');
    home smallint := pay.shard_of(ref);
    at timestamptz := pay_base.now();
begin
    insert into pay.history (id, shard, created_at, entity, ref, event, detail)
    values (number, home, at, entity, ref, event, detail);
end $$;

-- Puts the message that announces a change of an order, refund or payout in the outbox.
create or replace function pay.announce(plan pay.plan, change pay.change) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    home smallint := pay.shard_of(change.id);
    message_id text := pay.new_id('M', home);
    at timestamptz := pay_base.now();
    payment pay.order := plan.payment;
    payout pay.payout := plan.payout;
    body jsonb := case change.entity
        when 'payouts' then jsonb_build_object(
            'id', change.id, 'status', change.to_status, 'payout_no', payout.payout_no, 'period', payout.period,
            'account_id', payout.account_id, 'linked_id', payout.linked_id, 'amount', payout.amount::text,
            'currency', payout.currency)
        else jsonb_build_object(
            'id', change.id, 'status', change.to_status, 'order_id', payment.id,
            'merchant_order_no', payment.merchant_order_no, 'payer', payment.payer, 'payee', payment.payee,
            'amount', coalesce((plan.refund).amount, payment.amount)::text, 'currency', payment.currency)
    end;
begin
    insert into pay.message (id, shard, created_at, updated_at, next_at, version, attempts, status, ref, topic, payload)
    values (message_id, home, at, at, at, 1, 0, 'pending', change.id, change.topic, body);
end $$;

-- The locks make this impossible; it stands between a caller that forgot one and a double posting.
create or replace function pay.require_unchanged(unchanged boolean, id text) returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if not unchanged then
        raise exception '% changed while it was being updated', id using errcode = 'serialization_failure';
    end if;
end $$;

create or replace function pay.apply_change(plan pay.plan, change pay.change) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    home smallint := pay.shard_of(change.id);
    at timestamptz := pay_base.now();
    unchanged boolean := true;
begin
    case change.entity
        when 'reservations' then
            update pay.reservation r set status = change.to_status, version = r.version + 1, updated_at = at
            where r.id = change.id and r.shard = home and r.status = change.from_status;
            unchanged := found;
        when 'accounts' then
            update pay.account a set status = change.to_status, version = a.version + 1, updated_at = at
            where a.id = change.id and a.shard = home and a.status = change.from_status;
            unchanged := found;
        when 'messages' then
            update pay.message m
            set status = change.to_status, version = m.version + 1, updated_at = at,
                next_at = case when change.to_status = 'pending' then at end,
                attempts = case when change.to_status = 'pending' then 0 else m.attempts + 1 end
            where m.id = change.id and m.shard = home and m.status = change.from_status;
            unchanged := found;
        else
            -- pay.apply writes an order, refund or payout once, however many steps it takes.
            null;
    end case;
    perform pay.require_unchanged(unchanged, change.id);
    perform pay.note(change.entity, change.id, change.from_status || ' → ' || change.to_status, change.detail);
    if change.topic is not null then
        perform pay.announce(plan, change);
    end if;
end $$;

-- The journal was `dated` later than the plan's time, by the seal or by a posting that got ahead of it. What the plan
-- dated by our own clock follows it, so that both lie in one day. A time that a channel gave stays the channel's.
create or replace function pay.follow_journal(plan pay.plan, journal bigint, at timestamptz, dated timestamptz)
returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    payment pay.order := plan.payment;
    refund pay.refund := plan.refund;
    posting pay.posting;
begin
    if refund.charged = 0 and refund.refunded_at = at then
        update pay.refund r set refunded_at = dated, updated_at = dated
        where r.id = refund.id and r.shard = refund.shard;
    elsif refund.id is null and payment.charged = 0 and payment.paid_at = at and plan.ticket is null then
        update pay.order o set paid_at = dated, updated_at = dated where o.id = payment.id and o.shard = payment.shard;
    elsif 'repost' in (select l.kind from unnest(plan.legs) l) then
        foreach posting in array coalesce(plan.postings, '{}') loop
            update pay.posting p set posted_at = dated
            where p.ref = posting.ref and p.journal_id = journal and p.shard = posting.shard;
        end loop;
    end if;
end $$;

-- The caller holds the locks of pay.lock_record, and took them before it made the plan.
create or replace function pay.apply(plan pay.plan) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    at timestamptz := pay_base.now();
    payment pay.order := plan.payment;
    refund pay.refund := plan.refund;
    payout pay.payout := plan.payout;
    home smallint;
    change pay.change;
    posting pay.posting;
    journal bigint;
    dated timestamptz;
begin
    if pay.is_empty(plan) then
        return;
    end if;
    if payment.id is not null then
        update pay.order o
        set status = payment.status, channel = payment.channel, channel_ref = payment.channel_ref, fee = payment.fee,
            paid_at = payment.paid_at, refunded = payment.refunded, clawed_back = payment.clawed_back,
            adjusted = payment.adjusted, merchant_fee = payment.merchant_fee, taken_back = payment.taken_back,
            version = o.version + 1, updated_at = at
        where o.id = payment.id and o.shard = payment.shard and o.version = payment.version;
        perform pay.require_unchanged(found, payment.id);
    end if;
    if refund.id is not null then
        update pay.refund r
        set status = refund.status, channel_ref = refund.channel_ref, fee = refund.fee,
            refunded_at = refund.refunded_at, adjusted = refund.adjusted, overpaid = refund.overpaid,
            version = r.version + 1, updated_at = at
        where r.id = refund.id and r.shard = refund.shard and r.version = refund.version;
        perform pay.require_unchanged(found, refund.id);
    end if;
    if payout.id is not null then
        update pay.payout p
        set status = payout.status, channel_ref = payout.channel_ref, fee = payout.fee, paid_at = payout.paid_at,
            sent_at = payout.sent_at, adjusted = payout.adjusted, returned = payout.returned,
            version = p.version + 1, updated_at = at
        where p.id = payout.id and p.shard = payout.shard and p.version = payout.version;
        perform pay.require_unchanged(found, payout.id);
    end if;
    if plan.decision is not null then
        home := pay.shard_of(plan.xid);
        update pay.global_transaction t set decision = plan.decision, decided_at = at
        where t.id = plan.xid and t.shard = home and t.decision is null;
        perform pay.require_unchanged(found, plan.xid);
    end if;
    foreach change in array coalesce(plan.changes, '{}') loop
        perform pay.apply_change(plan, change);
    end loop;
    if plan.legs is not null then
        journal := nextval('pay.journal_number');
        foreach posting in array coalesce(plan.postings, '{}') loop
            posting.journal_id := journal;
            insert into pay.posting values (posting.*);
        end loop;
        dated := pay.post_journal(journal, plan.legs, plan.memo);
        if dated > at then
            perform pay.follow_journal(plan, journal, at, dated);
        end if;
    end if;
    if refund.id is not null or payout.id is not null then
        perform pay.follow_doubts(plan);
    end if;
end $$;
