-- The merchants' fee schedules of the bundled core. Like routing, they are asked of no other source.

create or replace view payops_source.fee_schedules as
select id, created_at, account_id, currency, starts_at, rate, fixed, minimum, cap, rounding, ticket
from pay.fee_schedule;

-- Adds a row with the view's columns. The caller has checked it.
create or replace function payops_source.schedule_fee(wanted jsonb) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    s pay.fee_schedule := jsonb_populate_record(null::pay.fee_schedule, wanted);
begin
    s.id := nextval('pay.fee_schedule_number');
    s.created_at := pay_base.now();
    insert into pay.fee_schedule values (s.*);
end $$;

grant execute on function payops_source.schedule_fee to payops_owner;

-- The view of violations calls it with its reader's rights.
grant execute on function pay.fee_returned(numeric, numeric, numeric, numeric) to payops_owner, payops_viewer;
-- An upgrade can drop the former one only here, once that view has let go of it.
drop function if exists pay.fee_returned(numeric, numeric, numeric);
