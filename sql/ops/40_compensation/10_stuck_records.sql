-- The kinds of record that can get stuck, and the ids by which compensation knows them.

-- A source may number its orders, refunds and reservations alike, so the entity is part of the id. The mark between
-- them is no colon, which a filter would read as a field's name.
create or replace function payops.stuck_id(entity text, ref text) returns text
language sql immutable
return entity || '/' || ref;

create or replace function payops.stuck_entities() returns text[]
language sql immutable
return array['order', 'refund', 'payout', 'reservation', 'message'];

-- Those that a channel carries out, and can be asked about.
create or replace function payops.channel_entities() returns text[]
language sql immutable
return array['order', 'refund', 'payout'];

-- The source's view, which is also the screen.
create or replace function payops.entity_view(entity text) returns text
language sql immutable
return entity || 's';

-- What statements and errors call it.
create or replace function payops.entity_kind(entity text) returns text
language sql immutable
return case entity when 'order' then 'payment' else entity end;

create or replace function payops.stuck_state(entity text) returns text
language sql immutable
return case entity when 'reservation' then 'try' when 'message' then 'dead' else 'processing' end;

create or replace function payops.action_entities(action text) returns text[]
language sql immutable
return case
    when action in ('confirm', 'cancel') then array['reservation']
    when action in ('succeed', 'fail', 'query') then payops.channel_entities()
    when action = 'close' then array['order', 'payout']
    when action = 'resend' then array['refund', 'payout']
    when action = 'retry' then array['message']
    when action = 'override' then payops.channel_entities() || array['reservation']
end;

create or replace function payops.for_the_worker(action text) returns boolean
language sql immutable
return action in ('query', 'close', 'resend');

-- Whether a record in this state is where the action would take it.
create or replace function payops.action_reached(action text, state text) returns boolean
language sql immutable
return coalesce(case action
    when 'succeed' then state = any (payops.paid_states())
    when 'fail' then state in ('failed', 'closed')
    when 'confirm' then state = 'confirmed'
    when 'cancel' then state = 'cancelled'
    when 'retry' then state in ('pending', 'sent')
end, false);

-- Every field is null where the source has no such record. Planning a look-up of one key costs more than running it.
create or replace function payops.stuck_record_of(entity text, ref text) returns payops.stuck_record
language plpgsql stable set search_path = pg_catalog, pg_temp set plan_cache_mode = force_generic_plan as $$
declare
    r payops.stuck_record;
    refs text[] collate "default" := array[ref]; -- another collation would keep the finder off its index
begin
    case entity
    when 'order' then
        select s.id, s.state, s.status, s.version, s.created_at, s.amount, s.currency, s.charged, s.channel
        into r.ref, r.state, r.status, r.version, r.created_at, r.amount, r.currency, r.charged, r.channel
        from payops.orders_by_id(refs) s;
    when 'refund' then
        select s.id, s.state, s.status, s.version, s.created_at, s.amount, s.currency, s.charged, s.channel, s.order_id
        into r.ref, r.state, r.status, r.version, r.created_at, r.amount, r.currency, r.charged, r.channel, r.order_id
        from payops.refunds_by_id(refs) s;
    when 'payout' then
        select s.id, s.state, s.status, s.version, s.created_at, s.amount, s.currency, s.charged, s.channel,
            s.account_id
        into r.ref, r.state, r.status, r.version, r.created_at, r.amount, r.currency, r.charged, r.channel, r.account_id
        from payops.payouts_by_id(refs) s;
    when 'reservation' then
        select s.id, s.state, s.status, s.version, s.created_at, s.amount, s.currency, s.xid, s.order_id, s.deadline,
            s.decision
        into r.ref, r.state, r.status, r.version, r.created_at, r.amount, r.currency, r.xid, r.order_id, r.deadline,
            r.decision
        from payops.reservations_by_id(refs) s;
    when 'message' then
        select s.id, s.state, s.status, s.version, s.created_at, s.attempts::text, s.last_error
        into r.ref, r.state, r.status, r.version, r.created_at, r.attempts, r.last_error
        from payops.messages_by_id(refs) s;
    else
        null;
    end case;
    r.entity := case when r.ref is not null then entity end;
    return r;
end $$;

-- The record that a person means. A plain number may be given for an id: of the records that bear it, one that the
-- action is for comes first, and then one that is stuck. A tie is refused, never guessed at.
create or replace function payops.stuck_target(id text, action text) returns payops.stuck_record
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    named payops.stuck_record := payops.stuck_record_of(split_part(id, '/', 1), substr(id, strpos(id, '/') + 1));
    meant payops.stuck_record[];
begin
    if named.ref is not null and strpos(id, '/') > 0 then
        return named;
    end if;
    meant := array(
        select r from unnest(payops.stuck_entities()) e, payops.stuck_record_of(e, id) r
        where r.ref is not null
        order by r.entity = any (payops.action_entities(action)) desc,
            r.state is not distinct from payops.stuck_state(r.entity) desc
        fetch first 1 row with ties);
    if cardinality(meant) = 0 then
        perform payops.refuse_missing(id, 'records');
    elsif cardinality(meant) > 1 then
        perform pay_base.refuse('ambiguous_id', 'Several records have the number %s. Name one of: %s.', id,
            (select string_agg(payops.stuck_id(m.entity, m.ref), ', ' order by m.entity) from unnest(meant) m));
    end if;
    return meant[1];
end $$;

-- What a person saw. It names the record too, in case a plain number has come to mean another.
create or replace function payops.stuck_expected(r payops.stuck_record) returns text
language sql stable
return concat_ws('/', payops.stuck_id(r.entity, r.ref), r.status, r.version);

-- The reservations whose fate is tied to this record's: an order's or payout's, or those of its transaction.
create or replace function payops.branches_of(r payops.stuck_record) returns setof payops.source_reservations
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    own payops.source_reservations[];
begin
    if r.xid is not null then
        return query select * from payops.reservations_by_xid(array[r.xid]);
    elsif r.entity = 'reservation' then
        return query select * from payops.reservations_by_id(array[r.ref]);
    elsif r.entity in ('order', 'payout') then
        own := case r.entity
            when 'order' then array(select b from payops.reservations_by_order_id(array[r.ref]) b)
            else array(select b from payops.reservations_by_payout_id(array[r.ref]) b) end;
        if cardinality(own) > 0 then
            return query
            select * from unnest(own) b where b.xid is null
            union all
            select * from payops.reservations_by_xid(array(select b.xid from unnest(own) b));
        end if;
    end if;
end $$;
