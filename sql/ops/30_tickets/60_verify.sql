-- What `payops verify` checks. Each part reads its tables once, so the time grows with their size and no faster.

create or replace function payops.verify_source() returns table (invariant text, ref text, detail jsonb)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if payops.source_has('violations') then
        return query execute
            'select s.invariant::text, s.ref::text, to_jsonb(s.detail::text) from payops_source.violations s';
    end if;
end $$;

-- Whoever can rewrite the table can also recompute every later hash. Only `kept_head`, from outside, shows that.
create or replace function payops.verify_chain(kept_head text) returns table (invariant text, ref text, detail jsonb)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select 'audit_chain', l.id::text, case
        when l.id <> l.previous_id + 1 then pay_base.message('audit_gap', 'the rows %s to %s have been removed',
            (l.previous_id + 1)::text, (l.id - 1)::text)
        else pay_base.message('audit_edited', 'the row has been edited or moved, or the one before it has')
    end
    from (
        select e.id, lag(e.id, 1, 0::bigint) over chain as previous_id,
            e.hash = payops.audit_hash(lag(e.hash, 1, ''::bytea) over chain, e) as sound
        from payops.audit_entry e
        window chain as (order by e.id)
    ) l
    where l.id <> l.previous_id + 1 or not l.sound
    union all
    select 'audit_chain', h.id::text,
        pay_base.message('audit_cut', 'the chain does not end with the last row that was written to it')
    from (select) one
    left join payops.audit_head h on true
    left join (select e.id, e.hash from payops.audit_entry e order by e.id desc limit 1) last on true
    where (h.id, h.hash) is distinct from (coalesce(last.id, 0), coalesce(last.hash, ''))
    union all
    select 'audit_head', kept_head,
        pay_base.message('audit_foreign', 'no row has this hash: the chain was cut off or rewritten since it was kept')
    where kept_head is not null
        and not exists (select from payops.audit_entry e where e.hash = decode(kept_head, 'hex'))
$$;

create or replace function payops.ticket_flows()
returns table (ticket text, account text, amount numeric, currency text)
language plpgsql stable rows 100000 set search_path = pg_catalog, pg_temp as $$
begin
    return query execute format('select t.id, %s, %s, %s from payops_source.flows s join payops.ticket t on t.id = %s',
        payops.source_expression('flows', 'account_id'), payops.source_expression('flows', 'amount'),
        payops.source_expression('flows', 'currency'), payops.source_expression('flows', 'ref'));
end $$;

-- An adjusted ticket has exactly the flows that its proposal showed, and no other ticket has any. One that was carried
-- out elsewhere is compared only if flows name it.
create or replace function payops.verify_postings() returns table (invariant text, ref text, detail jsonb)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if not payops.source_has('flows', 'ref') then
        return;
    end if;
    return query
    with posted as materialized (
        select f.* from payops.ticket_flows() f
    ), side as (
        select t.id as ticket, l.account, l.amount, l.currency, 1 as wanted, 0 as found, -l.change as change
        from payops.ticket t
        join payops.proposal p on p.id = t.proposal_id
        cross join jsonb_to_recordset(p.postings)
            l (account text, amount numeric, currency text, change numeric, ref text)
        where t.state in ('executing', 'adjusted') and p.acts #>> '{0,action}' = 'post'
            and coalesce(l.ref, t.id) = t.id
        union all
        select f.ticket, f.account, abs(f.amount), f.currency, 0, 1, f.amount from posted f
    ), compared as (
        select s.ticket, s.account, s.amount, s.currency, sum(s.wanted) as wanted, sum(s.found) as found,
            sum(sum(s.found)) over (partition by s.ticket) as flows,
            case when count(s.change) = count(*) then sum(s.change) else 0 end as change
        from (
            -- A read-only source did not say which accounts its roles are, so only the amounts can be compared.
            select s.ticket, s.amount, s.currency, s.wanted, s.found, s.change,
                case when bool_or(s.account is null) over (partition by s.ticket) then '*' else s.account end as account
            from side s
        ) s
        group by s.ticket, s.account, s.amount, s.currency
    )
    select 'ticket_postings', c.ticket, case
        when c.wanted = c.found then pay_base.message('posting_turned', 'the posting of %s to %s goes the wrong way',
            pay_base.money(c.amount, c.currency), c.account)
        else pay_base.message('posting_count', '%s approved and %s posted, of %s to %s', c.wanted::text, c.found::text,
            pay_base.money(c.amount, c.currency), c.account)
    end
    from compared c
    where (c.wanted <> c.found or c.change <> 0) and (c.flows > 0
        or not exists (select from payops.ticket_event v where v.ticket = c.ticket and v.to_state = 'executing'));
end $$;

create or replace function payops.verify_approvals() returns table (invariant text, ref text, detail jsonb)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select 'ticket_approvals', t.id,
        pay_base.message('approvals_missing', 'it has %s of the %s approvals that it needs',
            count(a.approver)::text, coalesce(t.approvals_needed, 1)::text)
    from payops.ticket t
    left join payops.proposal p on p.id = t.proposal_id
    left join payops.approval a on a.proposal_id = p.id and a.approver <> p.proposed_by
    where t.state in ('executing', 'adjusted')
    group by t.id
    having count(a.approver) < coalesce(t.approvals_needed, 1)
    union all
    select 'ticket_adjustment', t.id,
        pay_base.message('adjustment_missing', 'its error has no adjustment, so the money could be posted again')
    from payops.ticket t
    where t.state = 'adjusted' and t.error_id is not null and not exists (
        select from payops.adjustment a join payops.error e on e.id = a.error_id
        where a.ticket = t.id and e.id = t.error_id and e.adjusted)
    union all
    select 'held_surplus', s.channel, pay_base.message('held_miscounted',
        '%s counts as held for refund, but the tickets hold %s', pay_base.money(sum(s.counted), s.currency),
        pay_base.money(sum(s.held), s.currency))
    from (
        select h.channel, h.currency, h.amount, 0 from payops.held_surplus h
        union all
        select a.channel, a.currency, 0, a.covers from payops.adjustment a
        where payops.moves_held(a.resolution) and payops.stands(a)
    ) s (channel, currency, counted, held)
    group by s.channel, s.currency having sum(s.counted) <> sum(s.held)
$$;

-- Empty when all is well. Being stable, it sees one snapshot, so payments and approvals may go on meanwhile.
create or replace function payops.verify(kept_head text default null)
returns table (invariant text, ref text, detail jsonb)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp set jit = off as $$
begin
    if kept_head !~ '^[0-9a-fA-F]{64}$' then
        perform pay_base.refuse('bad_head', 'A head is the 64 hexadecimal digits that an earlier verify printed.');
    end if;
    perform payops.share_snapshot();
    return query
    with posting as materialized (select * from payops.verify_postings())
    select * from payops.verify_source()
    union all select * from payops.verify_chain(kept_head)
    union all select * from posting p
        where p.ref not in (select payops.tickets_moved_on(array(select distinct s.ref from posting s)))
    union all select * from payops.verify_summaries()
    union all select * from payops.verify_periods()
    union all select * from payops.verify_approvals();
    perform payops.check_snapshot();
end $$;

-- The first few violations of each invariant. Every row also counts them all, and names the invariants.
create or replace function payops.first_violations(kept_head text, per_invariant integer)
returns table (invariant text, ref text, detail jsonb, total bigint, invariants text)
language sql stable set search_path = pg_catalog, pg_temp as $$
    with found as materialized (
        select v.*, row_number() over (partition by v.invariant order by length(v.ref), v.ref) as n
        from payops.verify(kept_head) v
    )
    select f.invariant, f.ref, f.detail, (select count(*) from found),
        (select string_agg(k.invariant, ', ' order by k.invariant) from found k where k.n = 1)
    from found f where f.n <= per_invariant
    order by f.invariant, f.n
$$;

-- What there is to verify, and the head to keep.
create or replace function payops.verified(
    out source boolean, out flows boolean, out tickets bigint, out audit_rows bigint, out head text)
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
    select payops.source_has('violations'), payops.source_has('flows', 'ref'),
        (select count(*) from payops.ticket t where t.state = 'adjusted'),
        coalesce(last.id, 0), encode(last.hash, 'hex')
    from (select) one
    left join (select e.id, e.hash from payops.audit_entry e order by e.id desc limit 1) last on true
$$;

grant execute on function payops.verify(text), payops.first_violations(text, integer), payops.verified()
    to payops_viewer;
