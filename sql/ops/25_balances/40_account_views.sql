-- The balances screen, which a source without accounts and flows does not get, and the sides of an account's error.

do $$
begin
    if payops.source_has('accounts') and payops.source_has('flows') then
        create or replace view payops.balances as
        select b.id, b.date, b.account as account_id, b.channel, b.state, b.opening, b.flows, b.net, b.closing,
            b.reported, b.currency, b.held, b.reserved, b.checked_by, b.checked_at
        from payops.balance b;
        grant select on payops.balances to payops_viewer;
    end if;
end $$;

-- The two figures that differed when the error was last judged.
create or replace function payops.account_sides(error payops.error)
returns table (side text, state text, amount numeric, fee numeric, currency text, differs text, note jsonb)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    day constant text := payops.day_span(error.date, error.date);
    currency_kept constant text := (select a.currency from payops.accounts_by_id(array[error.ref collate "default"]) a);
    ours jsonb;
    theirs jsonb := (
        select pay_base.message('report_loaded_by', 'the report of %s, by %s', day, r.loaded_by)
        from payops.account_report r where r.channel = error.channel and r.date = error.date and r.is_current);
begin
    case split_part(error.subject, ' ', 1)
    when 'flows' then
        ours := pay_base.message('closing_on', 'the balance at the end of %s', day);
        theirs := pay_base.message('opening_and_flows', 'the opening balance plus the day''s flows');
    when 'balance' then
        ours := pay_base.message('account_balance', 'the account''s balance');
        theirs := pay_base.message('last_flow', 'the balance after its last flow');
    when 'held' then
        ours := pay_base.message('account_held', 'held on the account');
        theirs := pay_base.message('open_reservations', 'its open reservations');
    when 'closing' then
        ours := pay_base.message('closing_on', 'the balance at the end of %s', day);
    else
        ours := pay_base.message('flows_with_ref', 'the flows of %s', substr(error.subject, 5));
    end case;
    return query values
        ('platform', case when error.platform_amount is null then 'none' else 'posted' end, error.platform_amount,
            null::numeric, coalesce(currency_kept, error.currency),
            case when error.platform_amount is null then 'state' end,
            case when currency_kept is null then pay_base.message('no_account_side', 'no such account') else ours end),
        (case error.channel when '' then 'ledger' else 'channel' end,
            case when error.channel_amount is null then 'none' else 'posted' end, error.channel_amount, null,
            error.currency,
            case when error.channel_amount is null then 'state' when error.platform_amount is null then null
                when error.difference = 0 then 'currency' else 'amount' end, theirs);
end $$;

-- The errors of a row's day, and those of its account that are open still.
create or replace function payops.balance_errors(balance_id bigint) returns setof payops.errors
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
    select e.*
    from payops.balance b, lateral (select * from payops.errors e where e.ref = b.account collate "C" offset 0) e
    where b.id = balance_id and e.channel = b.channel and e.kind = 'account' and (e.date = b.date or e.state = 'open')
    order by e.date <> b.date, e.id desc limit 50
$$;

grant execute on function payops.balance_errors(bigint) to payops_viewer;
