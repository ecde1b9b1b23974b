-- Delivering the outbox: at least once, with a pause that doubles after each failure, until a message is dead.

-- Leases up to `most` due messages, oldest first. One that is not reported on falls due again when its lease ends.
create or replace function pay.take_messages(request_id uuid, most integer default 100)
returns table (id text, topic text, ref text, payload jsonb, attempts integer)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    taken text[] := pay.claim(request_id, array['take_messages', most::text], '{}')::text[];
    request_home smallint := pay.request_shard(request_id);
    at timestamptz := pay_base.now();
    lease_end timestamptz := at + (select s.message_lease from pay.setting s);
    due record;
begin
    if (most between 1 and 10000) is not true then
        perform pay_base.refuse('value_out_of_range', '%s must be from %s to %s.', 'most', '1', '10000');
    end if;
    if taken is null then
        taken := '{}'::text[];
        -- A row lock cannot span shards, so candidates are read first, with some to spare for other takers.
        for due in select m.id, m.shard from pay.message m where m.next_at <= at order by m.next_at limit most * 4 loop
            perform from pay.message m where m.id = due.id and m.shard = due.shard and m.next_at <= at
            for no key update skip locked;
            continue when not found;
            update pay.message m set next_at = lease_end where m.id = due.id and m.shard = due.shard;
            taken := taken || due.id;
            exit when cardinality(taken) = most;
        end loop;
        if taken = '{}' then
            -- An idle poll leaves nothing behind.
            delete from pay.request r where r.id = request_id and r.shard = request_home;
            return;
        end if;
        perform pay.answer(request_id, taken::text);
    end if;
    return query
    select m.id, m.topic, m.ref, m.payload, m.attempts from pay.message m where m.id = any (taken)
    order by m.created_at, m.id;
end $$;

create or replace function pay.message_sent(request_id uuid, message_id text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
    if pay.claim(request_id, array['message_sent', message_id]) is null then
        perform pay.lock_record('messages', message_id);
        perform pay.apply(pay.plan_status(null, 'messages', message_id, 'sent'));
    end if;
end $$;

-- Returns the status that stands.
create or replace function pay.message_failed(request_id uuid, message_id text, error text) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    earlier text := pay.claim(request_id, array['message_failed', message_id, error]);
    home smallint := pay.shard_of(message_id);
    at timestamptz := pay_base.now();
    setting pay.setting;
    message pay.message;
    last_attempt boolean;
begin
    if earlier is not null then
        return earlier;
    end if;
    select * into message from pay.message m where m.id = message_id and m.shard = home for no key update;
    if not found then
        perform pay.refuse_unknown('messages', message_id);
    elsif message.status <> 'pending' then
        return pay.answer(request_id, message.status);
    end if;
    select * into setting from pay.setting;
    -- The text is the receiver's, and its length is no reason to lose the attempt.
    error := left(error, 4000);
    last_attempt := message.attempts + 1 >= setting.message_attempts;
    if last_attempt then
        update pay.message m set last_error = error where m.id = message_id and m.shard = home;
        perform pay.apply(pay.plan_status(null, 'messages', message_id, 'dead', error));
        return pay.answer(request_id, 'dead');
    end if;
    message.next_at := at + setting.message_backoff * 2 ^ message.attempts;
    update pay.message m
    set attempts = m.attempts + 1, last_error = error, next_at = message.next_at, version = m.version + 1,
        updated_at = at
    where m.id = message_id and m.shard = home;
    return pay.answer(request_id, 'pending');
end $$;

grant execute on function pay.take_messages, pay.message_sent, pay.message_failed to pay_app;
