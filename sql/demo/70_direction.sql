-- The beginning and the end of the play. src/demo/seed.c runs what lies between, all on one connection.

create function demo.orders_planned(until timestamptz) returns setof demo.sale
language sql stable
begin atomic
    select s.* from demo.sale s
    where s.at <= until and exists (select from demo.course c where c.course = s.course and c.step = 'order');
end;

-- `orders` is how many there shall be in the end: the week is thinned out, or history is put before the closed month.
-- Null is the week as it comes. `until` ends the week; null is now.
create procedure demo.open(seed bigint, orders bigint, until timestamptz)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    zone constant text := 'Asia/Shanghai';
    history_days constant integer := 90;
    today date;
    first_day date;
    further bigint;
begin
    perform set_config('TimeZone', zone, false), set_config('demo.seed', seed::text, false);
    until := date_trunc('second', coalesce(until, now()));
    today := until::date;
    first_day := today - 6;
    insert into demo.week values (today, until, pg_get_functiondef('pay_base.now'::regproc));
    -- The reconciler's further connections have no such setting, and only read.
    create or replace function pay_base.now() returns timestamptz language sql stable parallel safe
    return coalesce(current_setting('demo.now', true)::timestamptz, now());

    call demo.plan_month(today);
    call demo.plan_top_ups(first_day);
    call demo.plan_traffic(first_day, today);
    call demo.plan_incidents(today, until);
    call demo.plan_payouts(today, until);
    further := coalesce(orders - (select count(*) from demo.orders_planned(until)), 0);
    delete from demo.sale s where s.number in (
        select o.number from demo.orders_planned(until) o where o.ordinary
        order by demo.chance(o.number, 10) limit greatest(-further, 0));
    insert into demo.event (at, sale, position, step, args)
    select s.at + c.after, s.number, c.position, c.step, c.args from demo.sale s join demo.course c using (course);

    perform demo.set_clock(demo.closed_month(today) - case when further > 0 then history_days else 0 end);
    update payops.setting s set value = case s.name when 'environment' then 'DEMO' else zone end
    where s.name in ('environment', 'display_zone', 'accounting_zone');
    call demo.add_logins();
    call demo.add_channels();
    call demo.open_accounts();
    call demo.open_rules();
    call demo.open_fees(today);
    if further > 0 then
        call demo.open_history(further, demo.closed_month(today) - history_days, history_days);
    end if;
end $$;

create procedure demo.close()
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    week demo.week := (select w from demo.week w);
begin
    call demo.play_until(week.until);
    perform demo.set_clock(week.until);
    perform payops.count_volume('1 minute');
    call demo.summarise();
    call demo.close_rules();
    call demo.close_alerts();
    execute week.real_clock;
end $$;
