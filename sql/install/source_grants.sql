-- Run as the installing login, on whatever payops_source holds: everyone may read it, and only payops may act on it.
do $$
declare
    object record;
begin
    for object in
        select oid::regclass::text as name, relowner as owner, true as is_view, true as for_everyone
        from pg_class
        where relnamespace = 'payops_source'::regnamespace and relkind in ('v', 'm', 'r', 'p', 'f')
        union all
        select oid::regprocedure::text, proowner, false, proname = 'shard_of'
        from pg_proc
        where pronamespace = 'payops_source'::regnamespace
            and proname in ('shard_of', 'preview', 'act', 'claim_messages', 'report_messages', 'seal', 'resend_refusal',
                'doubt')
    loop
        -- Without this check, GRANT and REVOKE would only warn.
        if not pg_has_role(object.owner, 'usage') then
            perform pay_base.refuse('not_owner', '%s belongs to %s. Run `payops db init` as a member of that role.',
                                    object.name, object.owner::regrole::text);
        end if;
        execute format('revoke all on %s %s from public, payops_viewer',
                       case when object.is_view then 'table' else 'function' end, object.name);
        execute format('grant %s %s to payops_owner%s',
                       case when object.is_view then 'select on' else 'execute on function' end, object.name,
                       case when object.for_everyone then ', payops_viewer' end);
    end loop;
end
$$;
