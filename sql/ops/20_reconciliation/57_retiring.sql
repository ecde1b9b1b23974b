-- Retiring a channel: no statement is awaited for the days after its last. Closing a period still asks for one if
-- anything was paid through it since, so this needs no approver.

-- Nobody would miss the statements for payments that were routed to a retired channel.
create or replace function payops.require_in_use(channel text) returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    perform pay_base.refuse('retired', '%s is retired. Reinstate it first.', c.name)
    from payops.channel c where c.name = channel and c.retired_after is not null;
end $$;

-- The channel's last day as the step would leave it, or null for one that is in use.
create or replace function payops.last_day_asked(step payops.step, channel payops.channels) returns date
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    typed constant text := nullif(step.args ->> 'after', '');
    wanted date;
begin
    if step.action = 'reinstate' then
        return null;
    elsif typed is null then
        return coalesce(channel.last_batch, payops.day_of(pay_base.now(), channel.zone) - 1);
    end if;
    wanted := payops.date_in(typed);
    if wanted is null then
        perform pay_base.refuse('bad_day', 'Give the last day as a date, such as 2026-12-30.');
    elsif wanted < channel.last_batch then
        perform pay_base.refuse('statement_later', '%s has a statement of %s. Give that day or a later one.',
            channel.id, to_char(channel.last_batch, 'YYYY-MM-DD'));
    end if;
    return wanted;
end $$;

create or replace function payops.preview_retiring(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    channel constant payops.channels :=
        payops.existing((select c from payops.channels c where c.id = step.id), step.id, 'channels');
    was constant text := coalesce(to_char(channel.retired_after, 'YYYY-MM-DD'), '-');
    wanted text;
begin
    if step.action = 'reinstate' and channel.retired_after is null then
        perform pay_base.refuse('not_retired', '%s is not retired.', step.id);
    elsif step.action = 'retire'
        and exists (select from payops.channel_health h where h.channel = step.id and h.weight > 0) then
        perform pay_base.refuse('still_routed', 'Payments are still routed to %s. Remove its route first.', step.id);
    end if;
    wanted := to_char(payops.last_day_asked(step, channel), 'YYYY-MM-DD');
    return jsonb_build_object('expected', was,
        'changes', jsonb_build_array(
            jsonb_build_object('entity', 'channels', 'id', step.id, 'from', was, 'to', coalesce(wanted, '-'))),
        'notes', jsonb_build_array(case when wanted is null
            then pay_base.message('reinstating', 'Every day needs a statement again, also those since %s.', was)
            else pay_base.message('retiring', 'No statement is awaited or fetched for the days after %s.', wanted)
        end));
end $$;

create or replace function payops.perform_retiring(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    change jsonb;
begin
    perform from payops.channel c where c.name = step.id for no key update;
    change := payops.preview_retiring(step) #> '{changes,0}';
    if change ->> 'from' is distinct from step.expected then
        return payops.changed_meanwhile(step.id);
    end if;
    update payops.channel c set retired_after = nullif(change ->> 'to', '-')::date where c.name = step.id;
    return payops.effect('done', null, jsonb_build_object('retired_after', change -> 'from'),
        jsonb_build_object('retired_after', change -> 'to'));
end $$;

call payops.register_action('channels', 'retire', '{admin}', 'payops.preview_retiring', 'payops.perform_retiring');
call payops.register_action('channels', 'reinstate', '{admin}', 'payops.preview_retiring', 'payops.perform_retiring');
