-- The record that an error is about.

-- The order, refund or payout that an error is about, or null.
create or replace function payops.record_of(kind text, ref text) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    keys text[] collate "default" := array[ref]; -- an error's ref is "C", which the source's index is not
begin
    if kind = 'payment' then
        return (select to_jsonb(o) || jsonb_build_object('paid', o.state = any (payops.paid_states()))
            from payops.orders_by_id(keys) o);
    elsif kind = 'refund' then
        return (select to_jsonb(r) || jsonb_build_object('paid', r.state = 'succeeded')
            from payops.refunds_by_id(keys) r);
    elsif kind = 'payout' then
        return (select to_jsonb(p) || jsonb_build_object('paid', p.state = 'succeeded')
            from payops.payouts_by_id(keys) p);
    end if;
    return null;
end $$;

create or replace function payops.entity_of(kind text) returns text
language sql immutable
return coalesce(payops.screen_of(kind), 'accounts');

create or replace function payops.record_key(kind text, ref text) returns text
language sql immutable
return kind || '/' || ref;

-- Each cash line is money of its own, so several under one number can be in review together.
create or replace function payops.record_key(error payops.error) returns text
language sql immutable
return payops.record_key(error.kind, error.ref collate "default")
    || case when payops.cash_type(error.subject) is null then '' else '/' || error.channel || '/' || error.subject end;

create or replace function payops.stuck_record_of(error payops.error) returns payops.stuck_record
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return payops.stuck_record_of(case error.kind when 'payment' then 'order' else error.kind end,
        error.ref collate "default");
end $$;

-- A record that the source has been asked to settle still looks unsettled, and its money must not be booked meanwhile.
create or replace function payops.settling_refusal(r payops.stuck_record) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return case when (payops.unanswered_request(payops.entity_view(r.entity), r.ref)).id is not null
        or (select t.state from payops.ticket t where t.id = payops.live_override(r)) = 'executing'
    then payops.settling(r.ref) end;
end $$;

create or replace function payops.facts_of(error payops.error, record jsonb) returns jsonb
language sql stable
return jsonb_build_object('error', payops.error_facts(error), 'paid', record -> 'paid');
