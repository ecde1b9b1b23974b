-- Home: is anything wrong, and what is mine?

-- Counting stops early, so that a bad day does not make the count slow.
create or replace function payops.capped(count bigint) returns text
language sql immutable
return case when count > 999 then '999+' else count::text end;

-- What stands on the top line of every screen.
create or replace view payops.waiting_counts as
select 'stuck' as screen, payops.capped(count(*)) as count from (select from payops.stuck limit 1000) s
union all
select 'tickets', payops.capped(count(*)) from (select from payops.tickets where mine limit 1000) t;

create or replace view payops.home as
select 1 as id, payops.capped(count(*)) as count, pay_base.message('home_missing', 'statements not loaded') as what,
       'batches' as screen, '' as filter
from payops.missing_batches
union all
select 2, payops.capped(count(*)), pay_base.message('home_errors', 'open errors'), 'errors', 'state:open'
from (select from payops.error where state = 'open' limit 1000) e
union all
select 3, count, pay_base.message('home_tickets', 'tickets that wait for me'), screen, 'mine:yes'
from payops.waiting_counts where screen = 'tickets'
union all
select 4, count, pay_base.message('home_stuck', 'stuck records'), screen, ''
from payops.waiting_counts where screen = 'stuck';

grant select on payops.waiting_counts, payops.home to payops_viewer;
grant execute on function payops.capped(bigint) to payops_viewer;
