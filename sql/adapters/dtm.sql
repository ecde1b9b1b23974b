-- payops on DTM: the branches of its TCC transactions, from the coordinator's own tables.
-- Load it after `payops db init --no-core`, with DTM's schema on the search_path, and run that command again. In the
-- worker's config:
--
--   [actions]
--   url = https://dtm.example.com/api/dtmsvr/{call}
--
-- Nothing here calls forceStop, which marks a transaction failed and cancels no branch.

-- DTM keeps a row for a branch's confirm and one for its cancel, and may write their results late or lose them. So
-- `succeed` proves every branch confirmed. `failed` proves nothing, as forceStop leaves it too, even after a submit.
-- There is a part for each state, so that looking for one does not read the others.
create view payops_source.reservations as
with branch as not materialized (
    select c.id, c.create_time as created_at, g.gid as xid, g.status as whole, c.status as confirm, x.status as cancel,
        case when g.status in ('submitted', 'succeed') then 'confirm' when g.status = 'aborting' then 'cancel' end
            as decision
    from trans_global g
    join trans_branch_op c on c.gid = g.gid and c.op = 'confirm'
    join trans_branch_op x on x.gid = c.gid and x.branch_id = c.branch_id and x.op = 'cancel'
    where g.trans_type = 'tcc'
)
select id, created_at, 'try'::text as status, xid, decision from branch
where whole in ('prepared', 'submitted', 'aborting', 'failed') and confirm <> 'succeed' and cancel <> 'succeed'
union all
select id, created_at, 'confirmed', xid, decision from branch where whole = 'succeed' or confirm = 'succeed'
union all
select id, created_at, 'cancelled', xid, decision from branch
where whole <> 'succeed' and confirm <> 'succeed' and cancel = 'succeed';

-- resetNextCronTime has DTM retry its own decision now. abort decides, and fails if a submit came first.
create function payops_source.preview(action text, entity text, id text, args jsonb) returns jsonb
language sql stable security definer set search_path = pg_catalog, pg_temp
return (
    select case
        when g.gid is null or action not in ('confirm', 'cancel') then jsonb_build_object('refusal',
            pay_base.message('tcc_only', 'This source can only confirm or cancel one of its TCC branches.'))
        when g.status not in ('prepared', 'submitted', 'aborting') then jsonb_build_object('refusal',
            pay_base.message('dtm_ended',
                'DTM has ended this, perhaps by force, and calls no more branches. Use the branch''s service.'))
        when r.decision <> action then jsonb_build_object('refusal',
            pay_base.message('coordinator_decided', 'The coordinator has decided to %s it.', r.decision))
        when r.decision is null and action = 'confirm' then jsonb_build_object('refusal',
            pay_base.message('dtm_undecided',
                'Only its application knows whether every try succeeded, so only that may submit it.'))
        else jsonb_build_object(
            'call', jsonb_build_object('name', case g.status when 'prepared' then 'abort' else 'resetNextCronTime' end,
                'body', jsonb_build_object('gid', g.gid, 'trans_type', 'tcc')),
            'changes', (
                select jsonb_agg(jsonb_build_object('entity', entity, 'id', b.id::text, 'from', b.status,
                    'to', case action when 'confirm' then 'confirmed' else 'cancelled' end) order by b.id)
                from payops_source.reservations b where b.xid = g.gid and b.status = 'try'))
    end
    from (select case when entity = 'reservations' and id ~ '^[0-9]{1,18}$' then id::bigint end) k (id)
    left join lateral (select * from payops_source.reservations s where s.id = k.id limit 1) r on true
    left join trans_global g on g.gid = r.xid);

create function payops_source.act(request_id uuid, action text, entity text, id text, expected jsonb, args jsonb,
    out outcome text, out message jsonb)
language sql stable
begin atomic
    select case when p ->> 'call' is null then 'refused' else 'queued' end, nullif(p -> 'refusal', 'null')
    from payops_source.preview(action, entity, id, args) p;
end;

revoke all on function payops_source.preview, payops_source.act from public;
