-- What the source says of accounts on a day. Each query goes by an index to the day, or to one flow, so none grows with
-- history. All are stable: called from one statement they see one snapshot, whatever is being paid meanwhile.

-- Tests that `created_at` lies from $2 up to $3.
create or replace function payops.within_day(view_name text, alias text) returns text
language sql stable
return format('%1$s.created_at >= %2$s and %1$s.created_at < %3$s', alias,
    payops.source_time(view_name, 'created_at', '$2'), payops.source_time(view_name, 'created_at', '$3'));

create or replace function payops.can_check_held() returns boolean
language sql stable
return payops.source_has('accounts', 'held') and payops.source_has('reservations', 'account_id')
    and payops.source_has('reservations', 'amount');

-- The accounts with a flow or a new reservation on the day, or with a reservation that is still open.
create or replace function payops.accounts_in_use(day date, zone text) returns setof text
language plpgsql stable set search_path = pg_catalog, pg_temp set jit = off as $$
declare
    view_name text;
begin
    foreach view_name in array array['flows'] || case when payops.can_check_held() then array['reservations'] end loop
        return query execute format('select distinct s.account_id::text from payops_source.%I s where %s', view_name,
            payops.within_day(view_name, 's'))
        using null::text[], payops.day_start(day, zone), payops.day_start(day + 1, zone);
    end loop;
    return query select distinct r.account_id from payops.reservations_by_state('{try}') r
    where payops.can_check_held();
end $$;

-- A row for each of `accounts` that the source has. Without balance_after, the day's ends are reckoned back from the
-- balance now.
create or replace function payops.account_days(accounts text[], day date, zone text) returns setof payops.account_day
language plpgsql stable set search_path = pg_catalog, pg_temp set jit = off set enable_seqscan = off as $$
declare
    -- Given = instead, the planner may walk all flows by time in the hope of meeting one of this account.
    own constant text := ' from payops_source.flows f where f.account_id between s.id and s.id' || case
        when payops.source_has('accounts', 'shard') and payops.source_has('flows', 'shard') then
            ' and f.shard = s.shard'
        else '' end;
    starts constant text := payops.source_time('flows', 'created_at', '$2');
    ends constant text := payops.source_time('flows', 'created_at', '$3');
    -- In an array, a null balance_after differs from no flow.
    last constant text := '(select array[f.balance_after::numeric]' || own
        || ' and %s order by f.account_id desc, f.created_at desc, f.id desc limit 1)';
    figures text;
    query text;
begin
    if payops.source_has('flows', 'balance_after') then
        figures := format('%s[1], (coalesce(%s, %s))[1], d.flows, d.net, (coalesce(%s, %3$s))[1]',
            format(last, 'true'), format(last, 'f.created_at < ' || starts),
            format('(select array[(f.balance_after - f.amount)::numeric] %s
                order by f.account_id, f.created_at, f.id limit 1), array[s.balance::numeric]', own),
            format(last, 'f.created_at < ' || ends));
    else
        figures := format('null::numeric, %1$s - d.net, d.flows, d.net, %1$s', format(
            's.balance::numeric - (select coalesce(sum(f.amount::numeric), 0) %s and f.created_at >= %s)', own, ends));
    end if;
    query := case when payops.is_cluster() then 'select * from payops_source.account_figures($1, $2, $3)' else
        format($sql$
            select %s, %s, s.balance::numeric, %s, %s
            from payops_source.accounts s,
                lateral (select count(*) as flows, coalesce(sum(f.amount::numeric), 0) as net %s and %s) d
            where %s offset 0$sql$,
            's.id::text collate "default"', payops.source_expression('accounts', 'currency'),
            case when payops.can_check_held() then 's.held::numeric' else 'null::numeric' end, figures, own,
            payops.within_day('flows', 'f'), payops.source_key_test('accounts', 'id', '$1')) end;
    return query execute format($sql$
        select a.account, a.currency, a.balance, a.held, case when a.held is not null then coalesce(r.amount, 0) end,
            a.latest, a.opening, a.flows, a.net, a.closing
        from (%s) a (account, currency, balance, held, latest, opening, flows, net, closing)
        left join (
            select r.account_id, sum(r.amount) as amount from payops.reservations_by_state('{try}') r group by 1
        ) r on r.account_id = a.account$sql$, query)
    using accounts, payops.day_start(day, zone), payops.day_start(day + 1, zone);
end $$;

create or replace function payops.account_flows(accounts text[], day date, zone text) returns setof payops.source_flows
language plpgsql stable set search_path = pg_catalog, pg_temp set jit = off as $$
begin
    return query execute format('select %s from payops_source.%s s where %s and %s', payops.source_columns('flows'),
        case when payops.is_cluster() then 'flows_between($1, $2, $3)' else 'flows' end,
        payops.source_key_test('flows', 'account_id', '$1'), payops.within_day('flows', 's'))
    using accounts, payops.day_start(day, zone), payops.day_start(day + 1, zone);
end $$;

-- Every account that the channel has ever reported, by one step of the index for each.
create or replace function payops.reported_accounts(channel text) returns setof text
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_seqscan = off as $$
#variable_conflict use_variable
begin
    return query
    with recursive step (account) as (
        select min(r.account) from payops.reported r where r.channel = channel
        union all
        select (select min(r.account) from payops.reported r where r.channel = channel and r.account > s.account)
        from step s where s.account is not null
    )
    select s.account from step s where s.account is not null;
end $$;

-- Those of `accounts` that the channel keeps: each from the first day on which a current report names it.
create or replace function payops.kept_accounts(channel text, accounts text[]) returns table (account text, since date)
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_seqscan = off as $$
#variable_conflict use_variable
begin
    return query
    select a.id, f.date
    from unnest(accounts) a (id), lateral (
        select r.date from payops.reported r where r.channel = channel and r.account = a.id and r.is_current
        order by r.date limit 1) f;
end $$;

-- Both sides' balances at the end of a reported day. An account that only the channel has gets a null `figures`.
create or replace function payops.closing_balances(channel payops.channel, accounts text[], day date)
returns table (account text, figures payops.account_day, reported numeric, currency text)
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_seqscan = off as $$
#variable_conflict use_variable
declare
    kept constant text[] := array(select k.account from payops.kept_accounts(channel.name, accounts) k
        where k.since <= day);
begin
    return query
    select k.id, d, r.amount, coalesce(r.currency, d.currency)
    from unnest(kept) k (id)
    full join payops.account_days(kept, day, channel.zone) d on d.account = k.id
    left join lateral (
        select r.amount, r.currency from payops.reported r
        where r.channel = channel.name and r.account = k.id and r.date = day and r.ref is null and r.is_current limit 1
    ) r on true;
end $$;
