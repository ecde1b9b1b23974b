-- The contract's seal, over the bundled core.

create or replace function payops_source.seal(until timestamptz) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
    perform pay.seal(until);
end $$;
