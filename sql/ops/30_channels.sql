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

create or replace function payops.channel_is_fetched(channel text) returns boolean
language sql stable
return exists (select from payops.delivery d where d.fetched and d.channel = channel_is_fetched.channel);

create or replace function payops.name_refusal(what text, name text) returns jsonb
language sql stable
return case when coalesce(name, '') !~ '^[^[:cntrl:][:space:]]([^[:cntrl:]]{0,62}[^[:cntrl:][:space:]])?$' then
    pay_base.message('bad_name', 'The name of a %s must have 1 to 64 characters and no space at either end.', what)
end;

-- Adding the same channel again changes nothing. Its zone and buffer decide errors, so they stay once it has a batch.
create or replace function payops.add_channel(
    name text, profile text, zone text, currency text default null, buffer_days integer default 3)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    earlier payops.channel;
    wanted payops.channel := row(name, profile, zone, upper(currency), buffer_days, session_user, pay_base.now());
begin
    perform payops.require_role('admin');
    perform pay_base.refuse(coalesce(payops.name_refusal('channel', name), payops.name_refusal('profile', profile)));
    -- PostgreSQL reads a name such as CET as a fixed offset, and the client as a place with summer time.
    if not exists (select from pg_timezone_names z where z.name = zone)
        or (zone not in ('UTC', 'GMT') and exists (select from pg_timezone_abbrevs a where a.abbrev = upper(zone))) then
        perform pay_base.refuse('bad_zone', 'The database knows no place called %s. Give a zone such as Asia/Shanghai.',
            left(zone, 64));
    elsif currency is not null and not exists (select from pay_base.currency c where c.code = wanted.currency) then
        perform pay_base.refuse('bad_currency', '%s is no ISO 4217 currency. Give a code such as CNY.', left(currency, 64));
    elsif (buffer_days between 0 and 90) is not true then
        perform pay_base.refuse('bad_buffer', 'The buffer must be from 0 to 90 days.');
    end if;

    insert into payops.channel select wanted.* on conflict do nothing;
    if not found then
        select * into earlier from payops.channel c where c.name = name for no key update;
        if (earlier.profile, earlier.zone, earlier.currency, earlier.buffer_days)
            is not distinct from (profile, zone, wanted.currency, buffer_days) then
            return;
        elsif (earlier.zone, earlier.buffer_days) <> (zone, buffer_days)
            and exists (select from payops.batch b where b.channel = name) then
            perform pay_base.refuse('channel_in_use',
                'The channel %s has batches, so it keeps the zone %s and a buffer of %s days. Repeat those to change the rest.',
                name, earlier.zone, earlier.buffer_days::text);
        end if;
        update payops.channel c set profile = profile, zone = zone, currency = wanted.currency, buffer_days = buffer_days
        where c.name = name;
    end if;
    perform payops.audit_log('add', 'channels', name, null,
        case when earlier.name is not null then to_jsonb(earlier) - '{added_by,added_at}'::text[] end,
        to_jsonb(wanted) - '{added_by,added_at}'::text[]);
end $$;

-- The client has checked the definition. Storing a name again replaces it; the audit log keeps the earlier text.
create or replace function payops.add_profile(name text, about text, definition text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    earlier text;
begin
    perform payops.require_role('admin');
    perform pay_base.refuse(payops.name_refusal('profile', name));
    if octet_length(definition) + octet_length(about) > 131072 then
        perform pay_base.refuse('too_long', 'A profile is limited to 128 KiB. Check that this is the right file.');
    end if;
    select p.definition into earlier from payops.profile p where p.name = name for no key update;
    if earlier is distinct from definition then
        insert into payops.profile values (name, about, definition, session_user, pay_base.now())
        on conflict on constraint profile_pkey do update
        set (about, definition, added_by, added_at) = (excluded.about, excluded.definition, excluded.added_by, excluded.added_at);
        perform payops.audit_log('add', 'profiles', name, null, to_jsonb(earlier), to_jsonb(definition));
    end if;
end $$;

create or replace view payops.profiles as
select p.name as id, p.about, p.added_by, p.added_at, p.definition
from payops.profile p;

-- Days up to yesterday, since a channel's first batch, that have no statement.
create or replace view payops.missing_batches as
select c.name as channel, lower(gap) + n as date
from payops.channel c,
lateral (
    select datemultirange(daterange(least(min(b.date), t.today), t.today)) - range_agg(daterange(b.date, b.date + 1)) as days
    from payops.batch b, (select payops.day_of(pay_base.now(), c.zone) as today) t
    where b.channel = c.name
    group by t.today
) m, unnest(m.days) gap, generate_series(0, upper(gap) - lower(gap) - 1) n;

create or replace view payops.channels as
select c.name as id, c.profile, c.zone, c.currency, c.buffer_days,
    (select max(b.date) from payops.batch b where b.channel = c.name) as last_batch,
    (select count(*) from payops.missing_batches m where m.channel = c.name) as missing_days,
    c.added_by, c.added_at
from payops.channel c;

grant select on payops.channels, payops.profiles, payops.missing_batches to payops_viewer;
grant execute on function payops.day_of(timestamptz, text) to payops_viewer;
-- These check the role themselves, and say which is missing.
grant execute on function payops.add_channel(text, text, text, text, integer), payops.add_profile(text, text, text)
    to payops_viewer;
