-- What the core adds to the source contract on a cluster. Run as pay_owner.

-- The columns of a view whose value, given to shard_of, is the row's shard.
create or replace function payops_source.shard_columns(view_name text) returns text[]
language sql stable
return 'id'::text || case
    when view_name in ('history', 'messages', 'postings', 'conflicts') then '{ref}'
    when view_name in ('flows', 'payouts') then '{account_id}'
    when view_name in ('orders', 'risk_decisions') then '{payer}'
    when view_name = 'refunds' then '{order_id,payer}'
    when view_name = 'reservations' then '{order_id,xid}'
    when view_name = 'accounts' then '{owner}'::text[]
end;

-- The shards in which the rows with these keys lie, or null for any.
create or replace function pay.homes(view_name name, column_name text, keys text[]) returns smallint[]
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    homes constant smallint[] := array(select distinct pay.shard_of(k) from unnest(keys) k);
begin
    if column_name = any (payops_source.shard_columns(view_name)) then
        return homes;
    elsif (view_name, column_name) = ('flows', 'ref')
        and not exists (select from unnest(keys) k where k collate "C" !~ '^[PR][0-9]{20}$') then
        -- An order or refund posts to its payee, and to accounts of its own shard.
        return homes || array(
            select pay.shard_of(o.payee) from pay.order o where o.id = any (keys) and o.shard = any (homes)
            union all
            select pay.shard_of(r.payee) from pay.refund r where r.id = any (keys) and r.shard = any (homes));
    end if;
    return null;
end $$;

-- The rows of the view whose type `shape` has. A transaction can read a shard that it wrote only as the role that
-- wrote it, so the finders read through this.
create or replace function payops_source.find(shape anyelement, column_name text, keys text[])
returns setof anyelement
language plpgsql stable security definer rows 10 set search_path = pg_catalog, pg_temp set plan_cache_mode = auto as $$
declare
    view_name constant name := (select c.relname from pg_class c
                                where c.reltype = pg_typeof(shape) and c.relnamespace = 'payops_source'::regnamespace);
    homes smallint[];
begin
    if cardinality(keys) > 0 then
        homes := pay.homes(view_name, column_name, keys);
        return query execute format('select * from payops_source.%I s where s.%I = any (%L::text[])%s', view_name,
            column_name, keys, ' and s.shard = any (' || quote_literal(homes) || '::smallint[])');
    end if;
end $$;

-- An account is judged again in the transaction that corrects it, so these two read as its writer too.
create or replace function payops_source.flows_between(accounts text[], starts timestamptz, ends timestamptz)
returns setof payops_source.flows
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
    homes constant smallint[] := pay.homes('flows', 'account_id', accounts);
begin
    return query select * from payops_source.flows f
    where f.account_id = any (accounts) and f.shard = any (homes) and f.created_at >= starts and f.created_at < ends;
end $$;

-- `latest` is what the last flow left. A balance before the first flow is the one that this flow began with.
create or replace function payops_source.account_figures(accounts text[], starts timestamptz, ends timestamptz)
returns table (account text, currency text, balance numeric, held numeric, latest numeric, opening numeric,
    flows bigint, net numeric, closing numeric)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
    own constant text := 'from pay.flow f where f.account_id between a.id and a.id and f.shard = a.shard';
    last constant text := '(select f.balance_after ' || own
        || ' and %s order by f.account_id desc, f.created_at desc, f.id desc limit 1)';
    first constant text := '(select f.balance_after - f.amount ' || own
        || ' order by f.account_id, f.created_at, f.id limit 1), a.balance';
begin
    return query execute format($sql$
        select a.id collate "default", a.currency collate "default", a.balance, a.held, %1$s, coalesce(%2$s, %4$s),
            d.flows, d.net, coalesce(%3$s, %4$s)
        from pay.account a, lateral (
            select count(*) as flows, coalesce(sum(f.amount), 0) as net
            %5$s and f.created_at >= $2 and f.created_at < $3
        ) d
        where a.id = any ($1)$sql$,
        format(last, 'true'), format(last, 'f.created_at < $2'), format(last, 'f.created_at < $3'), first, own)
    using accounts, starts, ends;
end $$;

-- Citus locks a reference table whole, and waits for it in spite of SKIP LOCKED. So payments ask here first.
create or replace function pay.breakers_are_free() returns boolean
language sql
return pg_try_advisory_xact_lock(hashtext('pay breakers'));

-- The server that holds the record with this id.
create or replace function payops_source.node_of(id text) returns text
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
    return (
        select n.nodename || ':' || n.nodeport
        from pg_dist_placement p join pg_dist_node n on n.groupid = p.groupid and n.noderole = 'primary'
        where p.shardid = (select get_shard_id_for_distribution_column('pay.request', pay.shard_of(id))));
end $$;

-- The commits that are between their two phases on a worker. A failed node leaves them so until Citus recovers them.
create or replace function payops_source.prepared_commits() returns text[]
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    node record;
    prepared text[] := '{}'::text[];
begin
    for node in
        select * from run_command_on_workers($sql$
            select array(select gid from pg_prepared_xacts where database = current_database())$sql$)
    loop
        if not node.success then
            perform pay_base.refuse('node_down', 'These nodes do not answer, or refuse this login: %s.',
                                    node.nodename || ':' || node.nodeport);
        end if;
        prepared := prepared || node.result::text[];
    end loop;
    return prepared;
end $$;

-- A posting whose commit was cut in two has no process left for pay.seal to wait for.
create or replace function payops_source.seal(until timestamptz) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    awaited text[];
begin
    perform pay.seal(until);
    awaited := payops_source.prepared_commits();
    for attempt in 1..20 loop
        if awaited = '{}' or not awaited && payops_source.prepared_commits() then
            return;
        end if;
        perform pg_sleep(0.1);
    end loop;
    perform pay_base.refuse('commit_unfinished',
        'A node failed in the middle of a commit, which Citus has yet to finish. Try again in a minute.');
end $$;

grant execute on function payops_source.find, payops_source.shard_columns, payops_source.prepared_commits,
    payops_source.flows_between, payops_source.account_figures to payops_owner;
grant execute on function payops_source.node_of to payops_viewer;
