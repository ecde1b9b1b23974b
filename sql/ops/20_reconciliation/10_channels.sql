-- Channels, their days, and the profiles that a team has stored.

create or replace function payops.day_of(moment timestamptz, zone text) returns date
language sql immutable parallel safe
return (moment at time zone zone)::date;

-- Where clocks go back at one in the morning, midnight comes twice and PostgreSQL picks the second.
create or replace function payops.day_start(day date, zone text) returns timestamptz
language sql stable parallel safe
return (day::timestamp at time zone zone)
    - case when payops.day_of((day::timestamp at time zone zone) - interval '1 hour', zone) = day
        then interval '1 hour' else interval '0' end;

-- A conflict can name a channel that nobody has registered; its days are then those of the display zone.
create or replace function payops.channel_or_default(name text) returns payops.channel
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    channel payops.channel;
begin
    select * into channel from payops.channel c where c.name = channel_or_default.name collate "default";
    if not found then
        channel.name := name;
        channel.zone := coalesce(payops.setting('display_zone'), 'UTC');
        channel.buffer_days := 0;
    end if;
    return channel;
end $$;

create or replace view payops.profiles as
select p.name as id, p.about, p.added_by, p.added_at, p.definition
from payops.profile p;

-- Days up to yesterday, since a channel's first batch, that have no statement. A retired channel's days end with its
-- last, or with a later statement.
create or replace view payops.missing_batches as
select c.name as channel, lower(gap) + n as date
from payops.channel c,
lateral (
    select datemultirange(daterange(least(min(b.date), t.today), t.today))
        * datemultirange(daterange(null, case when c.retired_after is not null
            then greatest(c.retired_after, max(b.date)) end, '(]'))
        - range_agg(daterange(b.date, b.date + 1)) as days
    from payops.batch b, (select payops.day_of(pay_base.now(), c.zone) as today) t
    where b.channel = c.name
    group by t.today
) m, unnest(m.days) gap, generate_series(0, upper(gap) - lower(gap) - 1) n;

create or replace view payops.channels as
select c.name as id, c.profile, c.zone, c.currency, c.buffer_days,
    (select max(b.date) from payops.batch b where b.channel = c.name) as last_batch,
    (select count(*) from payops.missing_batches m where m.channel = c.name) as missing_days,
    c.added_by, c.added_at, c.retired_after
from payops.channel c;

grant select on payops.channels, payops.profiles, payops.missing_batches to payops_viewer;
grant execute on function payops.day_of(timestamptz, text) to payops_viewer;
