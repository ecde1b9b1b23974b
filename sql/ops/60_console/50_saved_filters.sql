-- Each login's own named filters. The client checks a filter against its screen, when it is saved and when it is used.

create or replace view payops.saved_filters with (security_barrier) as
select f.name, f.screen, f.filter, f.saved_at from payops.saved_filter f where f.login = session_user;

-- Returns the filter that the name stood for until now, as "SCREEN FILTER", or null.
create or replace function payops.save_filter(name text, screen text, filter text) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    former text;
begin
    -- Any script, whatever the server's locale, but no spaces, punctuation or invisible marks.
    if (save_filter.name ~ '^[-A-Za-z0-9_\u00c0-\u1fff\u3040-\ud7ff]{1,40}$') is not true then
        perform pay_base.refuse('filter_name', 'Name the filter with up to 40 letters, digits, - and _.');
    elsif coalesce(btrim(save_filter.filter), '') = '' or coalesce(save_filter.screen, '') = '' then
        perform pay_base.refuse('filter_empty', 'There is no filter to save.');
    end if;
    perform pay_base.refuse(coalesce(payops.text_refusal('screen', screen), payops.text_refusal('filter', filter)));

    perform pg_advisory_xact_lock(hashtext('payops filters'), hashtext(session_user));
    delete from payops.saved_filter f where f.login = session_user and f.name = save_filter.name
    returning f.screen || ' ' || f.filter into former;
    if (select count(*) from payops.saved_filter f where f.login = session_user) >= 100 then
        perform pay_base.refuse('filters_full', 'A login keeps at most 100 filters. Forget one first.');
    end if;
    insert into payops.saved_filter values (session_user, name, screen, filter, pay_base.now());
    return former;
end
$$;

-- Returns the same, so that a mistake can be undone.
create or replace function payops.forget_filter(name text) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    former text;
begin
    delete from payops.saved_filter f where f.login = session_user and f.name = forget_filter.name
    returning f.screen || ' ' || f.filter into former;
    if not found then
        perform pay_base.refuse('filter_unknown', 'You have no saved filter @%s.', name);
    end if;
    return former;
end
$$;

grant select on payops.saved_filters to payops_viewer;
grant execute on function payops.save_filter(text, text, text), payops.forget_filter(text) to payops_viewer;
