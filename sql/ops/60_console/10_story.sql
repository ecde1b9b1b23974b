-- The story of a payment: one timeline of everything that the system knows about an order, a refund or a payout.

-- A source's history is text. Its codes, and what the bundled core writes for most orders, can still be translated.
create or replace function payops.story_event(event text, detail text) returns jsonb
language sql stable
return case
    when event is null or detail is null then pay_base.message('story_state', '%s', coalesce(event, detail))
    when starts_with(detail, 'routed to ') then
        pay_base.message('story_routed', '%s, routed to %s', event, substr(detail, length('routed to ') + 1))
    when detail = 'its reservation was cancelled' then
        pay_base.message('story_released', '%s, its reservation was cancelled', event)
    else pay_base.message('story_event', '%s, %s', event, detail)
end;

-- A line of a story. `subject` is what it is about; `screen` and `ref` are where it leads.
create or replace function payops.story_of_record(kind text, id text)
returns table (at timestamptz, place integer, subject text, event jsonb, screen text, ref text)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    view_name constant text := payops.screen_of(kind);
    noun constant text := case kind when 'payment' then 'order' else kind end;
begin
    return query
    select h.created_at, 10, noun, payops.story_event(h.event, h.detail), view_name, id
    from payops.history_by_ref(array[id]) h
    where h.entity in (view_name, noun, kind);
    -- A source without history still knows when the record began and when it was paid.
    if not found then
        return query
        select m.at, 10, noun, m.event, view_name, id
        from (select o.created_at, o.paid_at from payops.orders_by_id(array[id]) o where kind = 'payment'
              union all
              select r.created_at, r.refunded_at from payops.refunds_by_id(array[id]) r where kind = 'refund'
              union all
              select p.created_at, p.paid_at from payops.payouts_by_id(array[id]) p where kind = 'payout') r,
             lateral (values (r.created_at, pay_base.message('story_created', 'created')),
                             (r.paid_at, pay_base.message('story_paid', 'paid'))) m (at, event)
        where m.at is not null;
    end if;

    return query
    select e.at, 30, case when e.source in (select c.name from payops.channel c) then 'channel' else 'evidence' end,
           e.says, null, e.source
    from payops.evidence_of(noun, id) e
    union all
    select m.created_at, 50, 'message',
           pay_base.message('story_message', '%s: %s%s', m.topic, coalesce(m.state, m.status),
                            case when m.state <> 'sent' then ', ' || m.last_error end),
           'messages', m.id
    from payops.messages_by_ref(array[id]) m
    union all
    select e.opened_at, 60, 'error',
           pay_base.message('story_error', '%s, difference %s: %s',
                            e.type, pay_base.money(e.difference, e.currency), e.state),
           'errors', e.id::text
    from payops.error e
    where e.ref = story_of_record.id and e.kind = story_of_record.kind
    union all
    select * from payops.story_of_rules(story_of_record.kind, story_of_record.id)
    union all
    select a.created_at, 80, 'audit',
           pay_base.message('story_audit', '%s by %s, %s: %s', a.action, a.actor, a.outcome, a.reason),
           'audit', a.id::text
    from payops.audit_entry a
    where a.ref = story_of_record.id and a.screen = view_name and a.reason is not null;
end
$$;

create or replace function payops.story(kind text, id text)
returns table (at timestamptz, subject text, event jsonb, screen text, ref text)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
    refunds constant text[] := array(select r.id from payops.refunds_by_order_id(array[id]) r where kind = 'payment');
    tickets constant text[] := array(select t.id from payops.ticket t where t.ref = any (refunds || story.id));
begin
    return query
    with reservation as (
        select * from payops.reservations_by_order_id(array[story.id]) where kind = 'payment'
        union all
        select * from payops.reservations_by_payout_id(array[story.id]) where kind = 'payout'
    ), flow as (
        select * from payops.flows_by_ref(refunds || tickets || story.id) with ordinality
    ), line (at, place, subject, event, screen, ref) as (
        select * from payops.story_of_record(kind, story.id)
        union all
        select s.at, s.place + 1, s.subject, s.event, s.screen, s.ref
        from unnest(refunds) refund, payops.story_of_record('refund', refund) s
        union all
        select r.created_at, 20, 'reservation',
               pay_base.message('story_hold', 'holds %s on %s',
                                pay_base.money(r.amount, r.currency), coalesce(a.name, r.account_id)),
               'reservations', r.id
        from reservation r left join lateral payops.accounts_by_id(array[r.account_id]) a on true
        union all
        select r.updated_at, 21, 'reservation', payops.story_event(coalesce(r.state, r.status), null),
               'reservations', r.id
        from reservation r where r.state is distinct from 'try'
        union all
        select f.created_at, case when f.ref = any (tickets) then 75 else 40 end, 'flow',
               to_jsonb(concat(case when f.amount > 0 then '+' end, pay_base.money(f.amount, f.currency), '  ',
                               coalesce(a.name, f.account_id))),
               'accounts', f.account_id
        from flow f left join lateral payops.accounts_by_id(array[f.account_id]) a on true
        union all
        select h.created_at, 70, 'ticket',
               case when h.remark ? 'args'
                   then pay_base.message('story_proposal', '%s by %s, %s: %s', h.action, h.actor,
                                         h.remark #>> '{args,0}', h.remark #>> '{args,1}')
                   else pay_base.message('story_ticket', '%s by %s%s', h.action, h.actor, ', ' || nullif(h.note, ''))
               end,
               'tickets', h.ticket
        from payops.ticket_history h where h.ticket = any (tickets)
    )
    select l.at, l.subject, l.event, l.screen,
           case when (l.screen, l.ref) <> (payops.entity_of(kind), story.id) then l.ref end
    from (select *, row_number() over () as n from line) l
    order by l.at, l.place, l.n;
end
$$;

grant execute on function payops.story(text, text) to payops_viewer;
