-- Citus plans a query by the values of its parameters, and a function that forces generic plans forces them on all that
-- it calls. So each way into the core's tables undoes that. Run as the installing login.
do $$
declare
    name regprocedure;
begin
    for name in
        select p.oid from pg_proc p
        where (p.pronamespace = 'payops_source'::regnamespace and p.prosecdef
               or p.pronamespace = 'payops'::regnamespace and p.prosrc like '%payops\_source.%')
            and not 'plan_cache_mode=force_custom_plan' = any (p.proconfig) and pg_has_role(p.proowner, 'usage')
    loop
        execute format('alter function %s set plan_cache_mode = auto', name);
    end loop;
end
$$;
