-- Idempotency, and the checks on what a caller sends.

create or replace function pay.request_shard(request_id uuid) returns smallint
language sql immutable parallel safe
return pay.shard_of_hash(uuid_hash(request_id));

-- Enough to tell a caller's mistake from a retry. Whoever made two payloads collide would only get the first result.
create or replace function pay.fingerprint(payload text[]) returns bigint
language sql immutable parallel safe
return hash_array_extended(payload collate "C", 0);

-- The result of a request that could not be claimed.
create or replace function pay.first_result(request_id uuid, fingerprint bigint) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    home smallint := pay.request_shard(request_id);
    earlier pay.request;
begin
    if request_id is null then
        perform pay_base.refuse('request_missing', 'A request id is needed. Send a new UUID with each request.');
    end if;
    select * into strict earlier from pay.request r where r.id = request_id and r.shard = home;
    if earlier.fingerprint <> fingerprint then
        perform pay_base.refuse('request_conflict',
            'Request %s was already used for something else. Send this one with a new id.', request_id::text);
    end if;
    return earlier.result;
end $$;

-- Returns null if the request is new, and stores `result` for it; else the first result. A twin that is still running
-- is waited for. A refusal rolls the claim back with all else, so a refused request may be sent again.
create or replace function pay.claim(request_id uuid, payload text[], result text default '') returns text
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    home smallint := pay.request_shard(request_id);
    fingerprint bigint := pay.fingerprint(payload);
    at timestamptz := pay_base.now();
begin
    if request_id is not null then
        insert into pay.request (id, shard, created_at, fingerprint, result)
        values (request_id, home, at, fingerprint, result)
        on conflict do nothing;
    end if;
    if found then
        return null;
    end if;
    return pay.first_result(request_id, fingerprint);
end $$;

-- Stores and returns a result that was not known when the request was claimed.
create or replace function pay.answer(request_id uuid, answer text) returns text
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    home smallint := pay.request_shard(request_id);
begin
    update pay.request r set result = answer where r.id = request_id and r.shard = home;
    return answer;
end $$;

-- A value as part of a payload: the same however it was spelled, and in whatever time zone the session is.
create or replace function pay.canonical(amount numeric) returns text
language sql immutable parallel safe
return trim_scale(amount)::text;

create or replace function pay.canonical(at timestamptz) returns text
language sql immutable parallel safe
return extract(epoch from at at time zone 'UTC')::text;

create or replace function pay.checked_text(value text, field text, longest integer, needed boolean default true)
returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if needed and coalesce(btrim(value), '') = '' then
        perform pay_base.refuse('value_missing', '%s is needed.', field);
    elsif length(value) > longest then
        perform pay_base.refuse('value_too_long', '%s is longer than %s characters.', field, longest::text);
    end if;
    return nullif(value, '');
end $$;

create or replace function pay.checked_choice(value text, field text, variadic choices text[]) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if (value = any (choices)) is not true then
        perform pay_base.refuse('value_unknown', '%s cannot be "%s". Use one of: %s.',
            field, coalesce(value, ''), array_to_string(choices, ', '));
    end if;
    return value;
end $$;

create or replace function pay.checked_time(value timestamptz, field text) returns timestamptz
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if not isfinite(value) then
        perform pay_base.refuse('time_invalid', '%s must be a finite time.', field);
    end if;
    return value;
end $$;

-- Returns the amount with exactly the currency's decimals. `sign` is 'positive', 'not negative' or 'any'. `ceiling`
-- replaces the limit of pay.setting.
create or replace function pay.checked_amount(
    amount numeric, currency text, sign text default 'positive', ceiling numeric default null
) returns numeric
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    decimals integer;
    most numeric;
begin
    select c.decimals, coalesce(ceiling, s.amount_limit) into decimals, most
    from pay_base.currency c, pay.setting s
    where c.code = currency;
    -- NaN is greater than any number, so the limit catches it too.
    if abs(amount) <= most and min_scale(amount) <= decimals
        and (amount > 0 or sign = 'any' or amount = 0 and sign = 'not negative') then
        return round(amount, decimals);
    end if;

    if decimals is null then
        perform pay_base.refuse('currency_unknown', '"%s" is not a currency. Use an ISO 4217 code, such as CNY.',
            coalesce(currency, ''));
    elsif min_scale(amount) is null then
        perform pay_base.refuse('amount_invalid', 'The amount must be a finite number.');
    elsif abs(amount) > most then
        perform pay_base.refuse('amount_over_limit', 'The amount is over the limit of %s.',
            pay_base.money(most, currency));
    elsif min_scale(amount) > decimals then
        perform pay_base.refuse('amount_too_precise', 'An amount in %s has at most %s decimals.',
            currency, decimals::text);
    end if;
    perform pay_base.refuse('amount_not_positive', 'The amount must be positive, and %s is not.', amount::text);
    return null;
end $$;
