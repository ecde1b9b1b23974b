-- Writes the functions through which the rest of payops reaches the source, to fit the source as it is now. That keeps
-- all other SQL static. Unlike views, functions leave a team free to drop and redefine its own.

-- The body of payops.VIEW_by_COLUMN(keys text[]), which finds nothing where the source lacks the view or the column.
create or replace function payops.finder_body(view_name text, column_name text) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    query constant text := format('select %s from payops_source.%I s where ', payops.source_columns(view_name), view_name);
    test constant text := payops.source_key_test(view_name, column_name, '$1');
    body text;
begin
    if payops.is_cluster() and payops.source_has(view_name, replace(column_name, 'state', 'status')) then
        body := format('return query select %s from payops_source.find(null::payops_source.%I, %L, $1) s;',
                       payops.source_columns(view_name), view_name, replace(column_name, 'state', 'status'));
    elsif column_name = 'state' and payops.source_has(view_name, 'status') then
        body := format('return query execute %L || payops.source_state_test(%L, $1);', query, view_name);
    elsif test = 'false' then
        body := 'perform $1;';
    elsif column_name = 'id' and payops.source_has(view_name, 'shard') and to_regproc('payops_source.shard_of') is not null then
        body := format('declare shards integer[] := array(select distinct payops_source.shard_of(k) from unnest($1) k);
                        begin return query %s and s.shard = any (shards); end;', query || test);
    else
        body := format('return query %s;', query || test);
    end if;
    return format('begin %s end', body);
end
$$;

create or replace function payops.finders() returns table (view_name text, column_name text)
language sql immutable set search_path = pg_catalog, pg_temp as $$
    select split_part(finder, '.', 1), split_part(finder, '.', 2) from unnest('{
        orders.id, orders.channel_ref, orders.trace_id, orders.state,
        refunds.id, refunds.order_id, refunds.channel_ref, refunds.state,
        payouts.id, payouts.channel_ref, payouts.state,
        accounts.id, flows.ref, postings.ref,
        reservations.id, reservations.xid, reservations.order_id, reservations.payout_id, reservations.state,
        messages.id, messages.ref, messages.state, history.ref, conflicts.ref
    }'::text[]) finder
$$;

do $$
declare
    f record;
begin
    for f in select * from payops.finders() loop
        execute format('create or replace function payops.%I(text[]) returns setof payops.%I
                        language plpgsql stable rows 10 set search_path = pg_catalog, pg_temp as %L',
                       f.view_name || '_by_' || f.column_name, 'source_' || f.view_name,
                       payops.finder_body(f.view_name, f.column_name));
    end loop;
    -- Conflicts are few, and are also read whole. They are converted apart, as a cluster's workers could not.
    execute format('create or replace function payops.all_conflicts() returns setof payops.source_conflicts
                    language plpgsql stable set search_path = pg_catalog, pg_temp as %L',
        case when payops.source_has('conflicts') then format(
            'begin return query with s as materialized (select * from payops_source.conflicts) select %s from s; end',
            payops.source_columns('conflicts')) else 'begin end' end);
end
$$;

create or replace function payops.source_writable() returns boolean
language sql stable
return to_regprocedure('payops_source.act(uuid, text, text, text, jsonb, jsonb)') is not null
   and to_regprocedure('payops_source.preview(text, text, text, jsonb)') is not null;

create or replace function payops.source_read_only() returns jsonb
language sql stable
return pay_base.message('read_only_source', 'The source has no action functions, so payops cannot change it.');

do $$
declare
    writable constant boolean := payops.source_writable();
begin
    execute format($sql$
        create or replace function payops.source_preview(action text, entity text, id text, args jsonb) returns jsonb
        language plpgsql set search_path = pg_catalog, pg_temp stable as %L$sql$,
        case when writable then 'begin return payops_source.preview($1, $2, $3, $4); end'
             else $sql$begin perform $1, $2, $3, $4;
                 return jsonb_build_object('refusal', payops.source_read_only()); end$sql$ end);
    execute format($sql$
        create or replace function payops.source_act(request_id uuid, action text, entity text, id text, expected jsonb,
                                                     args jsonb, out outcome text, out message jsonb)
        language plpgsql set search_path = pg_catalog, pg_temp as %L$sql$,
        case when writable then 'begin perform payops.commit_as_one();
                 select a.outcome::text, to_jsonb(a.message) into outcome, message
                 from payops_source.act($1, $2, $3, $4, $5, $6) a; end'
             else $sql$begin perform $1, $2, $3, $4, $5, $6;
                 outcome := 'refused'; message := payops.source_read_only(); end$sql$ end);
end
$$;

do $$
declare
    hears constant boolean := to_regprocedure('payops_source.doubt(jsonb)') is not null;
begin
    execute format('create or replace function payops.source_hears_doubts() returns boolean
                    language sql stable return %s', hears::text);
    execute format('create or replace function payops.source_doubt(doubts jsonb) returns void
                    language sql set search_path = pg_catalog, pg_temp as %L',
        case when hears then 'select payops.commit_as_one(); select payops_source.doubt($1)' else 'select' end);
end
$$;
