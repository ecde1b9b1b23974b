-- What the tickets screen reads.

-- The states in which a ticket waits for someone with this login's roles.
create or replace function payops.states_awaiting(login text) returns text[]
language plpgsql stable security definer set search_path = pg_catalog, pg_temp
set plan_cache_mode = force_generic_plan as $$
begin
    return array(
        select w.from_state
        from (
            select t.from_state, t.roles from payops.transition t
            union all
            select 'executing', payops.outcome_roles() where not payops.source_writable()
        ) w
        where exists (
            select from unnest(w.roles) role
            where pg_has_role((select r.oid from pg_roles r where r.rolname = login::name),
                to_regrole('payops_' || role), 'member'))
        group by w.from_state);
end $$;

-- `mine` is a plain conjunction that starts with the state, so that an inbox is read from the state's index. The
-- state is tested twice: the subquery runs once however many rows it turns away, and the call lets the planner count.
create or replace view payops.tickets as
select t.id, t.created_at, t.state, t.type, t.amount, t.currency, e.difference, t.channel, e.kind, t.ref, t.error_id,
    case when t.error_id is not null and t.state not in ('adjusted', 'closed') then
        payops.recommended_resolution(t.error_id) end as recommended,
    p.resolution, p.proposed_by, p.reason, p.summary,
    (select count(*) from payops.approval a where a.proposal_id = t.proposal_id)::integer as approvals,
    greatest(t.approvals_needed, case when t.state not in ('executing', 'adjusted') then
        1 + payops.reaches_threshold(t.amount, t.currency)::integer end) as approvals_needed,
    t.assignee,
    t.state = any ((select payops.states_awaiting(session_user))::text[])
        and t.state = any (payops.states_awaiting(session_user::text collate "default"))
        and payops.ticket_is_open(t.state, t.error_id)
        and (t.assignee is null or t.assignee = session_user or t.state <> all (payops.states_awaiting(t.assignee)))
        and (not payops.under_review(t.state) or (p.proposed_by is distinct from session_user and not exists (
            select from payops.approval a where a.proposal_id = t.proposal_id and a.approver = session_user))) as mine,
    payops.ticket_is_open(t.state, t.error_id) as open,
    payops.ticket_is_open(t.state, t.error_id)
        and t.created_at < pay_base.now() - (select payops.setting('ticket_due')::interval) as overdue,
    p.args ->> 'reverses' as reverses,
    t.reversed_by,
    case
        when e.kind = 'account' or t.type in ('adjustment', 'unfreeze') then 'accounts'
        when e.kind is not null then payops.record_screen(e.kind, e.type, e.subject)
        when t.type in ('setting', 'threshold') then 'settings'
        when t.type = 'closing' then 'periods'
        when t.type = 'workflow' then 'workflow'
        when t.type = 'unbooked_fees' then 'unbooked_fees'
        when t.type = 'replacement' then 'batches'
    end as screen,
    coalesce(t.amount, 0) as at_stake,
    p.concerns,
    coalesce(p.corrects, case when payops.under_review(t.state) then payops.closed_period_of(p.concerns) end)
        as corrects,
    p.done_at
from payops.ticket t
left join payops.proposal p on p.id = t.proposal_id
left join payops.error e on e.id = t.error_id;

create or replace view payops.ticket_postings as
select t.id as ticket, l.n::integer as position, l.side, l.account, l.name, l.amount, l.currency
from payops.ticket t
join payops.proposal p on p.id = t.proposal_id
cross join rows from (
    jsonb_to_recordset(p.postings) as (side text, account text, name text, amount numeric, currency text))
    with ordinality l (side, account, name, amount, currency, n);

create or replace view payops.ticket_approvals as
select t.id as ticket, a.created_at, a.approver, a.reason
from payops.ticket t join payops.approval a on a.proposal_id = t.proposal_id;

create or replace view payops.ticket_history as
select t.id as ticket, 0::bigint as position, t.created_at, 'system' as actor, 'create' as action, 'pending' as state,
    null as note, null::jsonb as remark
from payops.ticket t where t.error_id is not null
union all
select v.ticket, v.id, v.created_at, coalesce(v.actor, 'system'), v.action, v.to_state,
    concat_ws(': ', v.detail, v.reason),
    case when v.action = 'propose' and v.detail is not null and v.reason is not null
        then pay_base.message('proposal_note', '%s: %s', v.detail, v.reason)
        else to_jsonb(concat_ws(': ', v.detail, v.reason)) end
from payops.ticket_event v;

-- Open tickets by age. Surpluses and shortages are both money at stake, so they add up and never cancel.
create or replace view payops.ageing as
select b.days || '/' || t.state || '/' || coalesce(t.currency, '') as id, b.days, b.span, t.state, t.currency,
    count(*) as tickets, sum(t.amount) as amount, min(t.created_at) as oldest, 'tickets' as screen,
    concat_ws(' ', 'open:yes', 'state:' || t.state, coalesce('currency:' || t.currency, '-currency:*'),
        'age>=' || nullif(b.days, 0) || 'd', 'age<' || b.until || 'd') as filter
from payops.ticket t
join (values (0, 1, '0-1d'), (1, 3, '1-3d'), (3, 7, '3-7d'), (7, 30, '7-30d'), (30, null, '30d+')) b (days, until, span)
    on (b.days = 0 or t.created_at <= (select pay_base.now()) - b.days * interval '24 hours')
        and (b.until is null or t.created_at > (select pay_base.now()) - b.until * interval '24 hours')
where t.state = any (array(select w.from_state from payops.transition w where w.from_state <> 'closed'))
    and payops.ticket_is_open(t.state, t.error_id)
group by b.days, b.until, b.span, t.state, t.currency;

grant select on payops.tickets, payops.ticket_postings, payops.ticket_approvals, payops.ticket_history, payops.ageing
    to payops_viewer;
grant execute on function payops.states_awaiting(text), payops.ticket_is_open(text, bigint), payops.under_review(text)
    to payops_viewer;
