-- What stands on the top line of every screen. Alerts stand there only while some are firing.

create or replace view payops.waiting_counts as
select 'alerts' as screen, payops.capped(count(*)) as count
from (select from payops.alerts where active and state = 'firing' limit 1000) a having count(*) > 0
union all
select 'stuck', payops.capped(count(*)) from (select from payops.stuck limit 1000) s
union all
select 'tickets', payops.capped(count(*)) from (select from payops.tickets where mine limit 1000) t;

-- The one that home names: of those that nobody has taken, a silent worker first, as it puts all others in doubt.
create or replace view payops.home_alerts as
select a.id, a.state, a.summary, count(*) over (partition by a.state) as alerts
from payops.alerts a where a.active
order by a.state = 'firing' desc, a.kind = 'worker_silent' desc, a.severity = 'critical' desc, a.id desc limit 1;

grant select on payops.waiting_counts, payops.home_alerts to payops_viewer;
