-- What alerts and metrics read of the source. Each reading goes by an index and stops at a limit, so none grows with
-- history, and each finds nothing where the source lacks a view or a column that it needs.

create or replace function payops.source_has_all(view_name text, variadic columns text[]) returns boolean
language sql stable set search_path = pg_catalog, pg_temp as $$
    select bool_and(payops.source_has(view_name, c)) from unnest(columns) c
$$;

create or replace function payops.setting_list(name text) returns text[]
language sql stable
return array_remove(array_remove(regexp_split_to_array(btrim(payops.setting(name)), ' *, *'), ''), 'none');

create or replace function payops.setting_ago(name text) returns timestamptz
language sql stable
return pay_base.now() - payops.setting(name)::interval;

-- A query for the `most` newest rows since `since` that pass `test`, as rows of payops.source_VIEW.
create or replace function payops.newest_query(view_name text, since timestamptz, test text, most integer) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
    select format(
        'select %s from payops_source.%I s where s.created_at >= %s and %s order by s.created_at desc limit %s',
        payops.source_columns(view_name), view_name, payops.source_time(view_name, 'created_at', quote_literal(since)),
        test, most)
$$;

create or replace function payops.newest_failures(since timestamptz, most integer) returns setof payops.source_orders
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if payops.source_has_all('orders', 'created_at', 'status') then
        return query execute payops.newest_query('orders', since, payops.source_state_test('orders', '{failed}'), most);
    end if;
end $$;

-- A null channel gives the orders that have none, which are all of them where the source has no such column.
create or replace function payops.newest_orders(channel text, since timestamptz, most integer)
returns setof payops.source_orders language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if payops.source_has_all('orders', 'created_at', 'status') then
        return query execute payops.newest_query('orders', since, case
            when not payops.source_has('orders', 'channel') then (channel is null)::text
            when channel is null then 's.channel is null'
            else format('s.channel = %L', channel)
        end, most);
    end if;
end $$;

create or replace function payops.newest_flows(since timestamptz, most integer) returns setof payops.source_flows
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if payops.source_has_all('flows', 'created_at', 'account_id', 'amount') then
        return query execute payops.newest_query('flows', since, 'true', most);
    end if;
end $$;

create or replace function payops.newest_conflicts(since timestamptz, most integer)
returns setof payops.source_conflicts language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if payops.source_has_all('conflicts', 'created_at', 'ref') then
        return query execute payops.newest_query('conflicts', since, 'true', most);
    end if;
end $$;

-- The messages in a state, counted from the oldest up to `most`.
create or replace function payops.waiting_messages(state text, most bigint)
returns table (messages bigint, oldest timestamptz) language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if payops.source_has_all('messages', 'created_at', 'status') then
        return query execute format(
            'select count(*), min(at) from (select %s from payops_source.messages s where %s
                order by s.created_at limit %s) few (at)',
            payops.source_expression('messages', 'created_at'),
            payops.source_state_test('messages', array[state]), most);
    end if;
end $$;

-- The sums of the first `most` accounts of a kind.
create or replace function payops.kind_balances(kind text, most integer)
returns table (channel text, currency text, accounts bigint, balance numeric)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if payops.source_has_all('accounts', 'kind', 'balance') then
        return query execute format(
            'select channel, currency, count(*), sum(balance)
            from (select %s collate "default", %s, s.balance::numeric from payops_source.accounts s where %s limit %s)
                few (channel, currency, balance)
            group by 1, 2',
            payops.source_expression('accounts', 'channel'), payops.source_expression('accounts', 'currency'),
            payops.source_key_test('accounts', 'kind', '$1'), most)
        using array[kind];
    end if;
end $$;

-- A settlement waits to be booked, and puts no money at stake.
create or replace function payops.oldest_open_errors(most bigint)
returns table (channel text, type text, currency text, amount numeric)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select e.channel, e.type, e.currency, abs(e.difference) * (e.type <> 'settlement')::integer from payops.error e
    where e.state = 'open' order by e.id limit most
$$;
