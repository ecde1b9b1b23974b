-- payops on Seata: TCC branches as the participant's fence log has them, with the coordinator's decision.
-- Load it after `payops db init --no-core`, and run that command again. tcc_fence_log and global_table must both be
-- on the search_path; one of them may be a foreign table. In the worker's config:
--
--   [actions]
--   url = https://seata.example.com/api/v1/console/globalSession/{call}?xid={xid}
--
-- Nothing here writes the fence log: Seata skips the business code of a branch whose row says committed.

-- Seata deletes a transaction's row when it ends, whichever way. A branch without one has no known decision.
create view payops_source.reservations as
select f.branch_id as id, f.gmt_create as created_at, f.status, f.gmt_modified as updated_at, f.xid,
    case when g.status in (2, 3, 8, 9, 10, 16) then 'confirm'
        when g.status in (4, 5, 6, 7, 11, 12, 13, 14, 17) then 'cancel' end as decision,
    to_timestamp((g.begin_time + g.timeout) / 1000.0) as deadline
from tcc_fence_log f
left join global_table g on g.xid = f.xid;

-- 4 is a cancel that came before its try.
create view payops_source.statuses (entity, status, state) as
values ('reservations', '1', 'try'), ('reservations', '2', 'confirmed'), ('reservations', '3', 'cancelled'),
    ('reservations', '4', 'cancelled');

-- Both calls carry out the coordinator's own decision, and can make no other.
create function payops_source.preview(action text, entity text, id text, args jsonb) returns jsonb
language sql stable security definer set search_path = pg_catalog, pg_temp
return (
    select case when w.refusal is not null then jsonb_build_object('refusal', w.refusal) else jsonb_build_object(
        'call', jsonb_build_object('method', 'PUT', 'name', c.name, 'xid', r.xid),
        'changes', (
            select jsonb_agg(jsonb_build_object('entity', entity, 'id', b.branch_id::text, 'from', 'try',
                'to', case action when 'confirm' then 'confirmed' else 'cancelled' end) order by b.branch_id)
            from tcc_fence_log b where b.xid = r.xid and b.status = 1)) end
    from (select case when entity = 'reservations' and id ~ '^[0-9]{1,19}$' then
        least(id::numeric, 9223372036854775807)::bigint end) k (id)
    left join payops_source.reservations r on r.id = k.id
    left join global_table g on g.xid = r.xid
    cross join lateral (select case when g.status in (2, 3, 4, 5, 6, 7) then 'sendCommitOrRollback'
        when g.status in (10, 12, 13, 16, 17) then 'changeGlobalStatus' end) c (name)
    cross join lateral (select case
        when r.id is null or action not in ('confirm', 'cancel') then
            pay_base.message('tcc_only', 'This source can only confirm or cancel one of its TCC branches.')
        when g.xid is null then pay_base.message('seata_forgot',
            'Seata no longer has this transaction, so it cannot finish it. Run the branch''s own code in its service.')
        when g.status = 1 then pay_base.message('seata_undecided',
            'Seata has no decision, and its API cannot make one. It rolls an open transaction back at its time-out.')
        when r.decision <> action then
            pay_base.message('coordinator_decided', 'The coordinator has decided to %s it.', r.decision)
        when c.name is null then pay_base.message('seata_status',
            'payops knows no safe call for a Seata transaction in status %s.', g.status::text)
    end) w (refusal));

create function payops_source.act(request_id uuid, action text, entity text, id text, expected jsonb, args jsonb,
    out outcome text, out message jsonb)
language sql stable
begin atomic
    select case when p ->> 'call' is null then 'refused' else 'queued' end, nullif(p -> 'refusal', 'null')
    from payops_source.preview(action, entity, id, args) p;
end;

revoke all on function payops_source.preview, payops_source.act from public;
