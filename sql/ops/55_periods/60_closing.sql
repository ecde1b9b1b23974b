-- Closing a period: one person proposes the report as it stands, and another approves that very report.

create or replace function payops.closing_refusal(month payops.month, obstacles jsonb[]) returns jsonb
language sql stable set search_path = pg_catalog, pg_temp as $$
    select case when payops.day_is_closed(month.last_day) then
        pay_base.message('period_closed', 'The period %s is closed already.', month.id)
    else (
        select jsonb_set(
            pay_base.message('period_blocked', '%s cannot close yet: %s. The period lists what stands in the way.',
                month.id, ''),
            '{args,1}', jsonb_agg(what order by pay_base.render(what) collate "C"))
        from (select distinct o -> 'what' from unnest(obstacles) o where o ->> 'effect' = 'forbids') found (what)
        having count(*) > 0)
    end
$$;

-- What the closers see before they agree: the ledger's totals, and all that is carried forward or left out.
create or replace function payops.preview_report(month payops.month) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    lines constant payops.report_line[] := payops.report_lines(month);
    obstacles constant jsonb[] := array(select payops.rows_among(lines, 'obstacles'));
    digest constant text := payops.report_digest(lines);
begin
    return jsonb_build_object('expected', digest, 'refusal', payops.closing_refusal(month, obstacles),
        'carried', to_jsonb(obstacles),
        'notes', to_jsonb(array(
            select pay_base.message('zone_fixed',
                'Its days are cut in %s. After this first closing, the accounting zone can never change.',
                payops.accounting_zone())
            where payops.closed_through() is null
            union all
            select pay_base.message('month_totals', 'Debits %s and credits %s, in %s flows.',
                pay_base.money((t ->> 'debits')::numeric, t ->> 'currency'),
                pay_base.money((t ->> 'credits')::numeric, t ->> 'currency'), t ->> 'flows')
            from payops.rows_among(lines, 'trial_balance') t where (t ->> 'is_total')::boolean
            union all
            select g -> 'what' from payops.rows_among(lines, 'left_out') g)));
end $$;

create or replace function payops.closing_summary(month payops.month) returns jsonb
language sql stable
return pay_base.message('closing', 'Close %s for good, and freeze its report.', month.id);

-- Refuses a month that is not the next to close, which takes no report to tell.
create or replace function payops.closable_month(id text) returns payops.month
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    month constant payops.month := payops.period_named(id);
begin
    perform pay_base.refuse(coalesce(payops.closing_refusal(month, array(
        select to_jsonb(o) from payops.calendar_obstacles(month) o)), payops.holds_refusal(payops.closing_key())));
    return month;
end $$;

-- Whether the month's obstacles would take long to tell, as a busy day of it is not summarised.
create or replace function payops.is_slow_to_report(month payops.month) returns boolean
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return exists (
        select from payops.uncounted_days(month.first_day, month.last_day) day,
            payops.source_busyness(payops.books_start(day), payops.books_start(day + 1)) b
        where b.orders >= 500);
end $$;

-- An offer must come within a list's time limit. A preview has none, and tells the obstacles in any case.
create or replace function payops.preview_close(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    month constant payops.month := payops.closable_month(step.id);
    seen jsonb;
begin
    if step.detail = 'offer' then
        return jsonb_build_object('refusal', payops.closing_refusal(month, array(
            select o::jsonb from payops.live_rows(month, 'obstacles') o where not payops.is_slow_to_report(month))));
    elsif step.detail = 'brief' then
        perform pay_base.refuse('close_alone', 'Close one period at a time.');
    end if;
    seen := payops.preview_report(month);
    return seen || jsonb_build_object('notes',
        jsonb_build_array(payops.closing_summary(month), payops.approvals_note(1)) || (seen -> 'notes'));
end $$;

-- Waits out the postings in flight, and brings the summaries up to date. Returns whether the ledger is sealed.
-- Where it is not, the month before is counted again too, as what was dated into it changes this one's opening.
create or replace function payops.settle_month(month payops.month) returns boolean
language plpgsql set search_path = pg_catalog, pg_temp set enable_seqscan = on as $$
declare
    sealed constant boolean := payops.settle_ledger(payops.month_start(month.first_day - 1), month.last_day);
begin
    perform payops.settle_business(month, sealed);
    return sealed;
end $$;

create or replace function payops.perform_close(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    month constant payops.month := payops.closable_month(step.id);
    seen jsonb;
begin
    -- A seal vouches for flows alone, and a record that changed without one is what the business totals are to find.
    perform payops.forget_business(month);
    perform payops.settle_month(month);
    seen := payops.preview_close(step);
    perform pay_base.refuse(seen -> 'refusal');
    if step.expected is distinct from seen ->> 'expected' then
        return payops.effect('stale', pay_base.message('report_changed',
            'The report of %s has changed since you read it. Read it again.', month.id));
    end if;
    return payops.opened(payops.open_ticket('closing', 'close_period', step.reason,
        jsonb_build_object('period', month.id, 'digest', step.expected), payops.closing_summary(month), month.id,
        holds => payops.closing_key()));
end $$;

create or replace function payops.closing_is_stale(period text) returns jsonb
language sql stable
return pay_base.message('closing_stale',
    'The report of %s is no longer the one that was proposed. Closing it needs a new proposal.', period);

-- Where the report has changed, approving is how the ticket learns it.
create or replace function payops.preview_closing(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    seen jsonb;
begin
    if step.detail <> 'full' then
        return '{}'::jsonb;
    end if;
    seen := payops.preview_report(payops.period_named(step.args ->> 'period'));
    return case when seen ->> 'expected' = step.args ->> 'digest' then seen
        else jsonb_build_object('notes', jsonb_build_array(payops.closing_is_stale(step.args ->> 'period'))) end;
end $$;

-- Stores the report under the heading that says who closed it, and after what. Returns its hash.
create or replace function payops.freeze_report(
    month payops.month, proposal payops.proposal, sealed boolean, lines payops.report_line[])
returns bytea language plpgsql set search_path = pg_catalog, pg_temp set timezone = 'UTC' as $$
declare
    heading json;
begin
    select json_build_object('id', month.id, 'state', 'closed', 'first_day', month.first_day,
        'last_day', month.last_day, 'zone', payops.accounting_zone(), 'ticket', proposal.ticket,
        'proposed_by', proposal.proposed_by, 'proposed_at', proposal.created_at, 'reason', proposal.reason,
        'approved_by', payops.approvers_of(proposal.id), 'closed_at', pay_base.now(), 'sealed', sealed,
        'audit_rows', h.id, 'audit_head', encode(h.hash, 'hex'),
        'previous_hash', (select encode(p.hash, 'hex') from payops.closed_period p order by p.first_day desc limit 1))
    into heading from payops.audit_head h;

    insert into payops.closed_period (id, first_day, last_day, ticket, heading, hash)
    values (month.id, month.first_day, month.last_day, proposal.ticket, heading, '');
    insert into payops.period_line (period, number, part, line, aids)
    select month.id, l.ordinality, l.part, l.line, l.aids
    from unnest((null, '{', null)::payops.report_line
        || array(select (null, format('  "%s": %s,', h.key, h.value::jsonb), null)::payops.report_line
            from json_each(heading) h)
        || lines || (null, '}', null)::payops.report_line) with ordinality l;
    update payops.closed_period p set hash = payops.frozen_hash(month.id) where p.id = month.id;
    return (select p.hash from payops.closed_period p where p.id = month.id);
end $$;

create or replace function payops.perform_closing(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    month constant payops.month := payops.period_named(step.args ->> 'period');
    sealed boolean;
    lines payops.report_line[];
    hash text;
begin
    -- First of all, as it may be a change of the zone that holds them.
    perform payops.lock_periods();
    sealed := payops.settle_month(month);
    lines := payops.report_lines(month);
    if payops.report_digest(lines) <> step.args ->> 'digest' then
        return payops.effect('stale', payops.closing_is_stale(month.id));
    end if;
    perform pay_base.refuse(payops.closing_refusal(month, array(select payops.rows_among(lines, 'obstacles'))));
    hash := encode(payops.freeze_report(month, payops.proposal_of(step.id), sealed, lines), 'hex');
    return payops.effect('done', pay_base.message('period_frozen', '%s is closed. Its hash is %s.', month.id, hash),
        null, jsonb_build_object('period', month.id, 'hash', hash));
end $$;

call payops.register_ticket_type('closing', 'payops.preview_closing', 'payops.perform_closing');
call payops.register_action('periods', 'close', '{operator,approver}', 'payops.preview_close', 'payops.perform_close',
    confirms => false);
