-- The worker's way to the source's outbox, through two optional functions of the contract.

create or replace function payops.has_outbox() returns boolean
language sql stable
return to_regprocedure('payops_source.claim_messages(integer)') is not null
   and to_regprocedure('payops_source.report_messages(text[], text[])') is not null;

do $$
begin
    execute format($sql$
        create or replace function payops.source_claim(integer)
        returns table (id text, topic text, created_at timestamptz, payload jsonb)
        language sql set search_path = pg_catalog, pg_temp as %L$sql$,
        case when payops.has_outbox() then
            'select m.id::text, m.topic::text, m.created_at, to_jsonb(m.payload)
            from payops_source.claim_messages($1) m'
        else 'select null::text, null::text, null::timestamptz, null::jsonb where false' end);
    execute format($sql$
        create or replace function payops.source_report(text[], text[]) returns setof text
        language sql set search_path = pg_catalog, pg_temp as %L$sql$,
        case when payops.has_outbox() then 'select d::text from payops_source.report_messages($1, $2) d'
        else 'select null::text where false' end);
end $$;

-- Leases up to `most` due messages. A body is the same at every attempt.
create or replace function payops.claim_webhooks(most integer) returns table (id text, body text)
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
begin
    perform payops.require_worker();
    return query
    select m.id, jsonb_build_object('type', m.topic, 'data', m.payload,
        'timestamp', to_char(m.created_at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'))::text
    from payops.source_claim(most) m;
end $$;

-- `results` is {id: null for a delivery, or what went wrong}. Returns how many messages died of it. Only those are
-- audited: deliveries are the platform's own traffic, and would hold up everyone who waits for the chain.
create or replace function payops.report_webhooks(results jsonb) returns integer
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
    ids text[];
    errors text[];
    effects payops.effect[];
begin
    perform payops.require_worker();
    select array_agg(r.key order by r.key), array_agg(r.value order by r.key) into ids, errors
    from jsonb_each_text(results) r;
    select array_agg(payops.effect('done', results -> d, null, '{"status": "dead"}', d)) into effects
    from payops.source_report(coalesce(ids, '{}'), coalesce(errors, '{}')) d;
    if effects is not null then
        perform payops.audit_append(payops.step('messages', 'give_up', null), effects);
    end if;
    return coalesce(cardinality(effects), 0);
end $$;

grant execute on function payops.has_outbox() to payops_viewer;
grant execute on function payops.claim_webhooks(integer), payops.report_webhooks(jsonb) to payops_worker;
