-- The one way in which a rule's condition is evaluated, by the core and by payops.

-- Null where the condition cannot be judged on these facts. `silent` leaves some errors unsuppressed, and none may
-- reach a payment.
create or replace function pay_base.holds(condition jsonpath, facts jsonb) returns boolean
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return jsonb_path_match(facts, condition, silent => true);
exception when others then
    return null;
end
$$;

grant execute on function pay_base.holds(jsonpath, jsonb) to payops_viewer, pay_owner, pay_app;
