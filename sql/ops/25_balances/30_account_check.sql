-- payops balances check: stores a channel's report, judges a day's accounts, and keeps their figures.

create or replace function payops.check_refusal(channel payops.channel, day date) returns jsonb
language sql stable
return case
    when not (payops.source_has('accounts') and payops.source_has('flows')) then pay_base.message('no_accounts',
        'Checking balances needs the views accounts and flows in payops_source. Add them, then run payops db init.')
    when channel.name = '' and not payops.source_has('flows', 'balance_after') and not payops.can_check_held() then
        pay_base.message('nothing_to_check',
            'The source has neither balance_after nor held, so only a channel''s report can be checked.')
    when channel.name <> '' and channel.profile is null then pay_base.message('no_channel',
        'There is no channel %s. An admin registers it with payops channels add.', left(channel.name, 64))
    when (day + (channel.name <> '')::integer <= payops.day_of(pay_base.now(), channel.zone)) is not true then
        pay_base.message('day_not_over', '%s has not ended. Check the date.', payops.day_span(day, day))
end;

-- `lines` has a line of account, ref, amount and currency, between tabs, for each balance and transaction. Returns
-- 'loaded', 'replaced' or 'rechecked'.
create or replace function payops.store_report(channel text, day date, files jsonb, lines text, replace boolean)
returns text language plpgsql set search_path = pg_catalog, pg_temp set enable_seqscan = off as $$
#variable_conflict use_variable
declare
    earlier constant payops.account_report := (
        select r from payops.account_report r where r.channel = channel and r.date = day and r.is_current);
    digest constant bytea := sha256(convert_to(lines, 'UTF8'));
    report bigint;
begin
    if earlier.id is not null and (lines is null or digest = earlier.digest) then
        update payops.account_report r set fetched = true
        where r.id = earlier.id and lines is not null and payops.is_fetching();
        return 'rechecked';
    elsif lines is null then
        perform pay_base.refuse('no_report', '%s has no report on accounts for %s to recheck. Give its file.', channel,
            payops.day_span(day, day));
    elsif earlier.id is not null and replace is not true then
        perform pay_base.refuse('report_loaded',
            '%s already has another report on accounts for %s. Use --replace for a corrected one.', channel,
            payops.day_span(day, day));
    end if;
    -- Balances alone can be the same on two days; transactions cannot.
    perform pay_base.refuse('report_elsewhere',
        'This report is already loaded for %s on %s. Check the file and the date.',
        r.channel, payops.day_span(r.date, r.date))
    from payops.account_report r where r.digest = digest and r.is_current and r.has_transactions;

    update payops.account_report r set is_current = false where r.id = earlier.id;
    update payops.reported r set is_current = false where r.report_id = earlier.id;
    insert into payops.account_report (channel, date, files, digest, loaded_at, fetched)
    values (channel, day, files, digest, pay_base.now(), payops.is_fetching()) returning id into report;
    insert into payops.reported (report_id, channel, date, account, ref, amount, currency)
    select report, channel, day, s.fields[1], s.fields[2], s.fields[3]::numeric, s.fields[4]
    from (select string_to_array(l, e'\t', '') as fields from string_to_table(lines, e'\n') l where l <> '' offset 0) s;

    perform pay_base.refuse('balance_twice',
        'The report gives the account %s more than one balance. Load one day at a time.', r.account)
    from payops.reported r where r.report_id = report and r.ref is null group by r.account having count(*) > 1;
    update payops.account_report a set (has_balances, has_transactions) = (
        select count(*) > count(r.ref), count(r.ref) > 0 from payops.reported r where r.report_id = report)
    where a.id = report;
    return case when earlier.id is null then 'loaded' else 'replaced' end;
end $$;

-- Keeps the figures of accounts that have just been judged. An empty, idle account that a channel omits has none.
create or replace function payops.store_balances(channel payops.channel, day date, accounts text[]) returns void
language plpgsql set search_path = pg_catalog, pg_temp set jit = off set enable_seqscan = off as $$
#variable_conflict use_variable
begin
    with figures as materialized (
        select d.account as id, d.currency as unit, null::numeric as reported, d.*
        from payops.account_days(accounts, day, channel.zone) d where channel.name = ''
        union all
        select b.account, coalesce((b.figures).currency, b.currency), b.reported, (b.figures).*
        from payops.closing_balances(channel, accounts, day) b
        where channel.name <> '' and (b.reported is not null or (b.figures).closing <> 0 or (b.figures).flows > 0)
    ), gone as (
        delete from payops.balance b
        where b.account = any (array(select unnest(accounts) except select f.id from figures f))
            and b.date = day and b.channel = channel.name
    )
    insert into payops.balance (date, channel, account, state, currency, opening, flows, net, closing, reported, held,
        reserved, checked_at)
    select day, channel.name, f.id,
        case when f.closing <> f.reported or f.closing <> f.opening + f.net and channel.name = '' or exists (
            select from (select * from payops.error e where e.ref = f.id collate "C" offset 0) e
            where e.channel = channel.name and e.kind = 'account' and e.state = 'open' and e.date = day
        ) then 'errors' else 'clean' end,
        f.unit, payops.scaled(f.opening, c.decimals), f.flows, payops.scaled(f.net, c.decimals),
        payops.scaled(f.closing, c.decimals), f.reported, payops.scaled(f.held, c.decimals),
        payops.scaled(f.reserved, c.decimals), pay_base.now()
    from figures f left join pay_base.currency c on c.code = f.unit
    order by f.id desc
    on conflict on constraint balance_account_date_channel_key do update
    set (state, currency, opening, flows, net, closing, reported, held, reserved, checked_by, checked_at) = (
        excluded.state, excluded.currency, excluded.opening, excluded.flows, excluded.net, excluded.closing,
        excluded.reported, excluded.held, excluded.reserved, excluded.checked_by, excluded.checked_at);
end $$;

-- Without a channel, checks the ledger against itself. With one, compares it with the report in `lines`, or else with
-- the one that is stored. `errors` counts those that are open and dated this day.
create or replace function payops.check_balances(
    day date, channel text default null, files jsonb default null, lines text default null,
    replace boolean default false, reason text default null)
returns table (action text, compared text, accounts integer, errors bigint, opened integer, closed integer, ticket text)
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
#variable_conflict use_variable
declare
    chunk constant integer := 10000;
    books constant payops.channel := payops.channel_or_default(coalesce(channel, ''));
    ids text[];
    run payops.run;
    verdict payops.verdict;
begin
    perform payops.require_role('operator', 'worker');
    perform pay_base.refuse(coalesce(payops.text_refusal('reason', reason), payops.check_refusal(books, day)));
    perform payops.require_read_committed();
    perform payops.lock_books(array[books.name]);

    if books.name = '' then
        action := 'checked';
        compared := concat_ws(', ', case when payops.source_has('flows', 'balance_after') then 'flows' end,
            case when payops.can_check_held() then 'held' end);
        ids := array(
            select a from payops.accounts_in_use(day, books.zone) a where a is not null
            union
            select b.account from payops.balance b where b.channel = '' and b.date = day
            union
            select e.ref collate "default" from payops.error e where e.state = 'open' and e.channel = ''
            order by 1 desc);
    else
        action := payops.store_report(books.name, day, files, lines, replace);
        select concat_ws(', ', case when r.has_balances then 'balances' end,
            case when r.has_transactions and payops.source_has('flows', 'ref') then 'transactions' end)
        into compared from payops.account_report r where r.channel = books.name and r.date = day and r.is_current;
        ids := array(select a from payops.reported_accounts(books.name) a order by 1 desc);
    end if;

    -- What a person's replacement would close is held for an approver, and what their report changes is traced.
    if action = 'replaced' or (action = 'loaded' and not payops.is_fetching()) then
        insert into payops.run (channel, first_date, last_date, mode, dry, reason, run_at, finished)
        values (books.name, day, day, case action when 'loaded' then 'load' else 'replace' end, false,
            nullif(reason, ''), pay_base.now(), true)
        returning * into run;
    end if;
    opened := 0;
    closed := 0;
    for start in 1..cardinality(ids) by chunk loop
        verdict := payops.judge_accounts(books, day, ids[start:start + chunk - 1], run);
        perform payops.store_balances(books, day, ids[start:start + chunk - 1]);
        opened := opened + coalesce(cardinality(verdict.opened), 0);
        closed := closed + coalesce(cardinality(verdict.closed), 0);
    end loop;
    if exists (select from payops.error e where e.held_by = run.id) then
        ticket := payops.open_ticket('report', 'accept', coalesce(run.reason, 'The report was replaced.'),
            jsonb_build_object('run', run.id), payops.held_summary(run), null, array[books.name],
            payops.held_totals(run.id));
    end if;
    accounts := (select count(*) from payops.balance b where b.channel = books.name and b.date = day);
    errors := (
        select count(*) from payops.error e
        where e.channel = books.name and e.date = day and e.state = 'open' and e.kind = 'account');
    perform payops.audit_restated(run);
    perform payops.audit_log('check', 'balances', null, reason, null, jsonb_strip_nulls(jsonb_build_object(
        'channel', channel, 'date', day, 'action', action, 'files', files, 'accounts', accounts, 'errors', errors,
        'opened', opened, 'closed', closed, 'ticket', ticket)));
    return next;
end $$;

create or replace function payops.preview_balance_report(step payops.step) returns jsonb
language sql stable set search_path = pg_catalog, pg_temp as $$
    select payops.preview_replacement(step) || jsonb_build_object('evidence', (
        select jsonb_agg(jsonb_build_object('at', a.loaded_at, 'source', a.loaded_by, 'says',
            pay_base.message('report_file', '%s, SHA-256 %s', f.value, f.key)) order by a.id, f.value)
        from payops.run r join payops.account_report a on (a.channel, a.date) = (r.channel, r.first_date),
            jsonb_each_text(a.files) f
        where r.id = (step.args ->> 'run')::bigint))
$$;

call payops.register_ticket_type('report', 'payops.preview_balance_report', 'payops.accept_replacement');

grant execute on function payops.check_balances(date, text, jsonb, text, boolean, text)
    to payops_operator, payops_worker;
