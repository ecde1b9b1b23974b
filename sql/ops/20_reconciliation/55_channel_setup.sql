-- Registering channels and storing profiles. A profile decides what a fetched statement is evidence of, so once a
-- channel has batches, a change to how it is read needs an approver as well as an admin.

create or replace function payops.name_refusal(what text, name text) returns jsonb
language sql stable
return case when coalesce(name, '') !~ '^[^[:cntrl:][:space:]]([^[:cntrl:]]{0,62}[^[:cntrl:][:space:]])?$' then
    pay_base.message('bad_name', 'The name of a %s must have 1 to 64 characters and no space at either end.', what)
end;

create or replace function payops.channel_refusal(channel payops.channel) returns jsonb
language sql stable
return coalesce(payops.name_refusal('channel', channel.name), payops.name_refusal('profile', channel.profile), case
    -- PostgreSQL reads a name such as CET as a fixed offset, and the client as a place with summer time.
    -- Listing the zones reads a thousand files, which one that is in use does not need.
    when not exists (select from payops.channel c where c.zone = (channel_refusal.channel).zone) and (
        not exists (select from pg_catalog.pg_timezone_names z where z.name = channel.zone)
        or (channel.zone not in ('UTC', 'GMT')
            and exists (select from pg_catalog.pg_timezone_abbrevs a where a.abbrev = upper(channel.zone)))) then
        pay_base.message('bad_zone', 'The database knows no place called %s. Give a zone such as Asia/Shanghai.',
            left(channel.zone, 64))
    when channel.currency not in (select c.code from pay_base.currency c) then
        pay_base.message('bad_currency', '%s is no ISO 4217 currency. Give a code such as CNY.',
            left(channel.currency, 64))
    when (channel.buffer_days between 0 and 90) is not true then
        pay_base.message('bad_buffer', 'The buffer must be from 0 to 90 days.')
end);

-- How a channel's statements are read, or with no channel what a profile says, as lines for an approver to compare.
create or replace function payops.reading(profile text, currency text, definition text default null) returns text[]
language sql stable
return array['profile ' || profile, 'currency ' || coalesce(currency, '-')] || coalesce(string_to_array(
    coalesce(definition, (select p.definition from payops.profile p where p.name = reading.profile)), e'\n'), '{}');

-- `change` is {channel, profile, currency} or {profile, about, definition}.
create or replace function payops.reading_change(change jsonb) returns jsonb
language sql stable
return jsonb_build_object(
    'from', coalesce(
        (select payops.reading(c.profile, c.currency) from payops.channel c where c.name = change ->> 'channel'),
        payops.reading(change ->> 'profile', null)),
    'to', payops.reading(change ->> 'profile', change ->> 'currency', change ->> 'definition'));

create or replace function payops.propose_reading(change jsonb, reason text) returns text
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    name constant text := coalesce(change ->> 'channel', change ->> 'profile');
    screen constant text := case when change ? 'channel' then 'channels' else 'profiles' end;
    ticket constant text := payops.open_ticket('format', 'change',
        coalesce(nullif(reason, ''), 'The format has changed.'),
        change || jsonb_build_object('seen', payops.reading_change(change)),
        pay_base.message('format_change', 'Change how the statements of %s are read.', name), name);
begin
    perform payops.audit_log('propose', screen, name, reason, null, change || jsonb_build_object('ticket', ticket));
    return ticket;
end $$;

create or replace function payops.preview_reading(step payops.step) returns jsonb
language sql stable set search_path = pg_catalog, pg_temp as $$
    with line as (
        select s.side, t.line, t.n
        from unnest('{from,to}'::text[]) s (side),
            jsonb_array_elements_text(step.args -> 'seen' -> s.side) with ordinality t (line, n)
    )
    select jsonb_build_object('notes', jsonb_agg(case l.side
            when 'from' then pay_base.message('line_removed', 'Line %s goes: %s', l.n::text, l.line)
            else pay_base.message('line_added', 'Line %s comes: %s', l.n::text, l.line) end order by l.n, l.side))
    from line l
    -- By place as well as by text, since a line means something else under another group.
    where not exists (select from line o where o.side <> l.side and (o.n, o.line) = (l.n, l.line))
$$;

create or replace function payops.store_profile(name text, about text, definition text, added_by text) returns void
language sql set search_path = pg_catalog, pg_temp as $$
    insert into payops.profile values (name, about, definition, added_by, pay_base.now())
    on conflict (name) do update set (about, definition, added_by, added_at)
        = (excluded.about, excluded.definition, excluded.added_by, excluded.added_at)
$$;

create or replace function payops.perform_reading(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    lock table payops.profile in share row exclusive mode;
    if payops.reading_change(step.args) <> step.args -> 'seen' then
        return payops.effect('stale',
            pay_base.message('format_changed', 'The format has changed meanwhile. Propose it again.'));
    elsif step.args ? 'channel' then
        -- A run holds its channel, and must not be waited for by someone who may hold its books.
        perform from payops.channel c where c.name = step.args ->> 'channel' for no key update skip locked;
        if not found then
            perform pay_base.refuse('channel_busy', 'A run of %s is under way. Approve this once it has ended.',
                step.args ->> 'channel');
        end if;
        update payops.channel c set profile = step.args ->> 'profile', currency = step.args ->> 'currency'
        where c.name = step.args ->> 'channel';
    else
        perform payops.store_profile(step.args ->> 'profile', step.args ->> 'about', step.args ->> 'definition',
            (select t.proposed_by from payops.tickets t where t.id = step.id));
    end if;
    return payops.effect('done', null, step.args #> '{seen,from}', step.args #> '{seen,to}');
end $$;

call payops.register_ticket_type('format', 'payops.preview_reading', 'payops.perform_reading');

-- Adding a channel again changes it, but its zone and buffer decide errors, so those stay once it has a batch. Returns
-- the ticket that the change waits for, if it needs one.
create or replace function payops.add_channel(
    name text, profile text, zone text, currency text default null, buffer_days integer default 3,
    reason text default null)
returns text language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    earlier payops.channel;
    wanted payops.channel := row(name, profile, zone, upper(currency), buffer_days, session_user, pay_base.now(),
        null);
begin
    perform payops.require_role('admin');
    perform pay_base.refuse(coalesce(payops.channel_refusal(wanted), payops.text_refusal('reason', reason)));
    insert into payops.channel select wanted.* on conflict do nothing;
    if not found then
        select * into earlier from payops.channel c where c.name = name for no key update;
        if (earlier.profile, earlier.zone, earlier.currency, earlier.buffer_days)
            is not distinct from (profile, zone, wanted.currency, buffer_days) then
            return null;
        elsif exists (select from payops.batch b where b.channel = name) then
            if (earlier.zone, earlier.buffer_days) <> (zone, buffer_days) then
                perform pay_base.refuse('channel_in_use',
                    'The channel %s has batches, so it keeps the zone %s and a buffer of %s days. Give those again.',
                    name, earlier.zone, earlier.buffer_days::text);
            end if;
            return payops.propose_reading(
                jsonb_build_object('channel', name, 'profile', profile, 'currency', wanted.currency), reason);
        end if;
        update payops.channel c
            set profile = profile, zone = zone, currency = wanted.currency, buffer_days = buffer_days
        where c.name = name;
    end if;
    perform payops.audit_log('add', 'channels', name, reason,
        case when earlier.name is not null then to_jsonb(earlier) - '{added_by,added_at,retired_after}'::text[] end,
        to_jsonb(wanted) - '{added_by,added_at,retired_after}'::text[]);
    return null;
end $$;

-- The client has checked the definition. Storing a name again replaces it, and the audit log keeps the earlier text.
-- Returns the ticket that the change waits for, if it needs one.
create or replace function payops.add_profile(name text, about text, definition text, reason text default null)
returns text language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    earlier text;
begin
    perform payops.require_role('admin');
    perform pay_base.refuse(coalesce(payops.name_refusal('profile', name), payops.text_refusal('reason', reason)));
    if (octet_length(definition) + octet_length(about) <= 131072) is not true then
        perform pay_base.refuse('too_long', 'A profile is limited to 128 KiB. Check that this is the right file.');
    end if;
    lock table payops.profile in share row exclusive mode;
    select p.definition into earlier from payops.profile p where p.name = name;
    if earlier = definition then
        return null;
    elsif exists (select from payops.channel c join payops.batch b on b.channel = c.name where c.profile = name) then
        return payops.propose_reading(jsonb_build_object('profile', name, 'about', about, 'definition', definition),
            reason);
    end if;
    perform payops.store_profile(name, about, definition, session_user::text collate "default");
    perform payops.audit_log('add', 'profiles', name, reason, to_jsonb(earlier), to_jsonb(definition));
    return null;
end $$;

grant execute on function payops.add_channel(text, text, text, text, integer, text),
    payops.add_profile(text, text, text, text) to payops_admin;
