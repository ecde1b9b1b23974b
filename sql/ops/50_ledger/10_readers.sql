-- How the reports read the source's flows: functions written to fit it, which find nothing where it has no flows.

create or replace function payops.accounting_zone() returns text
language sql stable parallel safe
return payops.setting('accounting_zone');

create or replace function payops.accounting_today() returns date
language sql stable
return payops.day_of(pay_base.now(), payops.accounting_zone());

create or replace function payops.ledger_can_seal() returns boolean
language sql stable
return to_regprocedure('payops_source.seal(timestamptz)') is not null;

create or replace function payops.has_flows() returns boolean
language sql stable
return payops.source_has('flows', 'account_id') and payops.source_has('flows', 'created_at')
    and payops.source_has('flows', 'amount');

create or replace function payops.has_receivables() returns boolean
language sql stable
return payops.has_flows() and (payops.source_has('flows', 'account_kind') or payops.source_has('accounts', 'kind'))
    and (payops.source_has('flows', 'channel') or payops.source_has('accounts', 'channel'));

-- What the source's views do not tell, and what the reports make of that.
create or replace function payops.ledger_gaps() returns table (missing text, effect jsonb)
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
    select g.missing, g.effect
    from (values
        ('flows.kind', payops.source_has('flows', 'kind'),
            pay_base.message('no_flow_kind', 'Payments, refunds and fees cannot be told from other flows.')),
        ('flows.side', payops.source_has('flows', 'side'),
            pay_base.message('no_flow_side', 'The trial balance takes each rise of a balance for a credit.')),
        ('accounts.kind', payops.source_has('flows', 'account_kind') or payops.source_has('accounts', 'kind'),
            pay_base.message('no_account_kind', 'The trial balance has one line a currency, and no receivables.')),
        ('accounts.channel', payops.source_has('flows', 'channel') or payops.source_has('accounts', 'channel'),
            pay_base.message('no_account_channel', 'There is no report of each channel''s receivable.')),
        ('seal()', payops.ledger_can_seal(),
            pay_base.message('no_seal', 'A flow that is backdated shows only once its day is counted again.'))
    ) g (missing, present, effect)
    where not g.present and payops.has_flows()
$$;

-- A query for the flows from $1 up to $2, with those of the account $3 alone if `one_account`. Each row is an account,
-- or null unless `by_account`, and then a payops.flow_total.
create or replace function payops.flow_totals_query(by_account boolean, one_account boolean) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    account_kind constant text := case
        when payops.source_has('flows', 'account_kind') then 's.account_kind::text'
        when payops.source_has('accounts', 'kind') and not one_account then 'a.kind::text' else 'null::text' end;
    channel constant text := case
        when payops.source_has('flows', 'channel') then 's.channel::text'
        when payops.source_has('accounts', 'channel') and not one_account then 'a.channel::text' else 'null::text' end;
    debit constant text := case when payops.source_has('flows', 'side') then $sql$s.side::text = 'debit'$sql$
        else 's.amount < 0' end;
    same_type constant boolean := payops.source_type('accounts', 'id') = payops.source_type('flows', 'account_id');
begin
    return format($sql$
        select %1$s collate "default", coalesce(%2$s, '') collate "default",
            coalesce(case %2$s when 'receivable' then %3$s end, '') collate "default",
            coalesce(%4$s, '') collate "default", coalesce(%5$s, '') collate "default", count(*),
            coalesce(sum(abs(s.amount::numeric)) filter (where %6$s), 0),
            coalesce(sum(abs(s.amount::numeric)) filter (where (%6$s) is not true), 0),
            coalesce(sum(s.amount::numeric), 0)
        from payops_source.flows s %7$s
        where s.created_at >= %8$s and s.created_at < %9$s and %10$s
        group by 1, 2, 3, 4, 5$sql$,
        case when by_account then 's.account_id::text' else 'null::text' end, account_kind, channel,
        payops.source_expression('flows', 'currency'), payops.source_expression('flows', 'kind'), debit,
        case when account_kind like 'a.%' or channel like 'a.%' then 'left join payops_source.accounts a on '
            || case when same_type then 'a.id = s.account_id' else 'a.id::text = s.account_id::text' end
            || case when payops.source_has('accounts', 'shard') and payops.source_has('flows', 'shard')
                then ' and a.shard = s.shard' else '' end end,
        payops.source_time('flows', 'created_at', '$1'), payops.source_time('flows', 'created_at', '$2'),
        case when one_account then payops.source_key_test('flows', 'account_id', 'array[$3]') else 'true' end);
end $$;

-- Writes a function that runs `query`, or finds nothing for null, and returns whether it replaced a different one.
-- EXECUTE plans anew for each range, which may be a minute or years.
create or replace function payops.write_reader(name text, arguments text, result text, query text, about_rows integer)
returns boolean language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    parameters constant text := (
        select string_agg('$' || n, ', ') from generate_subscripts(string_to_array(arguments, ','), 1) n);
    body constant text := case when query is null then format('begin perform %s; end', parameters)
        else format('begin return query execute %L using %s; end', query, parameters) end;
    earlier constant text := (select p.prosrc from pg_proc p where p.oid = to_regproc('payops.' || name));
begin
    execute format('create or replace function payops.%I(%s) returns %s language plpgsql stable rows %s
                    set search_path = pg_catalog, pg_temp set jit = off as %L',
        name, arguments, result, about_rows, body);
    return coalesce(earlier <> body, false);
end $$;

do $$
declare
    totals constant text := 'table (account text, account_kind text, channel text, currency text, kind text,
        flows bigint, debits numeric, credits numeric, net numeric)';
    moment constant text := payops.source_expression('flows', 'created_at');
    bound constant text := payops.source_time('flows', 'created_at', '$1');
    balance constant text := payops.source_expression('flows', 'balance_after');
    -- By time alone, the planner may walk all flows in the hope of meeting one of this account.
    own constant text := format('from payops_source.flows s where %s and s.created_at %%s
        order by s.account_id %%2$s, s.created_at %%2$s, s.id %%2$s limit 1',
        payops.source_key_test('flows', 'account_id', 'array[$2]'));
    reader record;
begin
    for reader in
        select * from (values
            ('flows_by_kind', 'timestamptz, timestamptz', totals, payops.flow_totals_query(false, false)),
            ('flows_by_account', 'timestamptz, timestamptz', totals, payops.flow_totals_query(true, false)),
            ('flows_of_account', 'timestamptz, timestamptz, text', totals, payops.flow_totals_query(false, true)),
            ('first_flow_from', 'timestamptz', 'table (at timestamptz)', format(
                'select %s from payops_source.flows s where s.created_at >= %s order by s.created_at limit 1',
                moment, bound)),
            ('own_flow_from', 'timestamptz, text', 'table (at timestamptz, balance_before numeric)',
                format('select %s, %s - s.amount::numeric ', moment, balance) || format(own, '>= ' || bound, 'asc')),
            ('own_flow_before', 'timestamptz, text', 'table (balance_after numeric)',
                format('select %s ', balance) || format(own, '< ' || bound, 'desc'))
        ) r (name, arguments, result, query)
    loop
        perform payops.write_reader(reader.name, reader.arguments, reader.result,
            case when payops.has_flows() then reader.query end, 20);
    end loop;

    execute format('create or replace function payops.source_seal(timestamptz) returns boolean
                    language plpgsql set search_path = pg_catalog, pg_temp as %L',
        case when payops.ledger_can_seal() then 'begin perform payops_source.seal($1); return true; end'
            else 'begin perform $1; return false; end' end);
end
$$;

grant execute on function payops.accounting_zone(), payops.accounting_today(), payops.ledger_gaps() to payops_viewer;
