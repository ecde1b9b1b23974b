-- Errors and callbacks from before payops.doubt may have money in doubt. A migration cannot read the source, so these
-- rows only have the worker's sweep weigh each of them once.
insert into payops.doubt (ref, kind, channel, amount, conflicts, awaits_record, told)
select s.ref, s.kind, s.channel, 0, '{}', true, true
from (
    select e.ref, e.kind, e.channel from payops.error e
    where e.state = 'open' and e.type in ('status_mismatch', 'channel_mismatch', 'duplicate', 'recovery')
    union
    select c.ref, c.kind, c.channel from payops.conflict c where c.status = 'success' and c.source_id is not null
) s
where s.kind in ('refund', 'payout')
on conflict do nothing;

drop function if exists payops.tell_doubts(text);
