-- The alerts that the week has left, one of which on-call has taken.

create procedure demo.close_alerts()
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    director constant text := session_user;
    taken text;
begin
    perform demo.become('worker');
    perform payops.check_alerts();
    perform demo.become('oncall');
    taken := (select min(a.id) from payops.alerts a where a.active and a.kind = 'backlog');
    if taken is not null then
        perform payops.act(gen_random_uuid(), 'alerts', 'acknowledge', array[taken], '{firing}',
            '{"reason": "The shop is mending its endpoint"}');
    end if;
    perform demo.become(director);
    -- The demo may stand still, with no worker to miss.
    update payops.alert_pass set passed_at = null;
end $$;
